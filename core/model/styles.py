"""Finding built-in and learned production styles, and reading style files."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from core.common.documents import at, read_json
from core.common.errors import InputError, unknown
from core.common.files import home
from core.common.formats import Format, Word
from core.common.names import clean_name, normalise_name
from core.edit.transitions.catalog import CUT, NAMES
from core.model.manifest import Manifest, Style

VERSION = 1
_SHORTEST_S, _LONGEST_S = 0.05, 10


class TransitionUsage(NamedTuple):
    """How often a style uses a transition, and for how long."""

    name: Word
    uses: float  # only its share of all the uses matters
    duration_s: float | None = None


@dataclass(frozen=True)
class LearnedStyle:
    """A style defined by its mix of transitions. The fields are the keys of its file."""

    name: str
    mix: tuple[TransitionUsage, ...]  # of transitions, and of "cut"

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", clean_name(self.name))
        names = [usage.name for usage in self.mix]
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
        """Return the mix by name, without the cuts."""
        return {usage.name: usage for usage in self.mix if usage.name != CUT}

    @property
    def cut_share(self) -> float:
        """Return the share of joins that are cuts, from 0 to 1."""
        return sum(u.uses for u in self.mix if u.name == CUT) / sum(u.uses for u in self.mix)

    @property
    def description(self) -> str:
        """Summarise the mix in one line."""
        total = sum(usage.uses for usage in self.mix)
        return "Learned: " + ", ".join(f"{u.name} {u.uses / total:.0%}" for u in self.mix)

    def to_json(self) -> str:
        """Return the text of the style's file, with a line for each transition."""
        return _FORMAT.to_json(self)


_FORMAT = Format(LearnedStyle, VERSION)


def parse_style(document: Any) -> LearnedStyle:
    """Validate a document and build its style, or raise InputError.

    Args:
        document: Decoded JSON.
    """
    return _FORMAT.parse(document)


def load_style(path: Path) -> LearnedStyle:
    """Read a style file, or raise InputError with the file, the place and the cause.

    Args:
        path: The JSON file.
    """
    with at(str(path)):
        return parse_style(read_json(path, "style"))


@dataclass(frozen=True)
class BlendedStyle:
    """A weighted mean of styles, whose shares add up to 1."""

    name: str
    parts: tuple[tuple[Style | LearnedStyle, float], ...]

    @property
    def description(self) -> str:
        return "A blend: " + ", ".join(f"{part.name} {share:.0%}" for part, share in self.parts)


@dataclass(frozen=True)
class VectorStyle:
    """A direction in one model's embedding space."""

    vector: tuple[float, ...]
    name: str = "vector"
    description: str = "A vector in the model's embedding space"

    def __post_init__(self) -> None:
        if not any(self.vector):
            raise InputError("style must be a vector with a direction, not all 0")


AnyStyle = Style | LearnedStyle | BlendedStyle | VectorStyle


def style_path(name: str) -> Path:
    """Return the file in the home folder where a learned style is kept.

    Args:
        name: The style's name, in any case.
    """
    return home() / "styles" / f"{clean_name(name)}.json"


def learned_paths() -> dict[str, Path]:
    """List the style files in the home folder by name. There, a style has its file's name."""
    return {normalise_name(path.stem): path for path in sorted(home().glob("styles/[!.]*.json"))}


def style_files(name: str | Path) -> list[Path]:
    """List the files that a style is read from.

    Args:
        name: A style's name, a path that ends in .json, or a blend of those.
    """
    names = [part for part, _ in _blend_parts(name)]
    paths = (Path(n) if _is_file(n) else learned_paths().get(normalise_name(n)) for n in names)
    return list(filter(None, paths))


def find_style(name: str | Path | Iterable[float] | None, manifest: Manifest) -> AnyStyle | None:
    """Look a style up among the model's own, and then among the learned ones.

    Args:
        name: A style's name, a path that ends in .json, a blend such as "vlog:2,nature:1", a
            vector, or None for no style.
        manifest: The manifest of the model.

    Raises:
        InputError: with the nearest name, if there is no such style.
    """
    if name is None:
        return None
    if not isinstance(name, str | PathLike):
        return VectorStyle(tuple(name))
    weights: dict[Style | LearnedStyle, float] = defaultdict(float)
    for part, weight in _blend_parts(name):
        weights[_find_one(part, manifest)] += weight
    if not (parts := {style: weight for style, weight in weights.items() if weight}):
        raise InputError(f"the blend {name!r} needs a weight above 0")
    if len(parts) == 1:
        return next(iter(parts))
    return BlendedStyle(
        ",".join(f"{style.name}:{weight:g}" for style, weight in parts.items()),
        tuple((style, weight / sum(parts.values())) for style, weight in parts.items()),
    )


def _is_file(name: str) -> bool:
    return name.lower().endswith(".json")


def _blend_parts(name: str | PathLike[str]) -> list[tuple[str, float]]:
    """Split a blend into names and weights. Any other name is a blend of one."""
    if not isinstance(name, str) or (_is_file(name) and os.path.exists(name)):  # noqa: PTH110
        return [(os.fspath(name), 1)]
    parts = []
    for part in filter(str.strip, name.split(",")):
        before, colon, after = part.rpartition(":")
        if not colon or _is_file(after.strip()):  # as in C:/mine.json
            parts.append((part.strip(), 1.0))
        elif re.fullmatch(r"\s*(\d{1,9}\.?|\d{0,9}\.\d+)\s*", after):
            parts.append((before.strip(), float(after)))
        else:
            raise InputError(f"in a blend such as vlog:2,nature:1, {after!r} is not a weight")
    return parts or [(name, 1)]


def _find_one(name: str, manifest: Manifest) -> Style | LearnedStyle:
    if _is_file(name):
        return load_style(Path(name))
    wanted, learned = normalise_name(name), learned_paths()
    styles = {style.name.lower(): style for style in manifest.styles}
    if wanted in styles:
        return styles[wanted]
    if wanted in learned:
        return replace(load_style(learned[wanted]), name=wanted)
    names = [*styles, *learned]
    raise InputError(f"{unknown('style', name, names)}. The styles are {', '.join(names)}")


def all_styles(manifest: Manifest) -> tuple[list[AnyStyle], list[InputError]]:
    """List the styles that can be used, and the error of each file that cannot.

    Args:
        manifest: The manifest of the model, whose own styles come first.
    """
    styles: list[AnyStyle] = []
    faults = []
    for name in dict.fromkeys([*(style.name for style in manifest.styles), *learned_paths()]):
        try:
            styles.append(_find_one(name, manifest))
        except InputError as fault:
            faults.append(fault)
    return styles, faults
