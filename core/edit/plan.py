"""A plan and its parts. Whatever is None is filled in from the clips when the plan is laid out."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from core.common.arguments import check_fields
from core.common.errors import InputError, unknown
from core.common.limits import MAX_CLIPS, MAX_FPS, MAX_SECONDS, MAX_SIDE, MIN_FPS, MIN_SIDE
from core.edit.transitions.catalog import CUT, NAMES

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


def _check_seconds(key: str, value: float | None) -> None:
    if value is not None and not 0 <= value <= MAX_SECONDS:
        raise InputError(f"{key} must be from 0 to {MAX_SECONDS} seconds, not {value:g}")


def check_clip_count(count: int) -> None:
    if count > MAX_CLIPS:
        raise InputError(f"{count} clips are past the limit of {MAX_CLIPS}")


@dataclass(frozen=True)
class Clip:
    path: Path
    start_s: float = 0.0
    end_s: float | None = None
    # No picture outside these is shown. Those just inside are slowed to cover the time.
    picture_start_s: float | None = None
    picture_end_s: float | None = None
    effects: tuple[Effect, ...] = ()

    def __post_init__(self) -> None:
        check_fields(self)
        object.__setattr__(self, "path", Path(self.path))
        object.__setattr__(self, "effects", tuple(self.effects))
        for key in ("start_s", "end_s", "picture_start_s", "picture_end_s"):
            _check_seconds(key, getattr(self, key))
        start = max(self.start_s, self.picture_start_s or 0)
        for end in (self.end_s, self.picture_end_s):
            if end is not None and end <= start:
                raise InputError(f"the end ({end:g} s) must follow the start ({start:g} s)")


class Alternative(NamedTuple):
    name: str
    score: float  # its share of the model's preference among those listed


@dataclass(frozen=True)
class Join:
    """What happens between two clips. Only `name` and `duration_s` change the video."""

    name: str
    duration_s: float | None = None
    shortened_from_s: float | None = None
    pinned: bool = False  # a new recommendation keeps it
    measured: tuple[str, ...] = ()
    alternatives: tuple[Alternative, ...] = ()  # best first

    def __post_init__(self) -> None:
        check_fields(self)
        if self.name not in (*NAMES, CUT):
            raise InputError(unknown("transition", self.name, (*NAMES, CUT)))
        _check_seconds("duration_s", self.duration_s)
        _check_seconds("shortened_from_s", self.shortened_from_s)
        if self.duration_s == 0 and self.name != CUT:
            raise InputError(
                f"{self.name} needs a duration_s above 0; leave it out for the usual length"
            )


@dataclass(frozen=True)
class Output:
    width: int | None = None
    height: int | None = None
    fps: Fraction | None = None  # any number is taken, and made exact

    def __post_init__(self) -> None:
        check_fields(self)
        for key, side in (("width", self.width), ("height", self.height)):
            if side is not None and (side % 2 or not MIN_SIDE <= side <= MAX_SIDE):
                raise InputError(
                    f"{key} must be an even number from {MIN_SIDE} to {MAX_SIDE}, not {side}"
                )
            object.__setattr__(self, key, side and int(side))
        if self.fps is not None:
            if not MIN_FPS <= self.fps <= MAX_FPS:
                raise InputError(f"fps must be from {MIN_FPS} to {MAX_FPS}, not {self.fps}")
            object.__setattr__(self, "fps", _meant_rate(Fraction(str(self.fps))))


def _meant_rate(fps: Fraction) -> Fraction:
    """29.97 and 23.98 are how people write 30000/1001 and 24000/1001."""
    ntsc = Fraction(1000 * math.ceil(fps), 1001)
    return ntsc if fps.denominator > 1 and abs(fps - ntsc) < 0.005 else fps.limit_denominator(1001)


@dataclass(frozen=True)
class Music:
    path: Path
    mute_clips: bool = False

    def __post_init__(self) -> None:
        check_fields(self)
        object.__setattr__(self, "path", Path(self.path))


@dataclass(frozen=True)
class Plan:
    clips: tuple[Clip, ...]
    transitions: tuple[Join, ...] = ()
    style: str | None = None
    output: Output = Output()
    music: Music | None = None

    @property
    def files(self) -> list[Path]:
        return [part.path for part in (*self.clips, self.music) if part]

    def __post_init__(self) -> None:
        check_fields(self)
        object.__setattr__(self, "clips", tuple(self.clips))
        object.__setattr__(self, "transitions", tuple(self.transitions))
        count = len(self.clips)
        if not count:
            raise InputError("a plan needs at least one clip")
        check_clip_count(count)
        if len(self.transitions) != count - 1:
            raise InputError(
                f"there must be one transition between each two clips: {count - 1} in all, "
                f"not {len(self.transitions)}"
            )


def trim_to_pictures(clip: Clip) -> Clip:
    """Only the part of a clip that has pictures."""
    start = max(clip.start_s, clip.picture_start_s or 0)
    ends = [end for end in (clip.end_s, clip.picture_end_s) if end is not None]
    return Clip(clip.path, start, min(ends, default=None), effects=clip.effects)
