"""Curves over a progress from 0 to 1."""

import math


def span(t: float, start: float, end: float) -> float:
    """Progress through the part of a transition from `start` to `end`."""
    return min(1.0, max(0.0, (t - start) / (end - start)))


def smooth(t: float, start: float = 0.0, end: float = 1.0) -> float:
    """Ease in and out, between `start` and `end`."""
    t = span(t, start, end)
    return t * t * (3 - 2 * t)


def snap(t: float) -> float:
    """Ease in and out hard: most of the way is covered in the middle third."""
    return t**3 / (t**3 + (1 - t) ** 3)


def snap_speed(t: float) -> float:
    """The slope of `snap`, scaled to peak at 1."""
    return (t * (1 - t) / (t**3 + (1 - t) ** 3)) ** 2


def swell(t: float) -> float:
    """Rise from rest to 1 at the middle, and fall back to rest."""
    return math.sin(math.pi * t) ** 2
