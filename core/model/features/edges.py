"""Reading and measuring a shot's edges: its first and last frames, which a transition overlaps."""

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

# The lowest speeds, per second, at which a viewer sees the camera as moving.
PAN = 0.025
ZOOM = 0.015
_MAX_CALM_ACTIVITY = 0.012
_MIN_BRIGHTNESS_JUMP = 0.22
_MAX_SIMILAR_DISTANCE = 0.1

Edges = tuple[list[Picture], list[Picture]]


class Measures(NamedTuple):
    """The camera motion, brightness and colour of one edge of a shot.

    Attributes:
        right: The picture's speed to the right, in widths a second.
        down: Its speed downward, in heights a second.
        zoom: The log of its magnification a second.
        activity: The mean change of brightness in 0.15 s, where 1 is black to white.
        brightness: The mean luma, from 0 to 1.
        contrast: The standard deviation of the luma.
        blue: The mean blue chroma, from -0.5 to 0.5.
        red: The mean red chroma, from -0.5 to 0.5.
        saturation: The mean length of the chroma, which is 0 for grey.
    """

    right: float
    down: float
    zoom: float
    activity: float
    brightness: float
    contrast: float
    blue: float
    red: float
    saturation: float

    def speeds(self) -> dict[str, float]:
        """Return the speed in each direction, where 1 is the slowest visible speed."""
        right, down, zoom = self.right / PAN, self.down / PAN, self.zoom / ZOOM
        return {"left": -right, "right": right, "up": -down, "down": down, "in": zoom, "out": -zoom}

    @property
    def move(self) -> str | None:
        """The main direction in which the picture moves, or None if it does not."""
        direction, speed = max(self.speeds().items(), key=lambda item: item[1])
        return direction if speed >= 1 else None

    @property
    def calm(self) -> bool:
        """Whether neither the camera nor the content moves visibly."""
        return self.move is None and self.activity < _MAX_CALM_ACTIVITY

    def brightness_jump_to(self, other: "Measures") -> int:
        """Return 1 if `other` is much brighter, -1 if it is much darker, and otherwise 0."""
        change = other.brightness - self.brightness
        return (change > _MIN_BRIGHTNESS_JUMP) - (change < -_MIN_BRIGHTNESS_JUMP)

    def looks_like(self, other: "Measures") -> bool:
        """Return whether two edges are similar in brightness and colour."""
        return self.appearance_distance(other) < _MAX_SIMILAR_DISTANCE

    def appearance_distance(self, other: "Measures") -> float:
        """Return how far two edges differ in brightness, contrast and colour."""
        tone = abs(self.brightness - other.brightness) + abs(self.contrast - other.contrast) / 2
        return tone + 2 * (abs(self.blue - other.blue) + abs(self.red - other.red))


def edge_size(shape: Size, side: int = 0) -> Size:
    """Return the size at which to measure an edge, enlarged if a backbone needs `side` pixels."""
    scale = max(
        (_AREA / (shape[0] * shape[1])) ** 0.5, min(side / min(shape), 4 * side / max(shape))
    )
    return even(max(16, shape[0] * scale), max(16, shape[1] * scale))


def edges_of(length: Fraction, frame: Callable[[int], Picture]) -> Edges:
    """Return a shot's first and last `N_FRAMES` frames, given its frames at `EDGE_FPS`.

    A shorter shot is padded by repeating its last or first frame.
    """
    count = max(1, int(length * EDGE_FPS))
    head = [min(index, count - 1) for index in range(N_FRAMES)]
    tail = [max(index, 0) for index in range(count - N_FRAMES, count)]
    pictures = {index: frame(index) for index in sorted({*head, *tail})}
    return [pictures[index] for index in head], [pictures[index] for index in tail]


def read_edges(shot: Shot, side: int = 0) -> Edges:
    """Decode a shot's head and tail, large enough for a backbone that takes `side` pixels."""
    with closing(ShotReader(shot, edge_size(shot.source.size, side), EDGE_FPS)) as reader:
        return edges_of(shot.length, reader.frame)


def measure(edge: Sequence[Picture]) -> Measures:
    """Measure the camera motion, brightness and colour of an edge."""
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
    """Resize pictures, without cropping, to a backbone's input: uint8 (frames, side, side, RGB)."""
    return np.stack([picture.resized((side, side)).to_rgb() for picture in pictures])
