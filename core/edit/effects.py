"""Drawing gesture effects. Each depends only on time, so frames can be drawn in any order."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from core.common.arrays import Array, Size
from core.edit.plan import Effect
from core.media.picture import RGB_TO_YUV, Picture, even

_CANVAS_SIDE = 540  # the canvas's short side is at most this many pixels
_SUBPIXEL_BITS = 4  # fractional bits in OpenCV's fixed-point coordinates

_GOLD, _ROSE, _ICE = np.array([(1, 0.72, 0.2), (1, 0.3, 0.62), (0.3, 0.68, 1)])
_WHITE, _FLAME, _EMBER = np.array([(1, 1, 1), (1, 0.5, 0.1), (1, 0.13, 0.02)])
_RANDOM = np.random.default_rng(0).random((1024, 6))  # six random numbers for each particle


@dataclass(frozen=True)
class EffectState:
    """The state of an effect at one frame.

    Times are in seconds from the effect's start. Positions and `size` are in picture pixels.
    """

    now: float
    peak: float
    end: float
    size: float
    path: Array  # (points, time and xy)

    def hand(self, times: Array | float) -> Array:
        """Return the hand's (x, y) position at each time, interpolated along the path."""
        columns = [np.interp(times, self.path[:, 0], self.path[:, axis]) for axis in (1, 2)]
        return np.stack(columns, -1)

    @property
    def decay(self) -> float:
        """Return the progress from 0 at the peak to 1 at the end. It is negative earlier."""
        return (self.now - self.peak) / (self.end - self.peak)


class LightCanvas:
    """A canvas of glowing shapes. Colours are RGB, where 1 turns black to full brightness."""

    def __init__(self, size: Size) -> None:
        self._scale = min(1, _CANVAS_SIDE / min(size))
        width, height = even(size[0] * self._scale, size[1] * self._scale)
        self._sharp = np.zeros((height, width, 3), np.uint8)
        self._soft = np.zeros((height // 2, width // 2, 3), np.float32)

    def line(self, start: Array, end: Array, width: float, colour: Array) -> None:
        thickness = width * self._scale
        ink = (255 * np.minimum(colour, 1) * min(1, thickness)).tolist()
        ends = self._fixed_point(start), self._fixed_point(end)
        cv2.line(self._sharp, *ends, ink, max(1, round(thickness)), cv2.LINE_AA, _SUBPIXEL_BITS)

    def star(self, position: Array, radius: float, rotation: float, colour: Array) -> None:
        """Draw a four-pointed star, rotated by `rotation` radians."""
        angles = rotation + np.arange(8) * np.pi / 4
        spikes = radius * np.tile((1, 0.2), 4)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        outline = np.array(self._fixed_point(position + spikes), np.int32)
        cv2.fillPoly(
            self._sharp,
            [outline],
            (255 * np.minimum(colour, 1)).tolist(),
            cv2.LINE_AA,
            _SUBPIXEL_BITS,
        )

    def ring(self, position: Array, radius: float, width: float, colour: Array) -> None:
        ink, thickness = (255 * np.minimum(colour, 1)).tolist(), max(1, round(width * self._scale))
        radius = round(radius * self._scale * 2**_SUBPIXEL_BITS)
        cv2.circle(
            self._sharp,
            self._fixed_point(position),
            radius,
            ink,
            thickness,
            cv2.LINE_AA,
            _SUBPIXEL_BITS,
        )

    def glow(self, position: Array, radius: float, colour: Array) -> None:
        """Add a Gaussian glow. Glows are additive, so many together saturate to white."""
        (x, y), sigma = position * self._scale / 2, max(0.6, radius * self._scale / 4)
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
        """Composite the shapes over a picture, with bloom.

        They also partly hide what is behind them, or they would be invisible on a white wall.
        """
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

    def _fixed_point(self, position: Array) -> list[int]:
        """Convert picture coordinates to OpenCV's fixed-point canvas coordinates."""
        point: list[int] = (
            (position * self._scale * 2**_SUBPIXEL_BITS)
            .clip(-1e6, 1e6)
            .round()
            .astype(int)
            .tolist()
        )
        return point


def _particles(
    state: EffectState, rate: int, life: float, until: float
) -> tuple[Array, Array, Array]:
    """Return each live particle's birth time, age (0 to 1) and six random numbers."""
    numbers = np.arange(
        max(0, int((state.now - life) * rate)), int(min(state.now, until) * rate) + 1
    )
    born = numbers / rate
    return born, ((state.now - born) / life).clip(0, 1), _RANDOM[numbers % len(_RANDOM)]


def _direction(turns: Array | float) -> Array:
    """Return unit vectors for angles given in whole turns."""
    return np.stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], -1)


def sparkles(picture: Picture, state: EffectState) -> Picture:
    """Draw a trail of twinkling stars that fall from the hand until the peak."""
    light, size, life = LightCanvas(picture.size), state.size, min(0.8, state.end - state.peak)
    for born, age, random in zip(*_particles(state, 110, life, state.peak), strict=True):
        position = state.hand(born) + size * (
            _direction(random[0]) * random[1] * (0.1 + 0.6 * age) + (0, 0.5 * age**2)
        )
        twinkle = 0.7 + 0.3 * np.sin(2 * np.pi * (random[2] + 3 * age))
        radius = size * (0.06 + 0.24 * random[3] ** 3) * twinkle * np.sqrt(1 - age)
        colour = (_GOLD, _GOLD, _ROSE, _ICE)[int(4 * random[4])]
        light.glow(position, radius, 0.6 * colour * (1 - age))
        light.star(position, radius, random[5] + age, colour + 0.5 * (1 - age))
    return light.onto(picture)


def burst(picture: Picture, state: EffectState) -> Picture:
    """Draw a flash and sparks that fly out from the hand at the peak."""
    if (decay := state.decay) < 0:
        return picture
    light, size, centre = LightCanvas(picture.size), state.size, state.hand(state.peak)

    def spark(random: Array, along: float) -> Array:
        flown = (0.7 + 2.1 * random[1]) * (1 - (1 - max(0, along)) ** 4)
        return np.asarray(centre + size * (_direction(random[0]) * flown + (0, 0.7 * along**2)))

    light.glow(centre, size * (0.9 + 2 * decay), 3 * (_GOLD + 0.3) * (1 - decay) ** 7)
    for random in _RANDOM[:90]:
        if (remaining := 1 - decay / (0.55 + 0.45 * random[2])) > 0:
            colour = (_GOLD, _FLAME, _ROSE)[int(3 * random[3])] + 0.5 * remaining**2
            light.line(
                spark(random, decay - 0.07),
                spark(random, decay),
                size * 0.035 * remaining**0.5,
                colour,
            )
            if random[4] > 0.7:
                light.star(spark(random, decay), size * 0.2 * remaining, random[5], colour + 0.3)
    return light.onto(picture)


def fireball(picture: Picture, state: EffectState) -> Picture:
    """Draw a fireball that grows in the hand, then flies on in the hand's direction."""
    light, size, release = LightCanvas(picture.size), state.size, state.hand(state.peak)
    motion = release - state.hand(state.peak - 0.2) + (0, -0.05 * size)
    speed = 9 * size * motion / (np.linalg.norm(motion) + 1e-6)

    def ball(time: float) -> tuple[Array, float]:
        flown = max(0, time - state.peak)
        scale = min(1, 0.25 + time / 0.35) * min(
            1, 3 * (state.end - time) / (state.end - state.peak)
        )
        return state.hand(min(time, state.peak)) + speed * flown, size * scale

    for born, age, random in zip(*_particles(state, 260, 0.38, state.end), strict=True):
        position, radius = ball(born)
        position = position + radius * (
            _direction(random[0]) * random[1] * (0.32 + 0.25 * age) - (0, 1.1 * age * random[2])
        )
        colour = (_FLAME * (1 - age) + _EMBER * age) * (1 - age) * min(1, 4 * (1 - state.decay))
        if random[3] > 0.9:
            light.star(
                position + radius * age * _direction(random[4]),
                0.09 * radius,
                random[5],
                2 * colour,
            )
        else:
            light.glow(position, radius * (0.14 + 0.24 * random[3]) * (1 - 0.5 * age), 0.8 * colour)
    position, radius = ball(state.now)
    light.glow(position, 1.6 * radius, 0.22 * _EMBER)
    light.glow(position, 0.42 * radius, 3 * (_GOLD + 0.15))
    return light.onto(picture)


def shockwave(picture: Picture, state: EffectState) -> Picture:
    """Draw an expanding ring that distorts the picture."""
    if (decay := state.decay) < 0:
        return picture
    size, centre, remaining = state.size, state.hand(state.peak), (1 - decay) ** 1.5
    radius, width = size * (0.25 + 4 * (1 - (1 - decay) ** 2.2)), size * (0.22 + 0.3 * decay)

    def distort(plane: Array) -> Array:
        scale, coarse = plane.shape[1] / picture.size[0], np.maximum(np.array(plane.shape) // 4, 2)
        y, x = (
            (np.arange(n, dtype="f4") + 0.5) * side / n
            for n, side in zip(coarse, picture.y.shape, strict=True)
        )
        across, down = np.meshgrid(x - float(centre[0]), y - float(centre[1]))
        off = ((distance := np.hypot(across, down) + 1) - radius) / width
        push = -0.9 * width * remaining * scale * off * np.exp(-(off**2)) / distance
        maps = [
            cv2.resize((each * push).astype("f4"), plane.shape[::-1]) for each in (across, down)
        ]
        flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        return cv2.remap(plane, maps[0], maps[1], flags, None, cv2.BORDER_REPLICATE)

    light = LightCanvas(picture.size)
    light.ring(centre, radius, 0.07 * size * remaining, (_ICE + 0.35) * remaining)
    light.ring(centre, 0.72 * radius, 0.03 * size * remaining, 0.7 * _ICE * remaining)
    light.glow(centre, size * (0.7 + decay), 2.5 * (_ICE + 0.3 * _WHITE) * (1 - decay) ** 8)
    return light.onto(picture.map(distort))


# Each effect's drawing function, and its default peak as a fraction of its duration.
_EFFECTS: dict[str, tuple[Callable[[Picture, EffectState], Picture], float]] = {
    "sparkles": (sparkles, 0.7),
    "burst": (burst, 0),
    "fireball": (fireball, 0.5),
    "shockwave": (shockwave, 0),
}


def draw_effect(picture: Picture, effect: Effect, time: float, shown: Size) -> Picture:
    """Return the picture with an effect drawn as it is at `time`, in seconds of the clip's file.

    `shown` is the size of the clip's own image, which is centred in the picture.
    """
    (draw, peak_fraction), end = _EFFECTS[effect.name], effect.end_s - effect.start_s
    peak = peak_fraction * end if effect.peak_s is None else effect.peak_s - effect.start_s
    path = np.array(effect.path or [(effect.start_s, 0.5, 0.5)], float)
    path = (path - (effect.start_s, 0.5, 0.5)) * (1, *shown) + (0, *np.divide(picture.size, 2))
    return draw(
        picture, EffectState(time - effect.start_s, peak, end, effect.size * shown[1], path)
    )
