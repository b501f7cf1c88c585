"""Encoding H.264 in independent pieces that can be concatenated."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.codec.context import Flags
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from core.common.arrays import Array, Size
from core.media.colour import planes
from core.media.picture import Picture

CODEC = "libx264"
REORDER_DELAY = 2  # frames; the most that x264's B-pyramid holds a picture back
_BT709_MATRIX = 1

# `data` has the packets end to end, in decoding order. `table` has a row for each: its size,
# presentation time, duration and keyframe flag.
Piece = dict[str, Array]


@dataclass(frozen=True)
class Encoding:
    """The encoder settings. All pieces of a video share them, and so one set of parameters."""

    size: Size
    fps: Fraction
    preset: str = "veryfast"
    crf: int = 20

    def configure(self, codec: av.VideoCodecContext, threads: int = 1) -> None:
        """Apply these settings to an encoder."""
        codec.width, codec.height = self.size
        codec.pix_fmt = "yuv420p"
        codec.framerate, codec.time_base = self.fps, 1 / self.fps
        codec.sample_aspect_ratio = Fraction(1)
        codec.colorspace, codec.color_range = _BT709_MATRIX, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        codec.thread_type, codec.thread_count = "FRAME", threads
        # Without `stitchable`, x264 tunes the parameter sets to each piece.
        codec.options = {"preset": self.preset, "crf": str(self.crf), "x264-params": "stitchable=1"}


def encode(
    pictures: Iterable[Picture], encoding: Encoding, threads: int = 1, *, headers: bool = False
) -> Piece:
    """Encode pictures as a self-contained piece that starts on a keyframe.

    The parameter sets belong in the file's header, so are left out unless `headers` is set.
    """
    codec = _encoder(encoding, threads, headers=headers)
    encoded = []
    frame = av.VideoFrame(*encoding.size, "yuv420p")  # x264 copies it, so one is enough
    canvas = planes(frame)
    for index, picture in enumerate(pictures):
        canvas.paste(picture)
        frame.pts = index
        encoded += codec.encode(frame)
    return pack(encoded + codec.encode(None))


def parameter_sets(encoding: Encoding) -> bytes:
    """Return the H.264 SPS and PPS for these settings."""
    codec = _encoder(encoding, 1, headers=False)
    codec.open()
    return codec.extradata or b""


def packets(piece: Piece, first_frame: int = 0, sets: bytes = b"") -> Iterator["av.Packet[Any]"]:
    """Yield an encoded piece's packets, with timestamps in frames from `first_frame`.

    Parameter `sets` are put before each keyframe, for a file that also holds copied packets with
    different ones.
    """
    for order, packet in enumerate(unpack(piece, sets), first_frame):
        packet.pts, packet.dts = first_frame + (packet.pts or 0), order - REORDER_DELAY
        packet.duration = 1
        yield packet


def _encoder(encoding: Encoding, threads: int, *, headers: bool) -> av.VideoCodecContext:
    codec = av.CodecContext.create(CODEC, "w")
    assert isinstance(codec, av.VideoCodecContext)
    encoding.configure(codec, threads)
    if not headers:
        codec.flags |= Flags.global_header
    return codec


def pack(packets: Sequence["av.Packet[Any]"]) -> Piece:
    """Convert packets to arrays that the cache can store."""
    rows = [(p.size, p.pts, p.duration or 1, p.is_keyframe) for p in packets]
    return {
        "data": np.frombuffer(b"".join(map(bytes, packets)), np.uint8),
        "table": np.array(rows, np.int64),
    }


def unpack(piece: Piece, before_keyframes: bytes = b"") -> Iterator["av.Packet[Any]"]:
    """Yield the packets that `pack` stored, prefixing each keyframe with `before_keyframes`."""
    start = 0
    for size, pts, duration, is_keyframe in piece["table"].tolist():
        data = before_keyframes * is_keyframe + piece["data"][start : start + size].tobytes()
        packet: av.Packet[Any] = av.Packet(len(data))
        packet.update(data)
        packet.pts, packet.dts = pts, pts
        packet.duration, packet.is_keyframe = duration, bool(is_keyframe)
        start += size
        yield packet
