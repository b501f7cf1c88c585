"""Find out what a video really holds. Headers are often absent or wrong, so packets are read."""

import struct
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from core.errors import MediaError
from core.limits import MAX_VIDEO_PIXELS
from core.media.container import open_container
from core.media.rates import nearest_rate
from core.media.source import Source

_CLOCK_JUMP_S = 10  # FFmpeg's own threshold for a break in a broadcast stream's clock
_DECLARES_LENGTH = ("matroska,webm", "flv", "asf", "mxf")


@dataclass
class _Packets:
    """The video stream's packets, in its own time base."""

    shown: list[int] = field(default_factory=list)  # presentation times
    stored: list[int] = field(default_factory=list)  # decoding times
    keyframes: list[int] = field(default_factory=list)
    count: int = 0
    last: tuple[int, int] = (-(2**63), 0)  # the last frame's time and duration
    file_end_s: float = 0.0  # of any stream

    @property
    def longest_gap(self) -> int:
        gaps = np.diff(sorted(self.shown or self.stored))
        return int(gaps.max(initial=max(1, self.last[1])))


def survey_video(path: Path) -> Source:
    try:
        container = open_container(path)
    except av.FFmpegError as error:
        with path.open("rb") as file:
            head = file.read(12)
        if head[4:8] == b"ftyp" or head[:4] == b"\x1aE\xdf\xa3" or head[8:] == b"AVI ":
            raise MediaError(path, "is truncated or damaged: its index is missing") from error
        raise MediaError(path, "is not a video or image in a known format") from error
    try:
        with container:
            return _survey(path, container)
    except av.FFmpegError as error:
        raise MediaError(path, f"is truncated or damaged ({error.strerror})") from error


def _survey(path: Path, container: InputContainer) -> Source:
    stream = _main_video(path, container)
    packets = _read_packets(container, stream)
    if _is_truncated(path, container, stream, packets):
        raise MediaError(path, "is truncated: it ends before the length that it declares")
    with open_container(path) as again:
        frames = list(islice(again.decode(again.streams[stream.index]), 2))
    if not frames or not isinstance(first := frames[0], av.VideoFrame):
        raise MediaError(path, "is truncated or damaged: no frame can be decoded")

    time_base = stream.time_base or Fraction(1)
    timed = first.pts is not None and _has_usable_clock(container, stream, packets)
    fps = _usual_rate(stream, packets.shown if timed else packets.stored)
    origin = (first.pts or 0) * time_base
    if timed:
        end, held = packets.last
        duration = end * time_base + (held * time_base or 1 / fps) - origin
    else:
        duration = packets.count / fps
    interlaced = any(isinstance(f, av.VideoFrame) and f.interlaced_frame for f in frames)
    if interlaced and fps > 45:  # camcorders store each field as a packet
        fps /= 2

    pixel_aspect = stream.sample_aspect_ratio or Fraction(1)
    orientation = _orientation(first)
    size = round(first.width * pixel_aspect), first.height
    sounds = [s for s in container.streams.audio if s.codec_context is not None]
    sounds.sort(key=lambda s: Disposition.default not in s.disposition)
    return Source(
        path,
        "video",
        size[::-1] if orientation[0] else size,
        duration,
        fps,
        video_stream=stream.index,
        audio_stream=sounds[0].index if sounds else None,
        origin=origin,
        keyframes=tuple(sorted(packets.keyframes)) if timed else (),
        steady=packets.longest_gap * time_base * fps <= 2,
        time_base=time_base,
        pixel_aspect=pixel_aspect,
        orientation=orientation,
        interlaced=interlaced,
    )


def _main_video(path: Path, container: InputContainer) -> av.VideoStream:
    streams = [s for s in container.streams.video if Disposition.attached_pic not in s.disposition]
    if not streams:
        raise MediaError(path, "has no video" + (", only sound" if container.streams.audio else ""))
    streams = [s for s in streams if s.codec_context is not None]
    if not streams:
        raise MediaError(path, "its video codec is not supported; convert it to H.264")
    stream = max(streams, key=lambda s: (Disposition.default in s.disposition, s.width * s.height))
    if stream.width * stream.height > MAX_VIDEO_PIXELS:
        raise MediaError(path, f"is {stream.width}x{stream.height}, past the limit of 8K")
    return stream


def _read_packets(container: InputContainer, stream: av.VideoStream) -> _Packets:
    found = _Packets()
    for packet in container.demux():
        if not packet.size:
            continue
        if packet.pts is not None:
            end_s = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
            found.file_end_s = max(found.file_end_s, end_s)
        if packet.stream_index != stream.index:
            continue
        if packet.is_keyframe and packet.pts is not None:
            found.keyframes.append(packet.pts)
        if packet.is_discard:  # hidden by an edit list
            continue
        found.count += 1
        if packet.dts is not None:
            found.stored.append(packet.dts)
        if packet.pts is not None:
            found.shown.append(packet.pts)
            found.last = max(found.last, (packet.pts, packet.duration or 0))
    return found


def _is_truncated(
    path: Path, container: InputContainer, stream: av.VideoStream, packets: _Packets
) -> bool:
    entries = stream.index_entries
    if len(entries) and entries[-1].pos + entries[-1].size > path.stat().st_size:
        return True
    if container.format.name == "avi":  # its header counts ticks of the time base
        return max(packets.stored, default=0) + 3 * packets.longest_gap < stream.frames
    if container.format.name in _DECLARES_LENGTH and container.duration:
        slack_s = max(0.25, 2 * packets.longest_gap * float(stream.time_base or 0))
        return packets.file_end_s + slack_s < container.duration / av.time_base
    return False


def _has_usable_clock(container: InputContainer, stream: av.VideoStream, packets: _Packets) -> bool:
    flags = Flags(container.format.flags)
    if not packets.keyframes or Flags.no_timestamps in flags:
        return False
    if container.format.name == "avi":  # it stores no presentation times for reordered frames
        return not stream.codec_context.has_b_frames
    if container.format.name == "mpeg" and np.unique(np.diff(sorted(packets.shown))).size > 1:
        return False  # it stamps only some frames, and the times guessed for the rest can slip
    if Flags.ts_discont in flags:  # recordings joined end to end restart their clocks
        steps = np.diff(packets.stored) * float(stream.time_base or 0)
        return bool(((steps > -0.2) & (steps < _CLOCK_JUMP_S)).all())
    return True


def _usual_rate(stream: av.VideoStream, times: list[int]) -> Fraction:
    steps = np.diff(np.unique(times))
    if not steps.size or not stream.time_base:
        return stream.guessed_rate or Fraction(30)
    median = np.sort(steps)[steps.size // 2]
    steps = steps[np.abs(steps - median) <= median / 2]
    measured = Fraction(steps.size, int(steps.sum())) / stream.time_base
    if steps.min() == steps.max() and measured.denominator in (1, 2, 1001):
        return measured
    # Rounded timestamps cannot tell 29.97 from 30, but the header can.
    declared = stream.average_rate
    return nearest_rate(declared if declared and abs(declared / measured - 1) < 0.005 else measured)


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Read the display matrix, which front cameras also use to mirror the picture."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)
