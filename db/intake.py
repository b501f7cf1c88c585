"""Adding videos to the store. Each is stored as soon as it is ready, so a rerun carries on."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from core.analysis.detection.detect import OTHER, find_joins, open_detector
from core.common.cache import Cache
from core.common.errors import InputError, MediaError
from core.common.files import clear_abandoned, file_stamp
from core.common.parallel import Progress, in_threads
from core.edit.timeline import whole_video
from core.edit.transitions.catalog import CUT
from core.media.probe import probe
from core.media.source import Source
from core.model.manifest import STARTER
from core.render.previews import plays_in_browsers, write_playable
from core.training.data.autotransition import Record, read_dataset, subset
from core.training.data.corpus import TEST, Mark, joins_of
from db.corpus import UNTESTED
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


class IncomingVideo(NamedTuple):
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
    return store_videos(
        store, [IncomingVideo(file, detect, by_name=by_name) for file in files], progress
    )


def store_videos(
    store: Store, arrivals: Sequence[IncomingVideo], progress: Progress | None
) -> Tally:
    tally, cache = Tally(), Cache.default()
    clear_abandoned(store.media)
    with store.reading() as db:
        known = known_files(db)

    def attempt(arrival: IncomingVideo) -> bool | MediaError:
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


def _admit(
    store: Store, arrival: IncomingVideo, known: dict[tuple[str, str], str], cache: Cache
) -> bool:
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


class Import(NamedTuple):
    tally: Tally
    missing: list[Path]
    bad_records: list[str]
    marks: Counter[str]  # of the videos that were used, by what became of them


def import_dataset(
    store: Store, annotations: Path, root: Path, count: int | None, progress: Progress | None = None
) -> Import:
    """`count` draws a subset from the videos that are there."""
    if not root.is_dir():
        raise InputError(f"{root}: is not a folder")
    listed, faults = read_dataset(annotations)
    records, missing = [], []
    for record in listed:
        if record.video(root).exists():
            records.append(record)
        else:
            missing.append(record.video(root))
    if not records:
        raise InputError(
            f"{root}: holds none of the {len(listed):,} videos"
            + "".join(f", such as {path}" for path in missing[:1])
        )
    if count:
        records = subset(records, count)
    arrivals = [
        IncomingVideo(r.video(root), partial(_within, r), r.id, TEST if r.is_test else UNTESTED)
        for r in records
    ]
    tally = store_videos(store, arrivals, progress)
    broken = {fault.path for fault in tally.faults}
    return Import(
        tally, missing, faults, _count([r for r in records if r.video(root) not in broken])
    )


def _within(record: Record, source: Source) -> list[Mark]:
    seconds = float(source.duration)
    if record.marks and record.marks[0].start_s > seconds:
        raise MediaError(source.path, f"lasts {seconds:g} s, so ends before its first transition")
    return [m._replace(end_s=min(m.end_s, seconds)) for m in record.marks if m.start_s < seconds]


def _count(records: Sequence[Record]) -> Counter[str]:
    counts = Counter(dict.fromkeys(("to predict", "direct cuts", "rare", "overlapping or at 0"), 0))
    for record in records:
        joins = joins_of(record.marks)
        counts["overlapping or at 0"] += len(record.marks) - len(joins)
        counts.update({CUT: "direct cuts", OTHER: "rare"}.get(j.name, "to predict") for j in joins)
    return counts
