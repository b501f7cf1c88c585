"""A pass over a file's packets, which tells their times without decoding them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import av
import numpy as np
from av.container import InputContainer

_LENGTH_SIZE_AT = {"h264": 4, "hevc": 21}  # in the codec's set-up (ISO/IEC 14496-15)


@dataclass
class Packets:
    """One stream's packets. Times are in its own time base, unless they end in `_s`."""

    shown: list[int] = field(default_factory=list)  # presentation times, of video only
    stored: list[int] = field(default_factory=list)  # decoding times, of video only
    keyframes: list[int] = field(default_factory=list)
    lost: dict[int, int] = field(default_factory=dict)  # an unreadable one's place, to its time
    count: int = 0
    last: tuple[int, int] = (-(2**63), 0)  # the last frame's time and duration
    start_s: float = np.inf
    end_s: float = -np.inf
    total_s: float = 0.0
    cut: int | None = None  # the place of the last packet, if the file stops inside it

    @property
    def longest_gap(self) -> int:
        gaps = np.diff(sorted(self.shown or self.stored))
        return int(gaps.max(initial=max(1, self.last[1])))

    def add(self, packet: "av.Packet[Any]") -> None:
        if packet.is_discard:  # hidden by an edit list
            return
        self.count += 1
        tick, duration = float(packet.time_base), packet.duration or 0
        self.total_s += duration * tick
        if packet.pts is not None:
            self.start_s = min(self.start_s, packet.pts * tick)
            self.end_s = max(self.end_s, (packet.pts + duration) * tick)

    def add_frame(self, packet: "av.Packet[Any]", size: int) -> None:
        if size and not _is_framed(memoryview(packet), size):
            self.lost[packet.pos or 0] = packet.pts or 0
        elif packet.is_keyframe and packet.pts is not None:
            self.keyframes.append(packet.pts)
        if packet.is_discard:
            return
        if packet.dts is not None:
            self.stored.append(packet.dts)
        if packet.pts is not None:
            self.shown.append(packet.pts)
            self.last = max(self.last, (packet.pts, packet.duration or 0))


def read_packets(container: InputContainer) -> dict[int, Packets]:
    """By the index of their stream."""
    found: dict[int, Packets] = defaultdict(Packets)
    length_sizes = {stream.index: length_size(stream) for stream in container.streams.video}
    for packet in container.demux():
        if not packet.size:
            continue
        own = found[index := packet.stream_index]
        # A broadcast's lost packets are also marked as corrupt, but most of each can be decoded.
        own.cut = packet.pos if packet.is_corrupt and container.format.name != "mpegts" else None
        if own.cut is None:
            own.add(packet)
            if index in length_sizes:
                own.add_frame(packet, length_sizes[index])
    return found


def is_beyond_repair(n_lost: int, n_frames: float) -> bool:
    """Whether so many frames are unreadable that holding the others would hide a broken file."""
    return n_lost > max(2, n_frames / 10)


def length_size(stream: av.VideoStream) -> int:
    """How many bytes give the length of each unit in a packet, or 0 if it has no such units."""
    codec = stream.codec_context
    if codec is None or not (place := _LENGTH_SIZE_AT.get(codec.name)):
        return 0
    setup = codec.extradata or b""
    return setup[place] % 4 + 1 if len(setup) > place and setup[0] == 1 else 0


def units(data: memoryview, size: int) -> Iterator[slice]:
    """Where each unit of a packet lies, with the `size` bytes of its length. Zeros end them."""
    place = 0
    while place + size < len(data) and (length := int.from_bytes(data[place : place + size])):
        yield slice(place, place := place + size + length)


def _is_framed(data: memoryview, size: int) -> bool:
    """Whether the units' lengths fit their packet, which few that were overwritten do."""
    if bytes(data[:4]).startswith((b"\0\0\0\1", b"\0\0\1")):  # decoders accept start codes too
        return True
    ends = [unit.stop for unit in units(data, size)]
    return ends[-1] <= len(data) if ends else len(data) <= size
