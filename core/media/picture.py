"""The in-memory format of a video frame, and functions to scale and fit it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from core.common.arrays import Array, Size

Colour = tuple[float, float, float]  # Y, U, V

BLACK: Colour = (16, 128, 128)
WHITE: Colour = (235, 128, 128)

_ASPECT_TOLERANCE = 1.03  # a sliver of fill looks worse than a sliver cropped
_FILL_SIDE = 48  # pixels; the fill is blurred at this size, so it looks alike at any resolution


def yuv_matrix(red: float, blue: float) -> Array:
    """Return the RGB (0..1) to Y (0..1), UV (-0.5..0.5) matrix for these luma weights."""
    luma = np.array([red, 1 - red - blue, blue])
    return np.stack([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])


# 8-bit RGB to limited-range BT.709 and back, as 3x4 affine maps.
_LINEAR = yuv_matrix(0.2126, 0.0722) * np.array([[219], [224], [224]]) / 255
RGB_TO_YUV = np.column_stack([_LINEAR, BLACK])
YUV_TO_RGB = np.linalg.inv(np.vstack([RGB_TO_YUV, [0, 0, 0, 1]]))[:3]


class Picture(NamedTuple):
    """A frame as three uint8 planes of limited-range BT.709, with 4:2:0 chroma.

    This is what H.264 stores, so most frames go from decoder to encoder unconverted. Functions must
    not modify a picture that they are given.
    """

    y: Array
    u: Array
    v: Array

    @property
    def size(self) -> Size:
        return self.y.shape[1], self.y.shape[0]

    @classmethod
    def from_rgb(cls, rgb: Array) -> Picture:
        """Convert uint8 (height, width, RGB) pixels; both sides must be even."""
        y, u, v = cv2.split(cv2.transform(rgb, RGB_TO_YUV))
        half = rgb.shape[1] // 2, rgb.shape[0] // 2
        return cls(y, resize(u, half), resize(v, half))

    def to_rgb(self) -> Array:
        """Convert to uint8 (height, width, RGB) pixels."""
        return cv2.transform(cv2.merge([resize(plane, self.size) for plane in self]), YUV_TO_RGB)

    def map(self, function: Callable[[Array], Array]) -> Picture:
        """Apply a function to each plane."""
        return Picture(*map(function, self))

    def resized(self, size: Size) -> Picture:
        half = size[0] // 2, size[1] // 2
        return Picture(resize(self.y, size), resize(self.u, half), resize(self.v, half))

    def part(self, left: int, top: int, right: int, bottom: int) -> Picture:
        """Return a view of a rectangle, sharing the picture's memory. Bounds must be even."""
        chroma = np.s_[top // 2 : bottom // 2, left // 2 : right // 2]
        return Picture(self.y[top:bottom, left:right], self.u[chroma], self.v[chroma])

    def paste(self, other: Picture) -> None:
        """Overwrite the pixels in place. Use it only on a picture that the caller created."""
        for plane, pixels in zip(self, other, strict=True):
            plane[:] = pixels

    def middle(self, size: Size) -> Picture:
        """Return a view of the central rectangle of this size."""
        left, top = (2 * ((whole - side) // 4) for whole, side in zip(self.size, size, strict=True))
        return self.part(left, top, left + size[0], top + size[1])


def even(width: float, height: float) -> Size:
    """Round a size to the nearest even width and height, at least 2."""
    return max(2, 2 * int(width / 2 + 0.5)), max(2, 2 * int(height / 2 + 0.5))


def resize(plane: Array, size: Size) -> Array:
    """Scale without aliasing. Exact halvings are OpenCV's fast path, so shrink by those first."""
    while plane.shape[1] >= 2 * size[0] and plane.shape[0] >= 2 * size[1]:
        half = plane.shape[1] // 2, plane.shape[0] // 2
        plane = cv2.resize(plane, half, interpolation=cv2.INTER_LINEAR)
    return plane if (plane.shape[1], plane.shape[0]) == size else cv2.resize(plane, size)


def same_aspect_ratio(a: Size, b: Size) -> bool:
    """Return whether two sizes have the same aspect ratio, within 3%."""
    return 1 / _ASPECT_TOLERANCE <= (a[0] * b[1]) / (a[1] * b[0]) <= _ASPECT_TOLERANCE


def fitted_size(shape: tuple[float, float], frame: Size) -> Size:
    """Return the size to scale a picture to before `fill`.

    It fits inside the frame, or covers the frame if their aspect ratios almost match.
    """
    choose = max if same_aspect_ratio(even(*shape), frame) else min
    scale = choose(frame[0] / shape[0], frame[1] / shape[1])
    return even(shape[0] * scale, shape[1] * scale)


def fill(picture: Picture, frame: Size) -> Picture:
    """Centre a picture of `fitted_size` on a dimmed, blurred enlargement of itself."""
    width, height = picture.size
    if width >= frame[0] and height >= frame[1]:
        return picture.middle(frame)
    scale = min(width / frame[0], height / frame[1])
    shrink = _FILL_SIDE / min(frame)
    small = picture.middle(even(frame[0] * scale, frame[1] * scale)).resized(
        even(frame[0] * shrink, frame[1] * shrink)
    )
    planes = []
    for plane, step, rest in zip(small, (1, 2, 2), (16, 128, 128), strict=True):
        dim = cv2.convertScaleAbs(plane, alpha=0.72, beta=0.28 * rest)
        blurred = cv2.GaussianBlur(dim, (0, 0), 2.6 / step)
        planes.append(resize(blurred, (frame[0] // step, frame[1] // step)))
    canvas = Picture(*planes)
    canvas.middle(picture.size).paste(picture)
    return canvas
