"""Dissolve transitions: fades, flashes, blurs and colour effects."""

import cv2
import numpy as np

from core.common.arrays import Array
from core.edit.transitions.optics import defocus, distort, downscale, zoom
from core.edit.transitions.paint import (
    add_light,
    bell,
    blend,
    expose,
    falloff,
    grid,
    matte,
    saturate,
    smooth,
    tint,
    to_mask,
)
from core.media.picture import BLACK, WHITE, Colour, Picture, resize

_AMBER: Colour = (205, 84, 160)
_MIST: Colour = (215, 140, 120)
_CLOUD = np.random.RandomState(7).rand(3, 24, 24).astype(np.float32)


def mix(a: Picture, b: Picture, t: float) -> Picture:
    return blend(a, b, (t + smooth(t)) / 2)


def black_fade(a: Picture, b: Picture, t: float) -> Picture:
    return tint(a if t < 0.5 else b, BLACK, smooth(min(t, 1 - t), 0, 0.48))


def white_flash(a: Picture, b: Picture, t: float) -> Picture:
    intensity = (1 - abs(2 * t - 1)) ** 2
    lit = expose(blend(a, b, smooth(t, 0.45, 0.55)), 3.5 * intensity)
    return tint(lit, WHITE, smooth(intensity, 0.15, 0.85))


def blanch(a: Picture, b: Picture, t: float) -> Picture:
    wash = bell(t) ** 0.85
    return tint(saturate(blend(a, b, smooth(t, 0.3, 0.7)), 1 - 0.3 * wash), WHITE, 0.72 * wash)


def floodlight(a: Picture, b: Picture, t: float) -> Picture:
    intensity = bell(t)
    base = blend(a, b, smooth(t, 0.35, 0.65))
    glow = saturate(expose(defocus(downscale(base, 4), 0.022), 0.9 * intensity), 1.7, (-5, 4))
    lit = add_light(base, glow.resized(a.size), intensity)
    x, y = grid(a.size)
    return tint(lit, (235, 122, 131), 0.8 * intensity * falloff(np.hypot(x, y + 0.25), 1.25))


def superimpose(a: Picture, b: Picture, t: float) -> Picture:
    # Both pictures are at full strength in the middle; a dissolve has each at half.
    if t < 0.5:
        return add_light(a, b, smooth(t, 0, 0.48))
    return add_light(b, a, smooth(1 - t, 0, 0.48))


def blur(a: Picture, b: Picture, t: float) -> Picture:
    return defocus(blend(a, b, smooth(t, 0.3, 0.7)), 0.02 * bell(t) ** 1.3)


def dissolve_1(a: Picture, b: Picture, t: float) -> Picture:
    x, y = (axis[::2, ::2] for axis in grid(a.size))
    order = 0.62 * _cloud(x, y, 0, 1.7) + 0.26 * _cloud(x, y, 1, 4) + 0.12 * _cloud(x, y, 2, 9)
    amount = np.clip((t * 1.3 - 0.15 - order) / 0.6 + 0.5, 0, 1)
    amount = np.clip(amount, smooth(t, 0.75, 1), smooth(t, 0, 0.25))
    base = matte(a, b, to_mask(amount * amount * (3 - 2 * amount)))
    # A glow runs along the dissolving front, from rose through violet to blue.
    hue = 1.7 - 2.6 * amount + 0.7 * x
    glow = (4 * amount * (1 - amount)) ** 2
    u, v = (to_mask(0.5 + 0.17 * wave) for wave in (np.cos(hue), np.sin(hue)))
    ink = Picture(
        cv2.convertScaleAbs(base.y, alpha=0.62, beta=88),
        *(resize(p, a.u.shape[::-1]) for p in (u, v)),
    )
    return matte(base, ink, to_mask(0.85 * glow))


def _cloud(x: Array, y: Array, layer: int, frequency: float) -> Array:
    """Return smooth noise in about 0..1, with `frequency` bumps per unit of the grid."""
    columns, rows = (f.copy() for f in np.broadcast_arrays(x * frequency + 12, y * frequency + 12))
    fine = cv2.resize(_CLOUD[layer], None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)
    return np.asarray(
        cv2.remap(fine, columns * 8, rows * 8, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    )


def memory_1(a: Picture, b: Picture, t: float) -> Picture:
    strength = bell(t) ** 0.8
    base = blend(a, b, smooth(t, 0.3, 0.7))
    ghost = zoom(defocus(downscale(base, 4), 0.006), 1 + 0.09 * strength).resized(a.size)
    soft = expose(blend(base, ghost, 0.45 * strength), 0.6 * strength)
    aged = saturate(soft, 1 - 0.7 * strength, (-13 * strength, 10 * strength))
    x, y = grid(a.size)
    framed = tint(aged, (30, 120, 136), 0.6 * strength * (x * x + y * y))
    leak = falloff(np.hypot(x - 1.3 * (t - 0.5) * 2, 0.55 * (y + 0.3)), 0.95)
    return tint(framed, _AMBER, 0.95 * strength * leak)


def memory_2(a: Picture, b: Picture, t: float) -> Picture:
    strength = bell(t)
    x, y = grid(a.size)
    radius = np.hypot(x, y)
    wave = np.sin(24 * radius - 14 * t)
    push = 1 - 0.05 * strength + 0.028 * strength * wave / (radius + 0.15)
    factor = 2 if strength > 0.3 and min(a.size) >= 720 else 1  # the mist hides fine detail
    rippled = distort(downscale(blend(a, b, smooth(t, 0.3, 0.7)), factor), x * push, y * push)
    cool = saturate(
        defocus(rippled, 0.002 * strength), 1 - 0.5 * strength, (7 * strength, -5 * strength)
    )
    return tint(cool, _MIST, strength * (0.14 + 0.75 * radius * radius + 0.07 * wave)).resized(
        a.size
    )


def kaleidoscope(a: Picture, b: Picture, t: float) -> Picture:
    x, y = grid(a.size)
    radius = np.hypot(x, y)
    wedge = np.pi / 3
    angle = np.arctan2(y, x) - 1.2 * t
    angle = np.abs(angle - wedge * np.round(angle / wedge)) + 1.6 * t - 0.8
    mirrored = []
    for axis, wave in ((x, np.cos(angle)), (y, np.sin(angle))):
        # Outer mirrors along the picture's own edges keep every sample inside it.
        edge = 0.98 * float(axis.max())
        place = (1.9 - 0.8 * t) * radius * wave + edge
        mirrored.append(np.abs(place - 4 * edge * np.round(place / (4 * edge))) - edge)
    source = downscale(blend(a, b, smooth(t, 0.42, 0.58)), 2 if min(a.size) >= 720 else 1)
    pattern = distort(source, *mirrored).resized(a.size)
    # The pattern blooms from the centre, and the next picture blooms out of it.
    front = 1.4 * (smooth(t, 0, 0.4) if t < 0.5 else smooth(t, 0.6, 1))
    mask = to_mask((front - radius) / 0.4)
    return matte(a, pattern, mask) if t < 0.5 else matte(pattern, b, mask)
