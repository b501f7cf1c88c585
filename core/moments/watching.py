"""Scoring a clip. The frames that the detector decodes to find its cuts serve for everything."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numpy as np

from core.cache import Cache
from core.detect.finder import scan_joins
from core.detect.runner import Spotter
from core.features.edges import EDGE_FPS, thumbnails
from core.media.picture import Array, Picture
from core.media.source import Shot
from core.moments.quality import Meter, Reading, watchable
from core.moments.scores import Scores
from core.parallel import Progress
from core.plan.timeline import own_rate

_EVERY_S = 1.5
_BATCH = 6  # segments


class Scorer(Protocol):
    identity: str
    side: int
    n_frames: int  # in a segment, at EDGE_FPS

    def prepare(self) -> None:
        """Raises ModelError if it cannot work."""

    def score(self, segments: Array) -> Array:
        """From uint8 (segments, n_frames, side, side, RGB) to (segments,)."""


class _Watcher:
    """It hands segments to another thread, and keeps only numbers."""

    side = 224

    def __init__(self, scorer: Scorer, fps: float, count: int, pool: ThreadPoolExecutor) -> None:
        self.readings: list[Reading] = []
        self.scored: list[Future[Array]] = []
        self._scorer, self._pool, self._meter = scorer, pool, Meter()
        self._prepared = pool.submit(scorer.prepare)  # while the first frames are read
        self._back = (np.arange(scorer.n_frames)[::-1] * fps / float(EDGE_FPS)).round().astype(int)
        self._recent: deque[Picture] = deque(maxlen=int(self._back[0]) + 1)
        self._waiting: list[Array] = []
        parts = max(1, round(count / fps / _EVERY_S))
        self.middles = ((np.arange(parts) + 0.5) * count / parts).astype(int)
        self._due = deque(np.minimum(self.middles + self._back[0] // 2, count - 1).tolist())

    def see(self, picture: Picture) -> None:
        if self._prepared.done():
            self._prepared.result()
        self._recent.append(picture)
        while self._due and self._due[0] == len(self.readings):
            self._due.popleft()
            frames = [self._recent[max(0, len(self._recent) - 1 - n)] for n in self._back.tolist()]
            self._waiting.append(thumbnails(frames, self._scorer.side))
            if len(self._waiting) == _BATCH or not self._due:
                for earlier in self.scored[-8:-7]:  # so that a slow scorer bounds memory too
                    earlier.result()
                self.scored.append(self._pool.submit(self._scorer.score, np.stack(self._waiting)))
                self._waiting = []
        self.readings.append(self._meter.read(picture.y))


def score_shot(
    shot: Shot, scorer: Scorer, detector: Spotter, cache: Cache, progress: Progress | None = None
) -> Scores:
    fps = float(own_rate(shot.source))

    def watch() -> dict[str, Array]:
        count = max(1, round(shot.length * own_rate(shot.source)))
        with ThreadPoolExecutor(1) as pool:
            watcher = _Watcher(scorer, fps, count, pool)
            joins = scan_joins(shot, detector, progress, watcher)
            memorable = np.concatenate([each.result() for each in watcher.scored])
        ends = [round(time * fps) for join in joins for time in (join.start_s, join.end_s)]
        shots = [(a, b) for a, b in np.reshape([0, *ends, count], (-1, 2)).tolist() if b > a]
        values, readings = np.zeros(count), np.array(watcher.readings)
        for first, end in shots:
            own = (first <= watcher.middles) & (watcher.middles < end)
            values[first:end] = np.median(memorable)  # for a shot too short to have been sampled
            if own.any():
                known = watcher.middles[own], memorable[own]
                values[first:end] = np.interp(range(first, end), *known)
            values[first:end] *= watchable(readings[first:end], fps)
        return {"values": values, "shots": np.array(shots or [(0, count)])}

    key = "moments", shot.key, shot.length, scorer.identity, detector.identity
    saved = cache.remember(key, watch)
    return Scores(float(shot.start), fps, saved["values"], saved["shots"])
