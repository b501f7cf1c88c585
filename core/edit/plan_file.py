"""Read and write plans as JSON, which people also write by hand.

Run as a module, it prints the JSON Schema that is kept in docs/plan.schema.json.
"""

import json
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from core.common.arguments import public
from core.common.destinations import PLAN, Destination
from core.common.documents import at, fraction, read_json
from core.common.formats import Format
from core.edit.plan import Plan

VERSION = 1
_FORMAT = Format(Plan, VERSION, inline=("alternatives",))


@public
def load_plan(path: str | Path) -> Plan:
    """Read a plan file. Its clips are not opened yet.

    Args:
        path: The JSON file. Relative names in it start from its folder.

    Raises:
        InputError: naming the file, the place in it and the cause.
    """
    file = Path(path)

    with at(str(file)):
        return parse_plan(read_json(file, "plan"), partial(beside, file))


def beside(file: Path, name: str) -> Path:
    """Resolve a file name that is written in a document.

    Args:
        file: The document's own path.
        name: Relative to the document's folder, or absolute, or from `~/`.
    """
    return Path.home() / name[2:] if name.startswith("~/") else file.resolve().parent / name


@public
def save_plan(plan: Plan, path: str | Path, *, force: bool = False) -> None:
    """Write a plan. Clips in or under its folder get relative paths, so the folder can move.

    Args:
        plan: The plan to write.
        path: The file, whose name ends in .json.
        force: Replace the file whatever it holds, unless it is one of the plan's own files.

    Raises:
        Error: if `path` holds something else, or a plan that has been edited, without `force`.
    """
    destination = Destination(Path(path), PLAN, plan.files, force=force)
    destination.write(portable_json(plan, destination.path))


def portable_json(plan: Plan, file: Path) -> str:
    """Return a plan's text, with relative paths for the files in or under its folder.

    Args:
        plan: The plan to write.
        file: Where the text will be kept.
    """
    folder = file.parent.resolve()

    def name(clip: Path) -> str:
        full = _absolute(clip)
        return full.relative_to(folder).as_posix() if full.is_relative_to(folder) else str(full)

    return plan_json(plan, name)


def _absolute(path: Path) -> Path:
    return path.parent.resolve() / path.name


def plan_json(plan: Plan, name: Callable[[Path], object] = _absolute) -> str:
    """Return a plan's text, with a line for each clip and transition so that it is easy to edit.

    Args:
        plan: The plan to write.
        name: Gives the file name that is written for each path; by default the absolute path.
    """
    return _FORMAT.to_json(plan, name)


def read_rate(value: Any) -> Fraction:
    """Read a frame rate as a plan's `fps` is read, or raise InputError.

    Args:
        value: A rate such as 30, 29.97 or "30000/1001".
    """
    return fraction(value)


def parse_plan(document: Any, locate: Callable[[str], Path]) -> Plan:
    """Validate a document and build its plan.

    Args:
        document: Decoded JSON.
        locate: Turns each file name into a path. It may refuse one with an InputError.

    Raises:
        InputError: naming the place in the document and the cause.
    """
    return _FORMAT.parse(document, locate)


def plan_schema() -> dict[str, Any]:
    """Return the JSON Schema of a plan file."""
    return _FORMAT.json_schema()


if __name__ == "__main__":
    print(json.dumps(plan_schema(), indent=2))
