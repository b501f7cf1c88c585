"""A style as the counts and lengths of a reference's joins.

It names transitions and holds no vector, so any model can work out its embedding.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from core.detect.findings import Detection
from core.documents import at, list_of, number, read_json, record, text, versioned, word
from core.errors import InputError, unknown
from core.names import clean_name
from core.transitions.catalog import CUT, NAMES

VERSION = 1
_SHORTEST_S, _LONGEST_S = 0.05, 10


class Habit(NamedTuple):
    name: str
    uses: float  # only its share of all the uses matters
    duration_s: float | None = None


@dataclass(frozen=True)
class LearnedStyle:
    name: str
    mix: tuple[Habit, ...]  # of transitions, and of "cut"

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", clean_name(self.name))
        names = [habit.name for habit in self.mix]
        if not names:
            raise InputError("mix: needs at least one transition, or cut")
        for name, uses, seconds in self.mix:
            if name not in (*NAMES, CUT):
                raise InputError(f"mix: {unknown('transition', name, (*NAMES, CUT))}")
            if names.count(name) > 1:
                raise InputError(f"mix: {name} is listed twice")
            if not 0 < uses <= 1e9:
                raise InputError(f"mix: the uses of {name} must be above 0, not {uses:g}")
            if name != CUT and seconds is not None and not _SHORTEST_S <= seconds <= _LONGEST_S:
                raise InputError(
                    f"mix: {name} must last from {_SHORTEST_S} to {_LONGEST_S} s, not {seconds:g}"
                )

    @property
    def transitions(self) -> dict[str, Habit]:
        return {habit.name: habit for habit in self.mix if habit.name != CUT}

    @property
    def cut_share(self) -> float:
        return sum(h.uses for h in self.mix if h.name == CUT) / sum(h.uses for h in self.mix)

    @property
    def description(self) -> str:
        total = sum(habit.uses for habit in self.mix)
        return "Learned: " + ", ".join(f"{h.name} {h.uses / total:.0%}" for h in self.mix)

    def to_json(self) -> str:
        habits = ({k: v for k, v in h._asdict().items() if v is not None} for h in self.mix)
        lines = ",".join(f"\n    {json.dumps(habit)}" for habit in habits)
        name = json.dumps(self.name, ensure_ascii=False)
        return f'{{\n  "version": {VERSION},\n  "name": {name},\n  "mix": [{lines}\n  ]\n}}\n'


def learn(name: str, joins: Sequence[Detection]) -> LearnedStyle:
    """An effect that is none of the 30 counts as the nearest, the best that we can draw."""
    lengths: dict[str, list[float]] = {}
    for join in joins:
        lengths.setdefault(join.nearest, []).append(join.end_s - join.start_s)
    mix = [
        Habit(
            kind,
            len(each),
            None if kind == CUT else round(min(_LONGEST_S, max(_SHORTEST_S, median(each))), 2),
        )
        for kind, each in lengths.items()
    ]
    return LearnedStyle(name, tuple(sorted(mix, key=lambda habit: (-habit.uses, habit.name))))


def parse_style(document: Any) -> LearnedStyle:
    habit = record(Habit, ["name", "uses"], name=word, uses=number, duration_s=number)
    style = record(LearnedStyle, ["name", "mix"], name=text, mix=list_of(habit))
    return versioned(VERSION, style)(document)


def load_style(path: Path) -> LearnedStyle:
    with at(str(path)):
        return parse_style(read_json(path, "style"))
