"""Model-written arm movements that fill gaps in the recordings.

They are other ways to wave, clap and punch, and the many ways in which hands move when people talk
or sign. Positions are in metres from the neck: x to the person's left, y down, and z behind them.
"""

from collections.abc import Callable

import numpy as np
from scipy.interpolate import PchipInterpolator

from core.analysis.gestures.features import WINDOW
from core.analysis.gestures.skeleton import FPS
from core.common.arrays import Array

_TIMES = np.arange(WINDOW) / FPS
_SHOULDER = np.array([-0.18, 0, 0])  # the right one; a left arm is a right one, mirrored
_UPPER, _FOREARM = 0.28, 0.26
_OTHER_SIDE = np.array([-1, 1, 1])
_FROM_CAMERA = 0, -0.2, 2.5

Random = np.random.Generator


def _random_point(
    random: Random, x: tuple[float, float], y: tuple[float, float], z: tuple[float, float]
) -> Array:
    return np.asarray(random.uniform(*np.transpose([x, y, z])))


def _hanging(random: Random) -> Array:
    return _random_point(random, (-0.3, -0.15), (0.45, 0.56), (-0.12, 0.03))


def _in_front(random: Random) -> Array:
    return _random_point(random, (-0.35, 0.12), (-0.25, 0.4), (-0.35, -0.12))


def _swing(random: Random, slowest: float, fastest: float) -> Array:
    return np.sin(2 * np.pi * (random.uniform(slowest, fastest) * _TIMES + random.random()))[
        :, None
    ]


def _ease_in_out(random: Random, path: Array, start: float = 0, end: float = 0) -> Array:
    """Blend a path with a hanging hand, so that the hand may rise into it or drop out of it."""
    start, end = start or random.uniform(-1, 0.4), end or random.uniform(1.2, 2.6)
    along = np.clip(np.minimum(_TIMES - start, end - _TIMES) / 0.35 + 1, 0, 1)[:, None]
    along = along**2 * (3 - 2 * along)
    return np.asarray(along * path + (1 - along) * _hanging(random))


def _idle(random: Random) -> Array:
    place = (
        _hanging(random)
        if random.random() < 0.7
        else _random_point(random, (-0.3, 0), (0.15, 0.4), (-0.3, 0))
    )
    return np.asarray(place + 0.015 * _swing(random, 0.2, 1) * random.normal(size=3))


def _wave(random: Random) -> tuple[Array, Array]:
    middle = _random_point(random, (-0.48, -0.24), (-0.48, -0.02), (-0.2, 0))
    swing, reach = _swing(random, 1.1, 3.2), random.uniform(0.055, 0.2)
    if random.random() < 0.25:  # with the whole arm, up from the side
        angle = random.uniform(0.5, 0.9) + random.uniform(0.5, 0.9) * _swing(random, 0.6, 1.2)[:, 0]
        path = _SHOULDER + 0.5 * np.c_[-np.cos(angle), -np.sin(angle), 0 * angle]
    else:
        path = middle + reach * (
            swing * (1, random.normal(0, 0.2), 0) + swing**2 * (0, 2 * reach, 0)
        )
    path = _ease_in_out(random, path)
    return path, path if random.random() < 0.3 else _idle(random)


def _clap(random: Random) -> tuple[Array, Array]:
    apart = random.uniform(0.1, 0.4)
    gap = apart * np.abs(_swing(random, 0.7, 2.2 - 3 * apart))
    path = _ease_in_out(
        random, _random_point(random, (-0.05, -0.02), (0, 0.3), (-0.35, -0.2)) - gap * (1, 0, -0.2)
    )
    return path, path + random.normal(0, 0.012, 3)


def _punch(random: Random) -> tuple[Array, Array]:
    guard = _random_point(random, (-0.2, -0.06), (-0.1, 0.2), (-0.22, -0.1))
    aside = random.uniform(0.6, 1.4) * random.choice([-1, 1])  # one at the camera cannot be seen
    out = _SHOULDER + 0.55 * np.array([np.sin(aside), random.normal(0, 0.1), -np.cos(aside)])
    first, every, quick = (
        random.uniform(0.4, 1),
        random.uniform(0.5, 1.6),
        random.uniform(0.1, 0.18),
    )

    def arm(offset: float, target: Array) -> Array:
        since = (_TIMES - first - offset + every / 2) % every - every / 2
        return np.asarray(guard + np.exp(-((since / quick) ** 2))[:, None] * (target - guard))

    other = (
        arm(every / 2, out * _OTHER_SIDE) if random.random() < 0.4 else np.tile(guard, (WINDOW, 1))
    )
    return arm(0, out), other


def _talk(random: Random) -> tuple[Array, Array]:
    def hand() -> Array:
        times = np.cumsum(random.uniform(0.25, 0.9, 12)) - 1.2
        places, here = [], _in_front(random)
        for chance in random.random(len(times)):
            here = (
                here if chance < 0.35 else _hanging(random) if chance < 0.55 else _in_front(random)
            )
            places.append(here + random.normal(0, 0.025, 3))
        taps = _swing(random, 1.5, 4) * random.normal(0, 1, 3).clip(-1.5, 1.5) * (0.015, 0.03, 0.03)
        return np.asarray(PchipInterpolator(times, places)(_TIMES) + taps * (random.random() < 0.5))

    right, chance = hand(), random.random()
    return right, right if chance < 0.25 else hand() if chance < 0.6 else _idle(random)


def _clasp(random: Random) -> tuple[Array, Array]:
    """Return the paths of hands that meet once and fidget there, as in many signs."""
    middle = _random_point(random, (-0.1, -0.02), (0, 0.35), (-0.35, -0.15))
    start, end = random.uniform(-0.3, 0.9), random.uniform(0.9, 2.4)

    def hand() -> Array:
        fidget = _swing(random, 0.5, 3) * random.normal(0, (0.015, 0.04, 0.03))
        return _ease_in_out(random, middle + random.normal(0, 0.035, 3) + fidget, start, end)

    return hand(), hand()


def _shoot(random: Random) -> tuple[Array, Array]:
    held = _random_point(random, (-0.16, -0.05), (-0.3, 0.15), (-0.25, -0.1))
    high = _random_point(random, (-0.25, -0.05), (-0.55, -0.35), (-0.35, -0.1))
    times = random.uniform(0.5, 0.9) + np.cumsum((-0.5, 0.5, *random.uniform((0.2, 0.1, 0.4), 0.6)))
    places = [_hanging(random), held, high, high + random.normal(0, 0.03, 3), _hanging(random)]
    path = PchipInterpolator(times, places)(_TIMES.clip(times[0], times[-1]))
    return path, path + random.normal(0, 0.04, 3) + (0, random.uniform(0, 0.12), 0)


def _hold(random: Random) -> tuple[Array, Array]:
    """Return the paths of a hand that is raised and kept still, or of a walker's arm swing."""
    if random.random() < 0.3:
        swing, rest = (
            _swing(random, 0.7, 1.4) * (0, 0, random.uniform(0.05, 0.25)),
            _hanging(random),
        )
        return rest + swing, rest - swing
    path = _ease_in_out(random, place := _random_point(random, (-0.6, 0), (-0.5, 0.3), (-0.4, 0)))
    return path, path if random.random() < 0.4 and place[1] > -0.2 else _idle(random)


MOVES: dict[str, tuple[Callable[[Random], tuple[Array, Array]], ...]] = {
    "wave": (_wave,),
    "clap": (_clap,),
    "punch": (_punch,),
    "shoot": (_shoot,),
    "none": (_talk, _talk, _talk, _clasp, _hold),
}


def perform(name: str, random: Random) -> Array:
    """Generate one window of a gesture, as (frames, 14, xyz). Only the neck and arms are set."""
    body = np.zeros((WINDOW, 14, 3))
    wrists = MOVES[name][random.integers(len(MOVES[name]))](random)
    for joints, wrist, side in zip((np.s_[2:5], np.s_[5:8]), wrists, (1, _OTHER_SIDE), strict=True):
        body[:, joints] = _arm(wrist, random) * side
    return np.asarray(body + _FROM_CAMERA)


def _arm(wrist: Array, random: Random) -> Array:
    """Solve for the shoulder, elbow and wrist, with the elbow bending down and out."""
    line = wrist - _SHOULDER
    way = line / (length := np.linalg.norm(line, axis=1, keepdims=True) + 1e-6)
    length = length.clip(0.08, _UPPER + _FOREARM - 0.005)
    along = (_UPPER**2 - _FOREARM**2 + length**2) / (2 * length)
    pole = np.array([-random.uniform(0.2, 0.9), 1, 0.4])
    bend = pole - way * (way @ pole)[:, None]
    bend *= np.sqrt(_UPPER**2 - along**2) / (np.linalg.norm(bend, axis=1, keepdims=True) + 1e-6)
    return np.asarray(_SHOULDER + np.stack([0 * way, way * along + bend, way * length], 1))
