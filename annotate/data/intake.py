"""Adding videos to the store. Each is stored as soon as it is ready, so a rerun carries on."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from core.cache import Cache
from core.corpus.values import Mark
from core.detect.finder import find_joins
from core.detect.runner import open_detector
from core.errors import MediaError
from core.files import clear_abandoned, file_stamp
from core.media.probe import probe
from core.media.source import Source
from core.model.manifest import STARTER
from core.parallel import Progress, in_threads
from core.plan.timeline import whole_video
from core.render.playable import plays_in_browsers, write_playable
from db.store import Store
from db.videos import (
    NewVideo,
    add_video,
    find_video,
    known_files,
    move_video,
    name_video,
    take_annotations,
)


class Arrival(NamedTuple):
    path: Path
    read_marks: Callable[[Source], Sequence[Mark]]
    dataset_id: str | None = None  # a dataset's file is used where it lies, if browsers play it
    side: str | None = None
    by_name: bool = False  # its folder means nothing, so it is neither recorded nor shown


@dataclass
class Tally:
    added: int = 0
    known: int = 0
    faults: list[MediaError] = field(default_factory=list)


def add_videos(
    store: Store,
    paths: Iterable[Path],
    model: Path | None,
    progress: Progress | None = None,
    *,
    by_name: bool = False,
) -> Tally:
    """Add files, and those under folders, with the transitions that are found in them."""
    cache, detector = Cache.default(), open_detector(model or STARTER)

    def detect(source: Source) -> list[Mark]:
        return [Mark(j.name, j.start_s, j.end_s) for j in find_joins(source, detector, cache)]

    files = dict.fromkeys(file for path in paths for file in _files(path, store.folder))
    return admit(store, [Arrival(file, detect, by_name=by_name) for file in files], progress)


def admit(store: Store, arrivals: Sequence[Arrival], progress: Progress | None) -> Tally:
    tally, cache = Tally(), Cache.default()
    clear_abandoned(store.media)
    with store.reading() as db:
        known = known_files(db)

    def attempt(arrival: Arrival) -> bool | MediaError:
        try:
            return _admit(store, arrival, known, cache)
        except MediaError as fault:
            return MediaError(Path(fault.path.name), fault.cause) if arrival.by_name else fault

    for done, outcome in enumerate(in_threads(attempt, arrivals), 1):
        if isinstance(outcome, MediaError):
            tally.faults.append(outcome)
        else:
            tally.added += outcome
            tally.known += not outcome
        if progress:
            progress(done, len(arrivals))
    cache.trim()
    return tally


def _admit(store: Store, arrival: Arrival, known: dict[tuple[str, str], str], cache: Cache) -> bool:
    """Whether the video is new to the store."""
    path = Path(os.path.abspath(arrival.path))  # noqa: PTH100 (a link keeps its own name)
    try:
        stamp = file_stamp(path) if path.is_file() else ""
    except OSError as error:
        raise MediaError(arrival.path, error.strerror or "cannot be read") from error
    origin = arrival.dataset_id or (path.name if arrival.by_name else str(path))
    if (kept := known.get((origin, stamp))) and (store.media / kept).exists():
        return False
    source = whole_video(probe(arrival.path, cache)).source
    with store.reading() as db:
        stored = find_video(db, source.digest)
    marks = [] if stored and not arrival.dataset_id else arrival.read_marks(source)
    if stored and (store.media / stored.path).exists():
        playable = Path(stored.path)
    elif arrival.dataset_id and plays_in_browsers(source):
        playable = path
    else:
        playable = Path(f"{source.digest}.mp4")
        write_playable(source, store.media / playable, cache)
    with store.writing() as db:
        if stored := find_video(db, source.digest):  # its twin may have come in meanwhile
            move_video(db, video_id := stored.id, playable)
            if arrival.dataset_id:
                take_annotations(db, stored, marks, arrival.side)
        else:
            name, seconds = arrival.dataset_id or path.name, float(source.duration)
            how = "imported" if arrival.dataset_id else "detected"
            new = NewVideo(source.digest, name, playable, seconds, marks, how, arrival.side)
            video_id = add_video(db, new)
        name_video(db, video_id, origin, stamp)
    return not stored


def _files(path: Path, home: Path) -> Iterator[Path]:
    """Hidden files and the product's own folder are passed over."""
    if not path.exists():
        raise MediaError(path, "no such file or folder")
    if not path.is_dir():
        yield path
        return
    seen = {home.resolve(), path.resolve()}
    for folder, inner, names in os.walk(path, followlinks=True):
        places = {name: Path(folder, name).resolve() for name in sorted(inner) if name[0] != "."}
        inner[:] = [name for name, place in places.items() if place not in seen]
        seen.update(places.values())
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")
