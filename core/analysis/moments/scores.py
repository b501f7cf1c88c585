"""A clip's per-frame scores, and choosing moments from them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.common.arrays import Array
from core.edit.timeline import TrimRange

_SHORTEST_S = 0.5


@dataclass(frozen=True)
class Moment:
    """A part of a clip, with its score.

    Attributes:
        start_s: When it starts, in seconds of the file.
        end_s: When it ends, in seconds of the file.
        score: Its memorability and picture quality, from 0 to 1. Higher is better.
    """

    start_s: float
    end_s: float
    score: float


class Scores(NamedTuple):
    """The score of every frame of a clip. Times are in seconds of the file."""

    start_s: float
    fps: float
    values: Array  # for each frame
    shots: Array  # (shots, 2): the first frame of each stretch that has no join, and its end

    @property
    def longest_s(self) -> float:
        """The length of the longest shot, in seconds."""
        return float(np.ptp(self.shots, axis=1).max() / self.fps)

    def best(self, seconds: float) -> TrimRange:
        """Return a range centred on the best moment of `seconds`, or of the most that fits."""
        count = min(math.ceil(seconds * self.fps - 0.01), int(np.ptp(self.shots, axis=1).max()))
        found = [self._best_in(a, b, count) for a, b in self.shots.tolist() if b - a >= count]
        return self.around(self.start_s + (max(found)[1] + count / 2) / self.fps)

    def around(self, time: float) -> TrimRange:
        """Return the range of the shot that is nearest to `time`, centred on `time`."""
        bounds = self.start_s + self.shots / self.fps
        first, last = bounds[np.abs(time - np.clip(time, *bounds.T)).argmin()].tolist()
        return TrimRange(first, last, time)

    def ranked(self, seconds: float) -> list[Moment]:
        """Return moments that do not overlap, best first. Leftover footage makes shorter ones."""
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
        """Return the score and first frame of the best `count` frames from `first` to `end`.

        The score is a geometric mean, so that bad frames weigh more than good ones.
        """
        sums = np.cumsum(np.log(np.r_[1, self.values[first:end].clip(1e-3)]))
        means = (sums[count:] - sums[:-count]) / count
        return math.exp(means.max()), first + int(means.argmax())
