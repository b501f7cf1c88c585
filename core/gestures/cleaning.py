"""The paper's clean-up of the picture before pose, and ours of the joints after it."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from core.media.picture import Array

_STEADYING = 0.15  # of the way to each new picture's brightness
_SPECK = 50  # levels from the neighbours' median
_SEEN = 0.3
_LONGEST_GAP = 8  # pictures
_SMOOTHING = 0.6  # pictures


class Cleaner:
    """Removes flicker and salt-and-pepper noise from RGB pictures, given in order."""

    def __init__(self) -> None:
        self._usual: float | None = None

    def __call__(self, rgb: Array) -> Array:
        median = cv2.medianBlur(rgb, 3)
        specks = cv2.compare(cv2.absdiff(rgb, median), _SPECK, cv2.CMP_GT)  # type: ignore[call-overload]
        mended = cv2.copyTo(median, specks, rgb.copy())  # elsewhere, detail is kept
        brightness = float(median[::4, ::4].mean()) + 1
        usual = self._usual or brightness
        self._usual = usual + _STEADYING * (brightness - usual)
        return cv2.convertScaleAbs(mended, alpha=float(np.clip(self._usual / brightness, 0.5, 3)))


def mend(joints: Array) -> Array:
    """Fill short gaps in (pictures, joints, 3), and smooth each joint by how surely it is seen."""
    joints, times = joints.copy(), np.arange(len(joints))
    for track in joints.transpose(1, 0, 2):
        if len(seen := np.flatnonzero(track[:, 2] > _SEEN)) > 1:
            after = np.searchsorted(seen, times).clip(1, len(seen) - 1)
            inside = (seen[0] < times) & (times < seen[-1]) & (track[:, 2] <= _SEEN)
            gaps = inside & (seen[after] - seen[after - 1] <= _LONGEST_GAP + 1)
            for column in track.T:
                column[gaps] = np.interp(times[gaps], seen, column[seen])
    weights = joints[..., 2:]
    total, spread = (
        gaussian_filter1d(x, _SMOOTHING, 0) for x in (joints[..., :2] * weights, weights)
    )
    return np.concatenate([np.where(weights > 0, total / (spread + 1e-12), 0), weights], -1)
