"""The main person's joints along a shot."""

from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects, label

from core.cache import Cache
from core.gestures.blazepose import PoseTracker
from core.gestures.cleaning import Cleaner, mend
from core.media.picture import Array
from core.media.reader import ShotReader
from core.media.source import Shot
from core.parallel import Progress, ahead
from core.plan.format import within

FPS = 15
# As in OpenPose: nose, neck, the right arm, the left arm, the right leg and the left leg.
ARMS, WRISTS = slice(2, 8), [4, 7]
BONES = (0, 1), (1, 2), (2, 3), (3, 4), (1, 5), (5, 6), (6, 7), (2, 8), (8, 9), (9, 10), (5, 11), (11, 12), (12, 13), (8, 11)  # noqa: E501  # fmt: skip
_SIDE = 360
_FEWEST = 10  # pictures


class Skeleton(NamedTuple):
    """`joints` is (pictures at FPS, 14, 3): x and y in picture heights, and visibility."""

    start_s: float
    aspect: float
    joints: Array

    def stretches(self) -> list[slice]:
        """Where someone is seen, upright and without a break. The estimator also finds dogs."""
        neck, hips = self.joints[:, 1], self.joints[:, [8, 11]].mean(1)
        across, down = (hips - neck)[:, :2].T
        present = (neck[:, 2] > 0.5) & (down > abs(across))
        jumps = np.linalg.norm(np.diff(neck[:, :2], axis=0), axis=1) > 0.4 * down[1:]
        present[1:] &= ~(jumps & present[:-1])  # a cut, or another person
        return [
            run for (run,) in find_objects(label(present)[0]) if run.stop - run.start >= _FEWEST
        ]

    @property
    def seconds(self) -> float:
        return len(self.joints) / FPS

    def time(self, picture: float) -> float:
        return round(self.start_s + picture / FPS, 3)


def read_skeleton(shot: Shot, cache: Cache, progress: Progress | None = None) -> Skeleton:
    size, count = within(shot.source.size, _SIDE), max(1, round(shot.length * FPS))

    def read() -> dict[str, Array]:
        with closing(ShotReader(shot, size, Fraction(FPS))) as reader:
            clean = Cleaner()
            pictures = ahead(lambda number: clean(reader.frame(number).to_rgb()), range(count))
            with closing(pictures):
                joints = track(pictures, count, progress)
        return {"joints": mend(joints) / (size[1], size[1], 1)}

    saved = cache.remember(("skeleton", shot.key, shot.length), read)
    return Skeleton(float(shot.start), size[0] / size[1], saved["joints"])


def track(pictures: Iterable[Array], count: int, progress: Progress | None = None) -> Array:
    tracker, joints = PoseTracker(), []
    for rgb in pictures:
        joints.append(tracker.next(rgb))
        if progress:
            progress(len(joints), count)
    return np.stack(joints)
