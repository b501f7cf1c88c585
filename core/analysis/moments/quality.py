"""Scoring the picture quality of frames by sharpness, exposure and camera shake.

The thresholds are model-chosen, on the training footage.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from core.common.arrays import Array
from core.media.picture import resize

_TILES = 4  # a side; one sharp tile is enough, since a background may be soft on purpose
_TRACKED = 96, 96
_BLURRED, _SHARP = 0.12, 0.3
_DARK, _LIT = 0.12, 0.42
_STEADY, _SHAKY = 0.03, 0.22  # frames a second, off the camera's smooth path
_SMOOTH_S = 0.2
_FLOOR = 0.15  # what is left of a score when one fault is at its worst


class FrameQuality(NamedTuple):
    """The raw measurements of one frame."""

    sharpness: float
    highlights: float  # from 0 to 1
    right: float  # the picture's shift since the frame before, in widths
    down: float


class QualityMeter:
    """A measurer of frames. It needs a video's luma planes in order."""

    def __init__(self) -> None:
        self._window = cv2.createHanningWindow(_TRACKED, cv2.CV_32F)
        self._previous: Array | None = None

    def read(self, luma: Array) -> FrameQuality:
        small = resize(luma, _TRACKED).astype(np.float32)
        previous, self._previous = small if self._previous is None else self._previous, small
        shift, response = cv2.phaseCorrelate(previous.copy(), small.copy(), self._window)
        right, down = np.divide(shift, _TRACKED) * (response > 0.1 and small.std() > 2)
        highlights = (float(np.percentile(small[::3, ::3], 95)) - 16) / 219
        return FrameQuality(sharpness(luma), highlights, float(right), float(down))


def sharpness(luma: Array) -> float:
    """Return the share of gradient strength that a slight blur removes, in the worse direction."""
    soft, shares = cv2.GaussianBlur(luma, (0, 0), 1.5), []
    for way in ((1, 0), (0, 1)):
        fine, coarse = (_tile_gradients(plane, way) for plane in (luma, soft))
        shares.append(float(((fine - coarse) / (fine + 4)).max()))
    return min(shares)


def _tile_gradients(plane: Array, way: tuple[int, int]) -> Array:
    height, width = (side // _TILES * _TILES for side in plane.shape)
    gradients = cv2.Sobel(plane, cv2.CV_32F, *way)[:height, :width]
    squares = cv2.multiply(gradients, gradients)
    return np.asarray(np.sqrt(cv2.resize(squares, (_TILES, _TILES), interpolation=cv2.INTER_AREA)))


def quality_scores(readings: Array, fps: float) -> Array:
    """Return a quality from 0 to 1 for each frame of a shot, given its `FrameQuality` rows."""
    sharp, highlights, speeds = readings[:, 0], readings[:, 1], readings[:, 2:] * fps
    speeds[0] = speeds[min(1, len(speeds) - 1)]  # the first was measured across the cut
    sigma = _SMOOTH_S * fps
    jitter = np.hypot(*(speeds - gaussian_filter1d(speeds, sigma, axis=0)).T)
    shake = gaussian_filter1d(np.minimum(jitter, 2 * _SHAKY), sigma / 2)
    usual = max(float(np.percentile(sharp, 80)), 1e-3)
    factors = (
        np.minimum(_ramp(sharp, _BLURRED, _SHARP), _ramp(sharp / usual, 0.4, 0.85)),
        _ramp(highlights, _DARK, _LIT),
        _ramp(-shake, -_SHAKY, -_STEADY),
    )
    return np.asarray(np.prod(factors, axis=0))


def _ramp(values: Array, worst: float, fine: float) -> Array:
    return np.interp(values, (worst, fine), (_FLOOR, 1))
