"""Hard negatives: events within a shot that are not transitions. Real footage has too few."""

import math
import string
from collections.abc import Sequence

import cv2
import numpy as np

from core.common.arrays import Array, Size
from core.edit.transitions.paint import smooth, snap
from core.media.picture import Picture, even, resize

Random = np.random.Generator


def log_uniform(random: Random, least: float, most: float) -> float:
    return math.exp(random.uniform(math.log(least), math.log(most)))


def smooth_noise(random: Random, count: int, period: float, width: int = 1) -> Array:
    """Return a smooth random curve of unit size, as (count, width), that turns each `period`."""
    knots = random.normal(size=(int(count / period) + 3, width))
    stretched = cv2.resize(
        knots, (width, max(count, round(len(knots) * period))), None, 0, 0, cv2.INTER_CUBIC
    )
    first = random.integers(len(stretched) - count + 1)
    return stretched[first : first + count]


def camera_path(random: Random, count: int) -> Array:
    """Return (right, down, log zoom) offsets per frame, with drift, shake and sudden swings."""
    speeds = np.zeros((count, 3))
    if random.random() < 0.6:
        speeds += random.normal(size=3) * (random.random(3) < 0.6) * log_uniform(random, 5e-4, 0.02)
    if random.random() < 0.4:
        speeds += (
            smooth_noise(random, count, log_uniform(random, 2, 20), 3)
            * log_uniform(random, 0.001, 0.025)
            * (1, 1, 0.4)
        )
    if random.random() < 0.25:
        width = log_uniform(random, 1.5, 8)
        burst = np.exp(-(((np.arange(count) - random.uniform(0, count)) / width) ** 2) / 2)
        way = np.eye(3)[random.choice(3, p=(0.5, 0.2, 0.3))] + random.normal(0, 0.15, 3)
        speeds += np.outer(burst / width / 2.5, way) * random.uniform(-1.2, 1.2)
    return _bounded(speeds.cumsum(0))


def deliberate_path(random: Random, count: int) -> Array:
    """Return offsets for pans and zooms that start and end at rest, as moving transitions do."""
    offsets = camera_path(random, count) * random.choice([0, 0, 0.1, 0.4])
    for _ in range(1 + random.integers(1 + count // 45)):
        frames = min(count, log_uniform(random, 5, 70))
        along = np.clip((np.arange(count) - random.uniform(0, count - frames)) / frames, 0, 1)
        ease = (float, smooth, smooth, snap)[random.integers(4)]
        way = np.eye(3)[random.choice(3, p=(0.45, 0.2, 0.35))] * random.choice([-1, 1])
        way += random.normal(0, random.choice([0, 0.2]), 3)
        offsets += np.outer([ease(t) for t in along], way * (1, 1, 0.6)) * random.uniform(0.2, 2.2)
    return _bounded(offsets)


def _bounded(offsets: Array) -> Array:
    offsets -= (offsets.max(0) + offsets.min(0)) / 2
    return np.asarray(offsets / np.maximum(1, np.abs(offsets).max(0) / (1, 1, 0.6)))


def overlay(picture: Picture, top: Picture, alpha: Array) -> Picture:
    """Blend `top` over a picture. `alpha` is float32 in 0..1, at the size of the luma."""
    half = resize(alpha, picture.u.shape[::-1])
    layers = zip(picture, top, (alpha, half, half), strict=True)
    return Picture(
        *(cv2.blendLinear(under, over, 1 - share, share) for under, over, share in layers)
    )


def flat(size: Size, colour: Sequence[float]) -> Picture:
    """Return a picture of one YUV colour."""
    shapes = size[::-1], *[(size[1] // 2, size[0] // 2)] * 2
    return Picture(
        *(np.full(shape, level, np.uint8) for shape, level in zip(shapes, colour, strict=True))
    )


def add_occluder(
    pictures: list[Picture], texture: Picture, random: Random, max_radius: float
) -> list[Picture]:
    """Add a blob, textured with `texture`, that moves, turns and changes shape.

    `max_radius` bounds its radius, as a share of the frame's short side.
    """
    count, size = len(pictures), pictures[0].size
    period, radius = log_uniform(random, 5, 40), log_uniform(random, 0.08, max_radius)
    places = random.uniform(0.2, 0.8, 2) + smooth_noise(random, count, period, 2) * random.uniform(
        0.03, 0.35
    )
    if random.random() < 0.3:  # it crosses the frame
        pace = random.normal(size=2) * (1, 0.4) * log_uniform(random, 0.01, 0.12)
        places += np.outer(np.arange(count) - random.uniform(0, count), pace)
    turns = smooth_noise(random, count, period)[:, 0] * random.uniform(0, 40)
    scales = np.exp(smooth_noise(random, count, period)[:, 0] * random.uniform(0, 0.25))
    angles = np.linspace(0, 2 * math.pi, 24, endpoint=False)
    ragged = 0.25 * smooth_noise(random, 24, random.uniform(1, 5))[:, 0]
    reaches = np.exp(ragged + smooth_noise(random, count, period / 2, 24) * random.uniform(0, 0.2))
    rays = (
        np.c_[np.cos(angles), np.sin(angles)]
        * np.exp(random.normal(0, 0.3, 2))
        * radius
        * min(size)
    )
    texture, soft = texture.resized(even(2 * size[0], 2 * size[1])), random.choice([1, 2, 3, 6])
    opacity = 1 if random.random() < 0.9 else random.uniform(0.3, 0.8)  # smoke, or a reflection

    result = []
    for picture, place, turn, scale, reach in zip(
        pictures, places, turns, scales, reaches, strict=True
    ):
        matrix = cv2.getRotationMatrix2D(size, turn, scale)
        matrix[:, 2] += (place - 1) * size
        outline = (rays * reach[:, None]) @ matrix[:, :2].T + place * size
        mask = np.zeros(size[::-1], np.uint8)
        cv2.fillPoly(mask, [(16 * outline).astype(np.int32)], (255,), cv2.LINE_AA, 4)
        moved = (
            cv2.warpAffine(
                plane, matrix / (1, 1, step), like.shape[::-1], borderMode=cv2.BORDER_REFLECT
            )
            for plane, like, step in zip(texture, picture, (1, 2, 2), strict=True)
        )
        alpha = cv2.blur(mask, (int(soft),) * 2).astype(np.float32) * np.float32(opacity / 255)
        result.append(overlay(picture, Picture(*moved), alpha))
    return result


def _pulse(random: Random, count: int, rise: float, fall: float) -> Array:
    since = np.arange(count) - random.integers(count)
    return np.asarray(np.exp(-((since / np.where(since < 0, rise, fall)) ** 2)))


def change_light(pictures: list[Picture], random: Random) -> list[Picture]:
    """Add a flash, a flicker, or a gradual or sudden change of exposure."""
    count, kind = len(pictures), random.random()
    stops, glare = np.zeros(count), np.zeros(count)
    if kind < 0.55:
        for _ in range(random.integers(1, 4)):
            pulse = _pulse(random, count, log_uniform(random, 0.2, 3), log_uniform(random, 0.3, 6))
            if random.random() < 0.3:
                pulse = pulse > 0.3
            stops += pulse * random.uniform(0, 2)
            glare += pulse * random.choice([0, random.random(), 1], p=(0.3, 0.45, 0.25))
    elif kind < 0.85:
        stops = smooth_noise(random, count, log_uniform(random, 1, 30))[:, 0] * random.uniform(
            0.1, 0.6
        )
    else:
        after = (np.arange(count) - random.integers(count)) / log_uniform(random, 0.3, 15)
        stops = np.tanh(after) * random.uniform(-0.7, 0.7)
    size, white = pictures[0].size, flat(pictures[0].size, (235, 128, 128))
    where = np.ones(size[::-1], np.float32)
    if random.random() < 0.4:  # it lights only a part
        where = cv2.resize(random.uniform(-0.3, 1.3, (3, 3)).astype("f4"), size).clip(0, 1)
    result = []
    for picture, gain, share in zip(pictures, 2**stops, glare.clip(0, 1), strict=True):
        curve = np.clip(16 + (np.arange(256) - 16) * gain, 16, 235).astype(np.uint8)
        lit = overlay(
            picture._replace(y=cv2.LUT(picture.y, curve)), white, np.full_like(where, share)
        )
        result.append(overlay(picture, lit, where))
    return result


def pull_focus(pictures: list[Picture], random: Random) -> list[Picture]:
    """Blur the pictures for a while, as if the camera lost focus."""
    blurs = _pulse(random, len(pictures), *random.uniform(3, 20, 2)) * random.uniform(0.5, 3) + 0.01
    return [
        p._replace(y=cv2.GaussianBlur(p.y, (0, 0), b)) for p, b in zip(pictures, blurs, strict=True)
    ]


def add_caption(pictures: list[Picture], random: Random, *, lasting: bool = False) -> list[Picture]:
    """Add random text that pops or fades in and out, or stays throughout if `lasting`."""
    count, size = len(pictures), pictures[0].size
    mask = np.zeros((2 * size[1], 2 * size[0]), np.uint8)
    scale, top = random.uniform(0.25, 0.9) * min(size) / 72, random.uniform(0.25, 0.9)
    for line in range(random.integers(1, 4)):
        words = "".join(random.choice(list(string.ascii_letters + " " * 8), random.integers(4, 18)))
        place = int(random.uniform(0.1, 0.6) * size[0]), int(2 * top * size[1] + 30 * scale * line)
        cv2.putText(
            mask, words, place, cv2.FONT_HERSHEY_SIMPLEX, scale, (255,), int(random.integers(1, 3))
        )
    alpha = resize(mask, size).astype(np.float32) / 255
    ink = flat(size, (random.uniform(170, 235), *random.normal(128, 8, 2)))
    first, last = (
        (-math.inf, math.inf) if lasting else np.sort(random.uniform(-0.3, 1.3, 2) * count)
    )
    numbers = np.arange(count)
    shares = np.clip(
        np.minimum(numbers - first, last - numbers) / random.choice([0.01, 5, 12]), 0, 1
    )
    return [overlay(p, ink, alpha * np.float32(s)) for p, s in zip(pictures, shares, strict=True)]
