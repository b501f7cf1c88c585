"""Counts across the whole store, for progress bars and the dashboard."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, case, func, select

from core.edit.transitions.catalog import NAMES
from db.consensus import COUNTS, IS_VOTE
from db.people import Person
from db.project import Settings
from db.schema import AnyRow, annotators, assignments, transitions, videos, votes


def count_left(db: Connection, person: Person, settings: Settings, most: int = 1000) -> int:
    """Videos that still want this person's vote, counted up to `most`."""
    had = select(assignments.c.id).where(
        assignments.c.video_id == videos.c.id,
        assignments.c.annotator_id == person.id,
        assignments.c.state == "done",
    )
    wanted = (
        videos.c.taken.is_not(None) & (videos.c.n_votes < settings.votes_wanted),
        (videos.c.purpose == "gold") & (videos.c.standing == "ruled"),
    )
    found = (select(videos.c.id).where(each, ~had.exists()).limit(most) for each in wanted)
    return min(
        most, sum(db.scalar(select(func.count()).select_from(q.subquery())) or 0 for q in found)
    )


def standing_counts(db: Connection, votes_wanted: int) -> Sequence[AnyRow]:
    """For each `standing`, its `videos` and the votes that they `lack`."""
    short = videos.c.taken.is_not(None) & (videos.c.n_votes < votes_wanted)
    lack = func.sum(case((short, votes_wanted - videos.c.n_votes), else_=0)).label("lack")
    query = select(videos.c.standing, func.count().label("videos"), lack)
    return db.execute(query.group_by(videos.c.standing)).all()


def all_votes(db: Connection) -> tuple[list[str], Sequence[Sequence[Any]]]:
    """Every vote, with whether it `counts` or has been set aside, and the names of the columns."""
    columns = votes.c["video_id", "annotator_id", "style_id", "seconds", "at"]
    result = db.execute(select(*columns, COUNTS.label("counts")).join(annotators).where(IS_VOTE))
    return list(result.keys()), result.all()


def gold_answers(db: Connection) -> dict[int, int | None]:
    """The right style of each gold video."""
    query = select(*videos.c["id", "style_id"]).filter_by(purpose="gold")
    return {video.id: video.style_id for video in db.execute(query)}


def style_uses(db: Connection) -> Sequence[AnyRow]:
    """The id of a style, a transition, and how often the videos of that style use it."""
    pair = videos.c.style_id, transitions.c.name
    query = select(*pair, func.count()).join(transitions).group_by(*pair)
    return db.execute(query.where(videos.c.style_id.is_not(None), pair[1].in_(NAMES))).all()
