"""Run-time type checks on the arguments of the public functions and classes."""

import math
import numbers
import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, wraps
from inspect import signature
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from core.common.errors import Error, InputError

_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)
_TYPE_NAMES: dict[Any, str] = {
    float: "a number",
    Fraction: "a number",
    int: "a whole number",
    str: "text",
    Path: "a path",
    NoneType: "None",
    Callable: "a function",
}


def public[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a public function or method to check its arguments against their annotations.

    An argument of the wrong type raises InputError, and an OSError is re-raised as Error, so
    callers need to catch only `Error`.
    """
    parameters = signature(function)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        given = parameters.bind(*args, **kwargs)
        for name, value in given.arguments.items():
            if name != "self":
                given.arguments[name] = _checked(name, value, _hints(function)[name])
        try:
            return function(*given.args, **given.kwargs)
        except OSError as error:
            named = error.filename is not None
            raise Error(f"{error.filename}: {error.strerror}" if named else error) from error

    return checked


def check_fields(record: Any) -> None:
    """Check a frozen dataclass's fields against their annotations, or raise InputError.

    Iterators and NumPy values are replaced in place with plain Python values.
    """
    for name, hint in _hints(type(record)).items():
        object.__setattr__(record, name, _checked(name, getattr(record, name), hint))


def is_file_name(name: str | os.PathLike[str]) -> bool:
    """Return whether a name can be encoded for the file system and contains no NUL."""
    with suppress(UnicodeError):  # JSON can contain a lone surrogate
        return b"\0" not in os.fsencode(name)
    return False


def _checked(name: str, value: Any, hint: Any) -> Any:
    value = tuple(value) if isinstance(value, Iterator) else value  # checking would exhaust it
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy to built-in types
    if not _matches_type(value, hint):
        shown = (
            "that number" if isinstance(value, int) and abs(value) > 10**60 else reprlib.repr(value)
        )
        raise InputError(f"{name} must be {_describe_type(hint)}, not {shown}")
    return value


def _matches_type(value: Any, hint: Any) -> bool:
    """Return whether a value matches a type hint, as loosely as the callers allow.

    Any iterable counts as a tuple, and any string as a path.
    """
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin is UnionType:
        return any(_matches_type(value, part) for part in parts)
    if origin in (tuple, Iterable):
        if isinstance(value, str | os.PathLike):  # a single path counts as a list of one
            return origin is Iterable and _matches_type(value, parts[0])
        if not isinstance(value, Iterable):
            return False
        if origin is tuple and parts[-1] is not ...:
            return len(items := list(value)) == len(parts) and all(map(_matches_type, items, parts))
        return all(_matches_type(item, parts[0]) for item in value)
    if origin is Mapping:
        pair = tuple[parts]  # type: ignore[valid-type]
        return isinstance(value, Mapping) and all(_matches_type(p, pair) for p in value.items())
    if origin in (float, Fraction, int):
        with suppress(OverflowError):
            is_number = isinstance(value, numbers.Real) and math.isfinite(value)
            return is_number and (origin is not int or value == int(value))
        return False
    if origin in (str, Path):
        kinds = str if origin is str else str | os.PathLike
        return isinstance(value, kinds) and is_file_name(value)
    return origin is bool or isinstance(value, origin)


def _describe_type(hint: Any) -> str:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin is UnionType:
        return " or ".join(dict.fromkeys(map(_describe_type, parts)))
    if origin is tuple and parts[-1] is not ...:
        return f"({', '.join(map(_describe_type, parts))})"
    if origin in (tuple, Iterable):
        return f"a list, in which each is {_describe_type(parts[0])}"
    if origin is Mapping:
        return f"a dict from {_describe_type(parts[0])} to {_describe_type(parts[1])}"
    return _TYPE_NAMES.get(origin) or f"a {origin.__name__}"
