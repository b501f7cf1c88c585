"""Turning per-frame scores into the spans of cuts and transitions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from core.analysis.detection.frames import ScoredFrame
from core.media.picture import Picture

_INSIDE = 0.4  # a frame with this probability belongs to a transition beside it
_MIN_PEAK = 0.85  # some frame of a transition must reach this
_CUT = 0.5
_GAP = 3  # frames; parts of a transition that are this close are one
_MAX_BLANK_FRAMES = 60  # of black or white in the middle of one fade
_QUIET = 16
_SHORTEST, _LONGEST = 300, 2000  # frames in a part of the stream


class Span(NamedTuple):
    """The frames from `start` to `end` that a join covers. The two are equal for a cut."""

    start: int
    end: int
    confidence: float


def split_stream(stream: Iterable[ScoredFrame]) -> Iterator[list[ScoredFrame]]:
    """Split a stream in the middle of shots, so that each part can be processed separately."""
    buffer: list[ScoredFrame] = []
    quiet = 0
    for frame in stream:
        buffer.append(frame)
        busy = frame.cut > _CUT or frame.gradual > _INSIDE or _is_blank(frame.sample.picture)
        quiet = 0 if busy else quiet + 1
        if len(buffer) >= (_SHORTEST if quiet >= _QUIET else _LONGEST):
            yield buffer[: -_QUIET // 2]
            del buffer[: -_QUIET // 2]
    yield buffer


def find_spans(frames: Sequence[ScoredFrame]) -> list[Span]:
    """Return the joins with a shot on both sides, which leaves out opening and closing fades."""
    gradual = _transitions(frames)
    spans = sorted(gradual + _cuts(frames, gradual))
    blank = [_is_blank(frame.sample.picture) for frame in frames]
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        fading = last and (last.start < last.end or span.start < span.end)
        if (
            last
            and fading
            and span.start - last.end <= _MAX_BLANK_FRAMES
            and all(blank[last.end : span.start])
        ):
            joined[-1] = Span(last.start, span.end, max(last.confidence, span.confidence))
        else:
            joined.append(span)

    def has_shots(span: Span) -> bool:
        sides = blank[: span.start], blank[span.end :]
        return all(side.count(False) > (_GAP if span.start < span.end else 0) for side in sides)

    return list(filter(has_shots, joined))


def _transitions(frames: Sequence[ScoredFrame]) -> list[Span]:
    spans: list[Span] = []
    for inside, run in groupby(range(len(frames)), lambda at: frames[at].gradual > _INSIDE):
        if inside:
            places = list(run)
            span = Span(places[0], places[-1] + 1, max(frames[at].gradual for at in places))
            if spans and span.start - spans[-1].end <= _GAP:
                last = spans.pop()
                span = Span(last.start, span.end, max(last.confidence, span.confidence))
            spans.append(span)
    return [span for span in spans if span.confidence >= _MIN_PEAK and span.end - span.start > 1]


def _cuts(frames: Sequence[ScoredFrame], gradual: list[Span]) -> list[Span]:
    """Return the cuts that lie outside the `gradual` spans.

    Neighbouring probabilities are summed, since a cut with one blended frame is spread over two.
    """
    probabilities = [frame.cut for frame in frames]
    return [
        Span(at, at, min(1, sum(probabilities[at - 1 : at + 2])))
        for at in range(1, len(frames))
        if probabilities[at - 1] < probabilities[at] >= max(probabilities[at : at + 2])
        and sum(probabilities[at - 1 : at + 2]) > _CUT
        and not any(span.start - 1 <= at <= span.end + 1 for span in gradual)
    ]


def _is_blank(picture: Picture) -> bool:
    return bool(picture.y.max() < 28 or picture.y.min() > 228)
