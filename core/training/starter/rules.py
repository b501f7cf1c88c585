"""The model-written editing rules and styles that label the starter's training data."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from core.common.arrays import Array
from core.common.errors import ModelError, unknown
from core.edit.transitions.catalog import NAMES, POPULARITY
from core.model.features.edges import Measures
from core.model.manifest import Style
from core.networks.encoder import ClipFeatures
from core.training.losses import NO_LABEL
from core.training.sequence import Batch

CONTINUES = {"left": "left", "right": "right", "down": "down", "in": "pull_in", "out": "pull_out"}
OPPOSES = {
    "left": ("right",),
    "right": ("left", "cube"),
    "up": ("down",),
    "in": ("pull_out",),
    "out": ("pull_in",),
}
_DRIFT = 0.5  # of a visible speed: even this is not opposed, which leaves room for error

_FILE = Path(__file__).with_name("styles.toml")


def _class_weights(**weights: float) -> Array:
    return np.array([weights.get(name, 0.0) for name in NAMES])


_DISSOLVES = _class_weights(mix=8, gradient_wipe=1, superimpose=0.5, blur=0.5)
_BRIDGES = {
    1: _class_weights(white_flash=5, floodlight=3, blanch=2),
    -1: _class_weights(black_fade=9, circle_2=1),
}


def transition_probabilities(tail: Measures, head: Measures, earlier: Sequence[int]) -> Array:
    """Return the probability of each transition at a join, given the classes before it.

    Each rule that applies takes its share of what the rules before it have left.
    """
    rules: list[tuple[float, Array]] = []
    moves = {CONTINUES[edge.move]: 1.0 for edge in (tail, head) if edge.move in CONTINUES}
    if moves and tail.move == head.move:  # continue the camera's move
        rules.append((0.88, _class_weights(**moves)))
    else:
        if jump := tail.brightness_jump_to(head):  # bridge a jump in brightness
            rules.append((0.5, _BRIDGES[jump]))
        if moves:  # lead out of a move, or into one
            rules.append((0.3, _class_weights(**moves)))
        if (tail.calm and head.calm) or tail.looks_like(head):  # dissolve
            rules.append((0.42, _DISSOLVES))
        if earlier:  # stay consistent: use a transition again, most of all the last one
            rules.append((0.22, np.bincount([*earlier, earlier[-1]], minlength=len(NAMES))))
    rules.append((1.0, POPULARITY))

    allowed = np.ones(len(NAMES))  # never oppose the camera's move
    for edge in (tail, head):
        speeds = edge.speeds()
        for direction, names in OPPOSES.items():
            if speeds[direction] >= _DRIFT:
                allowed[[NAMES.index(name) for name in names]] = 0

    result, left = np.zeros(len(NAMES)), 1.0
    for share, weights in rules:
        if total := weights @ allowed:
            result += left * share * weights * allowed / total
            left *= 1 - share
    return result


@dataclass(frozen=True)
class SyntheticEdits:
    """A dataset of synthetic edits that the rules have labelled, padded with NO_LABEL."""

    measured: Tensor  # (shots, 2, measures)
    learned: Tensor  # (shots, 2, backbone width)
    shots: Tensor  # (edits, clips): rows of the two above
    classes: Tensor  # (edits, clips - 1)
    probabilities: Tensor  # (edits, clips - 1, classes): what each was drawn from

    def __len__(self) -> int:
        return len(self.shots)

    def batch(self, rows: Tensor, device: torch.device) -> Batch:
        shots, classes = self.shots[rows], self.classes[rows].to(device)
        measured, learned = (part[shots].to(device) for part in (self.measured, self.learned))
        inputs = ClipFeatures(measured, learned, measured[..., :0], measured[..., :0])
        padding = (shots == NO_LABEL).to(device)
        return Batch(
            inputs, padding, classes, classes != NO_LABEL, self.probabilities[rows].to(device)
        )


def make_edits(
    measured: Array, learned: Array, count: int, max_clips: int, seed: int
) -> SyntheticEdits:
    """Assemble `count` random edits from the shots, and sample their transitions from the rules."""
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
            chance = transition_probabilities(tail, heads[following], classes[edit, :join].tolist())
            shots[edit, join + 1], chances[edit, join] = following, chance
            classes[edit, join] = random.choice(len(NAMES), p=chance)
    return SyntheticEdits(*map(torch.from_numpy, (measured, learned, shots, classes, chances)))


def authored_styles() -> dict[Style, Array]:
    """Return each style with its share of every transition, in the catalog's order."""
    styles = {}
    for name, entry in tomllib.loads(_FILE.read_text(encoding="utf-8")).items():
        for unknown_name in entry["mix"].keys() - set(NAMES):
            raise ModelError(f"{_FILE}: {unknown('transition', unknown_name, NAMES)}")
        weights = np.array([entry["mix"].get(kind, 0) for kind in NAMES])
        styles[Style(name, entry["description"], entry["pace"])] = weights / weights.sum()
    return styles
