"""Scoring every frame of a clip, in the same decoding pass that finds its cuts."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from core.analysis.detection.detect import Detector, open_detector, scan_joins
from core.analysis.moments.memorability import PhotoScorer, Scorer, VideoScorer
from core.analysis.moments.quality import FrameQuality, QualityMeter, quality_scores
from core.analysis.moments.scores import Moment, Scores
from core.common.arguments import public
from core.common.arrays import Array
from core.common.cache import Cache, Producer
from core.common.errors import InputError, MediaError
from core.common.parallel import Progress, split_progress
from core.edit.timeline import native_fps, whole_video
from core.media.picture import Picture
from core.media.probe import probe
from core.media.source import Shot
from core.model.features.edges import EDGE_FPS, thumbnails
from core.model.manifest import STARTER

_FRAME_SCORES = Producer("frame scores", 2)

_EVERY_S = 1.5
_BATCH = 6  # segments


@public
def moments(
    video: str | Path,
    *,
    seconds: float = 3,
    scorer: str | Path | None = None,
    model: str | Path | None = None,
    progress: Progress | None = None,
) -> list[Moment]:
    """Rank the moments of a clip by memorability and picture quality.

    Args:
        video: The video file.
        seconds: The length of a moment, from 0.1 to 3600. Short shots and leftover footage give
            shorter ones.
        scorer: The folder of a scorer from `vtrans4style train-scorer`. Defaults to the built-in
            scorer, which was trained on photos.
        model: The folder of the model whose detector finds the cuts. Defaults to the starter model.
        progress: Called with the amount of work done and the total.

    Returns:
        The moments, best first. None spans a cut or overlaps another.

    Raises:
        Error: if an argument or the clip cannot be used, or the scorer's model is not available.
    """
    if not 0.1 <= seconds <= 3600:
        raise InputError(f"a moment lasts from 0.1 to 3600 s, not {seconds:g}")
    if (source := probe(Path(video), Cache.default())).kind == "photo":
        raise MediaError(source.path, "is a photo, so all its moments are alike")
    (scores,) = score_shots([whole_video(source)], scorer, model, progress)
    assert scores
    return scores.ranked(seconds)


def score_shots(
    shots: Sequence[Shot],
    scorer: str | Path | None,
    model: str | Path | None,
    progress: Progress | None,
) -> list[Scores | None]:
    """Score the frames of each shot. A photo's result is None.

    `scorer` is the folder of a scorer that was trained on videos, or None for the built-in one.
    """
    chosen: Scorer = VideoScorer(Path(scorer)) if scorer else PhotoScorer()
    detector, cache = open_detector(Path(model or STARTER)), Cache.default()
    parts = split_progress(progress, [round(10 * shot.length) for shot in shots])
    return [
        None if shot.source.kind == "photo" else score_shot(shot, chosen, detector, cache, part)
        for shot, part in zip(shots, parts, strict=True)
    ]


class _FrameScorer:
    """A frame observer that scores segments on another thread, and keeps only the numbers."""

    side = 224

    def __init__(self, scorer: Scorer, fps: float, count: int, pool: ThreadPoolExecutor) -> None:
        self.readings: list[FrameQuality] = []
        self.scored: list[Future[Array]] = []
        self._scorer, self._pool, self._meter = scorer, pool, QualityMeter()
        self._prepared = pool.submit(scorer.prepare)  # while the first frames are read
        self._back = (np.arange(scorer.n_frames)[::-1] * fps / float(EDGE_FPS)).round().astype(int)
        self._recent: deque[Picture] = deque(maxlen=int(self._back[0]) + 1)
        self._waiting: list[Array] = []
        parts = max(1, round(count / fps / _EVERY_S))
        self.middles = ((np.arange(parts) + 0.5) * count / parts).astype(int)
        self._due = deque(np.minimum(self.middles + self._back[0] // 2, count - 1).tolist())

    def observe(self, picture: Picture) -> None:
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
    shot: Shot, scorer: Scorer, detector: Detector, cache: Cache, progress: Progress | None = None
) -> Scores:
    """Score each frame of a shot as memorability times picture quality. The result is cached."""
    fps = float(native_fps(shot.source))

    def compute() -> dict[str, Array]:
        count = max(1, round(shot.length * native_fps(shot.source)))
        with ThreadPoolExecutor(1) as pool:
            observer = _FrameScorer(scorer, fps, count, pool)
            joins = scan_joins(shot, detector, progress, observer)
            memorable = np.concatenate([each.result() for each in observer.scored])
        ends = [round(time * fps) for join in joins for time in (join.start_s, join.end_s)]
        shots = [(a, b) for a, b in np.reshape([0, *ends, count], (-1, 2)).tolist() if b > a]
        values, readings = np.zeros(count), np.array(observer.readings)
        for first, end in shots:
            own = (first <= observer.middles) & (observer.middles < end)
            values[first:end] = np.median(memorable)  # for a shot too short to have been sampled
            if own.any():
                known = observer.middles[own], memorable[own]
                values[first:end] = np.interp(range(first, end), *known)
            values[first:end] *= quality_scores(readings[first:end], fps)
        return {"values": values, "shots": np.array(shots or [(0, count)])}

    key = _FRAME_SCORES, shot.key, shot.length, scorer.identity, detector.identity
    saved = cache.remember(key, compute)
    return Scores(float(shot.start), fps, saved["values"], saved["shots"])
