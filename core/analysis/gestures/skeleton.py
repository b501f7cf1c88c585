"""Tracking the main person's joints through a shot."""

from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import find_objects, gaussian_filter1d, label

from core.analysis.gestures.blazepose import PoseTracker
from core.common.arrays import Array
from core.common.cache import Cache, Producer
from core.common.parallel import Progress, prefetch
from core.edit.output_format import limit_short_side
from core.media.reader import ShotReader
from core.media.source import Shot

_SKELETON = Producer("skeleton", 1)

FPS = 15
# As in OpenPose: nose, neck, the right arm, the left arm, the right leg and the left leg.
ARMS, WRISTS = slice(2, 8), [4, 7]
BONES = (0, 1), (1, 2), (2, 3), (3, 4), (1, 5), (5, 6), (6, 7), (2, 8), (8, 9), (9, 10), (5, 11), (11, 12), (12, 13), (8, 11)  # noqa: E501  # fmt: skip
_SIDE = 360
_MIN_PICTURES = 10  # pictures

_DEFLICKER_RATE = 0.15  # of the way to each new picture's brightness
_SPECK = 50  # levels from the neighbours' median
_MIN_VISIBILITY = 0.3
_LONGEST_GAP = 8  # pictures
_SMOOTHING = 0.6  # pictures


class Skeleton(NamedTuple):
    """The joints of one person over time.

    `joints` is (pictures at FPS, 14, 3): x and y in picture heights, and visibility.
    """

    start_s: float
    aspect: float
    joints: Array

    def stretches(self) -> list[slice]:
        """Return the ranges of pictures in which one upright person is continuously visible.

        Being upright matters because the pose estimator also finds dogs.
        """
        neck, hips = self.joints[:, 1], self.joints[:, [8, 11]].mean(1)
        across, down = (hips - neck)[:, :2].T
        present = (neck[:, 2] > 0.5) & (down > abs(across))
        jumps = np.linalg.norm(np.diff(neck[:, :2], axis=0), axis=1) > 0.4 * down[1:]
        present[1:] &= ~(jumps & present[:-1])  # a cut, or another person
        return [
            run
            for (run,) in find_objects(label(present)[0])
            if run.stop - run.start >= _MIN_PICTURES
        ]

    @property
    def seconds(self) -> float:
        return len(self.joints) / FPS

    def time(self, picture: float) -> float:
        """Convert a picture's index to seconds of the file."""
        return round(self.start_s + picture / FPS, 3)


def read_skeleton(shot: Shot, cache: Cache, progress: Progress | None = None) -> Skeleton:
    """Track the main person through a shot, and smooth the joints. The result is cached."""
    size, count = limit_short_side(shot.source.size, _SIDE), max(1, round(shot.length * FPS))

    def read() -> dict[str, Array]:
        with closing(ShotReader(shot, size, Fraction(FPS))) as reader:
            denoise = Denoiser()
            pictures = prefetch(lambda number: denoise(reader.frame(number).to_rgb()), range(count))
            with closing(pictures):
                joints = track(pictures, count, progress)
        return {"joints": smooth_joints(joints) / (size[1], size[1], 1)}

    saved = cache.remember((_SKELETON, shot.key, shot.length), read)
    return Skeleton(float(shot.start), size[0] / size[1], saved["joints"])


def track(pictures: Iterable[Array], count: int, progress: Progress | None = None) -> Array:
    """Estimate the pose in each of `count` RGB pictures, as (pictures, 14, 3) in pixels."""
    tracker, joints = PoseTracker(), []
    for rgb in pictures:
        joints.append(tracker.next(rgb))
        if progress:
            progress(len(joints), count)
    return np.stack(joints)


class Denoiser:
    """A filter that removes flicker and salt-and-pepper noise from RGB pictures, given in order."""

    def __init__(self) -> None:
        self._usual: float | None = None

    def __call__(self, rgb: Array) -> Array:
        median = cv2.medianBlur(rgb, 3)
        specks = cv2.compare(cv2.absdiff(rgb, median), _SPECK, cv2.CMP_GT)  # type: ignore[call-overload]
        denoised = cv2.copyTo(median, specks, rgb.copy())  # elsewhere, detail is kept
        brightness = float(median[::4, ::4].mean()) + 1
        usual = self._usual or brightness
        self._usual = usual + _DEFLICKER_RATE * (brightness - usual)
        return cv2.convertScaleAbs(denoised, alpha=float(np.clip(self._usual / brightness, 0.5, 3)))


def smooth_joints(joints: Array) -> Array:
    """Fill short gaps in (pictures, joints, 3), and smooth each joint, weighted by visibility."""
    joints, times = joints.copy(), np.arange(len(joints))
    for track in joints.transpose(1, 0, 2):
        if len(seen := np.flatnonzero(track[:, 2] > _MIN_VISIBILITY)) > 1:
            after = np.searchsorted(seen, times).clip(1, len(seen) - 1)
            inside = (seen[0] < times) & (times < seen[-1]) & (track[:, 2] <= _MIN_VISIBILITY)
            gaps = inside & (seen[after] - seen[after - 1] <= _LONGEST_GAP + 1)
            for column in track.T:
                column[gaps] = np.interp(times[gaps], seen, column[seen])
    weights = joints[..., 2:]
    total, spread = (
        gaussian_filter1d(x, _SMOOTHING, 0) for x in (joints[..., :2] * weights, weights)
    )
    return np.concatenate([np.where(weights > 0, total / (spread + 1e-12), 0), weights], -1)
