"""The files that one visitor has brought, by the names that the visitor knows."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from core.errors import Error, MediaError, OutputError, PlanError
from core.media.source import Source
from core.parallel import in_threads
from core.plan.document import read_plan
from core.plan.timeline import shot_of
from core.plan.values import Clip, Plan
from demo.edit import Item
from demo.limits import Refusal
from demo.studio import Studio

_MAX_NAME = 200


class Upload(NamedTuple):
    name: str
    ticket: str  # what the upload route answered


def plain_name(text: str) -> str:
    """The last part of a path from any system."""
    name = PurePosixPath(text.replace("\\", "/")).name[-_MAX_NAME:]
    return "".join(c if c.isprintable() else " " for c in name).strip(" .") or "clip"


class Library:
    def __init__(self, studio: Studio, visit: Path) -> None:
        self._studio = studio
        self._visit = visit
        self._sources: dict[str, Source] = {}

    def add(
        self, uploads: Sequence[Upload], beside: Sequence[Item]
    ) -> tuple[list[Item], list[str]]:
        """Read uploads for an edit that already holds `beside`. Each bad one gets a message."""
        faults: list[str] = []
        accepted: list[tuple[Clip, Source]] = []
        seconds = sum(float(item.shot.length) for item in beside)
        for upload, source in zip(uploads, list(in_threads(self._open, uploads)), strict=True):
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
            accepted.append((Clip(Path(name)), source))
            seconds += length
        results = list(in_threads(self._read, accepted))
        faults += [result for result in results if isinstance(result, str)]
        return [result for result in results if isinstance(result, Item)], faults

    def lend(self, name: str, source: Source) -> Item:
        """Make a file of the host's usable as if the visitor had brought it."""
        name = self._free_name(name, source)
        return self._studio.read(Clip(Path(name)), self._sources.setdefault(name, source))

    def load_plan(self, upload: Upload) -> tuple[Plan, list[Item]]:
        """A plan's clips are looked up by name among the visitor's. No path in it is opened."""

        def locate(path: str) -> Path:
            if (name := plain_name(path)) not in self._sources:
                raise PlanError(f"{name!r} is not among your clips; add it, then the plan again")
            return Path(name)

        path = self._studio.storage.claim(upload.ticket, self._visit)
        try:
            plan = read_plan(path, locate)
        finally:
            path.unlink()
        pairs = [(clip, self._sources[clip.path.name]) for clip in plan.clips]
        self._studio.planner.check(len(pairs), sum(float(shot_of(*p).length) for p in pairs))
        return plan, list(in_threads(lambda pair: self._studio.read(*pair), pairs))

    @property
    def size(self) -> int:
        return sum(source.path.stat().st_size for source in self._own().values())

    def keep_only(self, items: Sequence[Item]) -> None:
        for name, source in self._own().items():
            if all(item.shot.source.path != source.path for item in items):
                self._sources.pop(name).path.unlink()

    def explain(self, error: Error) -> str:
        """An error's message, with the visitor's name for a file in place of the server's."""
        if isinstance(error, MediaError):
            names = {source.path: name for name, source in self._sources.items()}
            return f"{names.get(error.path, error.path.name)}: {error.cause}"
        return "the video could not be written" if isinstance(error, OutputError) else str(error)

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
        """Different files that share a name are numbered."""
        path = PurePosixPath(name)
        for number in count(2):
            if self._sources.get(name, source).digest == source.digest:
                break
            name = f"{path.stem} ({number}){path.suffix}"
        return name

    def _read(self, pair: tuple[Clip, Source]) -> Item | str:
        try:
            return self._studio.read(*pair)
        except MediaError as error:
            return self.explain(error)
