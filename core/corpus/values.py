"""A corpus, and how each of its videos divides into shots and joins."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

TRAIN, VALIDATION, TEST = SIDES = "train", "validation", "test"
HOW_TO_TEST = "the fifth video of a style is the first to be held out for testing, so add more"


class Mark(NamedTuple):
    """A transition or a cut, in seconds of the finished video."""

    name: str
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class Edit:
    digest: str
    name: str
    path: Path
    marks: tuple[Mark, ...]  # in order of their starts; they may overlap
    side: str
    style: str | None = None
    basis: str = field(default="", repr=False)  # how the style was decided, or why there is none

    @property
    def joins(self) -> list[Mark]:
        return joins_of(self.marks)


def joins_of(marks: Iterable[Mark]) -> list[Mark]:
    """The marks that have a shot on each side, as AutoTransition keeps them.

    One that starts at 0, or before the last one has ended, is dropped. It still shows in the
    video, so the join before it is stretched to cover it.
    """
    joins: list[Mark] = []
    clear_from = 0.0
    for mark in marks:
        if mark.start_s > clear_from:
            joins.append(mark)
        elif joins:
            joins[-1] = joins[-1]._replace(end_s=max(joins[-1].end_s, mark.end_s))
        clear_from = max(clear_from, mark.end_s)
    return joins


@dataclass(frozen=True)
class Corpus:
    edits: tuple[Edit, ...]
    definitions: Mapping[str, str]  # of the styles, by name
    withdrawn: int = 0  # videos that were left out as flagged or excluded

    def side(self, name: str) -> list[Edit]:
        return [edit for edit in self.edits if edit.side == name]
