"""Opening media with FFmpeg, and parsing the MP4 and Matroska structure that PyAV omits."""

import mmap
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from core.common.arrays import Size

# Playlists and the like are left out: they name other files, which FFmpeg would then open.
# Audio formats are included, so that a song is refused as "no video" and not as unknown.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,nut,ivf,rm,wtv,yuv4mpegpipe,"
    "h264,hevc,vvc,m4v,mpegvideo,h263,vc1,obu,av1,dnxhd,"
    "mp3,wav,flac,aac,aiff,caf,ac3,amr"
)

Crop = tuple[int, int, int, int]  # left, top, width and height, in stored pixels

_SAMPLE_ENTRY = 78  # bytes in a video sample entry before its child boxes
# Matroska's ids (RFC 9559).
_SEGMENT, _TRACKS, _TRACK, _VIDEO = 0x18538067, 0x1654AE6B, 0xAE, 0xE0
_WIDTH, _HEIGHT, _BOTTOM, _TOP, _LEFT, _RIGHT = 0xB0, 0xBA, 0x54AA, 0x54BB, 0x54CC, 0x54DD


def open_container(path: Path) -> InputContainer:
    """Open a local media file. An MP4 cut off in a fragment's index is opened up to there."""
    address = f"file:{path}"  # or a colon in the name would be read as a protocol
    try:
        return _open(address, "file")
    except av.FFmpegError:
        if not (end := end_of_whole_fragments(path)):
            raise
        return _open(f"subfile,,start,0,end,{end},,:{address}", "subfile,file")


def _open(address: str, protocols: str) -> InputContainer:
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": protocols}
    return av.open(address, container_options=options)


class _Part(NamedTuple):
    """An MP4 box or a Matroska element, with the byte range of its content."""

    name: bytes | int
    start: int
    end: int


def container_crop(path: Path, stream: av.VideoStream, frame: Size) -> Crop | None:
    """Return the crop that the container specifies, or None if the whole frame is shown."""
    read = {"mov": _clean_aperture, "matroska": _pixel_crop}
    if not (reader := read.get(stream.container.format.name.partition(",")[0])):
        return None
    with _mapped(path) as data, suppress(struct.error, ZeroDivisionError, IndexError, KeyError):
        if crop := reader(data, stream, frame):
            left, top = max(0, crop[0]), max(0, crop[1])
            size = min(crop[2], frame[0] - left), min(crop[3], frame[1] - top)
            return (left, top, *size) if min(size) >= 2 and size != frame else None
    return None


def is_fragmented(path: Path) -> bool:
    """Return whether an MP4 is fragmented, as recorders write it so that it survives a crash."""
    with _mapped(path) as data:
        return any(_find_boxes(data, _root(data), b"moov", b"mvex"))


def end_of_whole_fragments(path: Path) -> int | None:
    """Return the offset of the last fragment if the file ends inside its index, or else None."""
    with suppress(OSError, ValueError), _mapped(path) as data:
        cut = (box for box in _find_boxes(data, _root(data), b"moof") if box.end > len(data))
        return next((box.start - 8 for box in cut), None)
    return None


def ends_in_mid_part(path: Path, format_name: str) -> bool:
    """Return whether the file ends inside a box, an element or a transport stream packet."""
    with _mapped(path) as data:
        if format_name == "mpegts":
            # G is the sync byte.
            sizes = (192,) if data[4:5] == data[196:197] == b"G" else (188, 204)
            return all(len(data) % size for size in sizes)
        if format_name.startswith("mov"):
            parts = _boxes(data, _root(data))
        elif format_name.startswith("matroska"):
            parts = _elements(data, _root(data))
        else:
            return False
        return any(part.end > len(data) for part in parts)


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def _root(data: mmap.mmap) -> _Part:
    return _Part(b"", 0, len(data))


def _boxes(data: mmap.mmap, parent: _Part, skip: int = 0) -> Iterator[_Part]:
    offset, end = parent.start + skip, min(parent.end, len(data))
    while offset + 16 <= end:
        size, name, long_size = struct.unpack_from(">I4sQ", data, offset)
        header, size = (16, long_size) if size == 1 else (8, size or end - offset)
        yield _Part(name, offset + header, offset + size)
        offset += max(size, header)


def _find_boxes(data: mmap.mmap, parent: _Part, name: bytes, *inner: bytes) -> Iterator[_Part]:
    for box in _boxes(data, parent):
        if box.name == name:
            yield from _find_boxes(data, box, *inner) if inner else [box]


def _clean_aperture(data: mmap.mmap, stream: av.VideoStream, frame: Size) -> Crop | None:
    """Read the crop from an MP4's `clap` box.

    ISO/IEC 14496-12 gives its size, and its centre's offset from the frame's, as fractions.
    """
    entries = (
        entry
        for track in _find_boxes(data, _root(data), b"moov", b"trak")
        for header in _find_boxes(data, track, b"tkhd")
        if struct.unpack_from(">I", data, header.start + 12 + 8 * data[header.start])[0]
        == stream.id
        for table in _find_boxes(data, track, b"mdia", b"minf", b"stbl", b"stsd")
        for entry in _boxes(data, table, skip=8)
    )
    for box in (box for entry in entries for box in _boxes(data, entry, _SAMPLE_ENTRY)):
        if box.name == b"clap":
            terms = struct.unpack_from(">8i", data, box.start)
            width, height, x, y = (terms[n] / terms[n + 1] for n in range(0, 8, 2))
            left, top = (frame[0] - width) / 2 + x, (frame[1] - height) / 2 + y
            return round(left), round(top), round(width), round(height)
    return None


def _elements(data: mmap.mmap, parent: _Part) -> Iterator[_Part]:
    """Yield Matroska elements, descending into the segment and any element of unknown size."""
    offset = parent.start
    while offset + 2 < min(parent.end, len(data)) and data[offset]:
        size_at = offset + 9 - data[offset].bit_length()
        length = 9 - int.from_bytes(data[size_at : size_at + 1]).bit_length()
        name, unknown = int.from_bytes(data[offset:size_at]), 2 ** (7 * length) - 1
        size = int.from_bytes(data[size_at : (start := size_at + length)]) & unknown
        offset = start if name == _SEGMENT or size == unknown else start + size
        yield _Part(name, start, offset)


def _pixel_crop(data: mmap.mmap, stream: av.VideoStream, frame: Size) -> Crop | None:
    """Read the crop from a Matroska track's PixelCrop elements."""

    def children(parent: _Part, name: int) -> Iterator[_Part]:
        return (part for part in _elements(data, parent) if part.name == name)

    if not (tracks := next(children(_root(data), _TRACKS), None)):
        return None
    videos = [video for track in children(tracks, _TRACK) for video in children(track, _VIDEO)]
    track_index = [each.index for each in stream.container.streams.video].index(stream.index)
    given = {
        p.name: int.from_bytes(data[p.start : p.end]) for p in _elements(data, videos[track_index])
    }
    left, top, right, bottom = (given.get(name, 0) for name in (_LEFT, _TOP, _RIGHT, _BOTTOM))
    if not left + top + right + bottom:
        return None
    return left, top, given[_WIDTH] - left - right, given[_HEIGHT] - top - bottom
