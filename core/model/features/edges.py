"""A shot's edges: its first and last moments, which are what a transition touches."""

from collections.abc import Callable, Sequence
from contextlib import closing
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from core.common.arrays import Array, Size
from core.media.picture import Picture, even
from core.media.reader import ShotReader
from core.media.source import Shot
from core.model.features.motion import camera_motion

N_FRAMES = 16
EDGE_FPS = Fraction(20)
_AREA = 256 * 144  # pixels at which an edge is measured

# The speeds, each second, from which a viewer sees the camera as moving.
PAN = 0.025
ZOOM = 0.015
_CALM = 0.012
_JUMP = 0.22
_ALIKE = 0.1

Edges = tuple[list[Picture], list[Picture]]


class Measures(NamedTuple):
    right: float  # the picture's speed, in widths a second
    down: float  # in heights a second
    zoom: float  # log of magnification a second
    activity: float  # mean change of brightness in 0.15 s, where 1 is black to white
    brightness: float  # 0 to 1
    contrast: float
    blue: float  # mean chroma, -0.5 to 0.5
    red: float
    saturation: float

    def speeds(self) -> dict[str, float]:
        """The speed in each direction, where 1 is just enough to be seen."""
        right, down, zoom = self.right / PAN, self.down / PAN, self.zoom / ZOOM
        return {"left": -right, "right": right, "up": -down, "down": down, "in": zoom, "out": -zoom}

    @property
    def move(self) -> str | None:
        """The main way that the picture moves, if it does."""
        direction, speed = max(self.speeds().items(), key=lambda item: item[1])
        return direction if speed >= 1 else None

    @property
    def calm(self) -> bool:
        return self.move is None and self.activity < _CALM

    def jump_to(self, other: "Measures") -> int:
        """1 if the other is much brighter, -1 if it is much darker, else 0."""
        change = other.brightness - self.brightness
        return (change > _JUMP) - (change < -_JUMP)

    def looks_like(self, other: "Measures") -> bool:
        return self.unlikeness(other) < _ALIKE

    def unlikeness(self, other: "Measures") -> float:
        tone = abs(self.brightness - other.brightness) + abs(self.contrast - other.contrast) / 2
        return tone + 2 * (abs(self.blue - other.blue) + abs(self.red - other.red))


def edge_size(shape: Size, side: int = 0) -> Size:
    """The size at which an edge is measured, or a larger one if a backbone takes `side` pixels."""
    scale = max(
        (_AREA / (shape[0] * shape[1])) ** 0.5, min(side / min(shape), 4 * side / max(shape))
    )
    return even(max(16, shape[0] * scale), max(16, shape[1] * scale))


def edges_of(length: Fraction, frame: Callable[[int], Picture]) -> Edges:
    """The head and the tail, `N_FRAMES` each, given a shot's frames at `EDGE_FPS`.

    A short shot holds an end.
    """
    count = max(1, int(length * EDGE_FPS))
    head = [min(index, count - 1) for index in range(N_FRAMES)]
    tail = [max(index, 0) for index in range(count - N_FRAMES, count)]
    pictures = {index: frame(index) for index in sorted({*head, *tail})}
    return [pictures[index] for index in head], [pictures[index] for index in tail]


def read_edges(shot: Shot, side: int = 0) -> Edges:
    with closing(ShotReader(shot, edge_size(shot.source.size, side), EDGE_FPS)) as reader:
        return edges_of(shot.length, reader.frame)


def measure(edge: Sequence[Picture]) -> Measures:
    sampled = edge[::3]
    if (size := edge[0].size)[0] * size[1] > 1.2 * _AREA:
        sampled = [picture.resized(edge_size(size)) for picture in sampled]
    greys = [np.ascontiguousarray(picture.y) for picture in sampled]
    luma = (np.array(greys, np.float32) - 16) / 219
    blue, red = ((np.array([p[i] for p in sampled], np.float32) - 128) / 224 for i in (1, 2))
    look = (
        np.abs(np.diff(luma, axis=0)).mean(),
        luma.mean(),
        luma.std(),
        blue.mean(),
        red.mean(),
        np.hypot(blue, red).mean(),
    )
    return Measures(*camera_motion(greys, float((len(edge) - 1) / EDGE_FPS)), *map(float, look))


def thumbnails(pictures: Sequence[Picture], side: int) -> Array:
    """What a backbone takes: uint8 (frames, side, side, RGB), squashed so nothing is cropped."""
    return np.stack([picture.resized((side, side)).to_rgb() for picture in pictures])
