"""Transitions that move the picture in 2D: zooms, whip pans, splits and squeezes."""

import math

import numpy as np

from core.common.arrays import Array
from core.edit.transitions.optics import downscale, motion_blur, zoom, zoom_blur
from core.edit.transitions.paint import (
    bell,
    blend,
    centres,
    falloff,
    matte,
    smooth,
    snap,
    snap_speed,
    tint,
    to_mask,
)
from core.media.picture import BLACK, Picture, even, resize


def pull_in(a: Picture, b: Picture, t: float) -> Picture:
    return _zoom_through(a, b, t, leave=4.0, arrive=0.45)


def pull_out(a: Picture, b: Picture, t: float) -> Picture:
    return _zoom_through(a, b, t, leave=0.45, arrive=4.0)


def _zoom_through(a: Picture, b: Picture, t: float, *, leave: float, arrive: float) -> Picture:
    """Scale `a` from 1 towards `leave`, and `b` from `arrive` to 1, swapping at top speed."""
    size, along, swap = a.size, snap(t), smooth(t, 0.4, 0.6)
    length = 0.32 * snap_speed(t) ** 1.3
    # The streaks hide fine detail, so a longer streak may be drawn at a lower resolution.
    pixels = length * math.hypot(*size) / 2
    factor = 4 if pixels > 40 and min(size) >= 720 else 2 if pixels > 4 and min(size) >= 360 else 1
    shots = [
        zoom(downscale(picture, factor), scale)
        for picture, scale, shown in (
            (a, leave**along, swap < 1),
            (b, arrive ** (1 - along), swap > 0),
        )
        if shown
    ]
    return zoom_blur(blend(shots[0], shots[-1], swap), length).resized(size)


def left(a: Picture, b: Picture, t: float) -> Picture:
    return _whip(a, b, snap(t), snap_speed(t), axis=1)


def right(a: Picture, b: Picture, t: float) -> Picture:
    return _whip(b, a, 1 - snap(t), snap_speed(t), axis=1)


def down(a: Picture, b: Picture, t: float) -> Picture:
    return _whip(b, a, 1 - snap(t), snap_speed(t), axis=0)


def _whip(first: Picture, second: Picture, along: float, speed: float, *, axis: int) -> Picture:
    """Pan across two adjacent pictures with motion blur, `along` (0 to 1) of the way."""
    offset = round(along * first.u.shape[axis])
    planes = []
    for p, q, step in zip(first, second, (2, 1, 1), strict=True):
        parts = np.split(p, [offset * step], axis)[1], np.split(q, [offset * step], axis)[0]
        planes.append(np.concatenate(parts, axis))
    picture, (width, height) = Picture(*planes), first.size
    if min(first.size) >= 720 and speed > 0.1:  # motion blur hides fine detail
        picture = picture.resized(even(width / 4, height) if axis else even(width, height / 4))
    # Two box blurs make a trail that tapers, as a real shutter's does.
    trail = motion_blur(motion_blur(picture, 0.24 * speed, axis=axis), 0.1 * speed, axis=axis)
    return trail.resized(first.size)


def open_(a: Picture, b: Picture, t: float) -> Picture:
    gap = smooth(t) ** 1.3
    offset = round(gap * a.u.shape[0] / 2)

    def part(plane: Array) -> Array:
        height = plane.shape[0]
        middle, shift = height // 2, offset * height // a.u.shape[0]
        rows = np.arange(height)
        upper, lower = np.minimum(rows + shift, middle - 1), np.maximum(rows - shift, middle)
        return np.asarray(plane.take(np.where(rows < middle, upper, lower), axis=0))

    length = 0.035 * bell(t)
    depth = np.abs(centres(a.size[1]))[:, None] - (gap * 0.502 - 0.001)
    return _lay_over(
        b, motion_blur(a.map(part), length, axis=0), depth, length, 1 - smooth(t, 0.7, 1)
    )


def squeeze(a: Picture, b: Picture, t: float) -> Picture:
    share = 1 - smooth(t) ** 1.2

    def narrow(plane: Array) -> Array:
        height, width = plane.shape
        margin = min(int(width * (1 - share) / 2), (width - 1) // 2)
        kept = resize(plane, (width - 2 * margin, height))
        return np.pad(kept, ((0, 0), (margin, margin)), mode="edge")

    length = 0.02 * bell(t)
    depth = share * 0.502 - 0.001 - np.abs(centres(a.size[0]))[None, :]
    return _lay_over(
        b, motion_blur(a.map(narrow), length, axis=1), depth, length, 1 - smooth(t, 0.6, 1)
    )


def _lay_over(under: Picture, over: Picture, depth: Array, blur: float, shadow: float) -> Picture:
    """Show `over` where `depth` (one row or column) is positive, casting a shadow beyond it."""
    shaded = tint(under, BLACK, 0.55 * shadow * falloff(np.minimum(depth, 0), 0.14))
    return matte(shaded, over, to_mask(depth / max(blur, 0.002) + 0.5))
