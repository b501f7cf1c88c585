"""Limits on repeats. Without them, repeating one transition is an easy way to a high cosine."""

from collections.abc import Sequence

import numpy as np

from core.media.picture import Array

_SPAN = 7  # joins


def overused(
    classes: Sequence[int | None], join: int, variety: float, n_classes: int
) -> tuple[Array, Array]:
    """Masks of the classes that `join` would use too often, and of those right beside it.

    None stands for a cut, or a join that is not decided yet.
    """
    most = round(float(np.interp(variety, (0, 0.5, 1), (_SPAN, 3, 1))))
    frequent, adjacent = np.zeros((2, n_classes), bool)

    def others(start: int, stop: int) -> list[int]:
        near = range(max(0, start), min(stop, len(classes)))
        return [kind for index in near if index != join and (kind := classes[index]) is not None]

    for start in range(join - _SPAN + 1, join + 1):
        kinds = np.array(others(start, start + _SPAN), int)
        frequent |= np.bincount(kinds, minlength=n_classes) >= most
    if variety >= 0.25:
        adjacent[others(join - 1, join + 2)] = True
    return frequent, adjacent
