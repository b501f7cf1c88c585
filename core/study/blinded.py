"""Define what a study's raters are shown, and in what order, without naming any condition."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from core.common.documents import at, read_json
from core.common.errors import InputError
from core.common.formats import Format

VERSION = 2  # 1 lacks a sheet's `n_checks`, and a key's `wording`
STUDY_FILE, KEY = "study.json", "key/key.json"
PAIRS, FAVOURITE = "pairs", "favourite"
PRACTICE, CHECK = "practice", "check"
_DECIDING_S = 8  # for each item


@dataclass(frozen=True)
class Trial:
    """Hold one choice between videos, which are named by their paths in the study's folder."""

    id: str
    options: tuple[str, ...]
    seconds: float  # of each option
    references: tuple[str, ...] = ()

    @property
    def question(self) -> str:
        """Return the question that the rater is asked."""
        if self.references:
            return "Which video's transitions are more like the examples?"
        return "Which video do you choose?" if self.id == CHECK else "Which video do you prefer?"


class Item(NamedTuple):
    """Hold a trial as one rater sees it."""

    trial: Trial
    shown: tuple[str, ...]  # the options, in their order on the screen


@dataclass(frozen=True)
class BlindedStudy:
    """Hold all that is needed to serve a study. The fields are the keys of study.json."""

    id: str
    design: str
    title: str
    consent: str
    completion_code: str
    credit: str
    trials_per_rater: int
    practice: Trial
    check: Trial
    trials: tuple[Trial, ...]
    n_checks: int = 1  # how often a rater meets the attention check

    def items(self, slot: int) -> list[Item]:
        """List what one rater sees. Neighbouring slots get one order, with the sides changed.

        Args:
            slot: The rater's place in the counterbalancing, from 0.
        """
        sides = balanced_orders(len(self.trials[0].options))
        count, group, items = self.trials_per_rater, slot // len(sides), []
        orders = balanced_orders(count)
        for place in orders[group % len(orders)]:
            number = (group * count + place) % len(self.trials)
            trial = self.trials[number]
            side = sides[(slot + number) % len(sides)]
            items.append(Item(trial, tuple(trial.options[place] for place in side)))
        for check in range(self.n_checks, 0, -1):
            place, way = -(-count * check // (self.n_checks + 1)), (-1) ** (slot + check - 1)
            items.insert(place, Item(self.check, self.check.options[::way]))
        return [Item(self.practice, self.practice.options), *items]

    def minutes(self, reference_s: Mapping[str, float]) -> float:
        """Estimate how long a rater needs, if they watch each reference once.

        Args:
            reference_s: The length of each reference video in seconds, by its path.
        """

        def seconds(items: list[Item]) -> float:
            references = {video for item in items for video in item.trial.references}
            options = sum(item.trial.seconds * len(item.shown) + _DECIDING_S for item in items)
            return options + sum(reference_s[video] for video in references)

        return fmean(seconds(self.items(slot)) for slot in range(min(self.n_slots, 100))) / 60

    @property
    def references(self) -> set[str]:
        """Collect the paths of the reference videos."""
        return {video for trial in (*self.trials, self.practice) for video in trial.references}

    @property
    def n_slots(self) -> int:
        """Count the slots after which the counterbalancing repeats."""
        count, total = self.trials_per_rater, len(self.trials)
        groups = math.lcm(len(balanced_orders(count)), total // math.gcd(total, count))
        return groups * len(balanced_orders(len(self.trials[0].options)))

    def videos(self) -> set[str]:
        """Collect the paths of all the videos that raters are shown."""
        trials = *self.trials, self.practice, self.check
        return {video for trial in trials for video in (*trial.options, *trial.references)}


_FORMAT = Format(BlindedStudy, VERSION)


@cache
def balanced_orders(count: int) -> list[list[int]]:
    """Build a Williams square of orders.

    Each item comes equally often in every place, and right after every other item.

    Args:
        count: The number of items to order.
    """
    first = [(place + 1) // 2 if place % 2 else -place // 2 for place in range(count)]
    rows = [[(each + shift) % count for each in first] for shift in range(count)]
    return [way for row in rows for way in (row, row[::-1])] if count % 2 else rows


def study_json(value: Any) -> str:
    """Return the text of study.json or of the key, with its version.

    Args:
        value: The file's keys and values, which may hold dataclasses.
    """
    return json.dumps({"version": VERSION, **value}, indent=1, default=asdict) + "\n"


def read_study_file(folder: Path, name: str) -> dict[str, Any]:
    """Read one of a study's JSON files, checking only its version.

    Args:
        folder: The study's folder.
        name: `STUDY_FILE` or `KEY`.

    Raises:
        InputError: if the file is absent, damaged or from a newer release.
    """
    if not (folder / name).is_file():
        raise InputError(f"{folder}: has no {name}; make the study with `study create`")
    with at(str(folder / name)):
        saved = read_json(folder / name, "study")
        if not isinstance(saved, dict) or saved.pop("version", None) not in (1, VERSION):
            raise InputError("is damaged, or is from a newer release")
    return saved


def load_study(folder: Path) -> BlindedStudy:
    """Read what a study shows its raters.

    Args:
        folder: The folder that `study create` made.

    Raises:
        InputError: naming the file and what is wrong with it.
    """
    saved = read_study_file(folder, STUDY_FILE)
    with at(f"{folder / STUDY_FILE}: is damaged"):
        return _FORMAT.parse(saved)
