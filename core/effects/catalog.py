"""The effects. Each is a function of time alone, so any frame can be drawn by itself."""

from collections.abc import Callable

import cv2
import numpy as np

from core.effects.stage import Light, Stage
from core.media.picture import Array, Picture, Size
from core.plan.effects import Effect

_GOLD, _ROSE, _ICE = np.array([(1, 0.72, 0.2), (1, 0.3, 0.62), (0.3, 0.68, 1)])
_WHITE, _FLAME, _EMBER = np.array([(1, 1, 1), (1, 0.5, 0.1), (1, 0.13, 0.02)])
_CHANCE = np.random.default_rng(0).random((1024, 6))  # a particle's own numbers


def _particles(stage: Stage, rate: int, life: float, until: float) -> tuple[Array, Array, Array]:
    """When each living one was born, its age as a share of its life, and its own numbers."""
    numbers = np.arange(
        max(0, int((stage.now - life) * rate)), int(min(stage.now, until) * rate) + 1
    )
    born = numbers / rate
    return born, ((stage.now - born) / life).clip(0, 1), _CHANCE[numbers % len(_CHANCE)]


def _way(turns: Array | float) -> Array:
    return np.stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], -1)


def sparkles(picture: Picture, stage: Stage) -> Picture:
    light, size, life = Light(picture.size), stage.size, min(0.8, stage.end - stage.peak)
    for born, age, own in zip(*_particles(stage, 110, life, stage.peak), strict=True):
        place = stage.hand(born) + size * (
            _way(own[0]) * own[1] * (0.1 + 0.6 * age) + (0, 0.5 * age**2)
        )
        twinkle = 0.7 + 0.3 * np.sin(2 * np.pi * (own[2] + 3 * age))
        radius = size * (0.06 + 0.24 * own[3] ** 3) * twinkle * np.sqrt(1 - age)
        colour = (_GOLD, _GOLD, _ROSE, _ICE)[int(4 * own[4])]
        light.glow(place, radius, 0.6 * colour * (1 - age))
        light.star(place, radius, own[5] + age, colour + 0.5 * (1 - age))
    return light.onto(picture)


def burst(picture: Picture, stage: Stage) -> Picture:
    if (after := stage.after) < 0:
        return picture
    light, size, centre = Light(picture.size), stage.size, stage.hand(stage.peak)

    def spark(own: Array, along: float) -> Array:
        flown = (0.7 + 2.1 * own[1]) * (1 - (1 - max(0, along)) ** 4)
        return np.asarray(centre + size * (_way(own[0]) * flown + (0, 0.7 * along**2)))

    light.glow(centre, size * (0.9 + 2 * after), 3 * (_GOLD + 0.3) * (1 - after) ** 7)
    for own in _CHANCE[:90]:
        if (left := 1 - after / (0.55 + 0.45 * own[2])) > 0:
            colour = (_GOLD, _FLAME, _ROSE)[int(3 * own[3])] + 0.5 * left**2
            light.line(
                spark(own, after - 0.07), spark(own, after), size * 0.035 * left**0.5, colour
            )
            if own[4] > 0.7:
                light.star(spark(own, after), size * 0.2 * left, own[5], colour + 0.3)
    return light.onto(picture)


def fireball(picture: Picture, stage: Stage) -> Picture:
    """It grows in the hand, and flies on the way that the hand was going."""
    light, size, release = Light(picture.size), stage.size, stage.hand(stage.peak)
    going = release - stage.hand(stage.peak - 0.2) + (0, -0.05 * size)
    speed = 9 * size * going / (np.linalg.norm(going) + 1e-6)

    def ball(time: float) -> tuple[Array, float]:
        flown = max(0, time - stage.peak)
        scale = min(1, 0.25 + time / 0.35) * min(
            1, 3 * (stage.end - time) / (stage.end - stage.peak)
        )
        return stage.hand(min(time, stage.peak)) + speed * flown, size * scale

    for born, age, own in zip(*_particles(stage, 260, 0.38, stage.end), strict=True):
        place, radius = ball(born)
        place = place + radius * (
            _way(own[0]) * own[1] * (0.32 + 0.25 * age) - (0, 1.1 * age * own[2])
        )
        colour = (_FLAME * (1 - age) + _EMBER * age) * (1 - age) * min(1, 4 * (1 - stage.after))
        if own[3] > 0.9:
            light.star(place + radius * age * _way(own[4]), 0.09 * radius, own[5], 2 * colour)
        else:
            light.glow(place, radius * (0.14 + 0.24 * own[3]) * (1 - 0.5 * age), 0.8 * colour)
    place, radius = ball(stage.now)
    light.glow(place, 1.6 * radius, 0.22 * _EMBER)
    light.glow(place, 0.42 * radius, 3 * (_GOLD + 0.15))
    return light.onto(picture)


def shockwave(picture: Picture, stage: Stage) -> Picture:
    """A ring that bends the picture as it spreads."""
    if (after := stage.after) < 0:
        return picture
    size, centre, left = stage.size, stage.hand(stage.peak), (1 - after) ** 1.5
    radius, width = size * (0.25 + 4 * (1 - (1 - after) ** 2.2)), size * (0.22 + 0.3 * after)

    def bent(plane: Array) -> Array:
        scale, coarse = plane.shape[1] / picture.size[0], np.maximum(np.array(plane.shape) // 4, 2)
        y, x = (
            (np.arange(n, dtype="f4") + 0.5) * side / n
            for n, side in zip(coarse, picture.y.shape, strict=True)
        )
        across, down = np.meshgrid(x - float(centre[0]), y - float(centre[1]))
        off = ((distance := np.hypot(across, down) + 1) - radius) / width
        push = -0.9 * width * left * scale * off * np.exp(-(off**2)) / distance
        maps = [
            cv2.resize((each * push).astype("f4"), plane.shape[::-1]) for each in (across, down)
        ]
        flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        return cv2.remap(plane, maps[0], maps[1], flags, None, cv2.BORDER_REPLICATE)

    light = Light(picture.size)
    light.ring(centre, radius, 0.07 * size * left, (_ICE + 0.35) * left)
    light.ring(centre, 0.72 * radius, 0.03 * size * left, 0.7 * _ICE * left)
    light.glow(centre, size * (0.7 + after), 2.5 * (_ICE + 0.3 * _WHITE) * (1 - after) ** 8)
    return light.onto(picture.map(bent))


# With the share of its time after which each peaks, unless a plan says.
_DRAW: dict[str, tuple[Callable[[Picture, Stage], Picture], float]] = {
    "sparkles": (sparkles, 0.7),
    "burst": (burst, 0),
    "fireball": (fireball, 0.5),
    "shockwave": (shockwave, 0),
}


def draw_effect(picture: Picture, effect: Effect, time: float, shown: Size) -> Picture:
    """`shown` is the size of the clip's own picture, which is centred in this one."""
    (draw, share), end = _DRAW[effect.name], effect.end_s - effect.start_s
    peak = share * end if effect.peak_s is None else effect.peak_s - effect.start_s
    path = np.array(effect.path or [(effect.start_s, 0.5, 0.5)], float)
    path = (path - (effect.start_s, 0.5, 0.5)) * (1, *shown) + (0, *np.divide(picture.size, 2))
    return draw(picture, Stage(time - effect.start_s, peak, end, effect.size * shown[1], path))
