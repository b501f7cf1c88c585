"""Storing and undoing annotators' answers. Each has an idempotency key, so resending is safe."""

import time
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from core.common.errors import InputError
from db.assignments import set_state
from db.consensus import IS_QUALIFICATION_ANSWER, OPEN_FLAG, WITHDRAWN, update_consensus
from db.people import Person
from db.project import checked_text
from db.schema import AnyRow, assignments, styles, videos, votes

Kind = Literal["style", "unsure", "skip", "flag"]
_FINAL = "an answer in the qualification round is final"


class Answer(NamedTuple):
    """An annotator's answer about one video, with the seconds spent on it."""

    key: str
    kind: Kind
    style_id: int | None = None
    note: str = ""
    seconds: float | None = None


def cast(db: Connection, person: Person, video: AnyRow, answer: Answer) -> bool:
    """Store an answer, replacing the person's earlier one. A qualification choice is final.

    It is a qualification answer if the video was last assigned to them in that round, whatever the
    video's purpose is now.

    Returns False if its style has been retired meanwhile. It then goes only into the history, with
    its note, and the video still waits for an answer.
    """
    if db.scalar(select(votes.c.id).filter_by(key=answer.key)):
        return True
    resolved_id = func.coalesce(styles.c.merged_into, styles.c.id)
    style_id = db.scalar(select(resolved_id).where(styles.c.id == answer.style_id))
    if len({answer.kind == "style", style_id is not None, answer.style_id is not None}) > 1:
        raise InputError("there is no such style")
    pair = {"video_id": video.id, "annotator_id": person.id}
    own = pair | {"in_round": bool(db.scalar(select(assignments.c.in_round).filter_by(**pair)))}
    row = answer._replace(note=checked_text(answer.note), style_id=style_id)._asdict()
    if db.scalar(select(votes.c.id).filter_by(**own).where(IS_QUALIFICATION_ANSWER)):
        raise InputError(_FINAL)
    if db.scalar(select(styles.c.retired).filter_by(id=style_id)):
        db.execute(insert(votes).values(**own, **row, at=time.time(), current=False))
        return False
    db.execute(update(votes).filter_by(**own).values(current=False))
    db.execute(insert(votes).values(**own, **row, at=time.time()))
    set_state(db, person.id, video.id, "done")
    update_consensus(db, [video.id])
    return True


def undo(db: Connection, person: Person, video: AnyRow, key: str) -> None:
    """Withdraw an answer and reassign the video to its author. The answer stays in the history."""
    own = {"key": key, "annotator_id": person.id, "video_id": video.id, "current": True}
    if db.scalar(select(votes.c.in_round).filter_by(**own)):
        raise InputError(_FINAL)
    if db.execute(update(votes).filter_by(**own).values(current=False, heard=True)).rowcount:
        set_state(db, person.id, video.id, "open")
        update_consensus(db, [video.id])


def latest(db: Connection, person: Person, count: int) -> list[AnyRow]:
    """Return the videos whose answers a person may undo, newest first, with each one's `key`."""
    query = select(videos, *votes.c["key", "note"]).join(votes, votes.c.video_id == videos.c.id)
    mine = _answers_of(person) & votes.c.key.is_not(None) & (videos.c.purpose != "qualification")
    return list(db.execute(query.where(mine).order_by(votes.c.id.desc()).limit(count)))


def count_answers(db: Connection, person: Person) -> int:
    """Count a person's current answers, excluding skips and qualification answers."""
    return db.scalar(select(func.count()).where(_answers_of(person), votes.c.kind != "skip")) or 0


def withdrawn_from(db: Connection, person: Person) -> list[int]:
    """Return the ids of videos assigned to this person that they may no longer see.

    A video that only they have flagged is not included, since they may undo the flag.
    """
    by_another = select(votes.c.id).where(
        votes.c.video_id == videos.c.id, OPEN_FLAG, ~_answers_of(person)
    )
    given = select(assignments.c.id).filter_by(video_id=videos.c.id, annotator_id=person.id)
    query = select(videos.c.id).where(videos.c.standing.in_(WITHDRAWN), given.exists())
    return list(db.scalars(query.where((videos.c.standing == "excluded") | by_another.exists())))


def _answers_of(person: Person) -> ColumnElement[bool]:
    return (votes.c.annotator_id == person.id) & votes.c.current & ~votes.c.in_round
