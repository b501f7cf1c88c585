"""A virtual camera that augments real footage with a known move and a new colour grade."""

import math
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction

import cv2
import numpy as np

from core.common.arrays import Array, Size
from core.edit.transitions.paint import saturate
from core.media.picture import Picture, even
from core.media.reader import ShotReader
from core.media.source import Shot, Source
from core.model.features.edges import EDGE_FPS, PAN, ZOOM
from core.training.starter.distractors import log_uniform

DIRECTIONS = {
    "left": (-PAN, 0, 0),
    "right": (PAN, 0, 0),
    "up": (0, -PAN, 0),
    "down": (0, PAN, 0),
    "in": (0, 0, ZOOM),
    "out": (0, 0, -ZOOM),
}
SHAPES = ((16, 9), (16, 9), (9, 16), (4, 3), (1, 1), (3, 4), (21, 9))
_CUT = 45  # mean change of luma between frames


def read_scene(
    source: Source,
    random: np.random.Generator,
    seconds: float,
    side: int,
    fps: Fraction = EDGE_FPS,
) -> list[Picture]:
    """Decode a random excerpt, at most `side` pixels on its short side, stopping at any cut."""
    start = Fraction(int(random.uniform(0, max(0, source.duration - seconds)) * 100), 100)
    scale = min(1, side / min(source.size))
    size = even(source.size[0] * scale, source.size[1] * scale)
    with closing(ShotReader(Shot(source, start, Fraction(1)), size, fps)) as reader:
        frames = [reader.frame(0)]
        for index in range(1, int(min(seconds, float(source.duration)) * fps)):
            picture = reader.frame(index)
            if cv2.absdiff(picture.y, frames[-1].y).mean() > _CUT:
                break
            frames.append(picture)
    return frames


def random_size(random: np.random.Generator, side: int) -> Size:
    """Return a size with a random aspect ratio and a short side of `side` pixels."""
    shape = SHAPES[random.integers(len(SHAPES))]
    return even(side * shape[0] / min(shape), side * shape[1] / min(shape))


def random_move(random: np.random.Generator) -> Array:
    """Return random speeds as in `Measures`, from still to a fast move in two directions."""
    move = np.zeros(3)
    for chance in (0.65, 0.15):
        if random.random() < chance:
            direction = list(DIRECTIONS.values())[random.integers(len(DIRECTIONS))]
            move += np.array(direction) * log_uniform(random, 0.3, 24)
    return move


@dataclass(frozen=True)
class Grade:
    """A colour grade, with optional mirroring."""

    mirrored: bool = False
    gamma: float = 1.0
    gain: float = 1.0
    colour: float = 1.0
    cast: tuple[float, float] = (0, 0)

    @classmethod
    def random(cls, random: np.random.Generator) -> "Grade":
        return cls(
            mirrored=random.random() < 0.5,
            gamma=math.exp(random.normal(0, 0.3)),
            gain=min(1.1, random.uniform(0.65, 1.5)),
            colour=0
            if random.random() < 0.06
            else random.uniform(0.6, 1.5) * random.choice([1, 1, -1]),
            cast=(random.normal(0, 4), random.normal(0, 4)),
        )

    def apply(self, picture: Picture) -> Picture:
        levels = np.clip((np.arange(256) - 16) / 219, 0, 1) ** self.gamma * self.gain
        curve = (16.5 + 219 * np.minimum(levels, 1)).astype(np.uint8)
        return saturate(picture._replace(y=cv2.LUT(picture.y, curve)), self.colour, self.cast)


def film(
    scene: list[Picture],
    times: Array,
    size: Size,
    move: Array,
    grade: Grade,
    random: np.random.Generator,
    closest: float = 0.7,
) -> list[Picture]:
    """Render `scene` at `times`, in seconds, through a crop that moves and may shake."""
    middle = (times[0] + times[-1]) / 2
    offsets = (times - middle)[:, None] * move
    offsets[:, :2] += random.normal(0, random.choice([0, 0, 0.0015]), (len(times), 2))
    first = int(random.integers(max(1, len(scene) - int(times[-1] * EDGE_FPS))))
    frames = [scene[min(len(scene) - 1, first + round(time * EDGE_FPS))] for time in times]
    return crop_along_path(frames, offsets, size, grade, random, closest=closest)


def crop_along_path(
    frames: list[Picture],
    offsets: Array,
    size: Size,
    grade: Grade,
    random: np.random.Generator,
    *,
    closest: float = 0.7,
    shutter: float = 0,
) -> list[Picture]:
    """Crop each frame at its offset: widths right, heights down, and log of zoom.

    The window is at least `closest` of the largest that stays inside the scene throughout.
    `shutter` is the share of a frame's time for which a move blurs it.
    """
    whole = np.array(frames[0].size)
    reach = np.exp(-offsets[:, 2]).max() + 2 * np.abs(offsets[:, :2]).max(axis=0)
    scale = (whole / (size * reach)).min() * random.uniform(closest, 1)  # to a window's pixel
    centre = whole / 2 + (whole - size * reach * scale) * random.uniform(-0.5, 0.5, 2)
    shrink = 2 ** max(0, round(math.log2(scale)))
    small = even(*whole / shrink)
    flip = np.array([-1 if grade.mirrored else 1, 1])
    blurs = np.abs(np.diff(offsets[:, :2], axis=0, prepend=offsets[:1, :2])) * size * shutter

    pictures = []
    for frame, offset, blur_size in zip(frames, offsets, blurs, strict=True):
        step = flip * scale * math.exp(-offset[2]) / shrink
        origin = (centre - flip * offset[:2] * size * scale) / shrink - step * size / 2
        planes = []
        for plane, divisor in zip(frame.resized(small), (1, 2, 2), strict=True):
            matrix = np.column_stack([np.diag(step), origin / divisor + (step - 1) / 2])
            shape = size[0] // divisor, size[1] // divisor
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            seen = cv2.warpAffine(
                plane, matrix, shape, flags=flags, borderMode=cv2.BORDER_REPLICATE
            )
            planes.append(
                cv2.blur(seen, [int(s / divisor) | 1 for s in blur_size]) if shutter else seen
            )
        pictures.append(grade.apply(Picture(*planes)))
    return pictures
