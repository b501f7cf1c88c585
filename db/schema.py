"""The current database schema. Any change here needs a migration.

Timestamps are seconds since 1970. Votes and rulings are never deleted: a later one leaves the
earlier in place, no longer `current`.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Row,
    Table,
    Text,
    text,
)

AnyRow = Row[*tuple[Any, ...]]

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _foreign_key(table: str, *, nullable: bool = False, **options: Any) -> Column[int]:
    return Column(f"{table[:-1]}_id", ForeignKey(f"{table}.id"), nullable=nullable, **options)


def _one_current(name: str, *columns: str) -> Index:
    """Return a unique index over only the rows that are `current`."""
    current = text("current")
    return Index(name, *columns, unique=True, sqlite_where=current, postgresql_where=current)


settings = Table(
    "settings",
    metadata,
    _id(),  # there is one row
    _required("revision", BigInteger),  # counts writes; incrementing it takes the write lock
    _required("votes_wanted", Integer),
    _required("gold_every", Integer),  # one video in this many is gold, while gold is left
    _required("pass_percent", Integer),
    _required("doubt_first", Boolean),
)

styles = Table(
    "styles",
    metadata,
    _id(),
    _required("name", Text, unique=True),
    _required("definition", Text),
    _required("retired", Boolean, default=False),  # it is not offered, and no vote for it counts
    Column("merged_into", Integer),  # the style that a retired one's name and id now stand for
)

annotators = Table(
    "annotators",
    metadata,
    _id(),
    _required("name", Text),
    _required("folded", Text, unique=True),
    _required("is_lead", Boolean, default=False),
    Column("password_hash", Text),  # none until an invitation is used
    _required("retired", Boolean, default=False),
    _required("counted", Boolean, default=True),  # whether their votes make labels
    _required("qualified", Boolean, default=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("sha256", Text, primary_key=True),
    _required("purpose", Text),  # login or invitation
    _foreign_key("annotators", nullable=True),  # none in the first lead's invitation
    _required("expires", Double),
)

videos = Table(
    "videos",
    metadata,
    _id(),
    _required("digest", Text, unique=True),  # SHA-256 of the file as it was given
    _required("name", Text),
    _required("path", Text),  # of a file that browsers play; a relative one is in the media folder
    _required("duration_s", Double),
    Column("side", Text),  # the split: train, validation or test; fixed once assigned
    _required("purpose", Text, default="ordinary"),  # or gold, or qualification
    _required("doubt", Double, default=1.0),  # the model's uncertainty, from 0 to 1
    # The rest are derived from other tables. Only `consensus.update_consensus` writes them.
    _required("standing", Text, default="unlabelled"),
    _foreign_key("styles", nullable=True),
    _required("n_votes", Integer, default=0),
    Column("taken", Integer, default=0),  # votes and open assignments; none if not on offer
    Index(None, "taken", "digest"),
    Index(None, "taken", "doubt", "digest"),
    Index(None, "n_votes"),
    Index(None, "purpose"),
    Index(None, "standing"),
)

names = Table(  # every path that a video was added from, or an upload's name or dataset's id
    "names",
    metadata,
    _foreign_key("videos", primary_key=True),
    Column("origin", Text, primary_key=True),
    _required("searched", Text, default=""),  # its file name, in lower case and with no accents
    _required("stamp", Text),  # a fingerprint that avoids reading the whole file
    Index(None, "origin"),
)

transitions = Table(
    "transitions",
    metadata,
    _id(),
    _foreign_key("videos", index=True),
    _required("name", Text),  # "none" for a false detection
    _required("start_s", Double),
    _required("end_s", Double),
    _required("origin", Text),  # detected, imported, generated or corrected
)

corrections = Table(
    "corrections",
    metadata,
    _id(),
    _required("key", Text, unique=True),
    _foreign_key("transitions"),
    _foreign_key("annotators"),
    _required("before", Text),
    _required("origin", Text),  # the transition's origin before the correction
    _required("after", Text),
    _required("at", Double),
)

assignments = Table(
    "assignments",
    metadata,
    _id(),
    _foreign_key("videos"),
    _foreign_key("annotators"),
    _required("state", Text),  # open, lapsed or done
    _required("in_round", Boolean, default=False),  # it was last assigned as a qualification video
    _required("expires", Double),
    Index(None, "video_id", "annotator_id", unique=True),
    Index(None, "state", "annotator_id"),
)

votes = Table(
    "votes",
    metadata,
    _id(),
    Column("key", Text, unique=True),  # an idempotency key, so that a resend stores nothing
    _foreign_key("videos"),
    _foreign_key("annotators"),
    _required("kind", Text),  # style, unsure, skip or flag
    _foreign_key("styles", nullable=True),
    _required("note", Text, default=""),
    Column("seconds", Double),  # spent on it; none if it was imported
    _required("at", Double),
    _required("current", Boolean, default=True),
    _required("heard", Boolean, default=False),  # it was undone, or a ruling has been made since
    _required("in_round", Boolean, default=False),  # it is a qualification answer, not a vote
    _one_current("one_vote", "video_id", "annotator_id", "in_round"),
    Index(None, "annotator_id", "current", "id", "kind"),
    Index(None, "video_id"),
)

rulings = Table(
    "rulings",
    metadata,
    _id(),
    _foreign_key("videos", index=True),
    _foreign_key("annotators"),
    _required("verdict", Text),  # style, exclude, or votes (the votes decide)
    _foreign_key("styles", nullable=True),
    _required("note", Text, default=""),
    _required("at", Double),
    _required("current", Boolean, default=True),
    _one_current("one_ruling", "video_id"),
)

models = Table(  # models trained from this store
    "models",
    metadata,
    _id(),
    _required("folder", Text),
    _required("at", Double),
)

raters = Table(
    "raters",
    metadata,
    _id(),
    _required("study", Text),
    _required("participant", Text),
    _required("slot", Integer),  # in order of consent, from 0; it sets the counterbalancing
    _required("at", Double),
    _required("excluded", Text, default=""),  # the researcher's reason, if any
    Index(None, "study", "participant", unique=True),
)

answers = Table(
    "answers",
    metadata,
    _foreign_key("raters", primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("trial", Text),
    _required("shown", JSON),  # the videos, in their order on the screen
    _required("choice", Integer),  # an index into `shown`
    _required("ratings", JSON),
    _required("seconds", Double),  # since the item appeared
    _required("deciding_s", Double),  # since answering was enabled
    _required("at", Double),
)
