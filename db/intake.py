"""Adding videos to the store. Each is committed when it is ready, so a rerun resumes."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from core.analysis.detection.detect import find_joins, open_detector
from core.analysis.detection.naming import OTHER
from core.common.cache import Cache
from core.common.errors import InputError, MediaError
from core.common.files import file_fingerprint, remove_stale_temp_files
from core.common.parallel import Progress, thread_map
from core.edit.timeline import whole_video
from core.edit.transitions.catalog import CUT
from core.media.probe import probe
from core.media.source import Source
from core.model.manifest import STARTER
from core.render.previews import plays_in_browsers, write_playable
from core.training.data.autotransition import Record, read_dataset, subset
from core.training.data.corpus import TEST, Mark, joins_of
from db.corpus import NOT_TEST
from db.store import Store
from db.videos import (
    NewVideo,
    add_video,
    apply_annotations,
    find_video,
    known_files,
    move_video,
    record_origin,
)


class IncomingVideo(NamedTuple):
    """A file to add, with a function that returns its transitions."""

    path: Path
    read_marks: Callable[[Source], Sequence[Mark]]
    dataset_id: str | None = None  # a dataset's file is used in place, if browsers can play it
    split: str | None = None
    by_name: bool = False  # record and show only the file's name, not its folder


@dataclass
class AddResult:
    """How many videos were added or were already stored, and the errors of the rest."""

    added: int = 0
    known: int = 0
    faults: list[MediaError] = field(default_factory=list)


class DatasetImport(NamedTuple):
    """The result of importing a dataset."""

    tally: AddResult
    missing: list[Path]
    bad_records: list[str]
    marks: Counter[str]  # the imported videos' transitions, by category


def add_videos(
    store: Store,
    paths: Iterable[Path],
    model: Path | None,
    progress: Progress | None = None,
    *,
    by_name: bool = False,
) -> AddResult:
    """Add video files, and those under folders, with the transitions detected in them."""
    cache, detector = Cache.default(), open_detector(model or STARTER)

    def detect(source: Source) -> list[Mark]:
        return [Mark(j.name, j.start_s, j.end_s) for j in find_joins(source, detector, cache)]

    files = dict.fromkeys(file for path in paths for file in _files(path, store.folder))
    return store_videos(
        store, [IncomingVideo(file, detect, by_name=by_name) for file in files], progress
    )


def store_videos(
    store: Store, batch: Sequence[IncomingVideo], progress: Progress | None
) -> AddResult:
    """Add videos in parallel. Unusable files are reported in the result, and not raised."""
    tally, cache = AddResult(), Cache.default()
    remove_stale_temp_files(store.media)
    with store.reading() as db:
        known = known_files(db)

    def attempt(incoming: IncomingVideo) -> bool | MediaError:
        try:
            return _store_video(store, incoming, known, cache)
        except MediaError as error:
            return MediaError(Path(error.path.name), error.cause) if incoming.by_name else error

    for done, outcome in enumerate(thread_map(attempt, batch), 1):
        if isinstance(outcome, MediaError):
            tally.faults.append(outcome)
        else:
            tally.added += outcome
            tally.known += not outcome
        if progress:
            progress(done, len(batch))
    cache.trim()
    return tally


def _store_video(
    store: Store, incoming: IncomingVideo, known: dict[tuple[str, str], str], cache: Cache
) -> bool:
    """Store one video with a playable copy, and return whether it is new."""
    path = Path(os.path.abspath(incoming.path))  # noqa: PTH100 (a link keeps its own name)
    try:
        stamp = file_fingerprint(path) if path.is_file() else ""
    except OSError as error:
        raise MediaError(incoming.path, error.strerror or "cannot be read") from error
    origin = incoming.dataset_id or (path.name if incoming.by_name else str(path))
    if (kept := known.get((origin, stamp))) and (store.media / kept).exists():
        return False
    source = whole_video(probe(incoming.path, cache)).source
    with store.reading() as db:
        stored = find_video(db, source.digest)
    marks = [] if stored and not incoming.dataset_id else incoming.read_marks(source)
    if stored and (store.media / stored.path).exists():
        playable = Path(stored.path)
    elif incoming.dataset_id and plays_in_browsers(source):
        playable = path
    else:
        playable = Path(f"{source.digest}.mp4")
        write_playable(source, store.media / playable, cache)
    with store.writing() as db:
        if stored := find_video(db, source.digest):  # a duplicate may have been added meanwhile
            move_video(db, video_id := stored.id, playable)
            if incoming.dataset_id:
                apply_annotations(db, stored, marks, incoming.split)
        else:
            name, seconds = incoming.dataset_id or path.name, float(source.duration)
            marks_origin = "imported" if incoming.dataset_id else "detected"
            new = NewVideo(
                source.digest, name, playable, seconds, marks, marks_origin, incoming.split
            )
            video_id = add_video(db, new)
        record_origin(db, video_id, origin, stamp)
    return not stored


def _files(path: Path, home: Path) -> Iterator[Path]:
    """Yield a file, or the files under a folder, skipping hidden files and the home folder."""
    if not path.exists():
        raise MediaError(path, "no such file or folder")
    if not path.is_dir():
        yield path
        return
    seen = {home.resolve(), path.resolve()}
    for folder, subfolders, names in os.walk(path, followlinks=True):
        resolved = {
            name: Path(folder, name).resolve() for name in sorted(subfolders) if name[0] != "."
        }
        subfolders[:] = [name for name, target in resolved.items() if target not in seen]
        seen.update(resolved.values())
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def import_dataset(
    store: Store, annotations: Path, root: Path, count: int | None, progress: Progress | None = None
) -> DatasetImport:
    """Import an AutoTransition dataset. `count` selects a subset of the videos that exist."""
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
    batch = [
        IncomingVideo(
            r.video(root), partial(_clipped_marks, r), r.id, TEST if r.is_test else NOT_TEST
        )
        for r in records
    ]
    tally = store_videos(store, batch, progress)
    broken = {error.path for error in tally.faults}
    return DatasetImport(
        tally,
        missing,
        faults,
        _count_transitions([r for r in records if r.video(root) not in broken]),
    )


def _clipped_marks(record: Record, source: Source) -> list[Mark]:
    """Return a record's transitions, clipped to the video's duration."""
    seconds = float(source.duration)
    if record.marks and record.marks[0].start_s > seconds:
        raise MediaError(source.path, f"lasts {seconds:g} s, so ends before its first transition")
    return [m._replace(end_s=min(m.end_s, seconds)) for m in record.marks if m.start_s < seconds]


def _count_transitions(records: Sequence[Record]) -> Counter[str]:
    counts = Counter(dict.fromkeys(("to predict", "direct cuts", "rare", "overlapping or at 0"), 0))
    for record in records:
        joins = joins_of(record.marks)
        counts["overlapping or at 0"] += len(record.marks) - len(joins)
        counts.update({CUT: "direct cuts", OTHER: "rare"}.get(j.name, "to predict") for j in joins)
    return counts
