"""Where a video is divided, so that most of it is the same from one plan to the next.

Each shot is divided at fixed distances from its ends, whatever its transitions are. A window
around a join runs between the nearest marks that clear the transition, and only windows depend
on the transitions.

    outgoing  ------------|----|----            marks, all within 1 s of the end
    incoming                    ----|----|------------
    segments      body    |    |window|  |    body
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise

from core.plan.timeline import Timeline

EDGE_S = 1
_MARKS_S = (0, Fraction(1, 2), Fraction(7, 10), EDGE_S)  # each costs a keyframe
_BODY_S = 5  # a long body is divided too: workers can share it, and memory stays flat


@dataclass(frozen=True)
class Segment:
    frames: range  # of the video
    content: tuple[object, ...]  # equal for segments that show the same pictures
    transitions: Mapping[int, str] = field(compare=False)  # the name at each join that it shows


def divide(timeline: Timeline, copied: Sequence[range] = ()) -> list[Segment]:
    """All the frames but those that are `copied`."""
    bounds = {0, timeline.n_frames}
    for shot, start in enumerate(timeline.starts):
        marks = _marks(timeline.lengths[shot], *timeline.edges(shot), timeline.fps)
        bounds.update(start + mark for mark in marks)
    for frames in copied:
        bounds = {bound for bound in bounds if bound not in frames} | {frames.start, frames.stop}
    spans, skipped = (range(*pair) for pair in pairwise(sorted(bounds))), set(copied)
    return [_segment(timeline, frames) for frames in spans if frames not in skipped]


def _marks(length: int, head: int, tail: int, fps: Fraction) -> list[int]:
    """Frames of a shot at which a segment starts."""
    steps = [step for seconds in _MARKS_S if 2 * (step := -(-seconds * fps // 1)) <= length]
    early = [step for step in steps if head <= step <= length - tail] or [head]
    late = [length - step for step in steps if tail <= step <= length - head] or [length - tail]
    body = round(_BODY_S * fps)
    inner = range(steps[-1] + body, length - steps[-1] - body // 4, body)
    return [*early, *(mark for mark in inner if head <= mark <= length - tail), *late]


def _segment(timeline: Timeline, frames: range) -> Segment:
    shots = range(timeline.showing(frames[0])[0], timeline.showing(frames[-1])[-1] + 1)
    sources = [(timeline.shots[i].key, frames[0] - timeline.starts[i]) for i in shots]
    names = {i: timeline.plan.transitions[i].name for i in shots[:-1]}
    joins = [(name, timeline.overlaps[i]) for i, name in names.items()]
    effects = [(i - shots[0], each) for i in shots for each in timeline.effects(i, frames)]
    return Segment(frames, (len(frames), *sources, *joins, *effects), names)
