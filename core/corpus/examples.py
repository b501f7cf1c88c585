"""A corpus's transitions, as examples for the multitask network."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from core.corpus.library import Library
from core.corpus.values import Edit
from core.features.edges import N_FRAMES, thumbnails
from core.media.picture import Array, Picture
from core.model.manifest import Manifest
from core.training.embedding import Examples
from core.training.losses import NO_LABEL
from core.transitions.catalog import TRANSITIONS, progress

_SHAPES = (16, 9), (9, 16), (4, 3)
_KEPT_SIDE = 64  # drawn examples up to this size stay in memory


class _OnDemand(Sequence[Array]):
    def __init__(self, makers: Sequence[Callable[[], Array]]) -> None:
        self._makers = makers

    def __len__(self) -> int:
        return len(self._makers)

    def __getitem__(self, index: Any) -> Any:
        return self._makers[index]()


def examples_of(
    library: Library, edits: Sequence[Edit], manifest: Manifest, side: int, least: int = 0
) -> Examples:
    """A class with fewer than `least` examples gets more, drawn over the videos' own shots.

    Those have no style. They keep a transition that the corpus never uses from being forgotten.
    """
    styles = {style.name: index for index, style in enumerate(manifest.styles)}
    makers: list[Callable[[], Array]] = []
    labels = []
    for edit in edits:
        for number, mark in enumerate(edit.marks):
            if mark.name in manifest.classes:
                makers.append(partial(library.mark_frames, edit, number))
                style = styles.get(edit.style or "", NO_LABEL)
                labels.append((manifest.classes.index(mark.name), style))
    counts = Counter(kind for kind, _ in labels)
    for kind, name in enumerate(manifest.classes):
        for _ in range(least - counts[kind]):
            draw = partial(_draw, library, edits, name, side, len(makers))
            makers.append(cache(draw) if side <= _KEPT_SIDE else draw)
            labels.append((kind, NO_LABEL))
    classes, style_labels = torch.tensor(labels, dtype=torch.long).reshape(-1, 2).T
    return Examples(_OnDemand(makers), classes, style_labels)


def _draw(library: Library, edits: Sequence[Edit], name: str, side: int, seed: int) -> Array:
    random = np.random.default_rng(seed)
    shape = _SHAPES[random.integers(len(_SHAPES))]
    width, height = (2 * round(0.75 * side * part / min(shape)) for part in shape)
    sides = []
    for end in (1, 0):
        edit = edits[int(random.integers(len(edits)))]
        shot = int(random.integers(len(edit.joins) + 1))
        frames = library.edge_frames(edit, [shot])[0, end]
        sides.append([Picture.from_rgb(frame).resized((width, height)) for frame in frames])
    steps = (progress(index, N_FRAMES) for index in range(N_FRAMES))
    return thumbnails(list(map(TRANSITIONS[name].draw, *sides, steps)), side)
