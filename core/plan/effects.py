"""An effect in a plan. It carries its own path, so rendering needs no pose estimator."""

from dataclasses import dataclass
from itertools import pairwise

from core.arguments import check_fields
from core.errors import InputError, unknown
from core.limits import MAX_SECONDS

EFFECTS = "sparkles", "burst", "fireball", "shockwave"
_FARTHEST = 10  # pictures from this one


@dataclass(frozen=True)
class Effect:
    """Times are those of the clip's file. Places are shares of its picture, from the top left."""

    name: str
    start_s: float
    end_s: float
    peak_s: float | None = None  # when it goes off, is let go, or stops; by default as suits it
    size: float = 0.15  # in picture heights; about the length of an upper arm
    gesture: str | None = None  # the one that it came from, which does not change the video
    path: tuple[tuple[float, ...], ...] = ()  # of time, x and y; the middle if there is none

    def __post_init__(self) -> None:
        check_fields(self)
        object.__setattr__(self, "path", tuple(map(tuple, self.path)))
        if self.name not in EFFECTS:
            raise InputError(unknown("effect", self.name, EFFECTS))
        if not 0 <= self.start_s < self.end_s <= MAX_SECONDS:
            raise InputError(
                f"the end ({self.end_s:g} s) must follow the start ({self.start_s:g} s)"
            )
        if self.peak_s is not None and not self.start_s <= self.peak_s < self.end_s:
            raise InputError("peak_s must lie from start_s to before end_s, or be left out")
        if not 0.01 <= self.size <= 2:
            raise InputError(f"size must be from 0.01 to 2 picture heights, not {self.size:g}")
        if any(len(point) != 3 or max(map(abs, point[1:])) > _FARTHEST for point in self.path):
            raise InputError("each point of path is [seconds, x, y], with x and y from 0 to 1")
        if any(a[0] >= b[0] for a, b in pairwise(self.path)):
            raise InputError("the points of path must be in order of time")
