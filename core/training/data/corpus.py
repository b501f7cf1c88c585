"""A corpus of edited videos, its splits, and the record of which videos a model was trained on."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from core.common.errors import ModelError

TRAIN, VALIDATION, TEST = SPLITS = "train", "validation", "test"
HOW_TO_TEST = "the fifth video of a style is the first to be held out for testing, so add more"

RECORD = "videos.jsonl"


class Mark(NamedTuple):
    """A transition or a cut, in seconds of the finished video."""

    name: str
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class EditedVideo:
    """A finished video with its annotated transitions, its split and its style label."""

    digest: str
    name: str
    path: Path
    marks: tuple[Mark, ...]  # in order of their starts; they may overlap
    split: str
    style: str | None = None
    basis: str = field(default="", repr=False)  # how the style was decided, or why there is none

    @property
    def joins(self) -> list[Mark]:
        return joins_of(self.marks)


def joins_of(marks: Iterable[Mark]) -> list[Mark]:
    """Return the marks that have a shot on each side, as AutoTransition keeps them.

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
    """All the videos that are available for training and evaluation."""

    edits: tuple[EditedVideo, ...]
    definitions: Mapping[str, str]  # of the styles, by name
    withdrawn: int = 0  # videos that were left out as flagged or excluded

    def split(self, name: str) -> list[EditedVideo]:
        """Return the videos in the train, validation or test split."""
        return [edit for edit in self.edits if edit.split == name]


def write_record(folder: Path, edits: Sequence[EditedVideo], inherited: Collection[str]) -> None:
    """Write each video's split and labels into a model's folder.

    `inherited` holds the digests of the videos that the starting model was trained on.
    """
    with (folder / RECORD).open("w", encoding="utf-8") as file:
        for edit in edits:
            fields = {"video": edit.name, "sha256": edit.digest, "side": edit.split}
            labels = {"style": edit.style, "basis": edit.basis, "transitions": edit.marks}
            print(json.dumps(fields | labels), file=file)
        for digest in sorted(inherited):
            print(json.dumps({"sha256": digest, "side": "inherited"}), file=file)


def learned_from(folder: Path) -> set[str]:
    """Return the digests of the videos that a model was trained or validated on.

    They must not be tested on, even if another store has put them in its test split.
    """
    if not (path := folder / RECORD).exists():
        return set()
    try:
        with path.open(encoding="utf-8") as file:
            return {each["sha256"] for each in map(json.loads, file) if each["side"] != TEST}
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: is damaged") from error
