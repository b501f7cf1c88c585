"""Naming a transition, from the classifier and from its pictures.

The classifier learned from generated transitions, all about equally common. Real ones are mostly
dissolves and dips, often in dark or tinted pictures, and those two can be checked directly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from core.common.arrays import Array
from core.edit.transitions.catalog import NAMES
from core.media.picture import Picture

OTHER = "other"
SURE = 0.95  # a confidence; most real findings below it are movement within one shot

_SIDE = 32
_BLACK, _BAR = 12, 8  # levels above black: of a dip's brightest part, and of a letterbox
_BLEND = 0.25  # the most that a dissolve strays from a mix of its ends, against their difference
_BLEND_ODDS = 20  # how much likelier a dissolve is, given that
_NAMED, _CLEARLY_NAMED = 0.5, 0.8  # probabilities


class Naming(NamedTuple):
    name: str  # one of NAMES, or OTHER
    nearest: str


def name_transition(pictures: Sequence[Picture], probabilities: Array, confidence: float) -> Naming:
    """Name a transition.

    Args:
        pictures: Its frames, with one of the shot on each side.
        probabilities: The classifier's, for NAMES and then for none of them.
        confidence: The boundary scorer's.
    """
    planes = _lit_pixels(pictures)
    brightest = np.percentile(planes[:, 0], 95, axis=1) - 16
    if brightest.min() < min(_BLACK, brightest[[0, -1]].max() / 4):
        return Naming("black_fade", "black_fade")
    is_blend = _blend_error(planes.reshape(len(planes), -1)) < _BLEND
    odds = probabilities[: len(NAMES)].copy()
    if is_blend:
        odds[NAMES.index("mix")] *= _BLEND_ODDS
    nearest = NAMES[int(odds.argmax())]
    if is_blend and confidence >= SURE:
        name = nearest if odds.max() >= _CLEARLY_NAMED else "mix"
        return Naming(name, name)
    return Naming(nearest if odds.max() >= _NAMED else OTHER, nearest)


def _lit_pixels(pictures: Sequence[Picture]) -> Array:
    """Return float (frames, YUV, pixels), without the bars of a letterbox."""
    planes = np.array(
        [
            [cv2.resize(plane, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for plane in each]
            for each in pictures
        ],
        np.float32,
    ).reshape(len(pictures), 3, -1)
    lit = planes[:, 0].max(0) > 16 + _BAR
    return planes[..., lit] if lit.sum() > _SIDE else planes


def _blend_error(frames: Array) -> float:
    """Return how far frames lie from the line between the first and last, against its length."""
    moved, whole = frames - frames[0], frames[-1] - frames[0]
    along = moved @ whole / (whole @ whole + 1)
    off = np.sqrt(np.square(moved - along[:, None] * whole).mean(1)).mean()
    return float(off / (np.sqrt(np.square(whole).mean()) + 1))
