"""Counts across the whole store, for progress bars and the dashboard."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, case, func, select

from core.edit.transitions.catalog import NAMES
from db.consensus import IS_COUNTED, IS_VOTE
from db.people import Person
from db.project import Settings
from db.schema import AnyRow, annotators, assignments, transitions, videos, votes


def count_left(db: Connection, person: Person, settings: Settings, limit: int = 1000) -> int:
    """Count the videos that still need this person's vote, up to `limit`."""
    answered = select(assignments.c.id).where(
        assignments.c.video_id == videos.c.id,
        assignments.c.annotator_id == person.id,
        assignments.c.state == "done",
    )
    wanted = (
        videos.c.taken.is_not(None) & (videos.c.n_votes < settings.votes_wanted),
        (videos.c.purpose == "gold") & (videos.c.standing == "ruled"),
    )
    found = (select(videos.c.id).where(each, ~answered.exists()).limit(limit) for each in wanted)
    return min(
        limit, sum(db.scalar(select(func.count()).select_from(q.subquery())) or 0 for q in found)
    )


def standing_counts(db: Connection, votes_wanted: int) -> Sequence[AnyRow]:
    """Return, for each `standing`, the number of `videos` and of `missing` votes."""
    short = videos.c.taken.is_not(None) & (videos.c.n_votes < votes_wanted)
    missing = func.sum(case((short, votes_wanted - videos.c.n_votes), else_=0)).label("missing")
    query = select(videos.c.standing, func.count().label("videos"), missing)
    return db.execute(query.group_by(videos.c.standing)).all()


def all_votes(db: Connection) -> tuple[list[str], Sequence[Sequence[Any]]]:
    """Return the column names and the rows of all current votes, with whether each `counts`."""
    columns = votes.c["video_id", "annotator_id", "style_id", "seconds", "at"]
    result = db.execute(
        select(*columns, IS_COUNTED.label("counts")).join(annotators).where(IS_VOTE)
    )
    return list(result.keys()), result.all()


def gold_answers(db: Connection) -> dict[int, int | None]:
    """Return the correct style's id for each gold video's id."""
    query = select(*videos.c["id", "style_id"]).filter_by(purpose="gold")
    return {video.id: video.style_id for video in db.execute(query)}


def style_uses(db: Connection) -> Sequence[AnyRow]:
    """Return rows of (style id, transition name, number of uses in that style's videos)."""
    pair = videos.c.style_id, transitions.c.name
    query = select(*pair, func.count()).join(transitions).group_by(*pair)
    return db.execute(query.where(videos.c.style_id.is_not(None), pair[1].in_(NAMES))).all()
