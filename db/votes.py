"""An annotator's answers. Each has a key, so that sending one twice stores it once."""

import time
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from core.errors import InputError
from db.assignments import set_state
from db.people import Person
from db.project import checked_text
from db.schema import AnyRow, styles, videos, votes
from db.standings import settle

Kind = Literal["style", "unsure", "skip", "flag"]


class Answer(NamedTuple):
    key: str
    kind: Kind
    style_id: int | None = None
    note: str = ""
    seconds: float | None = None


def cast(db: Connection, person: Person, video: AnyRow, answer: Answer) -> None:
    """It replaces the person's earlier answer, except in the qualification round."""
    if db.scalar(select(votes.c.id).filter_by(key=answer.key)):
        return
    style_id = db.scalar(select(styles.c.id).filter_by(id=answer.style_id))
    if (answer.kind == "style") != (style_id is not None) or style_id != answer.style_id:
        raise InputError("there is no such style")
    pair = {"video_id": video.id, "annotator_id": person.id}
    row = answer._replace(note=checked_text(answer.note))._asdict()
    earlier = select(votes.c.id).filter_by(**pair).where(votes.c.current)
    if video.purpose == "qualification" and db.scalar(earlier):
        raise InputError("an answer in the qualification round is final")
    db.execute(update(votes).filter_by(**pair).values(current=False))
    db.execute(insert(votes).values(**pair, **row, at=time.time()))
    set_state(db, person.id, video.id, "done")
    settle(db, [video.id])


def undo(db: Connection, person: Person, video: AnyRow, key: str) -> None:
    """Withdraw an answer, and give the video back. It stays in the history."""
    if video.purpose == "qualification":
        raise InputError("an answer in the qualification round is final")
    query = update(votes).filter_by(key=key, annotator_id=person.id, video_id=video.id)
    if db.execute(query.where(votes.c.current).values(current=False, heard=True)).rowcount:
        set_state(db, person.id, video.id, "open")
        settle(db, [video.id])


def latest(db: Connection, person: Person, count: int) -> list[AnyRow]:
    """The videos that a person answered last, newest first, each with its answer's `key`."""
    query = select(videos, *votes.c["key", "note"]).join(votes, votes.c.video_id == videos.c.id)
    mine = (votes.c.annotator_id == person.id) & votes.c.current & votes.c.key.is_not(None)
    return list(db.execute(query.where(mine).order_by(votes.c.id.desc()).limit(count)))


def count_answers(db: Connection, person: Person) -> int:
    mine = votes.c.annotator_id == person.id, votes.c.current, votes.c.kind != "skip"
    return db.scalar(select(func.count()).where(*mine)) or 0
