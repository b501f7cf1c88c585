"""Finding a video's joins, and naming each by the features of the multitask network."""

from collections.abc import Sequence
from dataclasses import astuple
from fractions import Fraction

import numpy as np

from core.cache import Cache
from core.detect.findings import OTHER, Detection
from core.detect.runner import Spotter
from core.detect.scan import Scored, Watcher, looks, score
from core.detect.spans import Span, find_spans, stretches
from core.features.edges import N_FRAMES, thumbnails
from core.media.rates import to_seconds
from core.media.source import Shot, Source
from core.parallel import Progress
from core.plan.timeline import own_rate, whole_video
from core.transitions.catalog import CUT, NAMES

_NEAR = 0.5  # probability


def find_joins(
    source: Source, detector: Spotter, cache: Cache, progress: Progress | None = None
) -> list[Detection]:
    def scan() -> object:
        return list(map(astuple, scan_joins(whole_video(source), detector, progress)))

    found = cache.remember_json(("joins", source.digest, detector.identity), scan)
    return [Detection(*fields) for fields in found]


def scan_joins(
    shot: Shot, detector: Spotter, progress: Progress | None, watcher: Watcher | None = None
) -> list[Detection]:
    """Their times count from the start of `shot`."""
    fps = own_rate(shot.source)
    return [
        _describe(frames, span, fps, detector)
        for frames in stretches(score(looks(shot, fps, progress, watcher), detector.score))
        for span in find_spans(frames)
    ]


def _describe(frames: Sequence[Scored], span: Span, fps: Fraction, detector: Spotter) -> Detection:
    if span.start == span.end:
        first = end = frames[span.start].look.jump
        name = nearest = CUT
    else:
        first, end = frames[span.start - 1].look.number + 1, frames[span.end].look.number
        name, nearest = _name(frames[span.start : span.end], detector)
    start_s, end_s = (to_seconds(number, fps) for number in (first, end))
    return Detection(name, start_s, end_s, round(span.confidence, 3), nearest)


def _name(frames: Sequence[Scored], detector: Spotter) -> tuple[str, str]:
    """Its name, which may be OTHER, and the nearest of our kinds."""
    places = np.linspace(0, len(frames) - 1, N_FRAMES).round().astype(int)
    pixels = thumbnails([frames[at].look.picture for at in places], detector.side)
    (odds,) = detector.name(pixels[None])
    nearest = int(odds[: len(NAMES)].argmax())
    return NAMES[nearest] if odds[nearest] >= _NEAR else OTHER, NAMES[nearest]
