"""The features of a shot, computed once for each content and backbone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.cache import Cache
from core.features.edges import Edges, Measures, measure, read_edges, thumbnails
from core.features.looks import look
from core.features.sound import hear_edges
from core.media.picture import Array
from core.media.source import Shot
from core.model.graphs import Step
from core.parallel import Progress, in_threads

UNHEARD = np.zeros((2, 0, 0), np.float32)


class Senses(NamedTuple):
    """How a model reads a clip."""

    identity: str  # of the backbone's weights
    side: int
    hears: bool
    describe: Step


class Features(NamedTuple):
    """Head first, then tail."""

    measured: Array  # float32 (2, len(Measures))
    learned: Array  # float32 (2, backbone width)
    look: Array  # float32 (2, looks.WIDTH)
    sound: Array  # float32 (2, bands, steps), or UNHEARD

    @property
    def head(self) -> Measures:
        return Measures(*self.measured[0].tolist())

    @property
    def tail(self) -> Measures:
        return Measures(*self.measured[1].tolist())


def observe(edges: Edges, side: int) -> tuple[Array, Array, Array]:
    """The measures and the look of a shot's edges, and their frames for a backbone."""
    return (
        np.array([measure(edge) for edge in edges], np.float32),
        np.stack([look(edge) for edge in edges]),
        np.stack([thumbnails(edge, side) for edge in edges]),
    )


def extract(shot: Shot, senses: Senses, cache: Cache) -> Features:
    shot = shot.without_holds()

    def read() -> dict[str, Array]:
        measured, looks, frames = observe(read_edges(shot, senses.side), senses.side)
        sound = hear_edges(shot) if senses.hears else UNHEARD
        return Features(measured, senses.describe(frames)[0], looks, sound)._asdict()

    key = "features", shot.key, shot.length, senses.identity, senses.hears
    return Features(**cache.remember(key, read))


def extract_all(
    shots: Sequence[Shot], senses: Senses, cache: Cache, progress: Progress | None = None
) -> list[Features]:
    features = []
    for each in in_threads(lambda shot: extract(shot, senses, cache), shots):
        features.append(each)
        if progress:
            progress(len(features), len(shots))
    return features
