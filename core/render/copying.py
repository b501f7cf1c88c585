"""Copying a source's own packets where they already are the pictures that the video needs."""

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

_IDR, _SPS, _PPS = 5, 7, 8  # kinds of H.264 unit
_JITTER = 0.25  # frames
_UNIT = re.compile(rb"\x00\x00\x01(.)", re.DOTALL)


class Run(NamedTuple):
    """Frames of the video that are a source's frames, from one that needs no other."""

    frames: range
    source: Source
    first: int  # counted in the source

    def packets(self) -> Iterator["av.Packet[Any]"]:
        """Stamped in frames of the video, with the source's parameter sets before each keyframe."""
        found = islice(_packets_from(self.source, self.first), len(self.frames))
        for order, (number, packet) in enumerate(found, self.frames.start):
            packet.pts = round(number) - self.first + self.frames.start
            packet.dts, packet.duration = order - REORDER_DELAY, 1
            yield packet


def find_runs(timeline: Timeline) -> list[Run]:
    runs: list[Run] = []
    for number, shot in enumerate(timeline.shots):
        if any(shot.hold) or not _matches(shot.source, timeline):
            continue
        head, tail = timeline.edges(number)
        first = math.floor(shot.start * timeline.fps + Fraction(49, 100))  # as the reader picks it
        shift = timeline.starts[number] - first
        for group in _groups(shot.source, first + head, first + timeline.lengths[number] - tail):
            frames = range(group.start + shift, group.stop + shift)
            if timeline.effects(number, frames):
                continue
            if runs and runs[-1].frames.stop == frames.start > timeline.starts[number]:
                runs[-1] = runs[-1]._replace(frames=range(runs[-1].frames.start, frames.stop))
            else:
                runs.append(Run(frames, shot.source, group.start))
    return runs


def _matches(source: Source, timeline: Timeline) -> bool:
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


def _groups(source: Source, first: int, end: int) -> Iterator[range]:
    """The whole groups of pictures within these frames that stand alone and keep the rate."""
    numbers: list[float] = []
    sets = next((_opening(packet) for _, packet in _packets_from(source, -(10**9))), None)

    def whole() -> Iterator[range]:
        if numbers and first <= (start := round(numbers[0])) <= end - len(numbers):
            places = range(start, start + len(numbers))
            steady = all(abs(a - b) < _JITTER for a, b in zip(sorted(numbers), places, strict=True))
            if steady and all(
                round(a) >= b - REORDER_DELAY for a, b in zip(numbers, places, strict=True)
            ):
                yield places

    for number, packet in _packets_from(source, first):
        if own := packet.is_keyframe and _opening(packet):
            yield from whole()
            numbers = []
            if number >= end or own != sets:  # it may change size part-way
                return
        if numbers or own:
            numbers.append(number)
    yield from whole()


def _opening(packet: "av.Packet[Any]") -> bytes | None:
    """The sequence parameters, if decoding can start here with nothing from before."""
    data = bytes(packet)
    starts = [unit.start(1) for unit in _UNIT.finditer(data)]
    units = {data[a] & 31: data[a:b].rstrip(b"\0\1") for a, b in pairwise([*starts, len(data)])}
    return units[_SPS] if units.keys() >= {_IDR, _SPS, _PPS} else None


def _packets_from(source: Source, first: int) -> Iterator[tuple[float, "av.Packet[Any]"]]:
    """From the first keyframe at or after a frame, each with its time in frames."""

    def number(pts: int) -> float:
        return float((pts * source.time_base - source.origin) * source.fps)

    start = next((pts for pts in source.keyframes if number(pts) > first - _JITTER), None)
    if start is None:
        return
    try:
        with open_container(source.path) as container:
            stream, started = container.streams[source.video_stream], False
            if number(start) > 2 * source.fps:  # some formats seek loosely, so it aims short
                container.seek(start - round(2 / source.time_base), stream=stream)
            with_start_codes = BitStreamFilterContext("h264_mp4toannexb", stream)
            for stored in container.demux(stream):
                if (started := started or stored.pts == start) and stored.size:
                    place = -1 if stored.pts is None else number(stored.pts)
                    yield from ((place, packet) for packet in with_start_codes.filter(stored))
    except av.FFmpegError as error:
        raise MediaError(source.path, f"cannot be read ({error.strerror})") from error
