"""Finding built-in and learned production styles, and reading style files."""

from dataclasses import dataclass, replace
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


AnyStyle = Style | LearnedStyle


def style_path(name: str) -> Path:
    """Return the file in the home folder where a learned style is kept.

    Args:
        name: The style's name, in any case.
    """
    return home() / "styles" / f"{clean_name(name)}.json"


def learned_paths() -> dict[str, Path]:
    """List the style files in the home folder by name. There, a style has its file's name."""
    return {normalise_name(path.stem): path for path in sorted(home().glob("styles/[!.]*.json"))}


def style_file(name: str | Path) -> Path | None:
    """Return the file that a style is read from, or None if it has none.

    Args:
        name: A style's name, or a path that ends in .json.
    """
    is_path = str(name).lower().endswith(".json")
    return Path(name) if is_path else learned_paths().get(normalise_name(str(name)))


def find_style(name: str | Path | None, manifest: Manifest) -> AnyStyle | None:
    """Look a style up among the model's own, and then among the learned ones.

    Args:
        name: A style's name, a path that ends in .json, or None for no style.
        manifest: The manifest of the model.

    Raises:
        InputError: with the nearest name, if there is no such style.
    """
    if name is None:
        return None
    if str(name).lower().endswith(".json"):
        return load_style(Path(name))
    wanted, learned = normalise_name(str(name)), learned_paths()
    styles = {style.name.lower(): style for style in manifest.styles}
    if wanted in styles:
        return styles[wanted]
    if wanted in learned:
        return replace(load_style(learned[wanted]), name=wanted)
    names = [*styles, *learned]
    raise InputError(f"{unknown('style', str(name), names)}. The styles are {', '.join(names)}")


def all_styles(manifest: Manifest) -> tuple[list[AnyStyle], list[InputError]]:
    """List the styles that can be used, and the error of each file that cannot.

    Args:
        manifest: The manifest of the model, whose own styles come first.
    """
    styles, faults = [], []
    for name in dict.fromkeys([*(style.name for style in manifest.styles), *learned_paths()]):
        try:
            styles.append(find_style(name, manifest))
        except InputError as fault:
            faults.append(fault)
    return list(filter(None, styles)), faults
