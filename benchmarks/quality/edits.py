"""Finished videos whose joins are known, made from held-out footage and held-out effects."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.edit.transitions.catalog import CUT, TRANSITIONS, progress
from core.media.picture import Picture
from core.media.reader import ShotReader
from core.media.source import Shot, Source
from core.render.encoder import Encoding
from core.render.previews import write_pictures
from core.training.starter.xfade import xfade

_SIZE = 640, 360
_RATES = 30, 24, 25
_LENGTHS_S = 0.3, 0.5, 0.8, 1.0


class Truth(NamedTuple):
    name: str
    start_s: float
    end_s: float


def write_edit(
    path: Path, sources: Sequence[Source], names: Sequence[str], seed: int
) -> list[Truth]:
    """Each name is a cut, one of our transitions, or an effect of FFmpeg's xfade."""
    random, fps = np.random.default_rng(seed), Fraction(_RATES[seed % len(_RATES)])
    overlaps = [0 if name == CUT else round(random.choice(_LENGTHS_S) * fps) for name in names]
    truths: list[Truth] = []

    def pictures() -> Iterator[Picture]:
        tail: list[Picture] = []
        position, source = 0, None
        for shot, (head, after) in enumerate(zip([0, *overlaps], [*overlaps, 0], strict=True)):
            count = head + round(random.uniform(0.6, 1.6) * fps) + after
            fitting = [s for s in sources if s != source and not 0 < s.duration < count / fps]
            source = fitting[random.integers(len(fitting))]
            start = Fraction(random.uniform(0, max(0.0, float(source.duration - count / fps))))
            with closing(ShotReader(Shot(source, start, count / fps), _SIZE, fps)) as reader:
                frames = [reader.frame(number).map(np.copy) for number in range(count)]
            if shot:
                name = names[shot - 1]
                truths.append(Truth(name, float(position / fps), float((position + head) / fps)))
                frames[:head] = _joined(name, tail, frames[:head])
            yield from frames[: count - after]
            position, tail = position + count - after, frames[count - after :]

    write_pictures(pictures(), Encoding(_SIZE, fps, crf=23), path)
    return truths


def _joined(name: str, outgoing: list[Picture], incoming: list[Picture]) -> list[Picture]:
    if name in TRANSITIONS:
        along = [progress(number, len(outgoing)) for number in range(len(outgoing))]
        return list(map(TRANSITIONS[name].draw, outgoing, incoming, along))
    return [] if name == CUT else xfade(name, outgoing, incoming)
