"""Scanning a file's packets for their timestamps and for damage, without decoding them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import av
import numpy as np
from av.container import InputContainer

_LENGTH_SIZE_AT = {"h264": 4, "hevc": 21}  # the offset in the codec's extradata (ISO/IEC 14496-15)


@dataclass
class PacketSummary:
    """A summary of one stream's packets. Times are in its time base, unless named `*_s`."""

    pts: list[int] = field(default_factory=list)  # presentation times, of video only
    dts: list[int] = field(default_factory=list)  # decoding times, of video only
    keyframes: list[int] = field(default_factory=list)
    # Each unreadable packet's offset to its time.
    lost: dict[int, int] = field(default_factory=dict)
    count: int = 0
    last: tuple[int, int] = (-(2**63), 0)  # the last frame's time and duration
    start_s: float = np.inf
    end_s: float = -np.inf
    total_s: float = 0.0
    truncated_at: int | None = None  # the last packet's offset, if the file ends inside it

    @property
    def longest_gap(self) -> int:
        """Return the longest interval between frames, in the stream's time base."""
        gaps = np.diff(sorted(self.pts or self.dts))
        return int(gaps.max(initial=max(1, self.last[1])))

    def add(self, packet: "av.Packet[Any]") -> None:
        """Count a packet of any stream, and extend the stream's time range."""
        if packet.is_discard:  # hidden by an edit list
            return
        self.count += 1
        tick, duration = float(packet.time_base), packet.duration or 0
        self.total_s += duration * tick
        if packet.pts is not None:
            self.start_s = min(self.start_s, packet.pts * tick)
            self.end_s = max(self.end_s, (packet.pts + duration) * tick)

    def add_frame(self, packet: "av.Packet[Any]", size: int) -> None:
        """Record a video packet's timestamps and damage. `size` is from `nal_length_size`."""
        if size and not _has_valid_lengths(memoryview(packet), size):
            self.lost[packet.pos or 0] = packet.pts or 0
        elif packet.is_keyframe and packet.pts is not None:
            self.keyframes.append(packet.pts)
        if packet.is_discard:
            return
        if packet.dts is not None:
            self.dts.append(packet.dts)
        if packet.pts is not None:
            self.pts.append(packet.pts)
            self.last = max(self.last, (packet.pts, packet.duration or 0))


def read_packets(container: InputContainer) -> dict[int, PacketSummary]:
    """Scan a container, and return each stream's summary by stream index."""
    found: dict[int, PacketSummary] = defaultdict(PacketSummary)
    length_sizes = {stream.index: nal_length_size(stream) for stream in container.streams.video}
    for packet in container.demux():
        if not packet.size:
            continue
        summary = found[index := packet.stream_index]
        # A broadcast's lost packets are also marked as corrupt, but most of each can be decoded.
        summary.truncated_at = (
            packet.pos if packet.is_corrupt and container.format.name != "mpegts" else None
        )
        if summary.truncated_at is None:
            summary.add(packet)
            if index in length_sizes:
                summary.add_frame(packet, length_sizes[index])
    return found


def is_too_damaged(n_lost: int, n_frames: float) -> bool:
    """Return whether too many frames are unreadable to conceal by holding their neighbours."""
    return n_lost > max(2, n_frames / 10)


def nal_length_size(stream: av.VideoStream) -> int:
    """Return the size in bytes of each NAL unit's length prefix, or 0 if there are none."""
    codec = stream.codec_context
    if codec is None or not (offset := _LENGTH_SIZE_AT.get(codec.name)):
        return 0
    extradata = codec.extradata or b""
    return extradata[offset] % 4 + 1 if len(extradata) > offset and extradata[0] == 1 else 0


def nal_units(data: memoryview, size: int) -> Iterator[slice]:
    """Yield a slice for each NAL unit, with its `size`-byte prefix. A zero length ends them."""
    offset = 0
    while offset + size < len(data) and (length := int.from_bytes(data[offset : offset + size])):
        yield slice(offset, offset := offset + size + length)


def _has_valid_lengths(data: memoryview, size: int) -> bool:
    """Return whether the NAL unit lengths fit the packet, which is rare after corruption."""
    if bytes(data[:4]).startswith((b"\0\0\0\1", b"\0\0\1")):  # decoders accept start codes too
        return True
    ends = [unit.stop for unit in nal_units(data, size)]
    return ends[-1] <= len(data) if ends else len(data) <= size
