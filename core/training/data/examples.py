"""Training examples from a corpus: transitions for the MLN, and windows for a recommender."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from core.common.arrays import Array
from core.edit.transitions.catalog import TRANSITIONS, progress
from core.media.picture import Picture
from core.model.features.edges import N_FRAMES, thumbnails
from core.model.inference import HISTORY
from core.model.manifest import Manifest
from core.networks.backbones import Backbone
from core.networks.encoder import ClipFeatures
from core.training.data.corpus import EditedVideo
from core.training.data.feature_store import FeatureStore
from core.training.embedding import Examples
from core.training.losses import NO_LABEL
from core.training.sequence import Batch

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
    store: FeatureStore,
    edits: Sequence[EditedVideo],
    manifest: Manifest,
    side: int,
    least: int = 0,
) -> Examples:
    """Collect the transitions in `edits` as examples for the MLN.

    A class with fewer than `least` examples gets more, rendered over the videos' own shots. Those
    have no style. They keep a transition that the corpus never uses from being forgotten.
    """
    styles = {style.name: index for index, style in enumerate(manifest.styles)}
    makers: list[Callable[[], Array]] = []
    labels = []
    for edit in edits:
        for number, mark in enumerate(edit.marks):
            if mark.name in manifest.classes:
                makers.append(partial(store.mark_frames, edit, number))
                style = styles.get(edit.style or "", NO_LABEL)
                labels.append((manifest.classes.index(mark.name), style))
    counts = Counter(kind for kind, _ in labels)
    for kind, name in enumerate(manifest.classes):
        for _ in range(least - counts[kind]):
            draw = partial(_draw, store, edits, name, side, len(makers))
            makers.append(cache(draw) if side <= _KEPT_SIDE else draw)
            labels.append((kind, NO_LABEL))
    classes, style_labels = torch.tensor(labels, dtype=torch.long).reshape(-1, 2).T
    return Examples(_OnDemand(makers), classes, style_labels)


def _draw(
    store: FeatureStore, edits: Sequence[EditedVideo], name: str, side: int, seed: int
) -> Array:
    random = np.random.default_rng(seed)
    shape = _SHAPES[random.integers(len(_SHAPES))]
    width, height = (2 * round(0.75 * side * part / min(shape)) for part in shape)
    sides = []
    for end in (1, 0):
        edit = edits[int(random.integers(len(edits)))]
        shot = int(random.integers(len(edit.joins) + 1))
        frames = store.edge_frames(edit, [shot])[0, end]
        sides.append([Picture.from_rgb(frame).resized((width, height)) for frame in frames])
    steps = (progress(index, N_FRAMES) for index in range(N_FRAMES))
    return thumbnails(list(map(TRANSITIONS[name].draw, *sides, steps)), side)


class Window(NamedTuple):
    """A run of consecutive shots from one video."""

    video: int
    first: int  # shot
    new_from: int  # joins before this are history, which an earlier window has scored


class Windows:
    """A dataset of windows, in which each join with a known class is scored exactly once.

    If a backbone is being fine-tuned, pass it as `tuned`, and each batch runs frames through it.
    """

    def __init__(
        self,
        store: FeatureStore,
        edits: Sequence[EditedVideo],
        classes: Sequence[str],
        max_clips: int,
        tuned: Backbone | None = None,
    ) -> None:
        self.edits = edits
        self.classes = [_classes(edit, store, classes) for edit in edits]
        self._store, self._max_clips, self._tuned = store, max_clips, tuned
        self.windows = []
        for video, joins in enumerate(self.classes):
            done = 0
            while done < len(joins):
                first = max(0, done - HISTORY)
                end = first + max_clips - 1
                if any(kind != NO_LABEL for kind in joins[done:end]):
                    self.windows.append(Window(video, first, done - first))
                done = end

    def __len__(self) -> int:
        return len(self.windows)

    def count_scored(self, rows: Tensor) -> int:
        """Count the joins that are to be predicted in the windows at the indices `rows`."""
        return sum(
            kind != NO_LABEL
            for video, first, new_from in (self.windows[row] for row in rows.tolist())
            for kind in self.classes[video][first + new_from : first + self._max_clips - 1]
        )

    def batch(self, rows: Tensor, device: torch.device) -> Batch:
        """Return the windows at the indices `rows` as one padded batch."""
        windows = [self.windows[row] for row in rows.tolist()]
        parts = zip(*(self._inputs(window, device) for window in windows), strict=True)
        inputs = ClipFeatures(
            *(pad_sequence(list(part), batch_first=True).to(device) for part in parts)
        )
        joins = [self.classes[w.video][w.first : w.first + self._max_clips - 1] for w in windows]
        classes = pad_sequence(list(map(torch.tensor, joins)), True, NO_LABEL)
        places = torch.arange(classes.shape[1] + 1)
        padding = places > torch.tensor(list(map(len, joins)))[:, None]
        is_new = places[:-1] >= torch.tensor([window.new_from for window in windows])[:, None]
        scored = is_new & (classes != NO_LABEL)
        return Batch(inputs, padding.to(device), classes.to(device), scored.to(device))

    def _inputs(self, window: Window, device: torch.device) -> ClipFeatures:
        edit, store = self.edits[window.video], self._store
        features = store.plain_features(edit) if self._tuned else store.features(edit)
        shots = slice(window.first, window.first + self._max_clips)
        inputs = ClipFeatures(*(torch.from_numpy(part[shots]) for part in features))
        if not self._tuned:
            return inputs
        frames = np.concatenate(store.edge_frames(edit, range(len(features.look))[shots]))
        learned = self._tuned(torch.from_numpy(frames).to(device))
        return inputs._replace(learned=learned.unflatten(0, (-1, 2)))


def _classes(edit: EditedVideo, store: FeatureStore, names: Sequence[str]) -> list[int]:
    """Return the class of each join, or NO_LABEL where it is not to be predicted.

    That includes a join beside a shot with no frames of its own, whose features would leak the
    label.
    """
    shown = store.shown(edit)
    return [
        names.index(join.name) if join.name in names and shown[at : at + 2].all() else NO_LABEL
        for at, join in enumerate(edit.joins)
    ]
