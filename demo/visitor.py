"""One visitor's state: an edit, its history, and the renders that show it."""

import logging
import secrets
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from core.common.errors import Error, MediaError
from core.common.parallel import Progress
from core.media.source import Source
from core.model.styles import LearnedStyle
from demo.edit import Edit
from demo.jobs import Job
from demo.library import Library
from demo.limits import Refusal
from demo.storage import remove, touch
from demo.studio import Studio

_UNDO_STEPS = 30
_PREVIEW_PIXELS = 1920 * 1080 * 30 * 120  # to decode; a larger edit is previewed only on request
_MAX_STYLES = 12
_MAX_VISITORS = 2000
_KEY_LENGTH = 32


class BackgroundTask(NamedTuple):
    """A slow job that fills the cache, and the quick `finish` step that applies its result."""

    job: Job
    title: str
    status: str
    sources: Sequence[Source]
    finish: Callable[[], None]


class Visitor:
    """The state of one browser tab. Hold `lock` to read or change it."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self.folder = studio.storage.new_visit()
        # Downloads have their own token, because the folder's name is in every video's URL.
        self.token = secrets.token_hex(16)
        self.library = Library(studio, self.folder)
        self.lock = threading.Lock()
        self.edit = Edit()
        self.history: deque[Edit] = deque(maxlen=_UNDO_STEPS)
        self.selected: str | None = None  # the id of a clip or of a join
        self.notices: list[str] = []
        self.warnings: list[MediaError] = []  # about their files, from any thread
        self.jobs: dict[str, Job] = {}  # by kind: excerpt, preview, video
        self.outdated: Job | None = None  # a preview that stays up until the next is ready
        self.task: BackgroundTask | None = None
        self.styles = dict(studio.styles)  # the host's, and then the visitor's own
        self.is_new = True
        self.turn = 0  # counts requests, so that only the latest one keeps the page up to date
        self.sent: dict[str, object] = {}  # what the page's plots and controls were last given

    def change(self, edit: Edit) -> None:
        """Make `edit` the current one, and add the old one to the undo history.

        Raises:
            InputError: if its timeline cannot be built. Nothing is changed then.
        """
        _ = edit.timeline
        if self.edit.items:
            self.history.append(self.edit)
        self.edit = edit

    def recommend(self, edit: Edit) -> None:
        """Recommend transitions for `edit`, keeping pinned joins, and make it the current one."""
        self.change(self._studio.planner.recommend(edit, self.edit))

    def start_task(
        self,
        title: str,
        status: str,
        sources: Sequence[Source],
        work: Callable[[Progress], object],
        finish: Callable[[], None],
    ) -> None:
        """Start a background task, cancelling any that is under way."""

        def quietly(progress: Progress) -> tuple[()]:
            work(progress)
            return ()

        job = self._studio.start_task(self.folder, quietly)
        if old := self.task:
            if old.job.running and old.status != status:
                self.notices.append(
                    f"{old.status} was stopped for this; ask for it again afterwards"
                )
            old.job.discard()
        self.task = BackgroundTask(job, title, status, sources, finish)

    def finish_task(self) -> None:
        """Apply the result of the background task if it has ended, or raise its error."""
        if (task := self.task) and not task.job.running:
            self.task = None
            if task.job.error:
                raise task.job.error
            if not task.job.cancelled:
                task.finish()

    def keep_style(self, style: LearnedStyle) -> LearnedStyle:
        """Add a learned style and return it, with a number added if another style has its name."""
        if len(self.styles) >= len(self._studio.styles) + _MAX_STYLES:
            raise Refusal(f"you can have at most {_MAX_STYLES} styles of your own here")
        names = style.name, *(f"{style.name[:36]} {n}" for n in range(2, len(self.styles) + 3))
        renamed = (replace(style, name=name) for name in names)
        return next(each for each in renamed if self.styles.setdefault(each.name, each) == each)

    @property
    def selected_join(self) -> int | None:
        ids = self.edit.join_ids
        return ids.index(self.selected) if self.selected in ids else None

    def sync_renders(self) -> None:
        """Drop the renders that no longer show the edit, and start the quick ones that do."""
        edit, timeline = self.edit, self.edit.timeline
        if self.selected not in (*edit.join_ids, *(item.id for item in edit.items)):
            self.selected = next(iter(edit.join_ids or [item.id for item in edit.items]), None)
        for kind, job in list(self.jobs.items()):
            if job.key != self._key(kind):
                self.stop(kind)
        if timeline and (join := self.selected_join) is not None and "excerpt" not in self.jobs:
            self._start(
                "excerpt", lambda key: self._studio.start_excerpt(key, self.folder, timeline, join)
            )
        if not timeline:
            self._set_outdated(None)
        elif "preview" not in self.jobs and _pixels(edit) <= _PREVIEW_PIXELS:
            self.start_preview()

    def start_preview(self) -> None:
        timelines = [t for t in (self.edit.timeline, self.edit.unsteered_timeline) if t]
        self._start("preview", lambda key: self._studio.start_preview(key, self.folder, timelines))

    def start_video(self) -> None:
        if timeline := self.edit.timeline:
            self._start("video", lambda key: self._studio.start_video(key, self.folder, timeline))

    def stop(self, kind: str) -> None:
        """Cancel and drop a render. A finished preview stays on show until the next is ready."""
        job = self.jobs.pop(kind, None)
        if job and kind == "preview" and job.files:
            self._set_outdated(job)
        elif job:
            job.discard()

    def _set_outdated(self, job: Job | None) -> None:
        if self.outdated:
            self.outdated.discard()
        self.outdated = job

    def _start(self, kind: str, start: Callable[[object], Job]) -> None:
        job = self.jobs.get(kind)
        if self.edit.timeline and not (job and (job.running or job.files)):
            try:
                self.jobs[kind] = start(self._key(kind))
            except Refusal as refusal:
                self.notify(refusal)

    def _key(self, kind: str) -> object:
        timeline, plain = self.edit.timeline, self.edit.unsteered_timeline
        beside = {"excerpt": self.selected_join, "preview": plain and plain.content, "video": None}
        return timeline and timeline.content, beside[kind]

    def show_warnings(self) -> None:
        """Turn warnings about the visitor's files into notices, unless the file was deleted."""
        while self.warnings:
            if (warning := self.warnings.pop(0)).path.exists():
                self.notify(warning)

    def notify(self, error: Error) -> None:
        """Add an error's message to the notices, unless it is already there."""
        if (notice := self.library.explain(error)) not in self.notices:
            self.notices.append(notice)


def _pixels(edit: Edit) -> float:
    shots = [item.shot for item in edit.items]
    return sum(s.source.size[0] * s.source.size[1] * float(s.source.fps * s.length) for s in shots)


class Visitors(logging.Handler):
    """All visitors, by the random key that each browser tab keeps across reloads.

    It is also a log handler, which passes each warning about a file to the visitor who uploaded it.
    """

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self._by_key: dict[str, Visitor] = {}  # the one idle for longest comes first
        self._lock = threading.Lock()

    def get(self, key: object) -> Visitor:
        """Return the visitor with this key, creating one if it is new or its files have expired."""
        if not isinstance(key, str) or len(key) != _KEY_LENGTH:
            raise Refusal("reload the page")
        with self._lock:
            visitor = self._by_key.pop(key, None)
            if not visitor or not visitor.folder.exists():
                visitor = Visitor(self._studio)
            self._by_key[key] = visitor
            touch(visitor.folder)
            if len(self._by_key) > _MAX_VISITORS:
                remove(self._by_key.pop(next(iter(self._by_key))).folder)
            return visitor

    def with_token(self, token: str) -> Visitor | None:
        with self._lock:
            return next((v for v in self._by_key.values() if v.token == token), None)

    def emit(self, record: logging.LogRecord) -> None:
        with self._lock:
            for visitor in self._by_key.values():
                if isinstance(record.msg, MediaError) and record.msg.path.parent == visitor.folder:
                    visitor.warnings.append(record.msg)

    def sweep(self) -> None:
        """Forget the visitors whose files have been deleted."""
        with self._lock:
            self._by_key = {key: v for key, v in self._by_key.items() if v.folder.exists()}

    def close(self) -> None:
        super().close()
        with self._lock:
            while self._by_key:
                remove(self._by_key.popitem()[1].folder)
