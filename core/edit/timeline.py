"""A plan laid out in whole frames."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from core.common.arrays import Size
from core.common.cache import Cache
from core.common.errors import InputError, MediaError
from core.common.limits import MAX_SECONDS
from core.common.parallel import in_threads
from core.edit.output_format import choose_rate, choose_size
from core.edit.plan import Clip, Effect, Join, Output, Plan
from core.edit.transitions.catalog import CUT, TRANSITIONS
from core.media.music import Track, open_track
from core.media.probe import probe
from core.media.source import Shot, Source, to_seconds

PHOTO_S = 3
MOST_SHARED = Fraction(2, 5)  # of a clip, by a transition that we time, so it is also seen alone
_OVERSHOOT_S = Fraction(1, 10)  # people round a clip's length up; its last frame is held


@dataclass(frozen=True)
class Timeline:
    """Shot i lasts `lengths[i]` frames, of which the last `overlaps[i]` are shared with the next.

        shot 0   ############
        shot 1           ##############
        shot 2                      #########
                         ^^^^       ^^^ overlaps

    No frame shows more than two shots.
    """

    plan: Plan  # with nothing left out, and every length a whole number of frames
    size: Size
    fps: Fraction
    shots: tuple[Shot, ...]
    lengths: tuple[int, ...]
    overlaps: tuple[int, ...]
    track: Track | None = None  # the plan's music, opened

    @cached_property
    def starts(self) -> tuple[int, ...]:
        steps = (length - overlap for length, overlap in zip(self.lengths, self.overlaps))  # noqa: B905
        return (0, *accumulate(steps))

    @property
    def n_frames(self) -> int:
        return sum(self.lengths) - sum(self.overlaps)

    @property
    def seconds(self) -> float:
        return float(self.n_frames / self.fps)

    @property
    def content(self) -> tuple[object, ...]:
        """Equal for timelines that give the same video, whatever their plans note beside it."""
        shots = tuple((shot.key, shot.start) for shot in self.shots)
        effects = tuple(clip.effects for clip in self.plan.clips)
        names = tuple(join.name for join in self.plan.transitions)
        return self.size, self.fps, shots, self.lengths, self.overlaps, names, self.music, effects

    @property
    def music(self) -> tuple[str, bool] | None:
        """The track's digest, and whether it plays alone."""
        chosen = self.plan.music
        return (self.track.source.digest, chosen.mute_clips) if self.track and chosen else None

    def edges(self, shot: int) -> tuple[int, int]:
        """How many frames of a shot are shared with the one before, and with the one after."""
        padded = (0, *self.overlaps, 0)
        return padded[shot], padded[shot + 1]

    def time_in(self, shot: int, frame: int) -> float:
        """The time in a shot's file that a frame of the video shows."""
        own = self.shots[shot]
        return float(own.picture_time(own.start + (frame - self.starts[shot]) / self.fps))

    def effects(self, shot: int, frames: range) -> tuple[Effect, ...]:
        """Those of a shot that show in any of these frames of the video."""
        if not (effects := self.plan.clips[shot].effects):
            return ()
        first, last = (self.time_in(shot, frames[end]) for end in (0, -1))
        return tuple(each for each in effects if each.start_s <= last and first < each.end_s)

    def runs_on(self, shot: int) -> bool:
        """Whether a shot keeps to the same file and the same clock as the one before it."""
        if not 0 < shot < len(self.shots):
            return False
        before, after = self.shots[shot - 1 : shot + 1]
        drift = after.start - before.start - (self.starts[shot] - self.starts[shot - 1]) / self.fps
        return before.source.digest == after.source.digest and abs(drift) < 1e-4

    def showing(self, frame: int) -> range:
        """The one or two shots in a frame of the video."""
        last = bisect_right(self.starts, frame) - 1
        blended = last > 0 and frame - self.starts[last] < self.overlaps[last - 1]
        return range(last - blended, last + 1)


def open_shots(clips: Sequence[Clip], cache: Cache) -> list[Shot]:
    """Check every clip's file. Raises MediaError for the first that cannot be used."""
    paths = list(dict.fromkeys(clip.path for clip in clips))
    sources = dict(zip(paths, in_threads(lambda path: probe(path, cache), paths), strict=True))
    shots = [shot_of(clip, sources[clip.path]) for clip in clips]
    if sum(shot.length for shot in shots) > MAX_SECONDS:
        raise InputError(f"the clips together are past the limit of {MAX_SECONDS // 3600} hours")
    return shots


def shot_of(clip: Clip, source: Source) -> Shot:
    start = Fraction(str(clip.start_s))
    whole = source.duration or start + PHOTO_S
    if start >= whole:
        raise MediaError(
            clip.path, f"lasts {float(whole):g} s, so cannot start at {clip.start_s:g}"
        )
    end = whole if clip.end_s is None else Fraction(str(clip.end_s))
    first = max(start, Fraction(str(clip.picture_start_s or 0)))
    last = end if clip.picture_end_s is None else min(end, Fraction(str(clip.picture_end_s)))
    if first >= last:
        raise MediaError(
            clip.path, f"lasts {float(whole):g} s, so has no picture at {float(first):g}"
        )
    return Shot(source, start, end - start, (first - start, end - last))


def whole_video(source: Source) -> Shot:
    if source.kind == "photo":
        raise MediaError(source.path, "is a photo, not a finished video")
    return Shot(source, Fraction(0), source.duration)


def own_rate(source: Source) -> Fraction:
    """The rate at which a finished video is read, split and restyled. All three must agree."""
    return choose_rate([whole_video(source)], Output())


def lay_out(plan: Plan, cache: Cache) -> Timeline:
    track = open_track(plan.music.path, cache) if plan.music else None
    return arrange(plan, open_shots(plan.clips, cache), track)


def arrange(plan: Plan, shots: Sequence[Shot], track: Track | None = None) -> Timeline:
    """Fill in what the plan leaves out, and shorten any transition that does not fit."""
    size, fps = choose_size(shots, plan.output), choose_rate(shots, plan.output)
    for shot in shots:
        whole, end = shot.source.duration, shot.start + shot.length
        if whole and end > whole + _OVERSHOOT_S + 1 / fps:
            cause = f"lasts {float(whole):g} s, so cannot end at {float(end):g}"
            raise MediaError(shot.source.path, cause)
    lengths = _whole_frames(shot.length * fps for shot in shots)
    asked = [asked_seconds(join) for join in plan.transitions]
    wanted = _whole_frames(Fraction(seconds) * fps for seconds in asked)
    overlaps = _fit(wanted, lengths)

    def settled(join: Join, asked_s: float, frames: int, overlap: int) -> Join:
        before = asked_s if overlap < frames else join.shortened_from_s
        name = join.name if overlap else CUT
        return replace(
            join, name=name, duration_s=to_seconds(overlap, fps), shortened_from_s=before
        )

    complete = Plan(
        tuple(
            replace(clip, end_s=to_seconds(length, fps, clip.start_s))
            for clip, length in zip(plan.clips, lengths, strict=True)
        ),
        tuple(map(settled, plan.transitions, asked, wanted, overlaps)),
        plan.style,
        Output(*size, fps),
        plan.music,
    )
    exact = tuple(replace(s, length=n / fps) for s, n in zip(shots, lengths, strict=True))
    return Timeline(complete, size, fps, exact, tuple(lengths), tuple(overlaps), track)


def asked_seconds(join: Join) -> float:
    return 0 if join.name == CUT else join.duration_s or TRANSITIONS[join.name].duration_s


def _whole_frames(exact: Iterable[Fraction]) -> list[int]:
    """Round each, carrying what is left over to the next, so that errors never add up."""
    counts, owed = [], Fraction(0)
    for frames in exact:
        if abs(frames - round(frames)) < 0.01 and round(frames) >= (frames > 0):
            counts.append(round(frames))  # a whole number, written with a few decimals
        else:
            counts.append(max(1, round(frames + owed)))
            owed = max(owed + frames - counts[-1], Fraction(-1, 2))
    return counts


def _fit(wanted: list[int], lengths: list[int]) -> list[int]:
    """Each transition gets up to half of each neighbour, and then whatever the others left."""
    overlaps = [
        0,
        *(min(n, *(m // 2 for m in lengths[i : i + 2])) for i, n in enumerate(wanted)),
        0,
    ]
    for i, frames in enumerate(wanted):
        overlaps[i + 1] = min(frames, lengths[i] - overlaps[i], lengths[i + 1] - overlaps[i + 2])
    return overlaps[1:-1]


class TrimRange(NamedTuple):
    """The seconds of its file that a clip may use, and the time that it is to be centred on."""

    first: float
    last: float
    centre: float = -math.inf  # which keeps its start

    @classmethod
    def of(cls, shot: Shot) -> "TrimRange":
        endless = shot.source.kind == "photo"
        return cls(float(shot.start), MAX_SECONDS if endless else float(shot.start + shot.length))

    def start(self, seconds: float) -> float:
        return max(self.first, min(self.centre - seconds / 2, self.last - seconds))
