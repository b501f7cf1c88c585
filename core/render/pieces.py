"""Encoded packets as arrays, which is how the cache holds them."""

from collections.abc import Iterator, Sequence
from typing import Any

import av
import numpy as np

from core.media.picture import Array

# `data` has the packets end to end, in decoding order. `table` has a row for each: its size,
# presentation time, duration and keyframe flag.
Piece = dict[str, Array]


def pack(packets: Sequence["av.Packet[Any]"]) -> Piece:
    rows = [(p.size, p.pts, p.duration or 1, p.is_keyframe) for p in packets]
    return {
        "data": np.frombuffer(b"".join(map(bytes, packets)), np.uint8),
        "table": np.array(rows, np.int64),
    }


def unpack(piece: Piece, before_keyframes: bytes = b"") -> Iterator["av.Packet[Any]"]:
    start = 0
    for size, pts, duration, is_keyframe in piece["table"].tolist():
        data = before_keyframes * is_keyframe + piece["data"][start : start + size].tobytes()
        packet: av.Packet[Any] = av.Packet(len(data))
        packet.update(data)
        packet.pts, packet.dts = pts, pts
        packet.duration, packet.is_keyframe = duration, bool(is_keyframe)
        start += size
        yield packet
