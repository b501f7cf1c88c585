"""A plan as JSON, which people also write by hand."""

import json
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from core.common.arguments import public
from core.common.destinations import PLAN, Destination
from core.common.documents import (
    at,
    file_name,
    flag,
    list_of,
    number,
    read_json,
    record,
    text,
    versioned,
    whole,
    word,
)
from core.common.errors import InputError
from core.edit.plan import Alternative, Clip, Effect, Join, Music, Output, Plan

VERSION = 1


@public
def load_plan(path: str | Path) -> Plan:
    """Read a plan file. Its clips are not opened yet.

    Raises:
        InputError: naming the file, the place in it and the cause.
    """
    file = Path(path)

    with at(str(file)):
        return parse_plan(read_json(file, "plan"), partial(beside, file))


def beside(file: Path, name: str) -> Path:
    """Where a name that is written in `file` leads."""
    return Path.home() / name[2:] if name.startswith("~/") else file.resolve().parent / name


@public
def save_plan(plan: Plan, path: str | Path, *, force: bool = False) -> None:
    """Write a plan. Clips in or under its folder get relative paths, so the folder can move.

    Raises:
        Error: if `path` holds something else, or a plan that has been edited, without `force`.
    """
    destination = Destination(Path(path), PLAN, plan.files, force=force)
    destination.write(portable_json(plan, destination.path))


def portable_json(plan: Plan, file: Path) -> str:
    """The text of a plan that is to be kept in `file`."""
    folder = file.parent.resolve()

    def name(clip: Path) -> str:
        full = _absolute(clip)
        return full.relative_to(folder).as_posix() if full.is_relative_to(folder) else str(full)

    return plan_json(plan, name)


def _absolute(path: Path) -> Path:
    return path.parent.resolve() / path.name


def plan_json(plan: Plan, name: Callable[[Path], object] = _absolute) -> str:
    """The plan's text, with a line for each clip and transition so that it is easy to edit."""
    fps = plan.output.fps
    rate = fps and (fps.numerator if fps.denominator == 1 else str(fps))
    clips = [{**vars(clip), "path": str(name(clip.path))} for clip in plan.clips]
    music = plan.music and {**vars(plan.music), "path": str(name(plan.music.path))}
    joins = [
        {**vars(join), "alternatives": tuple(each._asdict() for each in join.alternatives)}
        for join in plan.transitions
    ]

    def line(entry: dict[str, Any]) -> str:
        given = {k: v for k, v in entry.items() if v not in (None, ()) and v is not False}
        effects = ",".join(f"\n      {line(vars(each))}" for each in given.pop("effects", ()))
        own = json.dumps(given, ensure_ascii=False)
        return f'{own[:-1]}, "effects": [{effects}\n    ]}}' if effects else own

    def lines(entries: list[dict[str, Any]]) -> str:
        return "[" + ",".join(f"\n    {line(entry)}" for entry in entries) + "\n  ]"

    return (
        f'{{\n  "version": {VERSION},\n'
        f'  "style": {json.dumps(plan.style, ensure_ascii=False)},\n'
        f'  "output": {line({**vars(plan.output), "fps": rate})},\n'
        + (f'  "music": {line(music)},\n' if music else "")
        + f'  "clips": {lines(clips)},\n'
        f'  "transitions": {lines(joins)}\n}}\n'
    )


def read_rate(value: Any) -> Fraction:
    """A frame rate given as 30, 29.97 or "30000/1001"."""
    if isinstance(value, str) and "/" in value:
        top, bottom = map(number, value.split("/", 1))
        if not bottom:
            raise InputError(f"{value!r} divides by zero")
        return Fraction(top) / Fraction(bottom)
    return Fraction(str(number(value)))


def parse_plan(document: Any, locate: Callable[[str], Path]) -> Plan:
    """A plan whose clips are found by `locate`, which may refuse a name with an InputError."""

    effect = record(
        Effect,
        ["name", "start_s", "end_s"],
        name=word,
        start_s=number,
        end_s=number,
        peak_s=number,
        size=number,
        gesture=text,
        path=list_of(list_of(number)),
    )
    clip = record(
        Clip,
        ["path"],
        path=file_name(locate),
        start_s=number,
        end_s=number,
        picture_start_s=number,
        picture_end_s=number,
        effects=list_of(effect),
    )
    join = record(
        Join,
        ["name"],
        name=word,
        duration_s=number,
        shortened_from_s=number,
        pinned=flag,
        measured=list_of(text),
        alternatives=list_of(record(Alternative, ["name", "score"], name=word, score=number)),
    )
    plan = record(
        Plan,
        ["clips"],
        style=text,
        output=record(Output, [], width=whole, height=whole, fps=read_rate),
        music=record(Music, ["path"], path=file_name(locate), mute_clips=flag),
        clips=list_of(clip),
        transitions=list_of(join),
    )
    return versioned(VERSION, plan)(document)
