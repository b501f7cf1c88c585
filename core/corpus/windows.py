"""A corpus's runs of shots, as examples for a recommender."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from core.corpus.library import Library
from core.corpus.values import Edit
from core.model.backbones import Backbone
from core.model.senses import Inputs
from core.model.windows import HISTORY
from core.training.losses import NO_LABEL
from core.training.sequence import Batch


class Window(NamedTuple):
    video: int
    first: int  # shot
    new_from: int  # joins before this are history, which an earlier window has scored


class Windows:
    """Each join with a known class is scored in exactly one window.

    Given a backbone that is being `tuned`, frames go through it in every batch.
    """

    def __init__(
        self,
        library: Library,
        edits: Sequence[Edit],
        classes: Sequence[str],
        max_clips: int,
        tuned: Backbone | None = None,
    ) -> None:
        self.edits = edits
        self.classes = [_classes(edit, library, classes) for edit in edits]
        self._library, self._max_clips, self._tuned = library, max_clips, tuned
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

    def batch(self, rows: Tensor, device: torch.device) -> Batch:
        windows = [self.windows[row] for row in rows.tolist()]
        parts = zip(*(self._inputs(window, device) for window in windows), strict=True)
        inputs = Inputs(*(pad_sequence(list(part), batch_first=True).to(device) for part in parts))
        joins = [self.classes[w.video][w.first : w.first + self._max_clips - 1] for w in windows]
        classes = pad_sequence(list(map(torch.tensor, joins)), True, NO_LABEL)
        places = torch.arange(classes.shape[1] + 1)
        padding = places > torch.tensor(list(map(len, joins)))[:, None]
        is_new = places[:-1] >= torch.tensor([window.new_from for window in windows])[:, None]
        scored = is_new & (classes != NO_LABEL)
        return Batch(inputs, padding.to(device), classes.to(device), scored.to(device))

    def _inputs(self, window: Window, device: torch.device) -> Inputs:
        edit, library = self.edits[window.video], self._library
        features = library.plain_features(edit) if self._tuned else library.features(edit)
        shots = slice(window.first, window.first + self._max_clips)
        inputs = Inputs(*(torch.from_numpy(part[shots]) for part in features))
        if not self._tuned:
            return inputs
        frames = np.concatenate(library.edge_frames(edit, range(len(features.look))[shots]))
        learned = self._tuned(torch.from_numpy(frames).to(device))
        return inputs._replace(learned=learned.unflatten(0, (-1, 2)))


def _classes(edit: Edit, library: Library, names: Sequence[str]) -> list[int]:
    """A join beside a shot with no frames is not predicted: its picture would show the answer."""
    shown = library.shown(edit)
    return [
        names.index(join.name) if join.name in names and shown[at : at + 2].all() else NO_LABEL
        for at, join in enumerate(edit.joins)
    ]
