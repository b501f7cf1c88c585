"""Hand-crafted colour and texture features of a shot's edge, which need few examples to learn from.

The built-in backbone is trained to ignore the footage and recognise the transition, so its features
say little about appearance.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from core.common.arrays import Array
from core.media.picture import Picture

_SIDE, _GRID = 96, 3
_HUES, _TONES, _ANGLES, _SCALES = 12, 6, 8, 3
# A codec keeps refining a still shot long after a transition, which would leak the label.
_MIN_VISIBLE_CHANGE = 0.03  # of brightness; smaller changes are ignored
APPEARANCE_WIDTH = 4 * _GRID**2 + _HUES + _TONES + _SCALES * (_ANGLES + 1) + 3


def appearance_features(edge: Sequence[Picture]) -> Array:
    """Return an edge's appearance features, as float32 (APPEARANCE_WIDTH,).

    They are the spatial layout of colour and of change, histograms of hue, brightness and gradient
    orientation, and the overall motion.
    """
    pictures = [picture.resized((_SIDE, _SIDE)) for picture in edge[1::3]]
    lumas = (np.array([picture.y for picture in pictures], np.float32) - 16) / 219
    middle, luma = pictures[len(pictures) // 2], lumas[len(pictures) // 2]
    blue, red = ((plane.astype(np.float32) - 128) / 224 for plane in middle[1:])
    change = np.diff(lumas, axis=0)
    change *= np.abs(change) > _MIN_VISIBLE_CHANGE
    planes = luma - luma.mean(), blue, red, np.abs(change).mean(0)
    layout = [cv2.resize(plane, (_GRID, _GRID), interpolation=cv2.INTER_AREA) for plane in planes]
    tones = np.histogram(luma.clip(0, 1), _TONES, (0, 1))[0] / luma.size
    lines = []
    for _ in range(_SCALES):
        across, down = (cv2.Sobel(luma, cv2.CV_32F, *way) for way in ((1, 0), (0, 1)))
        # The angle is doubled, since a line has no sign.
        energy = _angle_histogram(across**2 - down**2, 2 * across * down, _ANGLES)
        lines += [np.sqrt(energy / (energy.sum() + 1e-6)), [np.sqrt(energy.sum())]]
        luma = cv2.pyrDown(luma)
    # Whatever moves, be it the camera or the subject, and whether the light rises or falls.
    slopes = np.gradient(lumas[1:] + lumas[:-1], axis=(1, 2))
    drift = [(change * s).sum() / (np.abs(change * s).sum() + 1) for s in slopes]
    parts = [*layout, np.sqrt(_angle_histogram(blue, red, _HUES)), np.sqrt(tones), *lines, drift]
    return np.concatenate([*map(np.ravel, parts), [change.mean()]]).astype(np.float32)


def _angle_histogram(x: Array, y: Array, bins: int) -> Array:
    """Return a histogram of vectors by angle, weighted by length and divided by their number.

    Each vector is shared between its two nearest bins.
    """
    length, angle = (part.ravel() for part in cv2.cartToPolar(x, y))
    whole, part = np.divmod(angle * (bins / (2 * np.pi)), 1)
    lower = whole.astype(int)
    shares = np.bincount(lower % bins, length * (1 - part), bins)
    shares += np.bincount((lower + 1) % bins, length * part, bins)
    return np.asarray(shares / length.size)
