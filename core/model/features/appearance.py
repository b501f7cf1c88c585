"""What an edge looks like, in terms that a few examples are enough to learn from.

The built-in backbone learned to see through footage to the transition, so it says little of this.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from core.common.arrays import Array
from core.media.picture import Picture

_SIDE, _GRID = 96, 3
_HUES, _TONES, _ANGLES, _SCALES = 12, 6, 8, 3
# An encoder goes on mending a still shot long after a transition, in a way that tells which it was.
_UNSEEN = 0.03  # a change of brightness
APPEARANCE_WIDTH = 4 * _GRID**2 + _HUES + _TONES + _SCALES * (_ANGLES + 1) + 3


def appearance_features(edge: Sequence[Picture]) -> Array:
    """float32 (WIDTH,): layout of colour and of change, hues, tones, lines, and drift."""
    pictures = [picture.resized((_SIDE, _SIDE)) for picture in edge[1::3]]
    lumas = (np.array([picture.y for picture in pictures], np.float32) - 16) / 219
    middle, luma = pictures[len(pictures) // 2], lumas[len(pictures) // 2]
    blue, red = ((plane.astype(np.float32) - 128) / 224 for plane in middle[1:])
    change = np.diff(lumas, axis=0)
    change *= np.abs(change) > _UNSEEN
    planes = luma - luma.mean(), blue, red, np.abs(change).mean(0)
    layout = [cv2.resize(plane, (_GRID, _GRID), interpolation=cv2.INTER_AREA) for plane in planes]
    tones = np.histogram(luma.clip(0, 1), _TONES, (0, 1))[0] / luma.size
    lines = []
    for _ in range(_SCALES):
        across, down = (cv2.Sobel(luma, cv2.CV_32F, *way) for way in ((1, 0), (0, 1)))
        energy = _around(across**2 - down**2, 2 * across * down, _ANGLES)  # a line has no sign
        lines += [np.sqrt(energy / (energy.sum() + 1e-6)), [np.sqrt(energy.sum())]]
        luma = cv2.pyrDown(luma)
    # Whatever moves, be it the camera or the subject, and whether the light rises or falls.
    slopes = np.gradient(lumas[1:] + lumas[:-1], axis=(1, 2))
    drift = [(change * s).sum() / (np.abs(change * s).sum() + 1) for s in slopes]
    parts = [*layout, np.sqrt(_around(blue, red, _HUES)), np.sqrt(tones), *lines, drift]
    return np.concatenate([*map(np.ravel, parts), [change.mean()]]).astype(np.float32)


def _around(x: Array, y: Array, bins: int) -> Array:
    """The mean length of vectors by their angle, each shared between its two nearest bins."""
    length, angle = (part.ravel() for part in cv2.cartToPolar(x, y))
    whole, part = np.divmod(angle * (bins / (2 * np.pi)), 1)
    lower = whole.astype(int)
    shares = np.bincount(lower % bins, length * (1 - part), bins)
    return (shares + np.bincount((lower + 1) % bins, length * part, bins)) / length.size
