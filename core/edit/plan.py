"""Define a plan and its parts, which are also the keys of its file and of its JSON Schema.

A new field is read, written and described with no other code; see `core.common.formats`.
Whatever is None is filled in from the clips when the plan is laid out.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Annotated, NamedTuple

from core.common.arguments import check_fields
from core.common.errors import InputError, unknown
from core.common.formats import ALWAYS_WRITTEN, Word
from core.common.limits import MAX_CLIPS, MAX_FPS, MAX_SECONDS, MAX_SIDE, MIN_FPS, MIN_SIDE
from core.edit.transitions.catalog import CUT, NAMES

EFFECTS = "sparkles", "burst", "fireball", "shockwave"
_FARTHEST = 10  # pictures from this one


@dataclass(frozen=True)
class Effect:
    """Draw an animation over part of a clip. Times are in seconds of the clip's file."""

    name: Annotated[Word, "The effect to draw.", {"enum": [*EFFECTS]}]
    start_s: Annotated[float, "When it starts, in seconds of the clip's file."]
    end_s: Annotated[float, "When it ends, in seconds of the clip's file."]
    peak_s: Annotated[float | None, "When it goes off, is let go, or stops trailing."] = None
    size: Annotated[float, "In picture heights; about an upper arm.", ALWAYS_WRITTEN] = 0.15
    gesture: Annotated[str | None, "The gesture that it came from. Only a note."] = None
    path: Annotated[
        tuple[tuple[float, ...], ...],
        "Points of [seconds, x, y], with x and y from 0 to 1 from the picture's top left. "
        "With none, it stays in the middle.",
    ] = ()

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
    """Raise InputError if an edit has too many clips.

    Args:
        count: The number of clips.
    """
    if count > MAX_CLIPS:
        raise InputError(f"{count} clips are past the limit of {MAX_CLIPS}")


@dataclass(frozen=True)
class Clip:
    """Select a part of a video, or a photo. Times are in seconds of the file."""

    path: Annotated[Path, "The video or photo: relative to the plan, absolute, or from ~/."]
    start_s: Annotated[float, "Where it starts, in seconds of the file.", ALWAYS_WRITTEN] = 0.0
    end_s: Annotated[float | None, "Where it ends; by default, at the file's end."] = None
    # The pictures just inside these two are slowed to cover the time.
    picture_start_s: Annotated[float | None, "No picture before this second is shown."] = None
    picture_end_s: Annotated[float | None, "No picture after this second is shown."] = None
    effects: Annotated[tuple[Effect, ...], "Animations that are drawn over the clip."] = ()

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
    """Record a transition that the model considered for a join."""

    name: Annotated[Word, "The transition."]
    score: Annotated[float, "Its share of the model's preference among those listed."]


@dataclass(frozen=True)
class Join:
    """Set the transition between two clips. Only `name` and `duration_s` change the video."""

    name: Annotated[Word, "The transition, or cut.", {"enum": [*NAMES, CUT]}]
    duration_s: Annotated[float | None, "Its seconds; by default, its usual length."] = None
    shortened_from_s: Annotated[float | None, "The seconds asked for, if they did not fit."] = None
    pinned: Annotated[bool, "Whether the demo's next recommendation keeps it."] = False
    measured: Annotated[tuple[str, ...], "What was measured in the footage there."] = ()
    alternatives: Annotated[tuple[Alternative, ...], "The candidates, best first."] = ()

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
    """Set the video's size and frame rate. A rate may be any number, and is made exact."""

    width: Annotated[int | None, "An even number of pixels; by default, as the clips."] = None
    height: Annotated[int | None, "An even number of pixels; by default, as the clips."] = None
    fps: Annotated[Fraction | None, 'Frames a second, such as 30, 29.97 or "30000/1001".'] = None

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
    """Snap a rate such as 29.97 or 23.98 to the NTSC rate that it stands for."""
    ntsc = Fraction(1000 * math.ceil(fps), 1001)
    return ntsc if fps.denominator > 1 and abs(fps - ntsc) < 0.005 else fps.limit_denominator(1001)


@dataclass(frozen=True)
class Music:
    """Lay a track under the edit."""

    path: Annotated[Path, "The track: relative to the plan, absolute, or from ~/."]
    mute_clips: Annotated[bool, "Whether the clips' own sound is left out."] = False

    def __post_init__(self) -> None:
        check_fields(self)
        object.__setattr__(self, "path", Path(self.path))


@dataclass(frozen=True)
class Plan:
    """Describe a whole edit: its clips, the transitions between them, and the output."""

    clips: Annotated[tuple[Clip, ...], "The clips, in the order in which they play."]
    transitions: Annotated[tuple[Join, ...], "One between each two clips.", ALWAYS_WRITTEN] = ()
    style: Annotated[str | None, "The style that the plan came from.", ALWAYS_WRITTEN] = None
    output: Annotated[Output, "The video's size and frame rate.", ALWAYS_WRITTEN] = Output()
    music: Annotated[Music | None, "A track to lay under the edit."] = None

    @property
    def files(self) -> list[Path]:
        """List the paths of the clips and the music."""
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
    """Return the part of a clip that has pictures.

    Args:
        clip: The clip, whose `picture_start_s` and `picture_end_s` become its ends.
    """
    start = max(clip.start_s, clip.picture_start_s or 0)
    ends = [end for end in (clip.end_s, clip.picture_end_s) if end is not None]
    end = min(ends, default=None)
    return replace(clip, start_s=start, end_s=end, picture_start_s=None, picture_end_s=None)
