"""Lens and shutter effects: defocus, motion blur, zoom and distortion."""

import math

import cv2
import numpy as np

from core.common.arrays import Array
from core.media.picture import Picture, even, resize


def defocus(picture: Picture, radius: float) -> Picture:
    """Apply a Gaussian blur whose sigma is `radius`, as a fraction of the diagonal."""

    def blur(plane: Array) -> Array:
        height, width = plane.shape
        sigma = radius * math.hypot(width, height)
        if sigma < 0.3:
            return plane
        shrink = 2 ** max(0, int(math.log2(sigma / 2)))
        small = resize(plane, (max(1, width // shrink), max(1, height // shrink)))
        return resize(cv2.GaussianBlur(small, (0, 0), sigma / shrink), (width, height))

    return picture.map(blur)


def motion_blur(picture: Picture, length: float, *, axis: int) -> Picture:
    """Apply vertical (axis 0) or horizontal (axis 1) blur over `length` of that side (0 to 1)."""

    def blur(plane: Array) -> Array:
        taps = 2 * round(length * plane.shape[axis] / 2) + 1
        return cv2.blur(plane, (taps, 1) if axis else (1, taps)) if taps > 1 else plane

    return picture.map(blur)


def zoom(picture: Picture, scale: float) -> Picture:
    """Magnify about the centre. Below 1, mirror images fill the margin."""

    def magnify(plane: Array) -> Array:
        height, width = plane.shape
        source = plane
        if scale < 1:  # padding first is several times faster than reflecting in the warp
            rows, columns = (math.ceil(side * (1 / scale - 1) / 2) + 1 for side in plane.shape)
            source = cv2.copyMakeBorder(plane, rows, rows, columns, columns, cv2.BORDER_REFLECT)
        left = (width - 1 - scale * (source.shape[1] - 1)) / 2
        top = (height - 1 - scale * (source.shape[0] - 1)) / 2
        matrix = np.array([[scale, 0, left], [0, scale, top]])
        return cv2.warpAffine(source, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)

    return picture.map(magnify)


def zoom_blur(picture: Picture, length: float) -> Picture:
    """Apply radial motion blur over magnifications from 1 to 1 + `length`.

    Each pass averages the picture with a zoomed copy, which doubles the number of taps.
    """
    half_diagonal = math.hypot(*picture.size) / 2
    step = math.log1p(length) / 2
    while step * half_diagonal > 1:
        pairs = zip(picture, zoom(picture, math.exp(step)), strict=True)
        picture = Picture(*(cv2.addWeighted(p, 0.5, q, 0.5, 0) for p, q in pairs))
        step /= 2
    return picture


def downscale(picture: Picture, factor: float) -> Picture:
    """Downscale a picture by `factor`, to speed up work whose result is blurred anyway."""
    return picture.resized(even(picture.size[0] / factor, picture.size[1] / factor))


def distort(picture: Picture, x: Array, y: Array) -> Picture:
    """Sample each pixel from (x, y): float fields of any size, in the units of `paint.grid`."""
    fields = [np.ascontiguousarray(f, np.float32) for f in np.broadcast_arrays(x, y)]

    def remap(*planes: Array) -> list[Array]:
        height, width = planes[0].shape
        half_diagonal = math.hypot(width, height) / 2
        columns, rows = (
            resize(field * half_diagonal + (side - 1) / 2, (width, height))
            for field, side in zip(fields, (width, height), strict=True)
        )
        border = cv2.BORDER_REFLECT
        return [cv2.remap(p, columns, rows, cv2.INTER_LINEAR, borderMode=border) for p in planes]

    return Picture(*remap(picture.y), *remap(picture.u, picture.v))
