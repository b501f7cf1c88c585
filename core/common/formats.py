"""File formats that are defined once, by the annotations of a dataclass or a NamedTuple.

A field is a key, and is required unless it has a default:

    start_s: Annotated[float, "Where the clip starts."] = 0.0

Its type is `float`, `int`, `bool`, `str`, `Path`, `Fraction`, another such class, or a `tuple`,
`Mapping` or `| None` of those. `Annotated` may add a description, a dict of JSON Schema keywords,
a function that converts or checks the value once it is read, and `ALWAYS_WRITTEN`. Rules that
also bind Python callers belong in `__post_init__`.

Reading uses pydantic_core, which imports in a third of the time that pydantic's `TypeAdapter`
takes. It is imported when the first document is parsed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass
from difflib import get_close_matches
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import cycle
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    NamedTuple,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from core.common.documents import at, expected, file_name, fraction, number, whole
from core.common.errors import InputError, unknown

if TYPE_CHECKING:
    from pydantic_core import CoreSchema, ErrorDetails, SchemaValidator


Word = Annotated[str, str.strip, str.lower]  # a name that people may type in any case
# Other keys are left out at their defaults, so that a new key changes no file that does not use it.
ALWAYS_WRITTEN = object()

_EXPECTED = {
    "bool_type": "true or false",
    "dict_type": 'an object such as {"name": ...}',
    "string_type": "text in quotes",
    "tuple_type": "a list in [ ]",
}
# JSON strings hold no raw line break, so these patterns match only the space between values.
_BREAK = re.compile(r"(,?)\n *")
_SPARE_BREAK = re.compile(
    r"""(,?)
    (?!(?<=})\n\ *\])  # keep the break that ends a list of objects,
    \n(?!\ *{          # the one before each object in it,
       |\ \ "|})       # and those of the outermost object
    \ *""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Format[T]:
    """Read, write and describe one kind of document.

    Attributes:
        root: The class that the whole document becomes.
        version: The version that is written, and the only one that is read.
        inline: Keys whose lists of flat objects are written on one line.
    """

    root: type[T]
    version: int
    inline: tuple[str, ...] = ()

    def parse(self, document: Any, locate: Callable[[str], Path] = Path) -> T:
        """Validate a document and build its object.

        Args:
            document: Decoded JSON or TOML. A null counts as a key that is left out.
            locate: Turns each file name into a path. It may refuse one with an InputError.

        Raises:
            InputError: naming the place of one mistake, and its cause.
        """
        from pydantic_core import ValidationError

        try:
            result: T = self._validator.validate_python(self._body(document), context=locate)
        except ValidationError as error:
            raise InputError(_message(error.errors()[0])) from None
        return result

    def to_json(self, value: T, name: Callable[[Path], object] = str) -> str:
        """Return a document's text, with a line for each top-level key and each object in a list.

        Args:
            value: The object to write.
            name: Gives the file name that is written for each path.
        """
        keys = _to_data(value, self.root, name).items()
        lists_last = dict(sorted(keys, key=lambda pair: isinstance(pair[1], list)))
        document = {"version": self.version, **lists_last}
        text = json.dumps(document, indent=2, ensure_ascii=False, default=float)
        for key in self.inline:
            text = re.sub(rf'(?s)"{key}": \[\n.*?\n *\]', lambda m: _fold(_BREAK, m[0]), text)
        return _fold(_SPARE_BREAK, text) + "\n"

    def json_schema(self) -> dict[str, Any]:
        """Return the JSON Schema of the document. `parse` also takes looser spellings."""
        from pydantic.json_schema import GenerateJsonSchema

        class Untitled(GenerateJsonSchema):
            def field_title_should_be_set(self, schema: object) -> bool:
                return False

        schema = Untitled().generate(_schema(self.root))
        schema["properties"] = {
            "$schema": {"description": "Where a text editor finds this schema.", "type": "string"},
            "version": {"description": "The version of the format.", "const": self.version},
            **schema["properties"],
        }
        return {"$schema": Untitled.schema_dialect, "title": self.root.__name__, **schema}

    @cached_property
    def _validator(self) -> SchemaValidator:
        from pydantic_core import SchemaValidator

        return SchemaValidator(_schema(self.root))

    def _body(self, document: Any) -> Any:
        """Check the version and return the rest, since a later version may have unknown keys."""
        if not isinstance(document, dict):
            return document
        body = {key: value for key, value in document.items() if key not in ("version", "$schema")}
        for key in get_close_matches("version", body, 1, 0.8):
            raise InputError(unknown("key", key, ["version"]))
        with at("version"):
            if (version := document.get("version")) is not None and whole(version) != self.version:
                raise InputError(f"this release reads version {self.version}, not {version}")
        return body


class _Key(NamedTuple):
    hint: Any
    default: Any  # MISSING if the key is required


@cache
def _keys(record: Any) -> dict[str, _Key]:
    """List the fields of a dataclass or a NamedTuple."""
    if is_dataclass(record):
        defaults = {
            each.name: each.default if each.default_factory is MISSING else each.default_factory()
            for each in fields(record)
        }
    else:
        defaults = record._field_defaults
    hints = get_type_hints(record, include_extras=True)
    return {name: _Key(hint, defaults.get(name, MISSING)) for name, hint in hints.items()}


def _schema(hint: Any) -> CoreSchema:
    """Translate an annotation into pydantic's schema for it."""
    from pydantic_core import core_schema as cs

    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        schema = _schema(parts[0])
        for convert in filter(callable, parts[1:]):
            schema = cs.no_info_after_validator_function(_placed(convert), schema)
        return schema
    if origin in (Union, UnionType) and parts[1:] == (NoneType,):
        return cs.nullable_schema(_schema(parts[0]))
    if origin is tuple:
        items = [_schema(part) for part in parts if part is not ...]
        repeated = 0 if ... in parts else None
        return cs.tuple_schema(items, variadic_item_index=repeated, fail_fast=True)
    if origin is Mapping:
        return cs.dict_schema(_schema(parts[0]), _schema(parts[1]))
    text = cs.str_schema(strict=True)
    scalars: dict[type, CoreSchema] = {
        str: text,
        bool: cs.bool_schema(strict=True),
        float: cs.no_info_before_validator_function(_placed(number), cs.float_schema()),
        int: cs.no_info_before_validator_function(_placed(whole), cs.int_schema()),
        Fraction: cs.no_info_plain_validator_function(
            _placed(fraction), json_schema_input_schema=cs.union_schema([cs.float_schema(), text])
        ),
        Path: cs.with_info_after_validator_function(
            _placed(lambda name, info: file_name(name, info.context)), text
        ),
    }
    return scalars.get(hint) or _record_schema(hint)


def _record_schema(record: Any) -> CoreSchema:
    """Build the schema that reads an object into a dataclass or a NamedTuple."""
    from pydantic_core import core_schema as cs

    keys = {
        name: cs.typed_dict_field(
            _schema(key.hint),
            required=key.default is MISSING,
            metadata={"pydantic_js_updates": _keywords(key)},
        )
        for name, key in _keys(record).items()
    }
    given = cs.no_info_before_validator_function(
        _placed(partial(_given_keys, record)), cs.typed_dict_schema(keys, extra_behavior="forbid")
    )
    return cs.no_info_after_validator_function(_placed(lambda values: record(**values)), given)


def _keywords(key: _Key) -> dict[str, Any]:
    """Collect what the JSON Schema says of a key besides its type."""
    keywords: dict[str, Any] = (
        {"default": key.default} if isinstance(key.default, int | float | str) else {}
    )
    for note in getattr(key.hint, "__metadata__", ()):
        if isinstance(note, str | dict):
            keywords |= {"description": note} if isinstance(note, str) else note
    return keywords


def _given_keys(record: Any, value: Any) -> dict[str, Any]:
    """Drop an object's nulls, and refuse a misspelt key before the right one is called missing."""
    keys = _keys(record)
    if not isinstance(value, dict):
        raise expected(f'an object such as {{"{next(iter(keys))}": ...}}', value)
    for name in (name for name in value if name not in keys):
        raise InputError(unknown("key", name, keys))
    return {name: item for name, item in value.items() if item is not None}


def _placed(function: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function's InputError into a ValueError, for which pydantic records the place."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except InputError as error:
            raise ValueError(error) from error

    return call


def _message(error: ErrorDetails) -> str:
    """Word one of pydantic's errors as `clips[2]: start_s: cause`."""
    steps, kind, cause = list(error["loc"]), error["type"], error["msg"]
    if kind == "value_error":
        cause = str(error["ctx"]["error"])
    elif kind == "missing":
        step = steps.pop()
        cause = f"the key {step!r} is missing" if isinstance(step, str) else "has too few items"
    elif kind in _EXPECTED:
        cause = str(expected(_EXPECTED[kind], error["input"]))
    place = "".join(f"[{step}]" if isinstance(step, int) else f": {step}" for step in steps)
    return f"{place.removeprefix(': ')}: {cause}" if place else cause


def _to_data(value: Any, hint: Any, name: Callable[[Path], object]) -> Any:
    """Convert a value to the lists, dicts and scalars that `json` writes."""
    origin, parts = get_origin(hint), get_args(hint)
    if value is None or hint in (str, bool, float, int):
        return value
    if origin in (Annotated, Union, UnionType):
        return _to_data(value, parts[0], name)
    if origin is tuple:
        hints = cycle(part for part in parts if part is not ...)
        return [_to_data(item, next(hints), name) for item in value]
    if origin is Mapping:
        return {key: _to_data(item, parts[1], name) for key, item in value.items()}
    if hint is Path:
        return str(name(value))
    if hint is Fraction:
        return value.numerator if value.denominator == 1 else str(value)
    return {
        field: _to_data(getattr(value, field), key.hint, name)
        for field, key in _keys(hint).items()
        if getattr(value, field) != key.default or ALWAYS_WRITTEN in get_args(key.hint)
    }


def _fold(breaks: re.Pattern[str], text: str) -> str:
    """Remove line breaks from indented JSON, leaving a space after each comma."""
    return breaks.sub(lambda match: ", " if match[1] else "", text)
