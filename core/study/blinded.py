"""The blind half of a study: what raters are shown, and in what order. It names no condition."""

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

VERSION = 2  # 1 lacks a sheet's `n_checks`, and a key's `wording`
STUDY_FILE, KEY = "study.json", "key/key.json"
PAIRS, FAVOURITE = "pairs", "favourite"
PRACTICE, CHECK = "practice", "check"
_DECIDING_S = 8  # for each item


@dataclass(frozen=True)
class Trial:
    """Videos are named by their paths in the study's folder."""

    id: str
    options: tuple[str, ...]
    seconds: float  # of each option
    references: tuple[str, ...] = ()

    @property
    def question(self) -> str:
        if self.references:
            return "Which video's transitions are more like the examples?"
        return "Which video do you choose?" if self.id == CHECK else "Which video do you prefer?"


class Item(NamedTuple):
    trial: Trial
    shown: tuple[str, ...]  # the options, in their order on the screen


@dataclass(frozen=True)
class BlindedStudy:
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
        """What the rater in a slot sees. Neighbours get one order, with the sides changed."""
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
        """How long a rater needs, given each reference's length. They watch each of those once."""

        def seconds(items: list[Item]) -> float:
            references = {video for item in items for video in item.trial.references}
            options = sum(item.trial.seconds * len(item.shown) + _DECIDING_S for item in items)
            return options + sum(reference_s[video] for video in references)

        return fmean(seconds(self.items(slot)) for slot in range(min(self.n_slots, 100))) / 60

    @property
    def references(self) -> set[str]:
        return {video for trial in (*self.trials, self.practice) for video in trial.references}

    @property
    def n_slots(self) -> int:
        """After this many, the counterbalancing repeats."""
        count, total = self.trials_per_rater, len(self.trials)
        groups = math.lcm(len(balanced_orders(count)), total // math.gcd(total, count))
        return groups * len(balanced_orders(len(self.trials[0].options)))

    def videos(self) -> set[str]:
        trials = *self.trials, self.practice, self.check
        return {video for trial in trials for video in (*trial.options, *trial.references)}


@cache
def balanced_orders(count: int) -> list[list[int]]:
    """A Williams square: each comes equally often in every place, and right after every other."""
    first = [(place + 1) // 2 if place % 2 else -place // 2 for place in range(count)]
    rows = [[(each + shift) % count for each in first] for shift in range(count)]
    return [way for row in rows for way in (row, row[::-1])] if count % 2 else rows


def study_json(value: Any) -> str:
    return json.dumps({"version": VERSION, **value}, indent=1, default=asdict) + "\n"


def read_part(folder: Path, name: str) -> dict[str, Any]:
    if not (folder / name).is_file():
        raise InputError(f"{folder}: has no {name}; make the study with `study create`")
    with at(str(folder / name)):
        saved = read_json(folder / name, "study")
        if not isinstance(saved, dict) or saved.pop("version", None) not in (1, VERSION):
            raise InputError("is damaged, or is from a newer release")
    return saved


def load_study(folder: Path) -> BlindedStudy:
    def trial(saved: dict[str, Any]) -> Trial:
        saved |= {name: tuple(saved[name]) for name in ("options", "references")}
        return Trial(**saved)

    saved = read_part(folder, STUDY_FILE)
    try:
        saved |= {name: trial(saved[name]) for name in (PRACTICE, CHECK)}
        saved["trials"] = tuple(map(trial, saved["trials"]))
        return BlindedStudy(**saved)
    except (KeyError, TypeError) as error:
        raise InputError(f"{folder / STUDY_FILE}: is damaged ({error!r})") from error
