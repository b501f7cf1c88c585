"""The features of a shot, computed once for each content and backbone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.cache import Cache
from core.features.edges import Measures, measure, read_edges, thumbnails
from core.media.picture import Array
from core.media.source import Shot
from core.model.backbones import Backbone
from core.parallel import Progress, in_threads


class Features(NamedTuple):
    """Head first, then tail."""

    measured: Array  # float32 (2, len(Measures))
    learned: Array  # float32 (2, backbone width)

    @property
    def head(self) -> Measures:
        return Measures(*self.measured[0].tolist())

    @property
    def tail(self) -> Measures:
        return Measures(*self.measured[1].tolist())


def extract(shot: Shot, backbone: Backbone, cache: Cache) -> Features:
    shot = shot.without_holds()
    key = "features", shot.key, shot.length, backbone.identity
    if saved := cache.load(key):
        return Features(**saved)
    edges = read_edges(shot)
    features = Features(
        np.array([measure(edge) for edge in edges], np.float32),
        backbone.describe(np.stack([thumbnails(edge, backbone.side) for edge in edges])),
    )
    cache.save(key, features._asdict())
    return features


def extract_all(
    shots: Sequence[Shot], backbone: Backbone, cache: Cache, progress: Progress | None = None
) -> list[Features]:
    features = []
    for each in in_threads(lambda shot: extract(shot, backbone, cache), shots):
        features.append(each)
        if progress:
            progress(len(features), len(shots))
    return features
