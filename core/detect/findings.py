"""What was found in a finished video."""

from dataclasses import dataclass
from fractions import Fraction

OTHER = "other"


@dataclass(frozen=True)
class Detection:
    """`start_s` is the time of its first frame, and `end_s` that of the next shot's first.

    For a cut they are equal.
    """

    name: str  # a transition, "cut", or "other" if none of the 30 is near
    start_s: float
    end_s: float
    confidence: float  # that there is a join here, from 0 to 1
    nearest: str  # the most similar kind, however far it is

    def frames(self, fps: Fraction) -> range:
        return range(round(self.start_s * fps), round(self.end_s * fps))
