"""How the camera moves, as seen from the way the whole picture does."""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from core.media.picture import Array

_CELLS = 4  # a side; each cell gets the same number of points, so a busy subject cannot outvote
_POINTS_PER_CELL = 5  # the background
_MIN_POINTS = 8


def camera_motion(greys: Sequence[Array], seconds: float) -> tuple[float, float, float]:
    """Net movement of the picture each second: widths rightward, heights downward, log of zoom.

    Steps are summed with their signs, so shake cancels out. All 0 if nothing can be tracked.
    """
    steps = [step for pair in pairwise(greys) if (step := _step(*pair)) is not None]
    if 2 * len(steps) < len(greys) - 1:
        return 0.0, 0.0, 0.0
    right, down, zoom = np.mean(steps, axis=0) * (len(greys) - 1) / seconds
    return float(right), float(down), float(zoom)


def _step(before: Array, after: Array) -> Array | None:
    if np.array_equal(before, after):
        return np.zeros(3)
    # Matching the exposure keeps a fade or a flicker from being read as movement.
    gain = (float(before.std()) + 1) / (float(after.std()) + 1)
    after = cv2.addWeighted(after, gain, after, 0, float(before.mean() - gain * after.mean()))
    points = _corners(before)
    if len(points) < _MIN_POINTS:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(13, 13)
    )
    tracked = found.ravel() == 1
    if tracked.sum() < _MIN_POINTS:
        return None
    size = np.array(before.shape[::-1], np.float32)
    start, end = points[tracked] - size / 2, moved[tracked] - size / 2
    matrix, agree = cv2.estimateAffinePartial2D(start, end, method=cv2.LMEDS)
    if matrix is None:
        return None
    misses = np.linalg.norm(start @ matrix[:, :2].T + matrix[:, 2] - end, axis=1)
    scale = math.hypot(matrix[0, 0], matrix[1, 0])
    # Parallax grows with the move, so a faster one may fit more loosely.
    allowed = 1 + 0.2 * np.median(np.linalg.norm(end - start, axis=1))
    if agree.sum() < _MIN_POINTS or np.median(misses) > allowed or not 0.7 < scale < 1.4:
        return None
    return np.array([*(matrix[:, 2] / size), math.log(scale)])


def _corners(grey: Array) -> Array:
    """Points worth tracking, spread over the picture, as float32 (count, xy)."""
    corners = cv2.goodFeaturesToTrack(grey, 0, qualityLevel=0.002, minDistance=6, blockSize=5)
    if corners is None:
        return np.empty((0, 2), np.float32)
    points = corners.reshape(-1, 2)  # strongest first
    cells = (points * _CELLS // grey.shape[::-1]) @ (1, _CELLS)
    return np.concatenate([points[cells == c][:_POINTS_PER_CELL] for c in range(_CELLS**2)])
