"""Assigning videos to annotators."""

import random
import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, func, insert, select, update

from db.consensus import IS_QUALIFICATION_ANSWER, WITHDRAWN, update_consensus
from db.people import Person
from db.project import Settings
from db.schema import AnyRow, assignments, videos, votes

QUEUE_LENGTH = 3  # the video on screen, and those that the page preloads
LEASE_S = 600  # after this long without activity, an annotator's videos go to others


def assign_videos(
    db: Connection, person: Person, settings: Settings, *, qualifying: bool
) -> list[AnyRow]:
    """Renew a person's open assignments and top them up. Return their videos, in order.

    Anyone's expired assignments lapse, and so do this person's that are no longer needed.
    """
    now, is_open = time.time(), assignments.c.state == "open"
    mine = is_open & (assignments.c.annotator_id == person.id)
    db.execute(update(assignments).where(mine).values(expires=now + LEASE_S))
    query = select(videos, assignments.c.in_round).join(assignments).where(mine)
    held = db.execute(query.order_by(assignments.c.id)).all()
    kept = [video for video in held if _still_wanted(video, settings, qualifying)]
    dropped = mine & assignments.c.video_id.in_([v.id for v in held if v not in kept])
    lapse = update(assignments).where(is_open & (assignments.c.expires < now) | dropped)
    update_consensus(db, db.scalars(lapse.values(state="lapsed").returning(assignments.c.video_id)))
    while len(kept) < QUEUE_LENGTH and (video := _next_video(db, person, settings, qualifying)):
        set_state(db, person.id, video.id, "open", in_round=qualifying)
        update_consensus(db, [video.id])
        kept.append(video)
    return kept


def set_state(db: Connection, person_id: int, video_id: int, state: str, **more: bool) -> None:
    """Create or update an assignment with this state, and renew its lease."""
    pair = {"annotator_id": person_id, "video_id": video_id}
    values = {"state": state, "expires": time.time() + LEASE_S, **more}
    if not db.execute(update(assignments).filter_by(**pair).values(values)).rowcount:
        db.execute(insert(assignments).values(**pair, **values))


def assigned_video(db: Connection, person: Person, video_id: int) -> AnyRow | None:
    """Return the video and its `in_round` flag if it was ever assigned to this person."""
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


def _next_video(
    db: Connection, person: Person, settings: Settings, qualifying: bool
) -> AnyRow | None:
    """Choose a person's next video.

    Videos that others have started come first, so that agreement can be measured early.
    """
    if qualifying:
        return _next_qualification_video(db, person)
    order = [videos.c.taken, *[videos.c.doubt] * settings.doubt_first, videos.c.digest]
    query = _unassigned(person, videos.c.taken < settings.votes_wanted)
    ordinary = db.execute(query.order_by(*(column.desc() for column in order))).first()
    # Gold videos come at random, so that they cannot be spotted by counting. They also come once
    # the ordinary videos run out.
    if not ordinary or random.random() < 1 / settings.gold_every:
        return (
            db.execute(_unassigned(person, _available_as("gold")).order_by(func.random())).first()
            or ordinary
        )
    return ordinary


def _next_qualification_video(db: Connection, person: Person) -> AnyRow | None:
    """Choose a person's next qualification video.

    One that they skipped, or whose flag was dismissed, comes back after the others.
    """
    theirs = {"video_id": videos.c.id, "annotator_id": person.id}
    answered = select(votes.c.id).filter_by(**theirs, current=True, in_round=True)
    held = select(assignments.c.id).filter_by(**theirs, state="open")
    query = select(videos).where(
        _available_as("qualification"),
        ~answered.where(IS_QUALIFICATION_ANSWER).exists(),
        ~held.exists(),
    )
    return db.execute(query.order_by(answered.scalar_subquery().nulls_first(), videos.c.id)).first()


def _available_as(purpose: str) -> ColumnElement[bool]:
    return (videos.c.purpose == purpose) & videos.c.standing.not_in(WITHDRAWN)


def _unassigned(person: Person, wanted: ColumnElement[bool]) -> Select[Any]:
    """Select one matching video that the person has not answered and is not assigned."""
    had = exists().where(
        assignments.c.video_id == videos.c.id,
        assignments.c.annotator_id == person.id,
        assignments.c.state != "lapsed",
    )
    return select(videos).where(wanted, ~had).limit(1)
