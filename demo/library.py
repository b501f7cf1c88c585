"""The files that one visitor has uploaded, under the names that the visitor gave them."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from core.common.documents import read_json
from core.common.errors import Error, InputError, MediaError, OutputError
from core.common.files import home
from core.common.parallel import thread_map
from core.edit.plan import Clip, Plan
from core.edit.plan_file import parse_plan
from core.edit.timeline import build_timeline, shot_of, whole_video
from core.media.music import Track, open_track
from core.media.source import Source
from core.recommend.restyle import abut_shots
from demo.edit import Item
from demo.limits import Refusal
from demo.studio import Studio

_MAX_NAME = 200
_MAX_EFFECTS, _MAX_AT_ONCE = 200, 5


class Upload(NamedTuple):
    """An uploaded file that has not been claimed yet."""

    name: str
    ticket: str  # what the upload route answered


def plain_name(text: str) -> str:
    """Return a printable file name from the last part of a path from any system."""
    name = PurePosixPath(normalize("NFC", text).replace("\\", "/")).name[-_MAX_NAME:]
    return "".join(c if c.isprintable() else " " for c in name).strip(" .") or "clip"


class Library:
    """One visitor's files, by name."""

    def __init__(self, studio: Studio, visit: Path) -> None:
        self._studio = studio
        self._visit = visit
        self._sources: dict[str, Source] = {}
        self._just_added: dict[str, str] = {}  # each file's own name, to the one that it got here

    def add(
        self, uploads: Sequence[Upload], beside: Sequence[Item]
    ) -> tuple[list[Item], list[str]]:
        """Read uploads as clips for an edit that already holds `beside`.

        Returns:
            The new items, and a message for each file that was left out.
        """
        faults: list[str] = []
        self._just_added.clear()
        accepted: list[tuple[Clip, Source]] = []
        seconds = sum(float(item.shot.length) for item in beside)
        for upload, source in zip(uploads, list(thread_map(self._open, uploads)), strict=True):
            if isinstance(source, str):
                faults.append(source)
                continue
            length = float(shot_of(Clip(source.path), source).length)
            try:
                self._studio.planner.check(len(beside) + len(accepted) + 1, seconds + length)
                name, source = self._keep(plain_name(upload.name), source)
            except Refusal as refusal:
                source.path.unlink()
                faults.append(f"{plain_name(upload.name)}: was left out: {refusal}")
                continue
            self._just_added.setdefault(plain_name(upload.name), name)
            accepted.append((Clip(Path(name)), source))
            seconds += length
        results = list(thread_map(self._read, accepted))
        faults += [result for result in results if isinstance(result, str)]
        return [result for result in results if isinstance(result, Item)], faults

    def add_example(self, name: str, source: Source) -> Item:
        """Add one of the host's files, as if the visitor had uploaded it."""
        name = self._free_name(name, source)
        return self._studio.read(Clip(Path(name)), self._sources.setdefault(name, source))

    def add_video(self, upload: Upload) -> tuple[str, Source]:
        """Add a finished video, which is split into clips later. Return its name and source."""
        if isinstance(source := self._open(upload), str):
            raise Refusal(source)
        try:
            self._studio.planner.check(1, float(whole_video(source).length))
            return self._keep(plain_name(upload.name), source)
        except Error as error:
            source.path.unlink()
            cause = error.cause if isinstance(error, MediaError) else error
            raise Refusal(f"{plain_name(upload.name)}: {cause}") from error

    def add_music(self, upload: Upload) -> tuple[str, Track]:
        """Add a music file, and return its name and track."""
        path, name = self._studio.storage.claim(upload.ticket, self._visit), plain_name(upload.name)
        try:
            source = open_track(
                path, self._studio.storage.cache, 2 * 60 * self._studio.limits.minutes
            ).source
            name, _ = self._keep(name, source)
        except Error as error:
            path.unlink(missing_ok=True)
            raise Refusal(
                f"{name}: {error.cause if isinstance(error, MediaError) else error}"
            ) from error
        self._just_added.setdefault(plain_name(upload.name), name)
        return name, self.track(name)

    def track(self, name: str) -> Track:
        return open_track(self._sources[name].path, self._studio.storage.cache)

    def read_document(self, upload: Upload) -> object:
        """Parse an uploaded JSON file, and delete it."""
        path = self._studio.storage.claim(upload.ticket, self._visit)
        try:
            return read_json(path, "plan or style")
        finally:
            path.unlink()

    def read_plan(self, document: object) -> tuple[Plan, list[Item]]:
        """Parse a plan, and find its clips by name among the visitor's. No path in it is opened."""

        paths: dict[str, PurePosixPath] = {}

        def locate(text: str) -> Path:
            name, path = plain_name(text), PurePosixPath(text)
            if paths.setdefault(name, path) != path:
                raise InputError(f"two different clips are called {name!r}; rename one")
            if (name := self._just_added.get(name, name)) not in self._sources:
                raise InputError(f"{name!r} is not among your clips; add it, then the plan again")
            return Path(name)

        plan = parse_plan(document, locate)
        if len(plan.clips) > self._studio.limits.shots:
            raise Refusal(f"a plan here may have at most {self._studio.limits.shots:g} clips")
        pairs = [(clip, self._sources[clip.path.name]) for clip in plan.clips]
        for clip, source in pairs:
            if source.kind == "sound":
                raise InputError(f"{clip.path.name!r} is music, not a clip")
            starts = (each.start_s for each in clip.effects)
            at_once = (sum(e.start_s <= time < e.end_s for e in clip.effects) for time in starts)
            if len(clip.effects) > _MAX_EFFECTS or max(at_once, default=0) > _MAX_AT_ONCE:
                raise Refusal(
                    f"a clip here may have {_MAX_EFFECTS} effects, {_MAX_AT_ONCE} at once"
                )
        self._studio.planner.check(0, sum(float(shot_of(*p).length) for p in pairs))
        if any(clip.picture_end_s for clip in plan.clips):
            plan = abut_shots(build_timeline(plan, [shot_of(*pair) for pair in pairs]))
            pairs = [(clip, self._sources[clip.path.name]) for clip in plan.clips]
        return plan, list(thread_map(lambda pair: self._studio.read(*pair), pairs))

    @property
    def size(self) -> int:
        """The total size of the visitor's own files, in bytes."""
        return sum(source.path.stat().st_size for source in self._own().values())

    def keep_only(self, sources: Sequence[Source]) -> None:
        """Delete the visitor's files other than `sources`."""
        for name, source in self._own().items():
            if all(kept.path != source.path for kept in sources):
                self._sources.pop(name).path.unlink()

    def explain(self, error: Error) -> str:
        """Return an error's message, with the visitor's name for a file, not the server's."""
        if isinstance(error, MediaError):
            names = {source.path: name for name, source in self._sources.items()}
            return f"{names.get(error.path, error.path.name)}: {error.cause}"
        if isinstance(error, OutputError):
            return "the server could not write to its disk; try again later"
        return str(error).replace(str(home()), "the server's home folder")

    def _own(self) -> dict[str, Source]:
        return {n: s for n, s in self._sources.items() if s.path.parent == self._visit}

    def _open(self, upload: Upload) -> Source | str:
        try:
            return self._studio.probe(self._studio.storage.claim(upload.ticket, self._visit))
        except Refusal as refusal:
            return f"{plain_name(upload.name)}: {refusal}"
        except MediaError as error:
            error.path.unlink(missing_ok=True)
            return f"{plain_name(upload.name)}: {error.cause}"

    def _keep(self, name: str, source: Source) -> tuple[str, Source]:
        name = self._free_name(name, source)
        if name in self._sources:
            source.path.unlink()
        elif self.size + source.path.stat().st_size > (most := self._studio.storage.visitor_bytes):
            raise Refusal(f"your files together may take at most {most / 10**6:.0f} MB")
        return name, self._sources.setdefault(name, source)

    def _free_name(self, name: str, source: Source) -> str:
        """Return `name`, with a number added if a different file already has it."""
        path = PurePosixPath(name)
        for number in count(2):
            other = self._sources.get(name, source)
            if (other.digest, other.kind) == (source.digest, source.kind):
                break
            name = f"{path.stem} ({number}){path.suffix}"
        return name

    def _read(self, pair: tuple[Clip, Source]) -> Item | str:
        try:
            return self._studio.read(*pair)
        except MediaError as error:
            return self.explain(error)
