"""Who gets which video next."""

import random
import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, func, insert, select, update

from db.consensus import IS_TEST, WITHDRAWN, update_consensus
from db.people import Person
from db.project import Settings
from db.schema import AnyRow, assignments, videos, votes

AHEAD = 3  # the video on screen, and those that the page has loaded behind it
LEASE_S = 600  # after this long with no sign of an annotator, their videos go to others


def hand_out(
    db: Connection, person: Person, settings: Settings, *, qualifying: bool
) -> list[AnyRow]:
    """Renew a person's open assignments and top them up. Returns their videos, in order."""
    now, is_open = time.time(), assignments.c.state == "open"
    mine = is_open & (assignments.c.annotator_id == person.id)
    db.execute(update(assignments).where(mine).values(expires=now + LEASE_S))
    query = select(videos, assignments.c.in_round).join(assignments).where(mine)
    held = db.execute(query.order_by(assignments.c.id)).all()
    kept = [video for video in held if _still_wanted(video, settings, qualifying)]
    dropped = mine & assignments.c.video_id.in_([v.id for v in held if v not in kept])
    lapse = update(assignments).where(is_open & (assignments.c.expires < now) | dropped)
    update_consensus(db, db.scalars(lapse.values(state="lapsed").returning(assignments.c.video_id)))
    while len(kept) < AHEAD and (video := _next(db, person, settings, qualifying)):
        set_state(db, person.id, video.id, "open", in_round=qualifying)
        update_consensus(db, [video.id])
        kept.append(video)
    return kept


def set_state(db: Connection, person_id: int, video_id: int, state: str, **more: bool) -> None:
    pair = {"annotator_id": person_id, "video_id": video_id}
    values = {"state": state, "expires": time.time() + LEASE_S, **more}
    if not db.execute(update(assignments).filter_by(**pair).values(values)).rowcount:
        db.execute(insert(assignments).values(**pair, **values))


def assigned(db: Connection, person: Person, video_id: int) -> AnyRow | None:
    """The video, if this person has ever been given it, with whether that was `in_round`."""
    theirs = assignments.c.annotator_id == person.id
    return db.execute(
        select(videos, assignments.c.in_round)
        .join(assignments)
        .where(theirs, videos.c.id == video_id)
    ).first()


def _still_wanted(video: AnyRow, settings: Settings, qualifying: bool) -> bool:
    is_test = video.purpose == "qualification"
    if video.standing in WITHDRAWN or not is_test == video.in_round == qualifying:
        return False
    return video.purpose != "ordinary" or (
        video.taken is not None and video.n_votes < settings.votes_wanted
    )


def _next(db: Connection, person: Person, settings: Settings, qualifying: bool) -> AnyRow | None:
    """Videos that others have begun come first, so that agreement is known early."""
    if qualifying:
        return _next_test(db, person)
    order = [videos.c.taken, *[videos.c.doubt] * settings.doubt_first, videos.c.digest]
    query = _fresh(person, videos.c.taken < settings.votes_wanted)
    ordinary = db.execute(query.order_by(*(column.desc() for column in order))).first()
    # Gold comes by chance, so that it cannot be counted off, and at the end as any video would.
    if not ordinary or random.random() < 1 / settings.gold_every:
        return (
            db.execute(_fresh(person, _serves("gold")).order_by(func.random())).first() or ordinary
        )
    return ordinary


def _next_test(db: Connection, person: Person) -> AnyRow | None:
    """One that they skipped, or flagged in vain, comes back after the others."""
    theirs = {"video_id": videos.c.id, "annotator_id": person.id}
    met = select(votes.c.id).filter_by(**theirs, current=True, in_round=True)
    held = select(assignments.c.id).filter_by(**theirs, state="open")
    query = select(videos).where(
        _serves("qualification"), ~met.where(IS_TEST).exists(), ~held.exists()
    )
    return db.execute(query.order_by(met.scalar_subquery().nulls_first(), videos.c.id)).first()


def _serves(purpose: str) -> ColumnElement[bool]:
    return (videos.c.purpose == purpose) & videos.c.standing.not_in(WITHDRAWN)


def _fresh(person: Person, wanted: ColumnElement[bool]) -> Select[Any]:
    had = exists().where(
        assignments.c.video_id == videos.c.id,
        assignments.c.annotator_id == person.id,
        assignments.c.state != "lapsed",
    )
    return select(videos).where(wanted, ~had).limit(1)
