"""Adjudication: the lead's review queue, and the lead's rulings on videos."""

import time

from sqlalchemy import ColumnElement, Connection, case, func, insert, literal, select, update

from core.common.errors import InputError
from core.common.names import searchable
from db.consensus import DISPUTED, IS_COUNTED, update_consensus
from db.people import Person
from db.project import checked_text, storable
from db.qualification import exempt_voters
from db.schema import AnyRow, annotators, names, rulings, styles, videos, votes
from db.videos import get_video

EXCLUDE, VOTES = "(exclude)", "(votes)"  # no style can have these names
RULED, NOTES = "ruled", "With notes"
_HAS_NOTE = votes.c.note != ""
PURPOSES = "ordinary", "gold", "qualification"
_NEVER_RULED = ~videos.c.id.in_(select(rulings.c.video_id))
# A dispute comes back after a ruling of "votes" only if someone has answered since.
_ANSWERED_SINCE_RULING = videos.c.id.in_(
    select(votes.c.video_id).where(
        votes.c.video_id.in_(select(rulings.c.video_id)), votes.c.current, ~votes.c.heard
    )
)
FILTERS: dict[str, ColumnElement[bool]] = {
    "To rule on": videos.c.standing.in_(DISPUTED)
    & (_NEVER_RULED | _ANSWERED_SINCE_RULING | (videos.c.standing == "flagged")),
    NOTES: videos.c.id.in_(select(votes.c.video_id).where(_HAS_NOTE)),
    "Gold": videos.c.purpose == "gold",
    "Qualification": videos.c.purpose == "qualification",
    "Ruled": videos.c.standing.in_(("ruled", "excluded")),
    "All": videos.c.id.is_not(None),
}


def browse(
    db: Connection, filter_name: str, search: str, count: int, skip: int = 0
) -> tuple[int, list[AnyRow]]:
    """Return the number of matching videos and one page of them, with `style` and last `note`.

    Flagged videos come first, then ties, then those with the most votes. The notes filter sorts by
    the newest note instead.
    """
    wanted = [FILTERS[filter_name]]
    if words := searchable(storable(search.strip())):
        named = select(names.c.video_id).where(names.c.searched.contains(words, autoescape=True))
        wanted.append(videos.c.id.in_(named))
    noted = (
        select(votes).where(votes.c.video_id == videos.c.id, _HAS_NOTE).order_by(votes.c.id.desc())
    )
    note, when = (
        noted.with_only_columns(c).limit(1).scalar_subquery() for c in votes.c["note", "at"]
    )
    urgency = case({name: n for n, name in enumerate(DISPUTED)}, value=videos.c.standing, else_=9)
    order = [when.desc()] if filter_name == NOTES else [urgency, videos.c.n_votes.desc()]
    query = select(videos, styles.c.name.label("style"), note.label("note")).outerjoin(styles)
    rows = db.execute(query.where(*wanted).order_by(*order, videos.c.id).limit(count).offset(skip))
    return db.scalar(select(func.count()).select_from(videos).where(*wanted)) or 0, list(rows)


def history(db: Connection, video_id: int) -> list[AnyRow]:
    """Return a video's answers and rulings, including replaced ones, oldest first."""
    rows: list[AnyRow] = []
    is_uncounted = votes.c.current & votes.c.kind.in_(("style", "unsure")) & ~IS_COUNTED
    role = case((votes.c.in_round, "in the round"), (is_uncounted, "set aside"), else_="")
    for table, kind, what in (
        (votes, votes.c.kind, role),
        (rulings, rulings.c.verdict, literal(RULED)),
    ):
        named = kind.label("kind"), styles.c.name.label("style"), annotators.c.name
        query = select(*named, *table.c["note", "at", "current"], what.label("role"))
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
    """Record a ruling: the name of a style, EXCLUDE, or VOTES to leave the label to the votes.

    Any ruling resolves the existing flags. A qualification video's note is shown as its feedback.
    """
    style_id = db.scalar(select(styles.c.id).filter_by(name=verdict, retired=False))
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
    update_consensus(db, [video_id])
