"""Placing a picture of one shape in a frame of another."""

import cv2

from core.media.picture import Picture, Size, even, resize

_SAME_SHAPE = 1.03  # a sliver of fill looks worse than a sliver cropped
_FILL_SIDE = 48  # pixels; the fill is blurred at this size, so it looks alike at any resolution


def same_shape(a: Size, b: Size) -> bool:
    return 1 / _SAME_SHAPE <= (a[0] * b[1]) / (a[1] * b[0]) <= _SAME_SHAPE


def fitted_size(shape: tuple[float, float], frame: Size) -> Size:
    """The size to scale a picture to before `fill`."""
    choose = max if same_shape(even(*shape), frame) else min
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
