"""The videos, their names and their transitions."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from core.corpus.values import Mark
from core.detect.findings import OTHER
from core.errors import InputError, unknown
from core.transitions.catalog import CUT, NAMES
from db.project import storable
from db.schema import AnyRow, corrections, names, transitions, videos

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


def find_video(db: Connection, digest: str) -> AnyRow | None:
    return db.execute(select(videos).where(videos.c.digest == digest)).first()


def add_video(db: Connection, new: NewVideo) -> int:
    row = {"digest": new.digest, "name": storable(new.name), "path": str(new.path)}
    added = insert(videos).values(**row, duration_s=new.duration_s, side=new.side)
    video_id = int(db.execute(added.returning(videos.c.id)).scalar_one())
    if new.marks:
        shared = {"video_id": video_id, "origin": new.origin}
        db.execute(insert(transitions), [mark._asdict() | shared for mark in new.marks])
    return video_id


def move_video(db: Connection, video_id: int, path: Path) -> None:
    db.execute(update(videos).where(videos.c.id == video_id).values(path=str(path)))


def name_video(db: Connection, video_id: int, origin: str, stamp: str) -> None:
    """Remember that it was added as `origin`, which a file of labels may then use."""
    row = {"video_id": video_id, "origin": storable(origin)}
    if not db.execute(update(names).filter_by(**row).values(stamp=stamp)).rowcount:
        db.execute(insert(names).values(**row, stamp=stamp))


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
    before = db.scalar(select(transitions.c.name).filter_by(id=mark, video_id=video_id))
    if before is None:
        raise InputError("that video has no such transition")
    if not db.scalar(select(corrections.c.id).filter_by(key=key)):
        change = {"transition_id": mark, "before": before, "after": name, "at": time.time()}
        db.execute(insert(corrections).values(key=key, annotator_id=person_id, **change))
        db.execute(update(transitions).filter_by(id=mark).values(name=name, origin="corrected"))


def set_doubts(db: Connection, doubts: Mapping[str, float]) -> None:
    """By digest."""
    if doubts:
        rows = [{"key": digest, "doubt": doubt} for digest, doubt in doubts.items()]
        db.execute(update(videos).where(videos.c.digest == bindparam("key")), rows)
