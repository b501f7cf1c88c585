"""Stream copy: reusing a source's packets where they already match the output."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, pairwise
from typing import Any, NamedTuple

import av
from av.bitstream import BitStreamFilterContext

from core.common.errors import MediaError
from core.edit.timeline import Timeline
from core.media.colour import is_native
from core.media.container import open_container
from core.media.source import Source
from core.render.encoder import REORDER_DELAY

_IDR, _SPS, _PPS = 5, 7, 8  # H.264 NAL unit types
_JITTER = 0.25  # frames
_NAL_START = re.compile(rb"\x00\x00\x01(.)", re.DOTALL)


class CopiedRange(NamedTuple):
    """A range of output frames that is copied from a source, starting at an IDR frame."""

    frames: range
    source: Source
    first: int  # the first frame's number in the source

    def packets(self) -> Iterator["av.Packet[Any]"]:
        """Yield packets timed in output frames, with parameter sets before each keyframe."""
        found = islice(_packets_from(self.source, self.first), len(self.frames))
        for order, (number, packet) in enumerate(found, self.frames.start):
            packet.pts = round(number) - self.first + self.frames.start
            packet.dts, packet.duration = order - REORDER_DELAY, 1
            yield packet


def find_copyable_ranges(timeline: Timeline) -> list[CopiedRange]:
    """Return the ranges of a timeline that can be copied without re-encoding."""
    runs: list[CopiedRange] = []
    for number, shot in enumerate(timeline.shots):
        if any(shot.hold) or not _matches_output(shot.source, timeline):
            continue
        head, tail = timeline.edges(number)
        first = math.floor(shot.start * timeline.fps + Fraction(49, 100))  # as the reader picks it
        shift = timeline.starts[number] - first
        end = first + timeline.lengths[number] - tail
        for group in _closed_gops(shot.source, first + head, end):
            frames = range(group.start + shift, group.stop + shift)
            if timeline.effects(number, frames):
                continue
            if runs and runs[-1].frames.stop == frames.start > timeline.starts[number]:
                runs[-1] = runs[-1]._replace(frames=range(runs[-1].frames.start, frames.stop))
            else:
                runs.append(CopiedRange(frames, shot.source, group.start))
    return runs


def _matches_output(source: Source, timeline: Timeline) -> bool:
    """Return whether a source is plain H.264 in the output's size, rate and colour format."""
    plain = source.keyframes and not (
        source.interlaced or any(source.orientation) or source.crop or source.lost
    )
    if not plain or (source.size, source.fps, source.pixel_aspect) != (
        timeline.size,
        timeline.fps,
        Fraction(1),
    ):
        return False
    with open_container(source.path) as container:
        stream = container.streams[source.video_stream]
        if not isinstance(stream, av.VideoStream) or stream.codec_context.name != "h264":
            return False
        return stream.profile in ("Constrained Baseline", "Main", "High") and is_native(
            next(container.decode(stream))
        )


def _closed_gops(source: Source, first: int, end: int) -> Iterator[range]:
    """Yield the closed, constant-rate groups of pictures that lie wholly within these frames."""
    numbers: list[float] = []
    first_sps = next((_idr_sps(packet) for _, packet in _packets_from(source, -(10**9))), None)

    def completed_gop() -> Iterator[range]:
        if numbers and first <= (start := round(numbers[0])) <= end - len(numbers):
            places = range(start, start + len(numbers))
            steady = all(abs(a - b) < _JITTER for a, b in zip(sorted(numbers), places, strict=True))
            if steady and all(
                round(a) >= b - REORDER_DELAY for a, b in zip(numbers, places, strict=True)
            ):
                yield places

    for number, packet in _packets_from(source, first):
        if sps := packet.is_keyframe and _idr_sps(packet):
            yield from completed_gop()
            numbers = []
            if number >= end or sps != first_sps:  # it may change size part-way
                return
        if numbers or sps:
            numbers.append(number)
    yield from completed_gop()


def _idr_sps(packet: "av.Packet[Any]") -> bytes | None:
    """Return the packet's SPS if it is an IDR frame with its parameter sets, or else None."""
    data = bytes(packet)
    starts = [unit.start(1) for unit in _NAL_START.finditer(data)]
    units = {data[a] & 31: data[a:b].rstrip(b"\0\1") for a, b in pairwise([*starts, len(data)])}
    return units[_SPS] if units.keys() >= {_IDR, _SPS, _PPS} else None


def _packets_from(source: Source, first: int) -> Iterator[tuple[float, "av.Packet[Any]"]]:
    """Yield (time in frames, packet) from the first keyframe at or after frame `first`."""

    def number(pts: int) -> float:
        return float((pts * source.time_base - source.origin) * source.fps)

    start = next((pts for pts in source.keyframes if number(pts) > first - _JITTER), None)
    if start is None:
        return
    try:
        with open_container(source.path) as container:
            stream, started = container.streams[source.video_stream], False
            if number(start) > 2 * source.fps:  # some formats seek imprecisely, so seek early
                container.seek(start - round(2 / source.time_base), stream=stream)
            with_start_codes = BitStreamFilterContext("h264_mp4toannexb", stream)
            for stored in container.demux(stream):
                if (started := started or stored.pts == start) and stored.size:
                    place = -1 if stored.pts is None else number(stored.pts)
                    yield from ((place, packet) for packet in with_start_codes.filter(stored))
    except av.FFmpegError as error:
        raise MediaError(source.path, f"cannot be read ({error.strerror})") from error
