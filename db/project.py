"""The labelling project's settings, and validation of the text that people type."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, select, update

from core.common.errors import InputError
from db.schema import settings

MAX_TEXT = 2000  # characters in a note or a definition
RANGES = {"votes_wanted": (1, 50), "gold_every": (2, 1000), "pass_percent": (0, 100)}


class Settings(NamedTuple):
    """The settings that the lead chooses, as the one row of the `settings` table."""

    votes_wanted: int
    gold_every: int
    pass_percent: int
    doubt_first: bool


def read_settings(db: Connection) -> Settings:
    return Settings(*db.execute(select(*settings.c[Settings._fields])).one())


def change_settings(db: Connection, **values: Any) -> None:
    """Update the named settings. Raises InputError if one is out of range."""
    for name, (low, high) in RANGES.items():
        if name in values and values[name] not in range(low, high + 1):
            label = name.replace("_", " ")
            raise InputError(f"{label} must be a whole number from {low} to {high}")
    db.execute(update(settings).values(values))


def checked_text(text: str) -> str:
    """Return a note or a definition ready to store. Raises InputError if it is too long."""
    if len(text) > MAX_TEXT:
        raise InputError(f"a note or a definition may have at most {MAX_TEXT} characters")
    return storable(text.strip())


def storable(text: str) -> str:
    """Remove NULs and replace lone surrogates, both of which databases reject.

    A misencoded file name can contain lone surrogates.
    """
    return text.replace("\0", "").encode(errors="replace").decode()
