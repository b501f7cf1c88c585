"""The styles that annotators choose among."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from core.common.errors import InputError, unknown
from core.common.names import clean_name
from db.consensus import update_consensus
from db.project import checked_text
from db.schema import assignments, rulings, styles, votes

MAX_STYLES = 20  # each has its own keyboard shortcut


class Style(NamedTuple):
    """A style's id, name and the definition that annotators see."""

    id: int
    name: str
    definition: str


class Uses(NamedTuple):
    """The numbers of current votes and rulings for a style."""

    votes: int
    rulings: int


def list_styles(db: Connection, *, retired: bool = False) -> list[Style]:
    """Return the active styles, or with `retired` those that can be restored, oldest first."""
    query = select(*styles.c[Style._fields]).filter_by(retired=retired, merged_into=None)
    return list(map(Style._make, db.execute(query.order_by(styles.c.id))))


def merged_styles(db: Connection) -> dict[str, str]:
    """Map each merged style's name to the name of the style that it was merged into."""
    target = styles.alias("target")
    query = select(styles.c.name, target.c.name).join(target, target.c.id == styles.c.merged_into)
    return {row[0]: row[1] for row in db.execute(query.order_by(styles.c.id))}


def style_ids_by_name(db: Connection) -> dict[str, int]:
    """Map style names to ids. A merged style's name maps to the style that it was merged into."""
    ids = {style.name: style.id for style in list_styles(db)}
    return ids | {name: ids[into] for name, into in merged_styles(db).items() if into in ids}


def define_style(db: Connection, name: str, definition: str) -> int:
    """Add a style, change its definition, or restore a retired one. Return its id.

    An empty definition keeps the stored one.
    """
    name, definition, offered = clean_name(name), checked_text(definition), list_styles(db)
    if len(offered) >= MAX_STYLES and name not in [style.name for style in offered]:
        raise InputError(f"a store holds at most {MAX_STYLES} styles")
    if not (old := db.execute(select(styles).filter_by(name=name)).first()):
        added = insert(styles).values(name=name, definition=definition).returning(styles.c.id)
        return int(db.execute(added).scalar_one())
    values = {"definition": definition or old.definition, "retired": False, "merged_into": None}
    db.execute(update(styles).filter_by(id=old.id).values(values))
    if old.retired:
        db.execute(update(assignments).where(_answered_with(old.id)).values(state="done"))
        update_consensus(db, _videos_of(db, old.id))
    return int(old.id)


def rename_style(db: Connection, name: str, new_name: str) -> None:
    style, new_name = _find(db, name), clean_name(new_name)
    if db.scalar(select(styles.c.id).filter_by(name=new_name)) not in (None, style.id):
        raise InputError(f"there is, or was, a style called {new_name}; merge {name} into it")
    db.execute(update(styles).filter_by(id=style.id).values(name=new_name))


def merge_style(db: Connection, name: str, into: str) -> Uses:
    """Move a style's votes and rulings to another, permanently. Return how many moved."""
    style, other = _find(db, name), _find(db, into)
    if style == other:
        raise InputError("choose two different styles")
    affected, uses = _videos_of(db, style.id), _count_uses(db, style.id)
    for table in (votes, rulings):
        db.execute(update(table).filter_by(style_id=style.id).values(style_id=other.id))
    theirs = (styles.c.id == style.id) | (styles.c.merged_into == style.id)
    db.execute(update(styles).where(theirs).values(retired=True, merged_into=other.id))
    update_consensus(db, affected)
    return uses


def retire_style(db: Connection, name: str) -> int:
    """Stop offering a style, and return its number of votes.

    They stop counting, and their authors are asked again.
    """
    style = _find(db, name)
    if len(list_styles(db)) == 1:
        raise InputError(f"{name} is the only style; add another first")
    uses = _count_uses(db, style.id)
    if count := uses.rulings:
        raise InputError(f"{name} is your ruling on {count} of the videos; merge it, or rule again")
    db.execute(update(styles).filter_by(id=style.id).values(retired=True))
    db.execute(update(assignments).where(_answered_with(style.id)).values(state="lapsed"))
    update_consensus(db, _videos_of(db, style.id))
    return uses.votes


def _answered_with(style_id: int) -> ColumnElement[bool]:
    """Return a condition on assignments: that their annotator's vote is for this style."""
    theirs = select(votes.c.id).filter_by(
        style_id=style_id,
        current=True,
        in_round=False,
        video_id=assignments.c.video_id,
        annotator_id=assignments.c.annotator_id,
    )
    return theirs.exists()


def _count_uses(db: Connection, style_id: int) -> Uses:
    voted, ruled = (
        select(func.count()).select_from(table).filter_by(style_id=style_id, current=True)
        for table in (votes, rulings)
    )
    return Uses(db.scalar(voted.filter_by(in_round=False)) or 0, db.scalar(ruled) or 0)


def _find(db: Connection, name: str) -> Style:
    offered = {style.name: style for style in list_styles(db)}
    if (name := clean_name(name)) not in offered:
        raise InputError(unknown("style", name, offered))
    return offered[name]


def _videos_of(db: Connection, style_id: int) -> list[int]:
    voted, ruled = (
        select(each.c.video_id).filter_by(style_id=style_id) for each in (votes, rulings)
    )
    return list(db.scalars(voted.union(ruled)))
