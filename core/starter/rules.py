"""The model-written editing rules that label the starter model's edits. Nothing else runs them."""

from collections.abc import Sequence

import numpy as np

from core.features.edges import Measures
from core.media.picture import Array
from core.transitions.catalog import NAMES, POPULARITY

CONTINUES = {"left": "left", "right": "right", "down": "down", "in": "pull_in", "out": "pull_out"}
OPPOSES = {
    "left": ("right",),
    "right": ("left", "cube"),
    "up": ("down",),
    "in": ("pull_out",),
    "out": ("pull_in",),
}
_DRIFT = 0.5  # of a visible speed: even this is not opposed, which leaves room for error


def _odds(**weights: float) -> Array:
    return np.array([weights.get(name, 0.0) for name in NAMES])


_DISSOLVES = _odds(mix=8, gradient_wipe=1, superimpose=0.5, blur=0.5)
_BRIDGES = {1: _odds(white_flash=5, floodlight=3, blanch=2), -1: _odds(black_fade=9, circle_2=1)}


def odds(tail: Measures, head: Measures, earlier: Sequence[int]) -> Array:
    """The chance of each transition at a join, given the classes at the joins before it.

    Each rule that applies takes its share of what the rules before it have left.
    """
    rules: list[tuple[float, Array]] = []
    moves = {CONTINUES[edge.move]: 1.0 for edge in (tail, head) if edge.move in CONTINUES}
    if moves and tail.move == head.move:  # continue the camera's move
        rules.append((0.88, _odds(**moves)))
    else:
        if jump := tail.jump_to(head):  # bridge a jump in brightness
            rules.append((0.5, _BRIDGES[jump]))
        if moves:  # lead out of a move, or into one
            rules.append((0.3, _odds(**moves)))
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
