"""The settings that the lead decides for everyone, and the limits on what people type."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, select, update

from core.common.errors import InputError
from db.schema import settings

MAX_TEXT = 2000  # characters in a note or a definition
RANGES = {"votes_wanted": (1, 50), "gold_every": (2, 1000), "pass_percent": (0, 100)}


class Settings(NamedTuple):
    votes_wanted: int
    gold_every: int
    pass_percent: int
    doubt_first: bool


def read_settings(db: Connection) -> Settings:
    return Settings(*db.execute(select(*settings.c[Settings._fields])).one())


def change_settings(db: Connection, **values: Any) -> None:
    for name, (least, most) in RANGES.items():
        if name in values and values[name] not in range(least, most + 1):
            label = name.replace("_", " ")
            raise InputError(f"{label} must be a whole number from {least} to {most}")
    db.execute(update(settings).values(values))


def checked_text(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"a note or a definition may have at most {MAX_TEXT} characters")
    return storable(text.strip())


def storable(text: str) -> str:
    """Databases refuse a NUL, and half a character such as a misencoded file name holds."""
    return text.replace("\0", "").encode(errors="replace").decode()
