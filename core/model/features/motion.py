"""Estimating camera motion from the global motion of the picture."""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from core.common.arrays import Array

# Each grid cell gets the same number of points, so a busy subject cannot outweigh the background.
_CELLS = 4  # along each side
_POINTS_PER_CELL = 5
_MIN_POINTS = 8
_MATCH = 0.98  # correlation


def camera_motion(greys: Sequence[Array], seconds: float) -> tuple[float, float, float]:
    """Return the net motion per second: widths rightward, heights downward, and log of zoom.

    Steps are summed with their signs, so shake cancels out. All 0 if nothing can be tracked.
    """
    steps = [step for pair in pairwise(greys) if (step := _frame_motion(*pair)) is not None]
    if 2 * len(steps) < len(greys) - 1:
        return 0.0, 0.0, 0.0
    right, down, zoom = np.mean(steps, axis=0) * (len(greys) - 1) / seconds
    return float(right), float(down), float(zoom)


def _frame_motion(before: Array, after: Array) -> Array | None:
    if np.array_equal(before, after):
        return np.zeros(3)
    # Matching the exposure keeps a fade or a flicker from being read as movement.
    gain = (float(before.std()) + 1) / (float(after.std()) + 1)
    after = cv2.addWeighted(after, gain, after, 0, float(before.mean() - gain * after.mean()))
    matrix = _track_points(before, after)
    if matrix is None and (matrix := _align_whole(before, after)) is None:
        return None
    scale = math.sqrt(abs(np.linalg.det(matrix[:, :2])))
    if not 0.7 < scale < 1.4:
        return None
    size = np.array(before.shape[::-1])
    shift = matrix @ [*size / 2, 1] - size / 2
    return np.array([*shift / size, math.log(scale)])


def _track_points(before: Array, after: Array) -> Array | None:
    points = _corners(before)
    if len(points) < _MIN_POINTS:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(13, 13)
    )
    tracked = found.ravel() == 1
    if tracked.sum() < _MIN_POINTS:
        return None
    start, end = points[tracked], moved[tracked]
    matrix, agree = cv2.estimateAffinePartial2D(start, end, method=cv2.LMEDS)
    if matrix is None:
        return None
    misses = np.linalg.norm(start @ matrix[:, :2].T + matrix[:, 2] - end, axis=1)
    # Parallax grows with the move, so a faster one may fit more loosely.
    allowed = 1 + 0.2 * np.median(np.linalg.norm(end - start, axis=1))
    return matrix if agree.sum() >= _MIN_POINTS and np.median(misses) <= allowed else None


def _align_whole(before: Array, after: Array) -> Array | None:
    """Estimate a translation by aligning whole frames, or return None without a close match.

    This is the fallback for skies and walls, whose only corners are noise.
    """
    small = [cv2.pyrDown(grey).astype(np.float32) for grey in (before, after)]
    try:
        match, matrix = cv2.findTransformECC(
            small[0], small[1], np.eye(2, 3, dtype=np.float32), cv2.MOTION_TRANSLATION
        )
    except cv2.error:  # how it says that it found no alignment
        return None
    return np.asarray(matrix) * [1, 1, 2] if match > _MATCH else None


def _corners(grey: Array) -> Array:
    """Return points to track, spread evenly over the picture, as float32 (count, xy)."""
    corners = cv2.goodFeaturesToTrack(grey, 0, qualityLevel=0.002, minDistance=6, blockSize=5)
    if corners is None:
        return np.empty((0, 2), np.float32)
    points = corners.reshape(-1, 2)  # strongest first
    cells = (points * _CELLS // grey.shape[::-1]) @ (1, _CELLS)
    return np.concatenate([points[cells == c][:_POINTS_PER_CELL] for c in range(_CELLS**2)])
