"""What a lens and a shutter do: defocus, streaks, zoom and distortion."""

import math

import cv2
import numpy as np

from core.common.arrays import Array
from core.media.picture import Picture, even, resize


def defocus(picture: Picture, radius: float) -> Picture:
    """Gaussian blur; `radius` is a share of the diagonal."""

    def blur(plane: Array) -> Array:
        height, width = plane.shape
        sigma = radius * math.hypot(width, height)
        if sigma < 0.3:
            return plane
        shrink = 2 ** max(0, int(math.log2(sigma / 2)))
        small = resize(plane, (max(1, width // shrink), max(1, height // shrink)))
        return resize(cv2.GaussianBlur(small, (0, 0), sigma / shrink), (width, height))

    return picture.map(blur)


def streak(picture: Picture, length: float, *, axis: int) -> Picture:
    """Motion blur down (axis 0) or across (axis 1); `length` is a share of that side."""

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


def zoom_streak(picture: Picture, length: float) -> Picture:
    """Radial motion blur over a magnification of 1 to 1 + `length`.

    Each pass averages the picture with a zoomed copy, which doubles the number of taps.
    """
    reach = math.hypot(*picture.size) / 2
    step = math.log1p(length) / 2
    while step * reach > 1:
        pairs = zip(picture, zoom(picture, math.exp(step)), strict=True)
        picture = Picture(*(cv2.addWeighted(p, 0.5, q, 0.5, 0) for p, q in pairs))
        step /= 2
    return picture


def reduced(picture: Picture, factor: float) -> Picture:
    """A smaller copy, for work whose result is soft anyway."""
    return picture.resized(even(picture.size[0] / factor, picture.size[1] / factor))


def distort(picture: Picture, x: Array, y: Array) -> Picture:
    """Fetch each pixel from (x, y): float fields of any size, in the units of `paint.grid`."""
    fields = [np.ascontiguousarray(f, np.float32) for f in np.broadcast_arrays(x, y)]

    def fetch(*planes: Array) -> list[Array]:
        height, width = planes[0].shape
        reach = math.hypot(width, height) / 2
        columns, rows = (
            resize(field * reach + (side - 1) / 2, (width, height))
            for field, side in zip(fields, (width, height), strict=True)
        )
        border = cv2.BORDER_REFLECT
        return [cv2.remap(p, columns, rows, cv2.INTER_LINEAR, borderMode=border) for p in planes]

    return Picture(*fetch(picture.y), *fetch(picture.u, picture.v))
