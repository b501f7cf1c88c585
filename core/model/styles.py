"""Production styles: a model's own, those learned from reference videos, and their files."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from core.common.documents import at, list_of, number, read_json, record, text, versioned, word
from core.common.errors import InputError, unknown
from core.common.files import home
from core.common.names import clean_name, folded
from core.edit.transitions.catalog import CUT, NAMES
from core.model.manifest import Manifest, Style

VERSION = 1
_SHORTEST_S, _LONGEST_S = 0.05, 10


class TransitionUsage(NamedTuple):
    name: str
    uses: float  # only its share of all the uses matters
    duration_s: float | None = None


@dataclass(frozen=True)
class LearnedStyle:
    name: str
    mix: tuple[TransitionUsage, ...]  # of transitions, and of "cut"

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
    def transitions(self) -> dict[str, TransitionUsage]:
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


def parse_style(document: Any) -> LearnedStyle:
    habit = record(TransitionUsage, ["name", "uses"], name=word, uses=number, duration_s=number)
    style = record(LearnedStyle, ["name", "mix"], name=text, mix=list_of(habit))
    return versioned(VERSION, style)(document)


def load_style(path: Path) -> LearnedStyle:
    with at(str(path)):
        return parse_style(read_json(path, "style"))


AnyStyle = Style | LearnedStyle


def style_path(name: str) -> Path:
    return home() / "styles" / f"{clean_name(name)}.json"


def learned_paths() -> dict[str, Path]:
    """By name. There, a style goes by the name of its file."""
    return {folded(path.stem): path for path in sorted(home().glob("styles/[!.]*.json"))}


def style_file(name: str | Path) -> Path | None:
    """The file that a style is read from, if it is not one of a model's own."""
    is_path = str(name).lower().endswith(".json")
    return Path(name) if is_path else learned_paths().get(folded(str(name)))


def find_style(name: str | Path | None, manifest: Manifest) -> AnyStyle | None:
    """Raises InputError, with the nearest name, if there is no such style."""
    if name is None:
        return None
    if str(name).lower().endswith(".json"):
        return load_style(Path(name))
    wanted, learned = folded(str(name)), learned_paths()
    styles = {style.name.lower(): style for style in manifest.styles}
    if wanted in styles:
        return styles[wanted]
    if wanted in learned:
        return replace(load_style(learned[wanted]), name=wanted)
    names = [*styles, *learned]
    raise InputError(f"{unknown('style', str(name), names)}. The styles are {', '.join(names)}")


def all_styles(manifest: Manifest) -> tuple[list[AnyStyle], list[InputError]]:
    """Those that can be used, and what is wrong with each file that cannot."""
    styles, faults = [], []
    for name in dict.fromkeys([*(style.name for style in manifest.styles), *learned_paths()]):
        try:
            styles.append(find_style(name, manifest))
        except InputError as fault:
            faults.append(fault)
    return list(filter(None, styles)), faults
