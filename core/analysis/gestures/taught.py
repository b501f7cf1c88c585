"""Storing and matching the gestures that a user has taught. Only arm movements are kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from core.analysis.gestures.features import MIRRORED, active_span, arms, resampled
from core.analysis.gestures.recogniser import Gesture
from core.analysis.gestures.skeleton import FPS, Skeleton
from core.common.arrays import Array
from core.common.documents import at, read_json
from core.common.errors import InputError
from core.common.files import home
from core.common.formats import Format

VERSION = 1
MAX_EXAMPLE_S = 10
_STEPS = 16
_PACES = 0.7, 0.85, 1, 1.2, 1.45
_TIME_WARPS = -0.1, 0, 0.1  # the middle of a move may come early or late
_MIN_SPREAD = 0.12  # body sizes
_MAX_DISTANCE = 0.62  # of a match, as a share of how much the example moves


class Example(NamedTuple):
    """One recorded example of a gesture."""

    seconds: float
    arms: tuple[float, ...]  # `_STEPS` frames of elbows and wrists


def _check_example(example: Example) -> Example:
    if len(example.arms) != 8 * _STEPS or not 0 < example.seconds <= MAX_EXAMPLE_S:
        raise InputError("is damaged")
    return example


class _GestureFile(NamedTuple):
    examples: tuple[Annotated[Example, _check_example], ...]


_FORMAT = Format(_GestureFile, VERSION)


def example_of(skeleton: Skeleton) -> Example:
    """Extract the move from the longest stretch of a clip in which a person is seen.

    Args:
        skeleton: The joints tracked in the example clip.

    Raises:
        InputError: if it shows no person, or no clear move of the arms.
    """
    if not (stretches := skeleton.stretches()):
        raise InputError("shows no person")
    joints = skeleton.joints[max(stretches, key=lambda each: each.stop - each.start), :, :2]
    first, end = active_span(joints)
    frames = _limbs(resampled(joints, np.linspace(first, end - 1, _STEPS)[None]))[0]
    if _spread(frames) < _MIN_SPREAD:
        raise InputError("shows no clear move of the arms")
    return Example(round((end - first) / FPS, 3), tuple(frames.round(3).ravel().tolist()))


def match(skeleton: Skeleton, name: str, examples: Sequence[Example]) -> list[Gesture]:
    """Find a taught gesture, in either hand and somewhat faster or slower. Matches may overlap.

    Args:
        skeleton: The joints tracked in the clip to search.
        name: The name that each match is given.
        examples: The performances to compare with.
    """
    found, along = [], np.linspace(0, 1, _STEPS)
    for stretch in skeleton.stretches():
        joints = skeleton.joints[stretch, :, :2]
        ways = joints, joints[:, MIRRORED] * (-1, 1)
        for example, pace in ((example, pace) for example in examples for pace in _PACES):
            wanted, count = np.reshape(example.arms, (_STEPS, -1)), example.seconds * FPS * pace - 1
            starts = np.arange(-2, max(0, len(joints) - count + 2))
            paces = (count * (along + warp * np.sin(np.pi * along)) for warp in _TIME_WARPS)
            tries = (resampled(way, starts[:, None] + each) for each in paces for way in ways)
            distances = np.min([_distance(_limbs(windows), wanted) for windows in tries], axis=0)
            for start, distance in zip(
                starts[distances < _MAX_DISTANCE].tolist(),
                distances[distances < _MAX_DISTANCE].tolist(),
                strict=True,
            ):
                ends = np.clip((start, start + count + 1), 0, len(joints)) + stretch.start
                first, last = map(skeleton.time, ends.tolist())
                found.append(Gesture(name, first, last, round(1 - distance / 2, 3)))
    return found


def _limbs(windows: Array) -> Array:
    return arms(windows)[:, :, [1, 2, 4, 5]].reshape(*windows.shape[:2], -1)


def _spread(frames: Array) -> float:
    return float(np.sqrt(frames.var(0).mean()))


def _distance(windows: Array, wanted: Array) -> Array:
    """Measure each window's distance from an example, weighting movement above position."""
    errors = windows - wanted
    errors -= 0.5 * errors.mean(1, keepdims=True)
    return np.asarray(np.sqrt((errors**2).mean((1, 2))) / _spread(wanted))


def gesture_path(name: str) -> Path:
    """Return the file in the home folder where a taught gesture is kept.

    Args:
        name: The gesture's name, as `clean_name` returns it.
    """
    return home() / "gestures" / f"{name}.json"


def to_json(examples: Sequence[Example]) -> str:
    """Return the text of a gesture's file.

    Args:
        examples: The performances that it was taught with.
    """
    return _FORMAT.to_json(_GestureFile(tuple(examples)))


def taught_gestures() -> dict[str, tuple[Example, ...]]:
    """Read the examples of every taught gesture, by the name of its file."""
    taught = {}
    for path in sorted(home().glob("gestures/[!.]*.json")):
        with at(str(path)):
            taught[path.stem] = _FORMAT.parse(read_json(path, "gesture")).examples
    return taught
