"""The tables as they are today. Any change here needs a migration.

Times are seconds since 1970. Votes and rulings are never deleted: a later one leaves the earlier
in place, no longer `current`.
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


def _needed(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _link(table: str, *, nullable: bool = False, **options: Any) -> Column[int]:
    return Column(f"{table[:-1]}_id", ForeignKey(f"{table}.id"), nullable=nullable, **options)


def _one_current(name: str, *columns: str) -> Index:
    current = text("current")
    return Index(name, *columns, unique=True, sqlite_where=current, postgresql_where=current)


settings = Table(
    "settings",
    metadata,
    _id(),  # there is one row
    _needed("revision", BigInteger),  # counts writes; raising it is how a writer takes its turn
    _needed("votes_wanted", Integer),
    _needed("gold_every", Integer),  # one video in this many is gold, while gold is left
    _needed("pass_percent", Integer),
    _needed("doubt_first", Boolean),
)

styles = Table(
    "styles",
    metadata,
    _id(),
    _needed("name", Text, unique=True),
    _needed("definition", Text),
    _needed("retired", Boolean, default=False),  # it is not offered, and no vote for it counts
    Column("merged_into", Integer),  # the style that a retired one's name and id now stand for
)

annotators = Table(
    "annotators",
    metadata,
    _id(),
    _needed("name", Text),
    _needed("folded", Text, unique=True),
    _needed("is_lead", Boolean, default=False),
    Column("password_hash", Text),  # none until an invitation is used
    _needed("retired", Boolean, default=False),
    _needed("counted", Boolean, default=True),  # whether their votes make labels
    _needed("qualified", Boolean, default=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("sha256", Text, primary_key=True),
    _needed("purpose", Text),  # login or invitation
    _link("annotators", nullable=True),  # none in the first lead's invitation
    _needed("expires", Double),
)

videos = Table(
    "videos",
    metadata,
    _id(),
    _needed("digest", Text, unique=True),  # SHA-256 of the file as it was given
    _needed("name", Text),
    _needed("path", Text),  # of a file that browsers play; a relative one is in the media folder
    _needed("duration_s", Double),
    Column("side", Text),  # train, validation or test; once dealt, it never changes
    _needed("purpose", Text, default="ordinary"),  # or gold, or qualification
    _needed("doubt", Double, default=1.0),  # the model's, from 0 to 1
    # The rest follow from the other tables, and only `standings.settle` writes them.
    _needed("standing", Text, default="unlabelled"),
    _link("styles", nullable=True),
    _needed("n_votes", Integer, default=0),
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
    _link("videos", primary_key=True),
    Column("origin", Text, primary_key=True),
    _needed("searched", Text, default=""),  # its file name, in lower case and with no accents
    _needed("stamp", Text),  # by which the file is known without all of it being read
    Index(None, "origin"),
)

transitions = Table(
    "transitions",
    metadata,
    _id(),
    _link("videos", index=True),
    _needed("name", Text),  # "none" for a false one
    _needed("start_s", Double),
    _needed("end_s", Double),
    _needed("origin", Text),  # detected, imported or corrected
)

corrections = Table(
    "corrections",
    metadata,
    _id(),
    _needed("key", Text, unique=True),
    _link("transitions"),
    _link("annotators"),
    _needed("before", Text),
    _needed("origin", Text),  # before
    _needed("after", Text),
    _needed("at", Double),
)

assignments = Table(
    "assignments",
    metadata,
    _id(),
    _link("videos"),
    _link("annotators"),
    _needed("state", Text),  # open, lapsed or done
    _needed("in_round", Boolean, default=False),  # it was last handed out as a qualification video
    _needed("expires", Double),
    Index(None, "video_id", "annotator_id", unique=True),
    Index(None, "state", "annotator_id"),
)

votes = Table(
    "votes",
    metadata,
    _id(),
    Column("key", Text, unique=True),  # the page's name for it, so that a resend stores nothing
    _link("videos"),
    _link("annotators"),
    _needed("kind", Text),  # style, unsure, skip or flag
    _link("styles", nullable=True),
    _needed("note", Text, default=""),
    Column("seconds", Double),  # spent on it; none if it was imported
    _needed("at", Double),
    _needed("current", Boolean, default=True),
    _needed("heard", Boolean, default=False),  # it was undone, or a ruling has been made since
    _needed("in_round", Boolean, default=False),  # it answers the qualification round, as a test
    _one_current("one_vote", "video_id", "annotator_id", "in_round"),
    Index(None, "annotator_id", "current", "id", "kind"),
    Index(None, "video_id"),
)

rulings = Table(
    "rulings",
    metadata,
    _id(),
    _link("videos", index=True),
    _link("annotators"),
    _needed("verdict", Text),  # style, exclude, or votes: leave it to them
    _link("styles", nullable=True),
    _needed("note", Text, default=""),
    _needed("at", Double),
    _needed("current", Boolean, default=True),
    _one_current("one_ruling", "video_id"),
)

models = Table(  # those that were trained from this store
    "models",
    metadata,
    _id(),
    _needed("folder", Text),
    _needed("at", Double),
)

raters = Table(
    "raters",
    metadata,
    _id(),
    _needed("study", Text),
    _needed("participant", Text),
    _needed("slot", Integer),  # in order of consent, from 0; it decides their order and sides
    _needed("at", Double),
    _needed("excluded", Text, default=""),  # the researcher's reason, if any
    Index(None, "study", "participant", unique=True),
)

answers = Table(
    "answers",
    metadata,
    _link("raters", primary_key=True),
    Column("position", Integer, primary_key=True),
    _needed("trial", Text),
    _needed("shown", JSON),  # the videos, in their order on the screen
    _needed("choice", Integer),  # an index of those
    _needed("ratings", JSON),
    _needed("seconds", Double),  # from the item's appearing
    _needed("deciding_s", Double),  # from the answers' unlocking
    _needed("at", Double),
)
