"""Blending, masking, colour adjustment and easing functions for transitions.

Masks are uint8 planes of any size, where 255 is opaque.
"""

import math

import cv2
import numpy as np

from core.common.arrays import Array, Size
from core.media.picture import Colour, Picture, resize

_LEVELS = (np.arange(256) - 16) / 219
_FIELD_SIDE = 360  # pixels; shapes are drawn as smooth fields, which scale up without loss


def grid(size: Size, side: int = _FIELD_SIDE) -> tuple[Array, Array]:
    """Return float32 drawing coordinates: x as (1, columns) and y as (rows, 1).

    The centre is 0 and the corners are 1 away, whatever the aspect ratio and resolution.
    """
    shrink = min(1.0, side / min(size))
    half_diagonal = math.hypot(*size) / 2
    x, y = (centres(round(each * shrink)) * (each / half_diagonal) for each in size)
    return x[None, :], y[:, None]


def centres(count: int) -> Array:
    """Return the centres of `count` pixels that span -0.5 to 0.5."""
    return (np.arange(count, dtype=np.float32) + 0.5) / count - 0.5


def to_mask(amount: Array) -> Array:
    """Convert float opacities, clipped to 0..1, to a mask."""
    return cv2.addWeighted(amount, 255, amount, 0, 0, dtype=cv2.CV_8U)


def distance_mask(depth: Array, size: Size, feather: float) -> Array:
    """Return a full-size mask of where `depth` is positive, feathered by at least a pixel.

    `depth` is a signed distance field. It and `feather` are in the units of `grid`.
    """
    feather = max(feather, 2.5 / math.hypot(*size))
    depth = resize(depth.astype(np.float32, copy=False), size)
    return cv2.addWeighted(depth, 255 / feather, depth, 0, 127.5, dtype=cv2.CV_8U)


def falloff(distance: Array, reach: float) -> Array:
    """Return a shadow or glow profile: 1 at distance 0, easing to 0 at `reach`."""
    near: Array = np.maximum(1 - np.abs(distance) / reach, 0)
    return near * near


def blend(a: Picture, b: Picture, amount: float) -> Picture:
    """Cross-dissolve from `a` (at `amount` 0) to `b` (at 1)."""
    if amount <= 0 or amount >= 1:
        return b if amount >= 1 else a
    pairs = zip(a, b, strict=True)
    return Picture(*(cv2.addWeighted(p, 1 - amount, q, amount, 0) for p, q in pairs))


def matte(under: Picture, over: Picture, mask: Array) -> Picture:
    """Composite `over` on `under` through a mask."""
    planes = []
    for below, above, alpha in zip(under, over, _per_plane(mask, under.size), strict=True):
        shown, kept = cv2.multiply(above, alpha, scale=1 / 255), cv2.bitwise_not(alpha)
        cv2.multiply(below, kept, dst=kept, scale=1 / 255)
        planes.append(cv2.add(kept, shown, dst=shown))
    return Picture(*planes)


def _per_plane(mask: Array, size: Size) -> tuple[Array, Array, Array]:
    """Resize a mask for the Y, U and V planes of a picture."""

    def fitted(width: int, height: int) -> Array:
        if 1 not in mask.shape:
            return resize(mask, (width, height))
        line = resize(mask, (width, 1) if len(mask) == 1 else (1, height))  # repeating is quicker
        return np.ascontiguousarray(np.broadcast_to(line, (height, width)))

    chroma = fitted(size[0] // 2, size[1] // 2)
    return fitted(*size), chroma, chroma


def tint(picture: Picture, colour: Colour, amount: float | Array) -> Picture:
    """Blend towards a colour by `amount`: a number, or a float field of any size."""
    pairs = zip(picture, colour, strict=True)
    if not isinstance(amount, np.ndarray):
        return Picture(
            *(cv2.convertScaleAbs(p, alpha=1 - amount, beta=c * amount) for p, c in pairs)
        )
    planes = []
    for (plane, level), kept in zip(
        pairs, _per_plane(to_mask(1 - amount), picture.size), strict=True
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
    """Multiply the saturation by `gain`, then add `shift` to U and V."""
    u, v = (
        cv2.addWeighted(plane, gain, plane, 0, 128 * (1 - gain) + offset)
        for plane, offset in zip(picture[1:], shift, strict=True)
    )
    return Picture(picture.y, u, v)


def add_light(picture: Picture, light: Picture, gain: float) -> Picture:
    """Screen-blend `light` onto the picture, which avoids hard clipping."""
    headroom = cv2.addWeighted(picture.y, -1, picture.y, 0, 235)
    energy = cv2.addWeighted(light.y, gain, light.y, 0, -16 * gain)
    u, v = (
        cv2.addWeighted(own, 1 - 0.25 * gain, other, 0.75 * gain, -64 * gain)
        for own, other in zip(picture[1:], light[1:], strict=True)
    )
    return Picture(cv2.add(picture.y, cv2.multiply(headroom, energy, scale=1 / 219)), u, v)


def span(t: float, start: float, end: float) -> float:
    """Return linear progress, from 0 to 1, between `start` and `end`."""
    return min(1.0, max(0.0, (t - start) / (end - start)))


def smooth(t: float, start: float = 0.0, end: float = 1.0) -> float:
    """Ease in and out (smoothstep) between `start` and `end`."""
    t = span(t, start, end)
    return t * t * (3 - 2 * t)


def snap(t: float) -> float:
    """Ease in and out sharply: most of the change happens in the middle third."""
    return t**3 / (t**3 + (1 - t) ** 3)


def snap_speed(t: float) -> float:
    """Return the derivative of `snap`, scaled to peak at 1."""
    return (t * (1 - t) / (t**3 + (1 - t) ** 3)) ** 2


def bell(t: float) -> float:
    """Return a bell curve that is 0 at both ends and 1 in the middle."""
    return math.sin(math.pi * t) ** 2
