"""A plan as JSON, which people also write by hand."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

from core.errors import PlanError, unknown
from core.files import check_destination, replacing
from core.limits import MAX_PLAN_BYTES
from core.plan.values import Alternative, Clip, Join, Output, Plan

VERSION = 1

T = TypeVar("T")
Reader = Callable[[Any], T]


def load_plan(path: str | Path) -> Plan:
    """Read a plan file. Its clips are not opened yet.

    Raises:
        PlanError: naming the file, the place in it and the cause.
    """
    file = Path(path)

    def locate(name: str) -> Path:
        return Path.home() / name[2:] if name.startswith("~/") else file.resolve().parent / name

    with _at(str(file)):
        return read_plan(file, locate)


def read_plan(path: Path, locate: Callable[[str], Path]) -> Plan:
    """Read a plan whose clips are found by `locate`, which may refuse a name with a PlanError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_PLAN_BYTES + 1)
    except OSError as error:
        raise PlanError(f"cannot be read: {error.strerror}") from error
    if len(data) > MAX_PLAN_BYTES:
        raise PlanError(f"is not a plan: it is past the limit of {MAX_PLAN_BYTES // 10**6} MB")
    try:
        document = json.loads(data, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise PlanError(f"is not valid JSON at {place}: {error.msg}") from error
    except UnicodeError as error:
        raise PlanError("is not UTF-8 text; save the plan as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise PlanError("is not a plan") from error
    return _plan(document, locate)


def save_plan(plan: Plan, path: str | Path) -> None:
    """Write a plan. Clips in or under its folder get relative paths, so the folder can move."""
    path = Path(path)
    check_destination(path, (".json",), (clip.path for clip in plan.clips))
    folder = path.resolve().parent

    def name(clip: Path) -> str:
        full = _absolute(clip)
        return full.relative_to(folder).as_posix() if full.is_relative_to(folder) else str(full)

    with replacing(path) as scratch:
        # A file name that is not valid Unicode comes out as the JSON escape that restores it.
        scratch.write_text(plan_json(plan, name), encoding="utf-8", errors="backslashreplace")


def _absolute(path: Path) -> Path:
    return path.parent.resolve() / path.name


def plan_json(plan: Plan, name: Callable[[Path], object] = _absolute) -> str:
    """The plan's text, with a line for each clip and transition so that it is easy to edit."""
    fps = plan.output.fps
    rate = fps and (fps.numerator if fps.denominator == 1 else str(fps))
    clips = [{**vars(clip), "path": str(name(clip.path))} for clip in plan.clips]
    joins = [
        {**vars(join), "alternatives": tuple(each._asdict() for each in join.alternatives)}
        for join in plan.transitions
    ]

    def line(entry: dict[str, Any]) -> str:
        given = {k: v for k, v in entry.items() if v not in (None, ()) and v is not False}
        return json.dumps(given, ensure_ascii=False)

    def lines(entries: list[dict[str, Any]]) -> str:
        return "[" + ",".join(f"\n    {line(entry)}" for entry in entries) + "\n  ]"

    return (
        f'{{\n  "version": {VERSION},\n'
        f'  "style": {json.dumps(plan.style, ensure_ascii=False)},\n'
        f'  "output": {line({**vars(plan.output), "fps": rate})},\n'
        f'  "clips": {lines(clips)},\n'
        f'  "transitions": {lines(joins)}\n}}\n'
    )


def read_rate(value: Any) -> Fraction:
    """A frame rate given as 30, 29.97 or "30000/1001"."""
    if isinstance(value, str) and "/" in value:
        top, bottom = map(_number, value.split("/", 1))
        if not bottom:
            raise PlanError(f"{value!r} divides by zero")
        return Fraction(top) / Fraction(bottom)
    return Fraction(str(_number(value)))


def _plan(document: Any, locate: Callable[[str], Path]) -> Plan:
    def path(value: Any) -> Path:
        name = _text(value)
        with suppress(UnicodeError):  # JSON can hold half a character
            if name.strip() and b"\0" not in name.encode(errors="surrogateescape"):
                return locate(name)
        raise PlanError(f"{name!r} is not a file name")

    def name(value: Any) -> str:
        return _text(value).strip().lower()

    clip = _object(Clip, ["path"], path=path, start_s=_number, end_s=_number)
    join = _object(
        Join,
        ["name"],
        name=name,
        duration_s=_number,
        shortened_from_s=_number,
        pinned=_flag,
        measured=_list(_text),
        alternatives=_list(_object(Alternative, ["name", "score"], name=name, score=_number)),
    )
    plan = _object(
        Plan,
        ["clips"],
        style=_text,
        output=_object(Output, [], width=_whole, height=_whole, fps=read_rate),
        clips=_list(clip),
        transitions=_list(join),
    )
    # The version comes first: a later one may have keys that this one does not know.
    if isinstance(document, dict) and (version := document.pop("version", None)) is not None:
        with _at("version"):
            if _whole(version) != VERSION:
                raise PlanError(f"this release reads version {VERSION}, not {version}")
    return plan(document)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except PlanError as error:
        cause = str(error)
        raise PlanError(place + ("" if cause.startswith("[") else ": ") + cause) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise PlanError(f"the key {key!r} is given twice in one object")
    return dict(pairs)


def _wrong(expected: str, value: Any) -> PlanError:
    found = {"list": "a list", "dict": "an object"}.get(type(value).__name__)
    found = found or json.dumps(value)[:60]
    return PlanError(f"expected {expected}, not {found}")


def _object(build: Callable[..., T], required: list[str], **readers: Reader[Any]) -> Reader[T]:
    def read(value: Any) -> T:
        if not isinstance(value, dict):
            raise _wrong(f'an object such as {{"{(required or list(readers))[0]}": ...}}', value)
        fields = {}
        for key, item in value.items():
            if key not in readers:
                raise PlanError(unknown("key", key, [*readers, *["version"] * (build is Plan)]))
            if item is not None:
                with _at(key):
                    fields[key] = readers[key](item)
        for key in required:
            if key not in fields:
                raise PlanError(f"the key {key!r} is missing")
        return build(**fields)

    return read


def _list(reader: Reader[T]) -> Reader[tuple[T, ...]]:
    def read(value: Any) -> tuple[T, ...]:
        if not isinstance(value, list):
            raise _wrong("a list in [ ]", value)
        items = []
        for index, item in enumerate(value):
            with _at(f"[{index}]"):
                items.append(reader(item))
        return tuple(items)

    return read


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise _wrong("text in quotes", value)
    return value


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _wrong("true or false", value)
    return value


def _number(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and math.isfinite(number := float(value)):
            return number
    raise _wrong("a number such as 2.5", value)


def _whole(value: Any) -> int:
    if not (number := _number(value)).is_integer():
        raise _wrong("a whole number", value)
    return int(number)
