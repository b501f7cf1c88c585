"""The stretch of an edit that a network reads at one time."""

from collections.abc import Sequence

import numpy as np

from core.features.extract import Features
from core.media.picture import Array

HISTORY = 3  # joins that a window keeps behind the one being decided


def window_start(join: int, n_clips: int, max_clips: int) -> int:
    """The first clip of the window in which a join is decided."""
    return max(0, min(join - HISTORY, n_clips - max_clips))


def window(features: Sequence[Features], first: int, max_clips: int) -> list[Array]:
    """Each part of `Features`, and then a mask that is 1 for no clip: all (1, max_clips, ...)."""
    clips = features[first : first + max_clips]
    parts = [padded(np.stack(part), max_clips) for part in zip(*clips, strict=True)]
    return [*parts, 1 - padded(np.ones(len(clips)), max_clips)]


def padded(rows: Array, count: int) -> Array:
    """A batch of one, filled out with zeros, since a graph takes one shape."""
    batch = np.zeros((1, count, *rows.shape[1:]), np.float32)
    batch[0, : len(rows)] = rows
    return batch
