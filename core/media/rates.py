"""Frame rates as exact fractions."""

from fractions import Fraction

NTSC = tuple(Fraction(1000 * whole, 1001) for whole in (15, 24, 30, 48, 60, 120, 240))
_STANDARD = (*NTSC, *map(Fraction, (12.5, 15, 24, 25, 30, 48, 50, 60, 90, 100, 120, 240)))


def nearest_rate(measured: Fraction) -> Fraction:
    """The rate that a camera meant, given the one that its wandering clock delivered."""
    standard = min(_STANDARD, key=lambda rate: abs(rate - measured))
    if abs(measured / standard - 1) < 0.025:
        return standard
    return Fraction(round(measured)) if measured >= 5 else measured


def to_seconds(frames: int, fps: Fraction, start: float = 0) -> float:
    """As plans and findings write a time: with enough decimals to give the frame back."""
    return round(start + float(frames / fps), 6)
