"""Counts across the whole store, for progress bars and the dashboard."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, case, func, select

from core.transitions.catalog import NAMES
from db.people import Person
from db.project import Settings
from db.schema import AnyRow, assignments, transitions, videos, votes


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
    """For each `standing`, its `videos` and the votes that they `lack`. One vote is `alone`."""
    short = videos.c.taken.is_not(None) & (videos.c.n_votes < votes_wanted)
    lack = func.sum(case((short, votes_wanted - videos.c.n_votes), else_=0)).label("lack")
    alone = (videos.c.standing == "agreed") & (videos.c.n_votes == 1)
    query = select(videos.c.standing, alone.label("alone"), func.count().label("videos"), lack)
    return db.execute(query.group_by(videos.c.standing, "alone")).all()


def answers(db: Connection) -> tuple[list[str], Sequence[Sequence[Any]]]:
    """Every current answer but skips, and the names of the columns."""
    columns = votes.c["video_id", "annotator_id", "style_id", "seconds", "at"]
    result = db.execute(select(*columns).where(votes.c.current, votes.c.kind != "skip"))
    return list(result.keys()), result.all()


def known_answers(db: Connection) -> Sequence[AnyRow]:
    """The id, purpose and right style of each gold or qualification video."""
    query = select(*videos.c["id", "purpose", "style_id"])
    return db.execute(query.where(videos.c.purpose.in_(("gold", "qualification")))).all()


def style_uses(db: Connection) -> Sequence[AnyRow]:
    """The id of a style, a transition, and how often the videos of that style use it."""
    pair = videos.c.style_id, transitions.c.name
    query = select(*pair, func.count()).join(transitions).group_by(*pair)
    return db.execute(query.where(videos.c.style_id.is_not(None), pair[1].in_(NAMES))).all()
