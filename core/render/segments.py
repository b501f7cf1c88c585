"""Dividing a video into cacheable segments, most of which survive a change of transitions.

Each shot is divided at marks at fixed distances from its ends, whatever its transitions are. The
window around a join runs between the nearest marks outside the transition, and only windows depend
on the transitions.

    outgoing  ------------|----|----            marks, all within 1 s of the end
    incoming                    ----|----|------------
    segments      body    |    |window|  |    body
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise

from core.edit.timeline import Timeline

EDGE_S = 1
_MARKS_S = (0, Fraction(1, 2), Fraction(7, 10), EDGE_S)  # each costs a keyframe
_BODY_S = 5  # a long body is divided too: workers can share it, and memory stays flat


@dataclass(frozen=True)
class Segment:
    """A range of output frames that is encoded and cached as a unit."""

    frames: range  # in the output
    content: tuple[object, ...]  # equal for segments that show the same pictures
    transitions: Mapping[int, str] = field(compare=False)  # transition names by join index


def divide(timeline: Timeline, copied: Sequence[range] = ()) -> list[Segment]:
    """Divide a timeline into segments that cover all but the `copied` frames."""
    bounds = {0, timeline.n_frames}
    for shot, start in enumerate(timeline.starts):
        bounds.update(start + mark for mark in _marks(timeline, shot))
    for frames in copied:
        bounds = {bound for bound in bounds if bound not in frames} | {frames.start, frames.stop}
    spans, skipped = (range(*pair) for pair in pairwise(sorted(bounds))), set(copied)
    return [_segment(timeline, frames) for frames in spans if frames not in skipped]


def _marks(timeline: Timeline, shot: int) -> list[int]:
    """Return the frames of a shot at which a segment starts.

    They are measured from the ends of its pictures, excluding holds, because a restyled shot's own
    ends move with its transitions.
    """
    fps, length, (head, tail) = timeline.fps, timeline.lengths[shot], timeline.edges(shot)
    first, held = (round(seconds * fps) for seconds in timeline.shots[shot].hold)
    last, clear = length - held, range(head, length - tail + 1)
    steps = [step for s in _MARKS_S if 2 * (step := -(-s * fps // 1)) <= max(0, last - first)]
    early = [first + step for step in steps if first + step in clear and (step or not first)]
    late = [last - step for step in steps if last - step in clear and (step or not held)]
    body = round(_BODY_S * fps)
    inner = range(first + steps[-1] + body, last - steps[-1] - body // 4, body)
    return [*(early or [head]), *(m for m in inner if m in clear), *(late or [length - tail])]


def _segment(timeline: Timeline, frames: range) -> Segment:
    shots = range(timeline.showing(frames[0])[0], timeline.showing(frames[-1])[-1] + 1)
    times = ([(frames[end] - timeline.starts[i]) / timeline.fps for end in (0, -1)] for i in shots)
    sources = [timeline.shots[i].range_key(*span) for i, span in zip(shots, times, strict=True)]
    names = {i: timeline.plan.transitions[i].name for i in shots[:-1]}
    joins = [
        (name, timeline.starts[i + 1] - frames[0], timeline.overlaps[i])
        for i, name in names.items()
    ]
    effects = [(i - shots[0], each) for i in shots for each in timeline.effects(i, frames)]
    return Segment(frames, (len(frames), *sources, *joins, *effects), names)
