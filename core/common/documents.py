"""Read JSON and single values as people write them. A mistake is named with its place."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from core.common.arguments import is_file_name
from core.common.errors import InputError
from core.common.files import read_text
from core.common.limits import MAX_DOCUMENT_BYTES

_BACKSLASH = "a backslash starts an escape here, so write a Windows path with / and not \\"
_ESCAPES = re.compile("[\b\t\n\f\r]")  # what the folders bin, temp, new, films and raw become


def read_json(path: Path, kind: str, limit: int = MAX_DOCUMENT_BYTES) -> Any:
    """Decode a JSON file in any usual encoding.

    Args:
        path: The file. Errors do not name it; see `at`.
        kind: What messages call the document, such as "plan".
        limit: The largest size that is read, in bytes.

    Raises:
        InputError: if it is unreadable, too large or not JSON, or gives a key twice.
    """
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
    """Return advice on Windows paths if a line holds a backslash, or else an empty string.

    Args:
        source: The text of the document.
        line: The line with the syntax error, counted from 1.
    """
    return f"; {_BACKSLASH}" if "\\" in "".join(source.split("\n")[line - 1 : line]) else ""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Prefix the message of any InputError that the block raises.

    Args:
        place: A file name, a key, or an index such as "[2]".
    """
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


def expected(kind: str, value: Any) -> InputError:
    """Build the error for a value of the wrong kind.

    Args:
        kind: What was wanted, such as "a whole number".
        value: What the document holds instead.
    """
    found = {"list": "a list", "dict": "an object"}.get(type(value).__name__)
    if isinstance(value, int) and abs(value) > 10**60:
        found = "such a long one"
    found = found or json.dumps(value, default=str)[:60]
    return InputError(f"expected {kind}, not {found}")


def text(value: Any) -> str:
    """Return a string unchanged, and raise InputError for anything else.

    Args:
        value: A value from a document.
    """
    if not isinstance(value, str):
        raise expected("text in quotes", value)
    return value


def file_name(name: str, locate: Callable[[str], Path]) -> Path:
    """Turn a file name from a document into a path.

    Args:
        name: The name as it was decoded.
        locate: Says where a name leads.

    Raises:
        InputError: if it is no file name, or is a Windows path whose backslashes became escapes.
    """
    if not name.strip() or not is_file_name(name):
        raise InputError(f"{name!r} is not a file name")
    if name.startswith("/") or not _ESCAPES.search(name):
        return locate(name)
    with suppress(InputError):
        if os.path.lexists(path := locate(name)):  # it really is called that
            return path
    raise InputError(f"{name!r} is not a file name: {_BACKSLASH}")


def number(value: Any) -> float:
    """Convert a value to a finite float, or raise InputError.

    Args:
        value: A number, or one written as text. True and false are refused.
    """
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and math.isfinite(result := float(value)):
            return result
    raise expected("a number such as 2.5", value)


def whole(value: Any) -> int:
    """Convert a value to an integer, or raise InputError.

    Args:
        value: A whole number, written as 2, 2.0 or "2".
    """
    if not (result := number(value)).is_integer():
        raise expected("a whole number", value)
    return int(result)


def fraction(value: Any) -> Fraction:
    """Convert a value to an exact fraction, or raise InputError.

    Args:
        value: A number such as 30 or 29.97, or a ratio such as "30000/1001".
    """
    if isinstance(value, str) and "/" in value:
        top, bottom = map(number, value.split("/", 1))
        if not bottom:
            raise InputError(f"{value!r} divides by zero")
        return Fraction(top) / Fraction(bottom)
    return Fraction(str(number(value)))
