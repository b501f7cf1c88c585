"""Queries on a study's raters and their answers."""

import time
from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from core.common.errors import InputError
from db.project import checked_text
from db.schema import AnyRow, answers, raters

_LISTED = 5  # ids, when several start alike


def find_rater(db: Connection, study: str, participant: str) -> AnyRow | None:
    """Return a rater, with the number of items that they have `done`, or None."""
    done = select(func.count()).where(answers.c.rater_id == raters.c.id).scalar_subquery()
    query = select(raters, done.label("done")).filter_by(study=study, participant=participant)
    return db.execute(query).first()


def enrol(db: Connection, study: str, participant: str) -> None:
    """Add a participant to a study in the next slot, unless they are already enrolled."""
    if not find_rater(db, study, participant):
        slot = db.scalar(select(func.count()).where(raters.c.study == study))
        row = {"study": study, "participant": participant, "slot": slot, "at": time.time()}
        db.execute(insert(raters).values(row))


def store_answer(db: Connection, rater: AnyRow, **answer: Any) -> None:
    """Store an answer to the rater's next item."""
    db.execute(
        insert(answers).values(rater_id=rater.id, position=rater.done, at=time.time(), **answer)
    )


def find_answer(db: Connection, rater: AnyRow, position: int) -> AnyRow:
    return db.execute(select(answers).filter_by(rater_id=rater.id, position=position)).one()


def complete_id(db: Connection, study: str, start: str) -> str:
    """Return the participant id that is `start`, or else the only one that starts with it."""
    known = db.scalars(select(raters.c.participant).filter_by(study=study).order_by("slot")).all()
    found = (
        [start] if start in known else [each for each in known if start and each.startswith(start)]
    )
    if not found:
        raise InputError(f"no rater's id starts with {start!r}; `study report` lists the ids")
    if len(found) > 1:
        listed = ", ".join(found[:_LISTED]) + ", …" * (len(found) > _LISTED)
        raise InputError(f"{len(found)} raters' ids start with {start!r}: {listed}")
    return found[0]


def exclude_rater(db: Connection, study: str, participant: str, reason: str) -> None:
    """Exclude a rater from the analysis, or undo that if `reason` is empty. Answers are kept."""
    rater = update(raters).filter_by(study=study, participant=participant)
    db.execute(rater.values(excluded=checked_text(reason)))


def previews_of(study: str) -> str:
    """Return the study id under which previews are stored, so that they use no rater's slot."""
    return f"{study} preview"


def read_answers(db: Connection, study: str) -> list[tuple[AnyRow, list[AnyRow]]]:
    """Return each rater with their answers, in order."""
    given = defaultdict(list)
    query = select(answers).join(raters).where(raters.c.study == study)
    for row in db.execute(query.order_by(answers.c.position)):
        given[row.rater_id].append(row)
    everyone = db.execute(select(raters).filter_by(study=study).order_by(raters.c.slot))
    return [(rater, given[rater.id]) for rater in everyone]
