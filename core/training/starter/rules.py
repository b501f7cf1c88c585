"""The model-written editing rules and styles that label the starter's training data."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit, softmax
from torch import Tensor

from core.common.arrays import Array
from core.common.errors import ModelError, unknown
from core.edit.transitions.catalog import NAMES
from core.model.features.edges import Measures
from core.model.features.joins import CONTINUES, OPPOSES, Edge, JoinCues, cut_inputs, shared_speed
from core.model.manifest import Style
from core.networks.encoder import ClipFeatures
from core.training.cuts import Joins
from core.training.losses import NO_LABEL
from core.training.sequence import Batch

_FILE = Path(__file__).with_name("styles.toml")

# How much each of a join's cues raises the log-odds of each transition.
_AFFINITIES: dict[str, dict[str, float]] = {
    "mix": {"usual": 1.0, "alike": 0.7, "busy": -0.7},
    "blur": {"busy": 0.7, "contrast": -0.8},
    "gradient_wipe": {"contrast": 1.0, "alike": -0.4},
    "superimpose": {"light": -1.1, "busy": 0.4},
    "black_fade": {"usual": 0.5, "brightens": -1.2, "light": -0.4},
    "white_flash": {"brightens": 1.1, "busy": 0.5},
    "floodlight": {"warm": 0.8, "brightens": 0.5},
    "blanch": {"light": 1.0, "vivid": -0.6},
    "memory_1": {"warm": 0.9, "vivid": -0.7},
    "memory_2": {"warm": -0.9, "contrast": -0.5},
    "dissolve_1": {"gains_colour": 1.1, "busy": -0.3},
    "kaleidoscope": {"vivid": 0.9, "alike": 0.6},
    "heart_1": {"warm": 0.6, "vivid": 0.9},
    "star_1": {"light": -1.1, "gains_colour": 0.4},
    "circle_1": {"brightens": 1.0, "gains_contrast": 0.5},
    "circle_2": {"brightens": -1.0, "gains_contrast": -0.5},
    "open": {"gains_contrast": 1.1, "alike": -0.4},
    "squeeze": {"gains_contrast": -0.8, "brightens": -0.7},
    "windmill": {"busy": 1.0, "light": 0.5},
    "clock_wipe": {"alike": 1.1},
    "blinds": {"light": 1.0, "vivid": -0.4},
    "pane": {"contrast": 1.0, "warm": -0.3},
    "turn_page": {"busy": -0.5, "contrast": -0.7},
    "cube": {"vivid": 0.8, "alike": -0.6},
    "switch": {"warm": -0.7, "vivid": -0.6},
    "pull_in": {"gains_contrast": 0.9, "gains_colour": 0.5},
    "pull_out": {"gains_contrast": -0.9, "gains_colour": -0.5},
    "left": {"usual": -0.3, "busy": 0.5, "vivid": 0.9},
    "right": {"usual": -0.3, "busy": 0.5, "vivid": -0.9},
    "down": {"usual": -0.3, "brightens": -1.0, "alike": -0.4},
}
_WEIGHTS = np.array(
    [[_AFFINITIES[n].get(c, 0) for c in ("usual", *JoinCues._fields)] for n in NAMES]
)
_SHARPNESS = 1.3
_SHARED_MOVE, _ONE_MOVE, _OPPOSED_MOVE = 7.0, 1.2, -5.0  # log-odds


def _is_moving(speed: float) -> float:
    """Rise smoothly from 0 to 1 as a speed becomes visible, so that noise changes little."""
    return 1 / (1 + (0.6 / max(speed, 1e-3)) ** 4)


def transition_probabilities(tail: Measures, head: Measures) -> Array:
    """Return the chance of each transition at a join."""
    logits = _SHARPNESS * _WEIGHTS @ (1, *JoinCues.of(tail, head))
    speeds = tail.speeds(), head.speeds()
    shared = {move: min(each[move] for each in speeds) for move in CONTINUES}
    for move in speeds[0]:
        either = _is_moving(max(each[move] for each in speeds))
        for name in OPPOSES.get(move, ()):
            logits[NAMES.index(name)] += _OPPOSED_MOVE * either
        if move in CONTINUES:  # of two shared moves, the faster is continued
            main = (max(0, shared[move]) / max(1e-3, *shared.values())) ** 2
            lift = _ONE_MOVE * either + _SHARED_MOVE * main * _is_moving(shared[move])
            logits[NAMES.index(CONTINUES[move])] += lift
    return np.asarray(softmax(logits))


def cut_probability(tail: Edge, head: Edge, *, same_scene: bool) -> float:
    """Return the chance of a cut: within a scene, across speech, and beside a very short shot.

    A camera move that both shots share asks for the transition that continues it.
    """
    shortest = min(tail.shot_s, head.shot_s)
    logit = 3.5 if same_scene else -2.0
    logit += 8 * expit((0.95 - shortest) / 0.12) + expit((1.6 - shortest) / 0.3)
    logit += 6 * tail.speech * head.speech + 0.8 * (tail.speech + head.speech)
    speed = shared_speed(Measures(*tail.measured.tolist()), Measures(*head.measured.tolist()))
    return float(expit(logit - 4.8 * _is_moving(speed)))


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
            chance = transition_probabilities(tail, heads[following])
            shots[edit, join + 1], chances[edit, join] = following, chance
            classes[edit, join] = random.choice(len(NAMES), p=chance)
    return SyntheticEdits(*map(torch.from_numpy, (measured, learned, shots, classes, chances)))


def make_joins(pairs: Array, count: int, seed: int) -> Joins:
    """Give pairs of filmed edges random lengths and speech, and label them by the rule."""
    random = np.random.default_rng(seed)
    joins, chances = [], []
    for pair in pairs[random.integers(len(pairs), size=count)]:
        lengths = random.lognormal(1, 0.9, 2)
        speech = random.beta(0.15, 0.5, 1 + (random.random() < 0.7)) * np.ones(2)
        tail, head = map(Edge, pair["measured"], pair["look"], lengths, speech)
        joins.append((tail, head))
        chances.append(cut_probability(tail, head, same_scene=bool(pair["same_scene"])))
    inputs = torch.from_numpy(cut_inputs(joins))
    return Joins(inputs, torch.tensor(chances), torch.full((count,), NO_LABEL))


def authored_styles() -> dict[Style, Array]:
    """Return each style with its share of every transition, in the catalog's order."""
    styles = {}
    for name, entry in tomllib.loads(_FILE.read_text(encoding="utf-8")).items():
        for unknown_name in entry["mix"].keys() - set(NAMES):
            raise ModelError(f"{_FILE}: {unknown('transition', unknown_name, NAMES)}")
        weights = np.array([entry["mix"].get(kind, 0) for kind in NAMES])
        styles[Style(name, entry["description"], entry["pace"], entry["cut_bias"])] = (
            weights / weights.sum()
        )
    return styles
