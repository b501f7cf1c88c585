"""Wipe transitions, which reveal the next picture through a moving shape."""

import math

import numpy as np

from core.common.arrays import Array
from core.edit.transitions.optics import defocus, downscale
from core.edit.transitions.paint import (
    bell,
    centres,
    distance_mask,
    falloff,
    grid,
    matte,
    smooth,
    tint,
    to_mask,
)
from core.media.picture import BLACK, WHITE, Colour, Picture, resize

_ROSE: Colour = (170, 130, 178)
_GOLD: Colour = (215, 78, 146)
_TURN = 2 * math.pi


def _reveal(
    under: Picture,
    over: Picture,
    depth: Array,
    t: float,
    *,
    feather: float = 0.012,
    halo: tuple[Colour, float, float] = (BLACK, 0.45, 0.12),
) -> Picture:
    """Show `over` where `depth` is positive, edged by a `halo` of (colour, opacity, width)."""
    colour, opacity, reach = halo
    presence = smooth(t, 0, 0.2) * smooth(1 - t, 0, 0.2)
    under = tint(under, colour, opacity * presence * falloff(np.minimum(depth, 0), reach))
    return matte(under, over, distance_mask(depth, under.size, feather))


def _sweep(t: float, end: float, margin: float = 0.03) -> float:
    """Ease from just below 0 to just past `end`, so that a soft edge starts and ends unseen."""
    return smooth(t) * (end + 2 * margin) - margin


def circle_1(a: Picture, b: Picture, t: float) -> Picture:
    return _reveal(a, b, _sweep(t, 1) - np.hypot(*grid(a.size)), t, feather=0.025)


def circle_2(a: Picture, b: Picture, t: float) -> Picture:
    return _reveal(b, a, _sweep(1 - t, 1) - np.hypot(*grid(a.size)), t, feather=0.025)


def heart_1(a: Picture, b: Picture, t: float) -> Picture:
    x, y = grid(a.size)
    scale = 1e-3 + 2.3 * smooth(t) ** 1.7
    # A square on its corner with a disc on each upper side; (p, q) run along those sides.
    p, q = (np.abs(x) - y) / math.sqrt(2), (-np.abs(x) - y) / math.sqrt(2)
    half = 0.42 * scale
    p, q = p + 0.12 * half, q + 0.12 * half
    square = half - np.maximum(np.abs(p), np.abs(q))
    disc = half - np.hypot(p - half, q)
    depth = np.maximum(square, disc) + 0.25 * smooth(t, 0.6, 1) - 0.02 * (1 - smooth(t, 0, 0.2))
    return _reveal(a, b, depth, t, halo=(_ROSE, 0.9, 0.13))


def star_1(a: Picture, b: Picture, t: float) -> Picture:
    x, y = grid(a.size)
    point = _TURN / 5
    angle = np.arctan2(x, -y) - 1.1 * (smooth(t) - 0.4)
    angle = np.abs(angle - point * np.round(angle / point))  # from the nearest point
    # Each edge is a straight line whose normal lies 66 degrees from its point.
    reach = np.hypot(x, y) * np.cos(angle - math.radians(66))
    return _reveal(a, b, 0.92 * smooth(t) ** 1.7 - 0.02 - reach, t, halo=(_GOLD, 0.9, 0.1))


def _sector_depth(x: Array, y: Array, phase: Array, share: float, period: float) -> Array:
    """Return the signed distance into sectors that fill `share` of each `period` radians.

    `phase` is each pixel's angle, in periods.
    """
    offset = phase - share / 2
    angle = (share / 2 - np.abs(offset - np.round(offset))) * period
    depth: Array = np.clip(angle, -1.2, 1.2) * np.hypot(x, y)
    return depth


def clock_wipe(a: Picture, b: Picture, t: float) -> Picture:
    x, y = grid(a.size)
    depth = _sector_depth(x, y, np.arctan2(x, -y) / _TURN, smooth(t), _TURN)
    depth += 0.02 * (smooth(t, 0.85, 1) - smooth(1 - t, 0.85, 1))
    return _reveal(a, b, depth, t, feather=0.025, halo=(BLACK, 0.35, 0.12))


def windmill(a: Picture, b: Picture, t: float) -> Picture:
    x, y = grid(a.size)
    period = _TURN / 4
    angle = np.arctan2(x, -y) + 0.3 * np.hypot(x, y) - 1.1 * smooth(t)
    depth = _sector_depth(x, y, angle / period, smooth(t), period)
    depth += 0.02 * (smooth(t, 0.8, 1) - smooth(1 - t, 0.8, 1))
    return _reveal(a, b, depth, t, feather=0.02, halo=(BLACK, 0.4, 0.08))


def _staggered(t: float, delay: Array, spread: float) -> Array:
    """Return the eased progress of parts that each start at `delay` (0 to 1) times `spread`."""
    own: Array = np.clip((t - spread * delay) / (1 - spread), 0, 1)
    return np.asarray(own * own * (3 - 2 * own))


def blinds(a: Picture, b: Picture, t: float) -> Picture:
    width, height = a.size
    count = 8 if width >= height else 12
    row = (centres(height)[:, None] + 0.5) * count
    slat = np.floor(row)
    opened = _staggered(t, slat / (count - 1), 0.3)
    pitch = 2 * height / math.hypot(width, height) / count
    depth = (0.6 * opened - 0.05 - np.abs(row - slat - 0.5)) * pitch
    return _reveal(a, b, depth, t, feather=0.08 * pitch, halo=(BLACK, 0.5, 0.4 * pitch))


def gradient_wipe(a: Picture, b: Picture, t: float) -> Picture:
    x, y = grid(a.size)
    shape = x.size, y.size
    # The front crosses from the left and runs ahead through the brighter parts.
    shade = 1 - defocus(downscale(a, 4), 0.012).y / np.float32(255)
    order = 0.75 * (centres(x.size)[None, :] + 0.5) + 0.25 * resize(shade, shape)
    amount = _staggered(t, order, 0.68)
    return tint(matte(a, b, to_mask(amount)), WHITE, 0.1 * bell(t) * 4 * amount * (1 - amount))
