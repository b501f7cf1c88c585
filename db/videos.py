"""The videos, their names and their transitions."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from core.analysis.detection.detect import OTHER
from core.common.errors import InputError, unknown
from core.common.names import searchable
from core.edit.transitions.catalog import CUT, NAMES
from core.training.data.corpus import TEST, Mark
from db.project import storable
from db.schema import AnyRow, annotators, corrections, names, transitions, videos

FALSE = "none"
CORRECTIONS = *NAMES, CUT, OTHER, FALSE


class NewVideo(NamedTuple):
    digest: str
    name: str
    path: Path
    duration_s: float
    marks: Sequence[Mark]
    origin: str  # of the marks: detected or imported
    side: str | None = None


def get_video(db: Connection, video_id: int) -> AnyRow | None:
    return db.execute(select(videos).filter_by(id=video_id)).first()


def find_video(db: Connection, digest: str) -> AnyRow | None:
    return db.execute(select(videos).where(videos.c.digest == digest)).first()


def add_video(db: Connection, new: NewVideo) -> int:
    row = {"digest": new.digest, "name": storable(new.name), "path": str(new.path)}
    added = insert(videos).values(**row, duration_s=new.duration_s, side=new.side)
    video_id = int(db.execute(added.returning(videos.c.id)).scalar_one())
    _add_marks(db, video_id, new.marks, new.origin)
    return video_id


def take_annotations(
    db: Connection, video: AnyRow, marks: Sequence[Mark], side: str | None
) -> None:
    """A dataset's own transitions and test side outweigh what was detected and dealt."""
    touched = select(corrections.c.id).join(transitions).where(transitions.c.video_id == video.id)
    if {m.origin for m in marks_of(db, [video.id])[video.id]} <= {"detected"} and not db.scalar(
        touched
    ):
        db.execute(delete(transitions).filter_by(video_id=video.id))
        _add_marks(db, video.id, marks, "imported")
    if video.side is None or side == TEST:
        db.execute(update(videos).filter_by(id=video.id).values(side=side))


def _add_marks(db: Connection, video_id: int, marks: Sequence[Mark], origin: str) -> None:
    if marks:
        shared = {"video_id": video_id, "origin": origin}
        db.execute(insert(transitions), [mark._asdict() | shared for mark in marks])


def move_video(db: Connection, video_id: int, path: Path) -> None:
    db.execute(update(videos).where(videos.c.id == video_id).values(path=str(path)))


def name_video(db: Connection, video_id: int, origin: str, stamp: str) -> None:
    """Remember that it was added as `origin`, which a file of labels may then use."""
    row = {"video_id": video_id, "origin": storable(origin)}
    if not db.execute(update(names).filter_by(**row).values(stamp=stamp)).rowcount:
        searched = searchable(file_name(storable(origin)))
        db.execute(insert(names).values(**row, stamp=stamp, searched=searched))


def file_name(origin: str) -> str:
    return PureWindowsPath(origin).name  # which takes either kind of slash


def names_of(db: Connection, video_id: int) -> list[str]:
    """Every file name that a video was added under."""
    origins = db.scalars(select(names.c.origin).filter_by(video_id=video_id).order_by("origin"))
    return list(dict.fromkeys(map(file_name, origins)))


def known_files(db: Connection) -> dict[tuple[str, str], str]:
    """The path in the store of each origin and stamp."""
    query = select(*names.c["origin", "stamp"], videos.c.path).join(videos)
    return {(row.origin, row.stamp): row.path for row in db.execute(query)}


def marks_of(db: Connection, video_ids: Iterable[int] | None = None) -> dict[int, list[AnyRow]]:
    """The transitions of some videos, or of all, in order."""
    query = select(transitions).order_by(transitions.c.start_s, transitions.c.id)
    if video_ids is not None:
        query = query.where(transitions.c.video_id.in_(video_ids))
    marks = defaultdict(list)
    for row in db.execute(query):
        marks[row.video_id].append(row)
    return marks


def correct(db: Connection, key: str, person_id: int, video_id: int, mark: int, name: str) -> None:
    """Rename a transition, or call it FALSE. The same `key` again does nothing."""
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
    """A transition has the last name that someone who counts gave it, or else its first."""
    for mark in set(marks):
        query = select(corrections, annotators.c.counted).join(annotators)
        rows = db.execute(
            query.where(corrections.c.transition_id == mark).order_by(corrections.c.id)
        ).all()
        latest = [(row.after, "corrected") for row in rows if row.counted]
        name, origin = latest[-1] if latest else (rows[0].before, rows[0].origin)
        db.execute(update(transitions).filter_by(id=mark).values(name=name, origin=origin))


def corrections_of(db: Connection, video_id: int) -> list[AnyRow]:
    query = select(corrections, annotators.c.name, transitions.c.start_s).join(annotators)
    query = query.join(transitions).where(transitions.c.video_id == video_id)
    return list(db.execute(query.order_by(corrections.c.id)))


def set_doubts(db: Connection, doubts: Mapping[str, float]) -> None:
    """By digest."""
    if doubts:
        rows = [{"key": digest, "doubt": doubt} for digest, doubt in doubts.items()]
        db.execute(update(videos).where(videos.c.digest == bindparam("key")), rows)
