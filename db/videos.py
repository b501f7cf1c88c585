"""Queries on videos, their names, their transitions and corrections to those."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from core.analysis.detection.naming import OTHER
from core.common.errors import InputError, unknown
from core.common.names import searchable
from core.edit.transitions.catalog import CUT, NAMES
from core.training.data.corpus import TEST, Mark
from db.project import storable
from db.schema import AnyRow, annotators, corrections, names, transitions, videos

FALSE = "none"
CORRECTIONS = *NAMES, CUT, OTHER, FALSE


class NewVideo(NamedTuple):
    """The fields of a video to insert, with its transitions."""

    digest: str
    name: str
    path: Path
    duration_s: float
    marks: Sequence[Mark]
    origin: str  # of the marks: detected, imported or generated
    split: str | None = None


def get_video(db: Connection, video_id: int) -> AnyRow | None:
    return db.execute(select(videos).filter_by(id=video_id)).first()


def find_video(db: Connection, digest: str) -> AnyRow | None:
    return db.execute(select(videos).where(videos.c.digest == digest)).first()


def add_video(db: Connection, new: NewVideo) -> int:
    row = {"digest": new.digest, "name": storable(new.name), "path": str(new.path)}
    added = insert(videos).values(**row, duration_s=new.duration_s, side=new.split)
    video_id = int(db.execute(added.returning(videos.c.id)).scalar_one())
    _add_marks(db, video_id, new.marks, new.origin)
    return video_id


def apply_annotations(
    db: Connection, video: AnyRow, marks: Sequence[Mark], split: str | None
) -> None:
    """Apply a dataset's annotations to a video that is already stored.

    They replace detected transitions that nobody has corrected. The dataset's split is used if the
    video has none yet, or if it is the test split.
    """
    corrected = select(corrections.c.id).join(transitions).where(transitions.c.video_id == video.id)
    if {m.origin for m in transitions_of(db, [video.id])[video.id]} <= {
        "detected"
    } and not db.scalar(corrected):
        db.execute(delete(transitions).filter_by(video_id=video.id))
        _add_marks(db, video.id, marks, "imported")
    if video.side is None or split == TEST:
        db.execute(update(videos).filter_by(id=video.id).values(side=split))


def _add_marks(db: Connection, video_id: int, marks: Sequence[Mark], origin: str) -> None:
    if marks:
        shared = {"video_id": video_id, "origin": origin}
        db.execute(insert(transitions), [mark._asdict() | shared for mark in marks])


def move_video(db: Connection, video_id: int, path: Path) -> None:
    db.execute(update(videos).where(videos.c.id == video_id).values(path=str(path)))


def record_origin(db: Connection, video_id: int, origin: str, stamp: str) -> None:
    """Record that a video was added as `origin`, which label files may then use to name it."""
    row = {"video_id": video_id, "origin": storable(origin)}
    if not db.execute(update(names).filter_by(**row).values(stamp=stamp)).rowcount:
        searched = searchable(file_name(storable(origin)))
        db.execute(insert(names).values(**row, stamp=stamp, searched=searched))


def file_name(origin: str) -> str:
    return PureWindowsPath(origin).name  # it accepts both kinds of slash


def names_of(db: Connection, video_id: int) -> list[str]:
    """Return every file name that a video was added under."""
    origins = db.scalars(select(names.c.origin).filter_by(video_id=video_id).order_by("origin"))
    return list(dict.fromkeys(map(file_name, origins)))


def known_files(db: Connection) -> dict[tuple[str, str], str]:
    """Map the (origin, stamp) of each added file to its path in the store."""
    query = select(*names.c["origin", "stamp"], videos.c.path).join(videos)
    return {(row.origin, row.stamp): row.path for row in db.execute(query)}


def transitions_of(
    db: Connection, video_ids: Iterable[int] | None = None
) -> dict[int, list[AnyRow]]:
    """Return the transitions of these videos, or of all, by video id and in time order."""
    query = select(transitions).order_by(transitions.c.start_s, transitions.c.id)
    if video_ids is not None:
        query = query.where(transitions.c.video_id.in_(video_ids))
    marks = defaultdict(list)
    for row in db.execute(query):
        marks[row.video_id].append(row)
    return marks


def correct_transition(
    db: Connection, key: str, person_id: int, video_id: int, mark: int, name: str
) -> None:
    """Rename a transition, or mark it as FALSE. Repeating a `key` does nothing."""
    if name not in CORRECTIONS:
        raise InputError(unknown("transition", name, CORRECTIONS))
    old = db.execute(select(transitions).filter_by(id=mark, video_id=video_id)).first()
    if not old:
        raise InputError("that video has no such transition")
    if not db.scalar(select(corrections.c.id).filter_by(key=key)):
        row = {"key": key, "annotator_id": person_id, "transition_id": mark, "at": time.time()}
        db.execute(
            insert(corrections).values(**row, before=old.name, origin=old.origin, after=name)
        )
        replay_corrections(db, [mark])


def replay_corrections(db: Connection, marks: Iterable[int]) -> None:
    """Set each transition to its latest correction by a counted annotator, or its original."""
    for mark in set(marks):
        query = select(corrections, annotators.c.counted).join(annotators)
        rows = db.execute(
            query.where(corrections.c.transition_id == mark).order_by(corrections.c.id)
        ).all()
        latest = [(row.after, "corrected") for row in rows if row.counted]
        name, origin = latest[-1] if latest else (rows[0].before, rows[0].origin)
        db.execute(update(transitions).filter_by(id=mark).values(name=name, origin=origin))


def corrections_of(db: Connection, video_id: int) -> list[AnyRow]:
    """Return a video's corrections, oldest first, with the annotator's `name` and `start_s`."""
    query = select(corrections, annotators.c.name, transitions.c.start_s).join(annotators)
    query = query.join(transitions).where(transitions.c.video_id == video_id)
    return list(db.execute(query.order_by(corrections.c.id)))


def set_uncertainties(db: Connection, doubts: Mapping[str, float]) -> None:
    """Store the model's uncertainty (0 to 1) about each video, keyed by digest."""
    if doubts:
        rows = [{"key": digest, "doubt": doubt} for digest, doubt in doubts.items()]
        db.execute(update(videos).where(videos.c.digest == bindparam("key")), rows)
