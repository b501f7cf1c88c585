"""Gestures that a user has taught. Each keeps its examples' arm movements, and no picture."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.analysis.gestures.features import MIRRORED, active_span, arms, resampled
from core.analysis.gestures.recogniser import Gesture
from core.analysis.gestures.skeleton import FPS, Skeleton
from core.common.arrays import Array
from core.common.documents import at, list_of, number, read_json, record, versioned
from core.common.errors import InputError
from core.common.files import home

VERSION = 1
MAX_EXAMPLE_S = 10
_STEPS = 16
_PACES = 0.7, 0.85, 1, 1.2, 1.45
_BENDS = -0.1, 0, 0.1  # the middle of a move may come early or late
_LEAST_SPREAD = 0.12  # body sizes
_ALIKE = 0.62  # the most that a match differs by, as a share of how much the example moves


class Example(NamedTuple):
    seconds: float
    arms: tuple[float, ...]  # `_STEPS` frames of elbows and wrists


def example_of(skeleton: Skeleton) -> Example:
    """Raises InputError if it shows no move."""
    if not (stretches := skeleton.stretches()):
        raise InputError("shows no person")
    joints = skeleton.joints[max(stretches, key=lambda each: each.stop - each.start), :, :2]
    first, end = active_span(joints)
    frames = _limbs(resampled(joints, np.linspace(first, end - 1, _STEPS)[None]))[0]
    if _spread(frames) < _LEAST_SPREAD:
        raise InputError("shows no clear move of the arms")
    return Example(round((end - first) / FPS, 3), tuple(frames.round(3).ravel().tolist()))


def match(skeleton: Skeleton, name: str, examples: Sequence[Example]) -> list[Gesture]:
    """With either hand, and somewhat faster or slower. The findings may overlap."""
    found, along = [], np.linspace(0, 1, _STEPS)
    for stretch in skeleton.stretches():
        joints = skeleton.joints[stretch, :, :2]
        ways = joints, joints[:, MIRRORED] * (-1, 1)
        for example, pace in ((example, pace) for example in examples for pace in _PACES):
            wanted, count = np.reshape(example.arms, (_STEPS, -1)), example.seconds * FPS * pace - 1
            starts = np.arange(-2, max(0, len(joints) - count + 2))
            paces = (count * (along + bend * np.sin(np.pi * along)) for bend in _BENDS)
            tries = (resampled(way, starts[:, None] + each) for each in paces for way in ways)
            gaps = np.min([_gap(_limbs(windows), wanted) for windows in tries], axis=0)
            for start, gap in zip(
                starts[gaps < _ALIKE].tolist(), gaps[gaps < _ALIKE].tolist(), strict=True
            ):
                ends = np.clip((start, start + count + 1), 0, len(joints)) + stretch.start
                first, last = map(skeleton.time, ends.tolist())
                found.append(Gesture(name, first, last, round(1 - gap / 2, 3)))
    return found


def _limbs(windows: Array) -> Array:
    return arms(windows)[:, :, [1, 2, 4, 5]].reshape(*windows.shape[:2], -1)


def _spread(frames: Array) -> float:
    return float(np.sqrt(frames.var(0).mean()))


def _gap(windows: Array, wanted: Array) -> Array:
    """Where a body holds its arms counts for less than how it moves them."""
    errors = windows - wanted
    errors -= 0.5 * errors.mean(1, keepdims=True)
    return np.asarray(np.sqrt((errors**2).mean((1, 2))) / _spread(wanted))


def gesture_path(name: str) -> Path:
    return home() / "gestures" / f"{name}.json"


def to_json(examples: Sequence[Example]) -> str:
    return (
        json.dumps({"version": VERSION, "examples": [each._asdict() for each in examples]}) + "\n"
    )


def taught_gestures() -> dict[str, tuple[Example, ...]]:
    """By the names of their files."""

    def checked(seconds: float, arms: tuple[float, ...]) -> Example:
        if len(arms) != 8 * _STEPS or not 0 < seconds <= MAX_EXAMPLE_S:
            raise InputError("is damaged")
        return Example(seconds, arms)

    example = record(checked, ["seconds", "arms"], seconds=number, arms=list_of(number))
    read = record(lambda examples: examples, ["examples"], examples=list_of(example))
    taught = {}
    for path in sorted(home().glob("gestures/[!.]*.json")):
        with at(str(path)):
            taught[path.stem] = versioned(VERSION, read)(read_json(path, "gesture"))
    return taught
