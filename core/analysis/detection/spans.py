"""From the scores of frames to the joins between shots."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from core.analysis.detection.frames import ScoredFrame
from core.media.picture import Picture

_INSIDE = 0.4  # a frame with this probability belongs to a transition beside it
_SURE = 0.85  # some frame of a transition must reach this
_CUT = 0.5
_GAP = 3  # frames; parts of a transition that are this close are one
_REST = 60  # frames of black or white that a dip may rest on
_QUIET = 16
_SHORTEST, _LONGEST = 300, 2000  # frames in a stretch


class Span(NamedTuple):
    """Frames `start` to `end` of a stretch. They are equal for a cut."""

    start: int
    end: int
    confidence: float


def split_stream(stream: Iterable[ScoredFrame]) -> Iterator[list[ScoredFrame]]:
    """Divide a stream in the middle of shots, so that each part can be read by itself."""
    held: list[ScoredFrame] = []
    quiet = 0
    for frame in stream:
        held.append(frame)
        busy = frame.cut > _CUT or frame.gradual > _INSIDE or _is_blank(frame.look.picture)
        quiet = 0 if busy else quiet + 1
        if len(held) >= (_SHORTEST if quiet >= _QUIET else _LONGEST):
            yield held[: -_QUIET // 2]
            del held[: -_QUIET // 2]
    yield held


def find_spans(frames: Sequence[ScoredFrame]) -> list[Span]:
    """Only those with a shot on both sides: an opening or closing fade joins nothing."""
    gradual = _transitions(frames)
    spans = sorted(gradual + _cuts(frames, gradual))
    blank = [_is_blank(frame.look.picture) for frame in frames]
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        fading = last and (last.start < last.end or span.start < span.end)
        if last and fading and span.start - last.end <= _REST and all(blank[last.end : span.start]):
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
    return [span for span in spans if span.confidence >= _SURE and span.end - span.start > 1]


def _cuts(frames: Sequence[ScoredFrame], gradual: list[Span]) -> list[Span]:
    """A cut with one blended frame shares its probability with a neighbour."""
    odds = [frame.cut for frame in frames]
    return [
        Span(at, at, min(1, sum(odds[at - 1 : at + 2])))
        for at in range(1, len(frames))
        if odds[at - 1] < odds[at] >= max(odds[at : at + 2])
        and sum(odds[at - 1 : at + 2]) > _CUT
        and not any(span.start - 1 <= at <= span.end + 1 for span in gradual)
    ]


def _is_blank(picture: Picture) -> bool:
    return bool(picture.y.max() < 28 or picture.y.min() > 228)
