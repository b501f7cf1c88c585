"""The resources that all visitors share: the model, the storage and the job queues."""

import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from core.analysis.detection.detect import Detection, Detector, find_joins
from core.analysis.moments.find import score_shot
from core.analysis.moments.scores import Scores
from core.common.cache import Cache
from core.common.errors import InputError, unknown
from core.common.names import normalise_name
from core.common.parallel import MAX_WORKERS, Progress, cores, split_progress
from core.edit.plan import Clip
from core.edit.timeline import Timeline, shot_of
from core.media.probe import probe
from core.media.source import Shot, Source
from core.model.features.extract import extract_features
from core.model.inference import Model
from core.model.styles import AnyStyle, all_styles
from core.recommend.trajectory import fit_embedding_map
from core.render.previews import write_join
from core.render.video import choose_encoding, render_versions
from demo.edit import Item
from demo.jobs import Job, JobQueue, Work
from demo.limits import Limits
from demo.planner import Planner
from demo.storage import SHOWN, Storage

_DEBOUNCE_S = 0.25  # lets the plan reach the page first, and a quick second click replace the job
_BYTES_PER_PIXEL = 0.05  # of the video; grainy footage comes near this


class Studio:
    """The shared resources, and the slow operations on them. It holds no visitor's state."""

    def __init__(self, model: Model, detector: Detector, storage: Storage, limits: Limits) -> None:
        self.model = model
        self._detector = detector
        self.styles = {style.name.lower(): style for style in all_styles(model.manifest)[0]}
        self.storage = storage
        self.limits = limits
        self.planner = Planner(model, limits, storage.cache)
        self._readers = threading.Semaphore(2 * min(cores(), MAX_WORKERS))  # bounds their memory
        self._excerpts = JobQueue(2, limits.queue, niceness=3)
        self._previews = JobQueue(2, limits.queue, niceness=6)
        self._videos = JobQueue(2, limits.queue, niceness=10)
        self.embedding_map = fit_embedding_map(model, Cache.default())

    def probe(self, path: Path) -> Source:
        with self._readers:
            return probe(path, self.storage.cache)

    def read(self, clip: Clip, source: Source) -> Item:
        """Extract a clip's features, and return it as an item of an edit."""
        shot = shot_of(clip, source)
        with self._readers:
            return Item(
                clip, shot, extract_features(shot, self.model.extractor, self.storage.cache)
            )

    def find_joins(self, source: Source, progress: Progress | None = None) -> list[Detection]:
        return find_joins(source, self._detector, self.storage.cache, progress)

    def score(self, shot: Shot, progress: Progress | None = None) -> Scores | None:
        """Score the frames of a shot, or return None for a photo."""
        if shot.source.kind == "photo":
            return None

        from core.analysis.moments.memorability import PhotoScorer

        return score_shot(shot, PhotoScorer(), self._detector, self.storage.cache, progress)

    def start_task(self, visit: Path, work: Work) -> Job:
        """Queue analysis work, and protect the visitor's folder from deletion while it runs."""

        def protected(progress: Progress) -> tuple[Path, ...]:
            with self.storage.keeping(visit):
                return work(progress)

        return self._videos.start(None, protected)

    def start_excerpt(self, key: object, visit: Path, timeline: Timeline, join: int) -> Job:
        """Queue a short render of one join."""

        def work(progress: Progress) -> tuple[Path, ...]:
            write_join(timeline, join, path := _new_video(visit), self.storage.cache, progress)
            return (path,)

        return self._excerpts.start(key, work)

    def start_preview(self, key: object, visit: Path, timelines: Sequence[Timeline]) -> Job:
        """Queue a low-resolution render of each timeline."""

        def work(progress: Progress) -> tuple[Path, ...]:
            time.sleep(_DEBOUNCE_S)
            return self._render(visit, timelines, True, progress)

        return self._previews.start(key, work)

    def start_video(self, key: object, visit: Path, timeline: Timeline) -> Job:
        """Queue the full render."""
        return self._videos.start(key, partial(self._render, visit, [timeline], False))

    def _render(
        self, visit: Path, timelines: Sequence[Timeline], preview: bool, progress: Progress
    ) -> tuple[Path, ...]:
        parts = split_progress(progress, [each.n_frames for each in timelines])
        paths = tuple(_new_video(visit) for _ in timelines)
        width, height = choose_encoding(timelines[0], preview=preview).size
        size = _BYTES_PER_PIXEL * width * height * sum(each.n_frames for each in timelines)
        try:
            with self.storage.keeping(visit), self.storage.reserve(int(size)):
                for timeline, path, part in zip(timelines, paths, parts, strict=True):
                    cache = self.storage.cache
                    render_versions({path: timeline}, cache, preview=preview, progress=part)
        except BaseException:
            for path in paths:
                path.unlink(missing_ok=True)
            raise
        return paths

    def close(self) -> None:
        for job_queue in (self._excerpts, self._previews, self._videos):
            job_queue.close()


def select_style(name: str, styles: Mapping[str, AnyStyle]) -> AnyStyle | None:
    """Return the style called `name` among `styles`, or None for an empty name.

    A visitor's text is never treated as the path of a style file.
    """
    if (wanted := normalise_name(name)) and wanted not in styles:
        raise InputError(f"{unknown('style', name, styles)}. The styles are {', '.join(styles)}")
    return styles.get(wanted)


def _new_video(visit: Path) -> Path:
    return visit / SHOWN / f"{secrets.token_hex(8)}.mp4"
