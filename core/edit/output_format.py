"""Choosing the output's size and frame rate when the plan does not give them."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from core.common.arrays import Size
from core.common.errors import InputError
from core.common.limits import MAX_SIDE, MIN_SIDE
from core.edit.plan import Output
from core.media.picture import even, same_aspect_ratio
from core.media.source import Shot

SHAPES = {"16:9": (16, 9), "9:16": (9, 16), "1:1": (1, 1)}

_PHOTO_AREA = 1920 * 1080  # photos have far more pixels than a video of them needs
_VIDEO_AREA = 4096 * 2304
_DEFAULT_FPS = Fraction(30)
_MIN_AUTO_FPS, _MAX_AUTO_FPS = 10, 60  # fps; transitions stutter below, and few screens show more


def choose_size(shots: Sequence[Shot], output: Output, shape: Size | None = None) -> Size:
    """Return the output size, filling in any side that `output` does not give.

    The aspect ratio is `shape`, or else the one that is on screen longest. The resolution is the
    median, weighted by duration, of the clips with the longest-shown aspect ratio.
    """
    if output.width and output.height:
        return output.width, output.height
    seconds: dict[Size, float] = {}
    for shot in shots:
        size = _capped_size(shot)
        seconds[size] = seconds.get(size, 0) + float(shot.length)
    same_aspect = max(
        ([other for other in seconds if same_aspect_ratio(size, other)] for size in seconds),
        key=lambda sizes: round(sum(seconds[size] for size in sizes), 1),
    )
    remaining = (
        sum(seconds[size] for size in same_aspect) / 2 - 0.05
    )  # a near tie goes to the larger
    for size in sorted(same_aspect, reverse=True):
        if (remaining := remaining - seconds[size]) <= 0:
            break
    width, height = shape or size
    scale = min(size) / min(width, height)
    if not (output.width or output.height):
        return scaled((width, height), scale)
    scale = (output.width or 0) / width + (output.height or 0) / height
    size = even(width * scale, height * scale)
    if not MIN_SIDE <= min(size) <= max(size) <= MAX_SIDE:
        raise InputError(
            f"in the clips' shape the output would be {size[0]}x{size[1]}, but each side must be "
            f"from {MIN_SIDE} to {MAX_SIDE}; give another size, or both its sides"
        )
    return size


def scaled(size: Size, scale: float) -> Size:
    """Scale a size to the nearest valid output size, keeping its aspect ratio if possible."""
    scale = min(max(scale, MIN_SIDE / min(size)), MAX_SIDE / max(size))
    return even(*(min(MAX_SIDE, max(MIN_SIDE, side * scale)) for side in size))


def limit_short_side(size: Size, short_side: int) -> Size:
    """Return a valid output size, shrunk if needed so its short side is at most `short_side`."""
    return scaled(size, min(1, short_side / min(size)))


def _capped_size(shot: Shot) -> Size:
    """Return a shot's size, capped at the largest that is worth rendering."""
    size = shot.source.size
    if shot.source.kind == "photo":
        # A panorama is kept to twice the usual area.
        return scaled(size, min(1, 1080 / min(size), (2 * _PHOTO_AREA / size[0] / size[1]) ** 0.5))
    return scaled(size, min(1, (_VIDEO_AREA / size[0] / size[1]) ** 0.5))


def choose_rate(shots: Sequence[Shot], output: Output) -> Fraction:
    """Return the frame rate given by `output`, or else the one that is on screen longest.

    Photos and animated images are ignored. Rates above 60 are divided by a whole number.
    """
    if output.fps:
        return output.fps
    tenths: Counter[Fraction] = Counter()
    for shot in shots:
        if (fps := shot.source.fps) >= _MIN_AUTO_FPS:
            tenths[fps / -(-fps // _MAX_AUTO_FPS)] += round(10 * shot.length)
    return tenths.most_common(1)[0][0] if tenths else _DEFAULT_FPS
