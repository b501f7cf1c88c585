"""Reading JSON that people also write by hand. A fault is named with its place in the file."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from core.common.arguments import is_file_name
from core.common.errors import InputError, unknown
from core.common.files import read_text
from core.common.limits import MAX_DOCUMENT_BYTES

T = TypeVar("T")
Reader = Callable[[Any], T]
_BACKSLASH = "a backslash starts an escape here, so write a Windows path with / and not \\"
_ESCAPES = re.compile("[\b\t\n\f\r]")  # what the folders bin, temp, new, films and raw become


def read_json(path: Path, kind: str, limit: int = MAX_DOCUMENT_BYTES) -> Any:
    source = read_text(path, kind, limit)
    try:
        return json.loads(source, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        hint = backslash_hint(source, error.lineno)
        raise InputError(f"is not valid JSON at {place}: {error.msg}{hint}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not a {kind}") from error


def backslash_hint(source: str, line: int) -> str:
    """Say how to write a Windows path, if this line of a document may hold one."""
    return f"; {_BACKSLASH}" if "\\" in "".join(source.split("\n")[line - 1 : line]) else ""


def versioned(known: int, reader: Reader[T]) -> Reader[T]:
    """The version comes first: a later one may have keys that this one does not know."""

    def read(value: Any) -> T:
        if isinstance(value, dict):
            for key in get_close_matches("version", value.keys() - {"version"}, 1, 0.8):
                raise InputError(unknown("key", key, ["version"]))
            with at("version"):
                if (version := value.pop("version", None)) is not None and whole(version) != known:
                    raise InputError(f"this release reads version {known}, not {version}")
        return reader(value)

    return read


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        cause = str(error)
        raise InputError(place + ("" if cause.startswith("[") else ": ") + cause) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise InputError(f"the key {key!r} is given twice in one object")
    return dict(pairs)


def _wrong(expected: str, value: Any) -> InputError:
    found = {"list": "a list", "dict": "an object"}.get(type(value).__name__)
    if isinstance(value, int) and abs(value) > 10**60:
        found = "such a long one"
    found = found or json.dumps(value, default=str)[:60]
    return InputError(f"expected {expected}, not {found}")


def record(build: Callable[..., T], required: list[str], **readers: Reader[Any]) -> Reader[T]:
    def read(value: Any) -> T:
        if not isinstance(value, dict):
            raise _wrong(f'an object such as {{"{(required or list(readers))[0]}": ...}}', value)
        fields = {}
        for key, item in value.items():
            if key not in readers:
                raise InputError(unknown("key", key, readers))
            if item is not None:
                with at(key):
                    fields[key] = readers[key](item)
        for key in required:
            if key not in fields:
                raise InputError(f"the key {key!r} is missing")
        return build(**fields)

    return read


def list_of(reader: Reader[T]) -> Reader[tuple[T, ...]]:
    def read(value: Any) -> tuple[T, ...]:
        if not isinstance(value, list):
            raise _wrong("a list in [ ]", value)
        items = []
        for index, item in enumerate(value):
            with at(f"[{index}]"):
                items.append(reader(item))
        return tuple(items)

    return read


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise _wrong("text in quotes", value)
    return value


def file_name(locate: Callable[[str], Path]) -> Reader[Path]:
    def read(value: Any) -> Path:
        name = text(value)
        if not name.strip() or not is_file_name(name):
            raise InputError(f"{name!r} is not a file name")
        if name.startswith("/") or not _ESCAPES.search(name):
            return locate(name)
        with suppress(InputError):
            if os.path.lexists(path := locate(name)):  # it really is called that
                return path
        raise InputError(f"{name!r} is not a file name: {_BACKSLASH}")

    return read


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _wrong("true or false", value)
    return value


def number(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and math.isfinite(result := float(value)):
            return result
    raise _wrong("a number such as 2.5", value)


def whole(value: Any) -> int:
    if not (result := number(value)).is_integer():
        raise _wrong("a whole number", value)
    return int(result)


def word(value: Any) -> str:
    return text(value).strip().lower()
