"""Trimming an edit to a length, or to a beat, or to both. Only the plan changes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from core.errors import InputError
from core.limits import MAX_SECONDS
from core.media.picture import Array
from core.media.source import Shot
from core.music.beats import Pulse
from core.plan.timeline import Timeline, arrange
from core.plan.values import Join

SHORTEST_S = 0.5  # of a clip's share of the length
_BEATS = 0.25, 0.5, 1, 2  # the lengths that a transition may have
_SHARE = 0.4  # the most of a clip that one transition takes


class Room(NamedTuple):
    """The seconds of its file that a clip may use, and the time that it is to be centred on."""

    first: float
    last: float
    centre: float = -math.inf  # which keeps its start

    @classmethod
    def of(cls, shot: Shot) -> "Room":
        endless = shot.source.kind == "photo"
        return cls(float(shot.start), MAX_SECONDS if endless else float(shot.start + shot.length))

    def start(self, seconds: float) -> float:
        return max(self.first, min(self.centre - seconds / 2, self.last - seconds))


def check_length(length_s: float, n_clips: int) -> None:
    if not SHORTEST_S * n_clips <= length_s <= MAX_SECONDS:
        least = SHORTEST_S * n_clips
        raise InputError(f"the length of {n_clips} clips must be from {least:g} to {MAX_SECONDS} s")


def share_out(total: float, most: Sequence[float]) -> list[float]:
    """Equal parts, except that none is past its most."""
    level = total / len(most)
    for given, cap in enumerate(sorted(most), 1):
        if cap < level and given < len(most):
            total -= cap
            level = total / (len(most) - given)
    return [min(level, cap) for cap in most]


def fit(
    timeline: Timeline, rooms: Sequence[Room], length_s: float | None, pulse: Pulse | None
) -> Timeline:
    """Raises InputError if the clips cannot fill `length_s`."""
    fps, joins = timeline.fps, timeline.plan.transitions
    most = [max(1, math.floor((room.last - room.first) * fps + 0.01)) for room in rooms]
    overlaps, lengths = list(timeline.overlaps), list(timeline.lengths)
    if pulse:
        overlaps = [_in_tempo(*each, pulse, fps) for each in zip(joins, overlaps, strict=True)]
    if length_s is not None:
        lengths, overlaps = _to_length(round(length_s * fps), most, overlaps, fps)
    if pulse:
        beats = pulse.until(float((sum(lengths) + 2 * len(lengths) * fps) / fps)) * float(fps)
        lengths, overlaps = _to_beats(beats, lengths, most, overlaps, exact=length_s is not None)

    def seconds(frames: int) -> float:
        return round(float(frames / fps), 6)

    clips, shots = [], []
    for clip, shot, room, count in zip(
        timeline.plan.clips, timeline.shots, rooms, lengths, strict=True
    ):
        start = round(room.start(seconds(count)), 6)
        clips.append(replace(clip, start_s=start, end_s=start + seconds(count)))
        shots.append(replace(shot, start=Fraction(str(start)), length=count / fps))
    changed = (
        replace(join, duration_s=seconds(max(1, n))) if join.duration_s else join
        for join, n in zip(joins, overlaps, strict=True)
    )
    plan = replace(timeline.plan, clips=tuple(clips), transitions=tuple(changed))
    return arrange(plan, shots, timeline.track)


def _in_tempo(join: Join, overlap: int, pulse: Pulse, fps: Fraction) -> int:
    if join.pinned or not overlap:
        return overlap
    choices = [max(2, round(beats * pulse.period * fps)) for beats in _BEATS]
    return min(choices, key=lambda frames: abs(math.log(frames / overlap)))


def _to_length(
    total: int, most: list[int], overlaps: list[int], fps: Fraction
) -> tuple[list[int], list[int]]:
    """Transitions give way where the clips are too short for them, or for the length."""
    while True:
        shares = share_out(total + sum(overlaps), most)
        lengths = np.diff([0, *np.round(np.cumsum(shares) + 1e-6)]).astype(int).tolist()
        room = [max(1, int(_SHARE * min(lengths[at : at + 2]))) for at in range(len(overlaps))]
        if sum(lengths) < total + sum(overlaps):
            room = [
                max(1, min(each, overlap - 1)) for each, overlap in zip(room, overlaps, strict=True)
            ]
        if overlaps == (overlaps := list(map(min, overlaps, room))):
            break
    if (longest := sum(lengths) - sum(overlaps)) < total:
        raise InputError(
            f"the clips give at most {math.floor(10 * longest / fps) / 10:g} s, "
            "since each keeps one stretch with no cut in it; ask for less"
        )
    return lengths, overlaps


def _to_beats(
    beats: Array, wanted: list[int], most: list[int], overlaps: list[int], *, exact: bool
) -> tuple[list[int], list[int]]:
    """`beats` are in frames from the video's start, so that no error is carried from join to join.

    A join that no beat is in reach of stays where it falls.
    """
    total = sum(wanted) - sum(overlaps)
    ends = list(accumulate(a - b for a, b in zip(wanted, [0, *overlaps], strict=True)))
    lengths, kept, start = [], list[int](), 0
    for at, usual in enumerate(overlaps):
        head = kept[-1] if kept else 0
        aim = min(most[at], ends[at] - start) if exact else wanted[at]
        length, overlap = aim, min(usual, max(0, aim - head))
        for trial in dict.fromkeys((usual, (usual + 1) // 2, min(usual, 2))):
            options = np.round(beats + trial / 2).astype(int) - start
            fine = (options <= most[at]) & (options > head + trial) & (trial <= most[at + 1] / 2)
            if exact:  # the clips after it must be able to fill what is left, and be seen
                left = total - start - options + trial + sum(overlaps[at + 1 :])
                fine &= (left <= sum(most[at + 1 :])) & (left > trial + 2 * sum(overlaps[at + 1 :]))
            if fine.any():
                length, overlap = int(options[fine][np.abs(options[fine] - aim).argmin()]), trial
                break
        lengths.append(length)
        kept.append(overlap)
        start += length - overlap
    return [*lengths, min(most[-1], total - start) if exact else wanted[-1]], kept
