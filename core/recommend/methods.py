"""Researchers' own methods: functions that choose a transition, in `evaluate` and in studies."""

import math
import numbers
import reprlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from core.common.documents import at
from core.common.errors import InputError, unknown
from core.common.names import clean_name
from core.edit.plan import Clip
from core.edit.transitions.catalog import CUT, NAMES
from core.model.features.edges import Measures

_CHOICES = *NAMES, CUT


@dataclass(frozen=True)
class JoinContext:
    """What a method is told about the join that it decides.

    Attributes:
        before: The clip or shot before the join, with its file, `start_s` and `end_s`.
        after: The one after the join. In `evaluate`, both are parts of one finished video.
        tail: The measures of the end of `before`.
        head: The measures of the start of `after`.
        earlier: The name at each earlier join of the edit: a transition, "cut" or "other".
        n_joins: The number of joins in the edit. This one's index is `len(earlier)`.
        style: The name of the study's style or of the video's label, or None if there is none.
    """

    before: Clip
    after: Clip
    tail: Measures
    head: Measures
    earlier: tuple[str, ...]
    n_joins: int
    style: str | None


# It returns the name of a transition or "cut", or scores by name, of which the highest is chosen.
Method = Callable[[JoinContext], str | Mapping[str, float]]


def check_method_names(methods: Collection[str], taken: Collection[str]) -> None:
    """Raise InputError if a method's name is among the built-in ones, or unfit for a report."""
    with at("methods"):
        for name in methods:
            if (cleaned := clean_name(name, "method")) in taken:
                raise InputError(f"{cleaned} is built in; choose another name")
            if cleaned != name:
                raise InputError(f"names are in lower case, so write {name!r} as {cleaned!r}")


def ask_method(name: str, method: Method, join: JoinContext) -> tuple[str, dict[str, float]]:
    """Call a method, and return its choice and its scores. Of equal scores, the first is chosen.

    An exception from the method is passed on, with a note that names the join.

    Raises:
        InputError: if the result is neither a known name nor scores by known names.
    """
    place = f"the method {name}, at join {len(join.earlier) + 1} ({join.before.path})"
    try:
        result = method(join)
    except Exception as error:
        error.add_note(f"Raised by {place}")
        raise
    with at(place):
        scores = _checked_scores({result: 1} if isinstance(result, str) else result)
    return max(scores, key=scores.__getitem__), scores


def _checked_scores(result: object) -> dict[str, float]:
    if not isinstance(result, Mapping) or not result:
        shown = reprlib.repr(result)
        raise InputError(f"must return a transition's name or a dict of scores, not {shown}")
    for name, score in result.items():
        if name not in _CHOICES:
            raise InputError(unknown("transition", str(name), _CHOICES))
        if not isinstance(score, numbers.Real) or math.isnan(score):
            raise InputError(f"the score of {name} must be a number, not {reprlib.repr(score)}")
    return {str(name): float(score) for name, score in result.items()}
