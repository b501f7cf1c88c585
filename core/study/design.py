"""Define and read the TOML file in which a researcher designs a study."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from core.common.documents import at, backslash_hint
from core.common.errors import InputError, unknown
from core.common.files import read_text
from core.common.formats import Format, Word
from core.common.limits import MAX_DOCUMENT_BYTES
from core.common.names import normalise_name
from core.edit.plan import Output, check_clip_count
from core.edit.plan_file import beside
from core.study.blinded import FAVOURITE, PAIRS

VERSION = 1
STYLED = "steered", "refined"
CONDITIONS = "unsteered", *STYLED, "autotransition", "random", "cuts", "person"
MAX_SETS = 200
TITLE = "A study of video editing"
CONSENT = (
    "You will watch short videos and choose between them. Some transitions flash, so do not take "
    "part if flashing light affects you.\n\nWe store your participant id, your answers and how "
    "long they took, for research. Taking part is voluntary, and you may stop at any time."
)


@dataclass(frozen=True)
class ClipSet:
    """Name the clips that every condition edits, or a person's plan of them."""

    clips: tuple[Path, ...] = ()
    name: str = ""
    plan: Path | None = None  # a person's

    def __post_init__(self) -> None:
        check_clip_count(len(self.clips))
        if len(self.clips) < 2 and (self.clips or not self.plan):
            raise InputError("a set needs at least two clips")


@dataclass(frozen=True)
class Design:
    """Describe a study. The fields are the keys of its file."""

    sets: tuple[ClipSet, ...]
    seed: int = 0
    styles: tuple[str, ...] = ()
    design: Word = PAIRS
    conditions: tuple[Word, ...] = ()
    references: Mapping[Annotated[str, normalise_name], tuple[Path, ...]] = field(
        default_factory=dict
    )
    reference_clips: tuple[Path, ...] = ()
    transition_s: float = 0.5
    output: Output = Output()
    trials_per_rater: int | None = None
    title: str = ""
    consent: str = ""
    completion_code: str = ""

    def __post_init__(self) -> None:
        if self.design not in (PAIRS, FAVOURITE):
            raise InputError(unknown("design", self.design, (PAIRS, FAVOURITE)))
        if not self.conditions:
            own = ["refined"] * bool(self.styles) + ["person"] * all(s.plan for s in self.sets)
            usual = {
                PAIRS: ("refined", "unsteered"),
                FAVOURITE: ("autotransition", "random", *(own or ["unsteered"])),
            }
            object.__setattr__(self, "conditions", usual[self.design])
        for key, names in (
            ("conditions", self.conditions),
            ("styles", list(map(normalise_name, self.styles))),
            ("sets", self.names),
        ):
            for name in (name for name in names if names.count(name) > 1):
                raise InputError(f"{key}: {name} is listed twice")
        for passes, fault in (
            (0 < len(self.sets) <= MAX_SETS, f"sets: give from 1 to {MAX_SETS}"),
            (len(self.conditions) > 1, "conditions: give at least two"),
            (self.styles or not self.is_styled, "styles: steering needs at least one style"),
            (self.seed >= 0, "seed: must not be negative"),
            (0.1 <= self.transition_s <= 5, "transition_s: must be from 0.1 to 5"),
            (self.trials_per_rater is None or self.trials_per_rater > 0, "trials_per_rater: is 0"),
            (
                "person" not in self.conditions or all(each.plan for each in self.sets),
                "sets: the condition `person` needs a plan in every set",
            ),
        ):
            if not passes:
                raise InputError(fault)

    @property
    def names(self) -> list[str]:
        """List the sets' names, numbering those that have none."""
        return [each.name or f"set {number}" for number, each in enumerate(self.sets, 1)]

    @property
    def wording(self) -> dict[str, str]:
        """Return the given texts that can be changed without changing the study."""
        given = {key: getattr(self, key) for key in ("title", "consent", "completion_code")}
        return {key: words for key, words in given.items() if words}

    @property
    def is_styled(self) -> bool:
        """Tell whether any condition needs a style."""
        return any(name in STYLED for name in self.conditions)


_FORMAT = Format(Design, VERSION)


def load_design(file: Path, methods: Collection[str] = ()) -> Design:
    """Read a study's design. Its clips are not opened yet.

    Args:
        file: The TOML file. Relative names in it start from its folder.
        methods: The names of the researcher's own methods, which must all be conditions.

    Raises:
        InputError: naming the file, the place in it and the cause.
    """
    locate = partial(beside, file)

    def style(given: str) -> str:
        name = given.strip().lower()
        return str(locate(given)) if name.endswith(".json") else name

    with at(str(file)):
        source = re.sub(r"\r+\n?", "\n", read_text(file, "study", MAX_DOCUMENT_BYTES))
        try:
            document = tomllib.loads(source)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            line = re.search(r"at line (\d+)", str(error))
            hint = backslash_hint(source, int(line[1])) if line else ""
            raise InputError(f"is not valid TOML: {error}{hint}") from error
        except ValueError as error:  # Python's own limit
            raise InputError("holds a number with thousands of digits") from error
        design = _FORMAT.parse(document, locate)
        known = *CONDITIONS, *methods
        for name in (name for name in design.conditions if name not in known):
            raise InputError(f"conditions: {unknown('condition', name, known)}")
        for name in (name for name in methods if name not in design.conditions):
            raise InputError(f"conditions: must list the method {name}")
        return replace(design, styles=tuple(map(style, design.styles)))
