"""A clip's score at every frame, and the moments that follow from it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.common.arrays import Array
from core.edit.timeline import TrimRange

_SHORTEST_S = 0.5


@dataclass(frozen=True)
class Moment:
    start_s: float
    end_s: float
    score: float  # from 0 to 1


class Scores(NamedTuple):
    """Times are those of the file."""

    start_s: float
    fps: float
    values: Array  # for each frame
    shots: Array  # (shots, 2): the first frame of each stretch that has no join, and its end

    @property
    def longest_s(self) -> float:
        return float(np.ptp(self.shots, axis=1).max() / self.fps)

    def best(self, seconds: float) -> TrimRange:
        """Around the best moment of that length, or of the longest that there is."""
        count = min(math.ceil(seconds * self.fps - 0.01), int(np.ptp(self.shots, axis=1).max()))
        found = [self._best_in(a, b, count) for a, b in self.shots.tolist() if b - a >= count]
        return self.around(self.start_s + (max(found)[1] + count / 2) / self.fps)

    def around(self, time: float) -> TrimRange:
        """In the shot that is nearest to `time`."""
        bounds = self.start_s + self.shots / self.fps
        first, last = bounds[np.abs(time - np.clip(time, *bounds.T)).argmin()].tolist()
        return TrimRange(first, last, time)

    def ranked(self, seconds: float) -> list[Moment]:
        """Moments that do not overlap, best first. What is left over makes shorter ones."""
        moments, free = [], self.shots.tolist()
        while free:
            first, end = free.pop()
            count = min(max(1, round(seconds * self.fps)), end - first)
            score, start = self._best_in(first, end, count)
            times = (round(self.start_s + frame / self.fps, 3) for frame in (start, start + count))
            moments.append((score * (count / self.fps / seconds) ** 0.25, *times))
            rest = (first, start), (start + count, end)
            free += [
                [a, b] for a, b in rest if b - a >= max(1, min(_SHORTEST_S, seconds) * self.fps)
            ]
        return [
            Moment(a, b, round(min(1, score), 4)) for score, a, b in sorted(moments, reverse=True)
        ]

    def _best_in(self, first: int, end: int, count: int) -> tuple[float, int]:
        """By the geometric mean, in which a bad stretch weighs more than a good one."""
        sums = np.cumsum(np.log(np.r_[1, self.values[first:end].clip(1e-3)]))
        means = (sums[count:] - sums[:-count]) / count
        return math.exp(means.max()), first + int(means.argmax())
