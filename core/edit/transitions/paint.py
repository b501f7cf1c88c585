"""Blending, masking and colour. Masks are uint8 planes of any size, where 255 is full cover."""

import math

import cv2
import numpy as np

from core.common.arrays import Array, Size
from core.media.picture import Colour, Picture, resize

_LEVELS = (np.arange(256) - 16) / 219
_FIELD_SIDE = 360  # pixels; shapes are drawn as smooth fields, which scale up without loss


def grid(size: Size, side: int = _FIELD_SIDE) -> tuple[Array, Array]:
    """Coordinates for drawing: x as (1, columns) and y as (rows, 1), float32.

    The centre is 0 and the corners are 1 away, whatever the shape and resolution.
    """
    shrink = min(1.0, side / min(size))
    reach = math.hypot(*size) / 2
    x, y = (centres(round(each * shrink)) * (each / reach) for each in size)
    return x[None, :], y[:, None]


def centres(count: int) -> Array:
    """The centres of `count` pixels that span -0.5 to 0.5."""
    return (np.arange(count, dtype=np.float32) + 0.5) / count - 0.5


def cover(amount: Array) -> Array:
    """Make a mask from floats, clipped to 0..1."""
    return cv2.addWeighted(amount, 255, amount, 0, 0, dtype=cv2.CV_8U)


def inside(depth: Array, size: Size, feather: float) -> Array:
    """A full-size mask of where `depth` is positive, with an edge at least a pixel wide.

    `depth` and `feather` are in the units of `grid`.
    """
    feather = max(feather, 2.5 / math.hypot(*size))
    depth = resize(depth.astype(np.float32, copy=False), size)
    return cv2.addWeighted(depth, 255 / feather, depth, 0, 127.5, dtype=cv2.CV_8U)


def falloff(distance: Array, reach: float) -> Array:
    """1 at no distance, easing to 0 at `reach`: the profile of a shadow or a glow."""
    near: Array = np.maximum(1 - np.abs(distance) / reach, 0)
    return near * near


def blend(a: Picture, b: Picture, amount: float) -> Picture:
    if amount <= 0 or amount >= 1:
        return b if amount >= 1 else a
    pairs = zip(a, b, strict=True)
    return Picture(*(cv2.addWeighted(p, 1 - amount, q, amount, 0) for p, q in pairs))


def matte(under: Picture, over: Picture, mask: Array) -> Picture:
    """Show `over` through the mask."""
    planes = []
    for below, above, alpha in zip(under, over, _per_plane(mask, under.size), strict=True):
        shown, kept = cv2.multiply(above, alpha, scale=1 / 255), cv2.bitwise_not(alpha)
        cv2.multiply(below, kept, dst=kept, scale=1 / 255)
        planes.append(cv2.add(kept, shown, dst=shown))
    return Picture(*planes)


def _per_plane(mask: Array, size: Size) -> tuple[Array, Array, Array]:
    def fitted(width: int, height: int) -> Array:
        if 1 not in mask.shape:
            return resize(mask, (width, height))
        line = resize(mask, (width, 1) if len(mask) == 1 else (1, height))  # repeating is quicker
        return np.ascontiguousarray(np.broadcast_to(line, (height, width)))

    chroma = fitted(size[0] // 2, size[1] // 2)
    return fitted(*size), chroma, chroma


def tint(picture: Picture, colour: Colour, amount: float | Array) -> Picture:
    """Move towards a colour, evenly or by a float field of any size."""
    pairs = zip(picture, colour, strict=True)
    if not isinstance(amount, np.ndarray):
        return Picture(
            *(cv2.convertScaleAbs(p, alpha=1 - amount, beta=c * amount) for p, c in pairs)
        )
    planes = []
    for (plane, level), kept in zip(
        pairs, _per_plane(cover(1 - amount), picture.size), strict=True
    ):
        dimmed = cv2.multiply(plane, kept, scale=1 / 255)
        planes.append(cv2.addWeighted(dimmed, 1, kept, -level / 255, level, dst=dimmed))
    return Picture(*planes)


def expose(picture: Picture, stops: float) -> Picture:
    """Overexpose as film does: highlights burn out first, and lose their colour."""
    levels = np.clip(_LEVELS, 0, 1)
    lifted = 1 - (1 - levels) ** (2**stops)
    curve = np.clip(np.arange(256) + 219 * (lifted - levels) + 0.5, 0, 255).astype(np.uint8)
    return saturate(picture._replace(y=cv2.LUT(picture.y, curve)), 1 / (1 + 0.25 * stops**2))


def saturate(picture: Picture, gain: float, shift: tuple[float, float] = (0, 0)) -> Picture:
    """Scale the colour, then add `shift` to U and V."""
    u, v = (
        cv2.addWeighted(plane, gain, plane, 0, 128 * (1 - gain) + offset)
        for plane, offset in zip(picture[1:], shift, strict=True)
    )
    return Picture(picture.y, u, v)


def add_light(picture: Picture, light: Picture, gain: float) -> Picture:
    """Project `light` onto the picture (a screen blend), so that nothing clips hard."""
    headroom = cv2.addWeighted(picture.y, -1, picture.y, 0, 235)
    energy = cv2.addWeighted(light.y, gain, light.y, 0, -16 * gain)
    u, v = (
        cv2.addWeighted(own, 1 - 0.25 * gain, other, 0.75 * gain, -64 * gain)
        for own, other in zip(picture[1:], light[1:], strict=True)
    )
    return Picture(cv2.add(picture.y, cv2.multiply(headroom, energy, scale=1 / 219)), u, v)


def span(t: float, start: float, end: float) -> float:
    """Progress through the part of a transition from `start` to `end`."""
    return min(1.0, max(0.0, (t - start) / (end - start)))


def smooth(t: float, start: float = 0.0, end: float = 1.0) -> float:
    """Ease in and out, between `start` and `end`."""
    t = span(t, start, end)
    return t * t * (3 - 2 * t)


def snap(t: float) -> float:
    """Ease in and out hard: most of the way is covered in the middle third."""
    return t**3 / (t**3 + (1 - t) ** 3)


def snap_speed(t: float) -> float:
    """The slope of `snap`, scaled to peak at 1."""
    return (t * (1 - t) / (t**3 + (1 - t) ** 3)) ** 2


def swell(t: float) -> float:
    """Rise from rest to 1 at the middle, and fall back to rest."""
    return math.sin(math.pi * t) ** 2
