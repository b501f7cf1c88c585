"""Edits of filmed shots, with transitions drawn by the rules."""

import numpy as np
import torch

from core.features.edges import Measures
from core.media.picture import Array
from core.starter.rules import odds
from core.training.losses import NO_LABEL
from core.training.sequence import Edits
from core.transitions.catalog import NAMES


def make_edits(measured: Array, learned: Array, count: int, max_clips: int, seed: int) -> Edits:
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
    return Edits(*map(torch.from_numpy, (measured, learned, shots, classes, chances)))
