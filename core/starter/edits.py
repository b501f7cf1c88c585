"""Edits of filmed shots, with transitions drawn by the rules."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from core.features.edges import Measures
from core.media.picture import Array
from core.model.senses import Inputs
from core.starter.rules import odds
from core.training.losses import NO_LABEL
from core.training.sequence import Batch
from core.transitions.catalog import NAMES


@dataclass(frozen=True)
class RuledEdits:
    """Padded with NO_LABEL."""

    measured: Tensor  # (shots, 2, measures)
    learned: Tensor  # (shots, 2, backbone width)
    shots: Tensor  # (edits, clips): rows of the two above
    classes: Tensor  # (edits, clips - 1)
    odds: Tensor  # (edits, clips - 1, classes): what each was drawn from

    def __len__(self) -> int:
        return len(self.shots)

    def batch(self, rows: Tensor, device: torch.device) -> Batch:
        shots, classes = self.shots[rows], self.classes[rows].to(device)
        measured, learned = (part[shots].to(device) for part in (self.measured, self.learned))
        inputs = Inputs(measured, learned, measured[..., :0], measured[..., :0])
        padding = (shots == NO_LABEL).to(device)
        return Batch(inputs, padding, classes, classes != NO_LABEL, self.odds[rows].to(device))


def make_edits(
    measured: Array, learned: Array, count: int, max_clips: int, seed: int
) -> RuledEdits:
    random = np.random.default_rng(seed)
    heads, tails = ([Measures(*row) for row in measured[:, end].tolist()] for end in (0, 1))
    by_move: dict[str | None, list[int]] = {}
    for index, head in enumerate(heads):
        by_move.setdefault(head.move, []).append(index)

    shots = np.full((count, max_clips), NO_LABEL)
    classes = np.full((count, max_clips - 1), NO_LABEL)
    chances = np.zeros((count, max_clips - 1, len(NAMES)), np.float32)
    for edit in range(count):
        shots[edit, 0] = random.integers(len(heads))
        # Shots taken at random seldom move alike, but those of one outing often do.
        matching = random.choice([0, 0.3, 0.9], p=[0.4, 0.45, 0.15])
        for join in range(min(max_clips - 1, int(random.integers(1, max_clips + 3)))):
            tail = tails[shots[edit, join]]
            pool = by_move.get(tail.move) if random.random() < matching else None
            following = pool[random.integers(len(pool))] if pool else random.integers(len(heads))
            chance = odds(tail, heads[following], classes[edit, :join].tolist())
            shots[edit, join + 1], chances[edit, join] = following, chance
            classes[edit, join] = random.choice(len(NAMES), p=chance)
    return RuledEdits(*map(torch.from_numpy, (measured, learned, shots, classes, chances)))
