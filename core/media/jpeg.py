"""JPEG files that have all their pixels but no end marker, as some phones' panoramas do."""

import io
import re

from PIL import Image

_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")  # not a stuffed byte, a restart or a fill
_SCAN, _END = b"\xda", b"\xff\xd9"
_ZEROS = 64  # so many at the end are room that an interrupted copy never filled


def with_end_marker(data: bytes, filler: bytes = b"") -> bytes:
    """Cut a JPEG where its pixels end, and add any `filler` and then the marker."""
    return data[: _end_of_pixels(data)].rstrip(b"\xff") + filler + _END


def has_all_pixels(data: bytes) -> bool:
    """Whether the picture is the same whatever comes after it. A decoder invents what it lacks."""
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        if image.info.get("progressive"):  # whole passes could be missing, with no sign of it
            return False
    if (data := data[: _end_of_pixels(data)]).endswith(bytes(_ZEROS)):
        data = data.rstrip(b"\0")
    one, other = (_pixels(with_end_marker(data, _filler(byte))) for byte in (b"\x00", b"\x5b"))
    return one == other


def _filler(byte: bytes) -> bytes:
    """With each of the restart markers, for one of which the decoder may be waiting."""
    return b"".join(byte * 512 + bytes([0xFF, 0xD0 + n]) for n in range(8)) + byte * 512


def _end_of_pixels(data: bytes) -> int:
    place, in_scan = 2, False
    while marker := _MARKER.search(data, place):
        if in_scan:
            return marker.start()
        in_scan = marker[1] == _SCAN
        place = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
    return len(data)


def _pixels(data: bytes) -> int:
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        return hash(image.tobytes())
