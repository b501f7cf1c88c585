"""Drawing gesture effects. Each is a function of time, so any frame can be drawn by itself."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from core.common.arrays import Array, Size
from core.edit.plan import Effect
from core.media.picture import RGB_TO_YUV, Picture, even

_SIDE = 540  # light is drawn with at most this short side
_FINE = 4  # bits of a pixel

_GOLD, _ROSE, _ICE = np.array([(1, 0.72, 0.2), (1, 0.3, 0.62), (0.3, 0.68, 1)])
_WHITE, _FLAME, _EMBER = np.array([(1, 1, 1), (1, 0.5, 0.1), (1, 0.13, 0.02)])
_CHANCE = np.random.default_rng(0).random((1024, 6))  # a particle's own numbers


@dataclass(frozen=True)
class Stage:
    """Times count from the effect's start. Places and `size` are in pixels of the picture."""

    now: float
    peak: float
    end: float
    size: float
    path: Array  # (points, time and xy)

    def hand(self, times: Array | float) -> Array:
        columns = [np.interp(times, self.path[:, 0], self.path[:, axis]) for axis in (1, 2)]
        return np.stack(columns, -1)

    @property
    def after(self) -> float:
        """From 0 at the peak to 1 at the end."""
        return (self.now - self.peak) / (self.end - self.peak)


class Light:
    """Shapes of RGB light, where 1 is enough to turn black to full."""

    def __init__(self, size: Size) -> None:
        self._scale = min(1, _SIDE / min(size))
        width, height = even(size[0] * self._scale, size[1] * self._scale)
        self._sharp = np.zeros((height, width, 3), np.uint8)
        self._soft = np.zeros((height // 2, width // 2, 3), np.float32)

    def line(self, start: Array, end: Array, width: float, colour: Array) -> None:
        thickness = width * self._scale
        ink = (255 * np.minimum(colour, 1) * min(1, thickness)).tolist()
        ends = self._fine(start), self._fine(end)
        cv2.line(self._sharp, *ends, ink, max(1, round(thickness)), cv2.LINE_AA, _FINE)

    def star(self, place: Array, radius: float, turn: float, colour: Array) -> None:
        angles = turn + np.arange(8) * np.pi / 4
        spikes = radius * np.tile((1, 0.2), 4)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        outline = np.array(self._fine(place + spikes), np.int32)
        cv2.fillPoly(
            self._sharp, [outline], (255 * np.minimum(colour, 1)).tolist(), cv2.LINE_AA, _FINE
        )

    def ring(self, place: Array, radius: float, width: float, colour: Array) -> None:
        ink, thickness = (255 * np.minimum(colour, 1)).tolist(), max(1, round(width * self._scale))
        radius = round(radius * self._scale * 2**_FINE)
        cv2.circle(self._sharp, self._fine(place), radius, ink, thickness, cv2.LINE_AA, _FINE)

    def glow(self, place: Array, radius: float, colour: Array) -> None:
        """These add up, so that where many meet they burn white."""
        (x, y), sigma = place * self._scale / 2, max(0.6, radius * self._scale / 4)
        rows, columns = (
            np.arange(max(0, int(middle - 3 * sigma)), min(side, int(middle + 3 * sigma) + 2))
            for middle, side in zip((y, x), self._soft.shape, strict=False)
        )
        if len(rows) and len(columns):
            down, across = (
                np.exp(-(((at - m) / sigma) ** 2) / 2, dtype="f4")
                for at, m in ((rows, y), (columns, x))
            )
            patch = self._soft[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            patch += np.outer(down, across)[..., None] * colour.astype("f4")

    def onto(self, picture: Picture) -> Picture:
        """Light also covers what is behind it a little, or it would be lost on a white wall."""
        sharp = self._sharp.astype(np.float32) / 255
        bloom = cv2.GaussianBlur(cv2.pyrDown(sharp), (0, 0), len(sharp) / 150)
        total = sharp + cv2.resize(self._soft + 1.6 * bloom, sharp.shape[1::-1])
        strength = np.maximum(np.maximum(total[..., 0], total[..., 1]), total[..., 2])
        left, top, width, height = cv2.boundingRect((strength > 0.004).view(np.uint8))
        if not width:
            return picture
        area = np.s_[top : top + height, left : left + width]
        shown, cover = 1 - np.exp(-1.6 * total[area]), 1 - np.exp(-1.5 * strength[area])
        layers = cv2.split(cv2.transform(shown, 255 * RGB_TO_YUV[:, :3]))
        planes = []
        for plane, layer, black in zip(picture, layers, (16, 128, 128), strict=True):
            scale = np.tile(np.divide(plane.shape[::-1], total.shape[1::-1]), 2)
            x0, y0, x1, y1 = (
                (scale * (left, top, left + width, top + height)).round().astype(int).tolist()
            )
            plane = plane.copy()
            if x1 > x0 and y1 > y0:
                light, hidden = (cv2.resize(each, (x1 - x0, y1 - y0)) for each in (layer, cover))
                mixed = black + (plane[y0:y1, x0:x1] - np.float32(black)) * (1 - hidden) + light
                plane[y0:y1, x0:x1] = mixed.clip(16, 235) + 0.5
            planes.append(plane)
        return Picture(*planes)

    def _fine(self, place: Array) -> list[int]:
        fine: list[int] = (
            (place * self._scale * 2**_FINE).clip(-1e6, 1e6).round().astype(int).tolist()
        )
        return fine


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
