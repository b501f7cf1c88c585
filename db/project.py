"""What the lead decides for everyone: the settings and the styles."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, insert, select, update

from core.errors import InputError
from core.names import clean_name
from db.schema import settings, styles

MAX_STYLES = 20  # each has a key of its own on the page
MAX_TEXT = 2000  # characters in a note or a definition
RANGES = {"votes_wanted": (1, 50), "gold_every": (2, 1000), "pass_percent": (0, 100)}


class Settings(NamedTuple):
    votes_wanted: int
    gold_every: int
    pass_percent: int
    doubt_first: bool


class Style(NamedTuple):
    id: int
    name: str
    definition: str


def read_settings(db: Connection) -> Settings:
    return Settings(*db.execute(select(*settings.c[Settings._fields])).one())


def change_settings(db: Connection, **values: Any) -> None:
    for name, (least, most) in RANGES.items():
        if name in values and values[name] not in range(least, most + 1):
            label = name.replace("_", " ")
            raise InputError(f"{label} must be a whole number from {least} to {most}")
    db.execute(update(settings).values(values))


def list_styles(db: Connection) -> list[Style]:
    return [Style(*row) for row in db.execute(select(styles).order_by(styles.c.id))]


def define_style(db: Connection, name: str, definition: str) -> int:
    """Add a style, or reword one. Returns its id."""
    name, definition, known = clean_name(name), checked_text(definition), list_styles(db)
    for style in known:
        if style.name == name:
            db.execute(update(styles).where(styles.c.id == style.id).values(definition=definition))
            return style.id
    if len(known) >= MAX_STYLES:
        raise InputError(f"a store holds at most {MAX_STYLES} styles")
    added = insert(styles).values(name=name, definition=definition).returning(styles.c.id)
    return int(db.execute(added).scalar_one())


def checked_text(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"a note or a definition may have at most {MAX_TEXT} characters")
    return storable(text.strip())


def storable(text: str) -> str:
    """Databases refuse a NUL, and half a character such as a misencoded file name holds."""
    return text.replace("\0", "").encode(errors="replace").decode()
