"""The lead's queue, and the lead's word on a video."""

import time

from sqlalchemy import ColumnElement, Connection, case, func, insert, literal, select, update

from core.errors import InputError
from db.people import Person
from db.project import checked_text, storable
from db.qualification import exempt_voters
from db.schema import AnyRow, annotators, rulings, styles, videos, votes
from db.standings import DISPUTED, settle
from db.videos import get_video

EXCLUDE, VOTES = "(exclude)", "(votes)"  # no style can have these names
PURPOSES = "ordinary", "gold", "qualification"
_NEVER_RULED = ~videos.c.id.in_(select(rulings.c.video_id))
# A dispute comes back after a ruling of "votes" only if someone has answered since.
_NEWS = videos.c.id.in_(
    select(votes.c.video_id).where(
        votes.c.video_id.in_(select(rulings.c.video_id)), votes.c.current, ~votes.c.heard
    )
)
SHELVES: dict[str, ColumnElement[bool]] = {
    "To rule on": videos.c.standing.in_(DISPUTED)
    & (_NEVER_RULED | _NEWS | (videos.c.standing == "flagged")),
    "Gold": videos.c.purpose == "gold",
    "Qualification": videos.c.purpose == "qualification",
    "Ruled": videos.c.standing.in_(("ruled", "excluded")),
    "All": videos.c.id.is_not(None),
}


def browse(db: Connection, shelf: str, search: str, count: int) -> tuple[int, list[AnyRow]]:
    """How many videos match, and the first of them: flags, then ties, then the most voted on."""
    wanted = SHELVES[shelf], videos.c.name.icontains(storable(search.strip()), autoescape=True)
    urgency = case({name: n for n, name in enumerate(DISPUTED)}, value=videos.c.standing, else_=9)
    query = select(videos, styles.c.name.label("style")).outerjoin(styles).where(*wanted)
    rows = db.execute(query.order_by(urgency, videos.c.n_votes.desc(), videos.c.id).limit(count))
    return db.scalar(select(func.count()).select_from(videos).where(*wanted)) or 0, list(rows)


def history(db: Connection, video_id: int) -> list[AnyRow]:
    """Every vote and ruling, replaced ones too, oldest first."""
    rows: list[AnyRow] = []
    for table, kind, is_ruling in (
        (votes, votes.c.kind, False),
        (rulings, rulings.c.verdict, True),
    ):
        named = kind.label("kind"), styles.c.name.label("style"), annotators.c.name
        query = select(*named, *table.c["note", "at", "current"]).add_columns(
            literal(is_ruling).label("is_ruling")
        )
        joined = query.select_from(table).join(annotators).outerjoin(styles)
        rows += db.execute(joined.where(table.c.video_id == video_id))
    return sorted(rows, key=lambda row: row.at)


def rule(
    db: Connection,
    lead: Person,
    video_id: int,
    verdict: str,
    *,
    purpose: str = "ordinary",
    note: str = "",
) -> None:
    """`verdict` is the name of a style, EXCLUDE, or VOTES to leave it to them.

    Any ruling answers the flags so far. The note of a qualification video is its feedback.
    """
    style_id = db.scalar(select(styles.c.id).filter_by(name=verdict))
    if not get_video(db, video_id) or not (style_id or verdict in (EXCLUDE, VOTES)):
        raise InputError("choose a video, and a ruling for it")
    if purpose not in PURPOSES or (purpose != "ordinary" and not style_id):
        raise InputError("a gold or qualification video needs a style as its right answer")
    row = {"verdict": "style" if style_id else verdict.strip("()"), "note": checked_text(note)}
    if purpose == "qualification":
        exempt_voters(db, video_id)
    db.execute(update(rulings).filter_by(video_id=video_id).values(current=False))
    db.execute(
        insert(rulings).values(
            video_id=video_id, annotator_id=lead.id, style_id=style_id, at=time.time(), **row
        )
    )
    db.execute(update(votes).filter_by(video_id=video_id).values(heard=True))
    db.execute(update(videos).filter_by(id=video_id).values(purpose=purpose))
    settle(db, [video_id])
