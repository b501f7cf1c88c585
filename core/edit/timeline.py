"""The timeline: a plan resolved against its media files and laid out in whole frames."""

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
from core.common.parallel import thread_map
from core.edit.output_format import choose_rate, choose_size
from core.edit.plan import Clip, Effect, Join, Output, Plan
from core.edit.transitions.catalog import CUT, TRANSITIONS
from core.media.music import Track, open_track
from core.media.probe import probe
from core.media.source import Shot, Source, to_seconds

PHOTO_S = 3
# The largest fraction of a clip that an automatically timed transition covers, so that the clip is
# also seen alone.
MAX_OVERLAP_FRACTION = Fraction(2, 5)
_OVERSHOOT_S = Fraction(1, 10)  # users round a clip's length up; its last frame is held


@dataclass(frozen=True)
class Timeline:
    """A plan laid out in whole frames.

    Shot i lasts `lengths[i]` frames, of which the last `overlaps[i]` are shared with the next.

        shot 0   ############
        shot 1           ##############
        shot 2                      #########
                         ^^^^       ^^^ overlaps

    No frame shows more than two shots.
    """

    plan: Plan  # with all defaults filled in, and all lengths in whole frames
    size: Size
    fps: Fraction
    shots: tuple[Shot, ...]
    lengths: tuple[int, ...]
    overlaps: tuple[int, ...]
    track: Track | None = None  # the plan's music, opened

    @cached_property
    def starts(self) -> tuple[int, ...]:
        """Return the output frame at which each shot starts."""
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
        """Return a key that is equal for timelines that render the same video.

        Fields of the plan that do not affect the video are ignored.
        """
        shots = tuple((shot.key, shot.start) for shot in self.shots)
        effects = tuple(clip.effects for clip in self.plan.clips)
        names = tuple(join.name for join in self.plan.transitions)
        return self.size, self.fps, shots, self.lengths, self.overlaps, names, self.music, effects

    @property
    def music(self) -> tuple[str, bool] | None:
        """Return the music's digest and whether it mutes the clips, or None with no music."""
        chosen = self.plan.music
        return (self.track.source.digest, chosen.mute_clips) if self.track and chosen else None

    def edges(self, shot: int) -> tuple[int, int]:
        """Return how many frames a shot shares with the previous shot, and with the next."""
        padded = (0, *self.overlaps, 0)
        return padded[shot], padded[shot + 1]

    def time_in(self, shot: int, frame: int) -> float:
        """Return the time in a shot's file, in seconds, that an output frame shows."""
        part = self.shots[shot]
        return float(part.picture_time(part.start + (frame - self.starts[shot]) / self.fps))

    def effects(self, shot: int, frames: range) -> tuple[Effect, ...]:
        """Return a shot's effects that are visible in any of these output frames."""
        if not (effects := self.plan.clips[shot].effects):
            return ()
        first, last = (self.time_in(shot, frames[end]) for end in (0, -1))
        return tuple(each for each in effects if each.start_s <= last and first < each.end_s)

    def continues_previous(self, shot: int) -> bool:
        """Return whether a shot continues the previous one's file with no jump in time."""
        if not 0 < shot < len(self.shots):
            return False
        before, after = self.shots[shot - 1 : shot + 1]
        drift = after.start - before.start - (self.starts[shot] - self.starts[shot - 1]) / self.fps
        return before.source.digest == after.source.digest and abs(drift) < 1e-4

    def showing(self, frame: int) -> range:
        """Return the indices of the one or two shots that an output frame shows."""
        last = bisect_right(self.starts, frame) - 1
        blended = last > 0 and frame - self.starts[last] < self.overlaps[last - 1]
        return range(last - blended, last + 1)


class TrimRange(NamedTuple):
    """The range of its file that a clip may use, and the time to centre it on, in seconds."""

    first: float
    last: float
    centre: float = -math.inf  # by default, the clip keeps its start

    @classmethod
    def of(cls, shot: Shot) -> "TrimRange":
        """Return the range that a shot covers. A photo's has no practical end."""
        endless = shot.source.kind == "photo"
        return cls(float(shot.start), MAX_SECONDS if endless else float(shot.start + shot.length))

    def start(self, seconds: float) -> float:
        """Return the start of a trim of this length, as near to centred as the range allows."""
        return max(self.first, min(self.centre - seconds / 2, self.last - seconds))


def open_shots(clips: Sequence[Clip], cache: Cache) -> list[Shot]:
    """Probe the clips' files and return their shots. Raises MediaError for the first bad one."""
    paths = list(dict.fromkeys(clip.path for clip in clips))
    sources = dict(zip(paths, thread_map(lambda path: probe(path, cache), paths), strict=True))
    shots = [shot_of(clip, sources[clip.path]) for clip in clips]
    if sum(shot.length for shot in shots) > MAX_SECONDS:
        raise InputError(f"the clips together are past the limit of {MAX_SECONDS // 3600} hours")
    return shots


def shot_of(clip: Clip, source: Source) -> Shot:
    """Return the part of a source that a clip selects. Raises MediaError if it is empty."""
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
    """Return a shot that spans a whole video. Raises MediaError for a photo."""
    if source.kind == "photo":
        raise MediaError(source.path, "is a photo, not a finished video")
    return Shot(source, Fraction(0), source.duration)


def native_fps(source: Source) -> Fraction:
    """Return the frame rate at which a finished video is read, split and restyled.

    All three steps must use the same rate.
    """
    return choose_rate([whole_video(source)], Output())


def open_timeline(plan: Plan, cache: Cache) -> Timeline:
    """Open a plan's clips and music, and return its timeline."""
    track = open_track(plan.music.path, cache) if plan.music else None
    return build_timeline(plan, open_shots(plan.clips, cache), track)


def build_timeline(plan: Plan, shots: Sequence[Shot], track: Track | None = None) -> Timeline:
    """Build a timeline from opened shots, filling in defaults and shortening long transitions."""
    size, fps = choose_size(shots, plan.output), choose_rate(shots, plan.output)
    for shot in shots:
        whole, end = shot.source.duration, shot.start + shot.length
        if whole and end > whole + _OVERSHOOT_S + 1 / fps:
            cause = f"lasts {float(whole):g} s, so cannot end at {float(end):g}"
            raise MediaError(shot.source.path, cause)
    lengths = _round_to_frames(shot.length * fps for shot in shots)
    requested = [requested_seconds(join) for join in plan.transitions]
    wanted = _round_to_frames(Fraction(seconds) * fps for seconds in requested)
    overlaps = _fit_overlaps(wanted, lengths)

    def resolved(join: Join, requested_s: float, frames: int, overlap: int) -> Join:
        before = requested_s if overlap < frames else join.shortened_from_s
        name = join.name if overlap else CUT
        return replace(
            join, name=name, duration_s=to_seconds(overlap, fps), shortened_from_s=before
        )

    complete = Plan(
        tuple(
            replace(clip, end_s=to_seconds(length, fps, clip.start_s))
            for clip, length in zip(plan.clips, lengths, strict=True)
        ),
        tuple(map(resolved, plan.transitions, requested, wanted, overlaps)),
        plan.style,
        Output(*size, fps),
        plan.music,
    )
    exact = tuple(replace(s, length=n / fps) for s, n in zip(shots, lengths, strict=True))
    return Timeline(complete, size, fps, exact, tuple(lengths), tuple(overlaps), track)


def requested_seconds(join: Join) -> float:
    """Return a transition's requested or default duration, before it is fitted to the clips."""
    return 0 if join.name == CUT else join.duration_s or TRANSITIONS[join.name].duration_s


def _round_to_frames(exact: Iterable[Fraction]) -> list[int]:
    """Round lengths to whole frames, carrying each remainder so that errors never add up."""
    counts, carry = [], Fraction(0)
    for frames in exact:
        if abs(frames - round(frames)) < 0.01 and round(frames) >= (frames > 0):
            counts.append(round(frames))  # a whole number, written with a few decimals
        else:
            counts.append(max(1, round(frames + carry)))
            carry = max(carry + frames - counts[-1], Fraction(-1, 2))
    return counts


def _fit_overlaps(wanted: list[int], lengths: list[int]) -> list[int]:
    """Shorten transitions to fit: each gets up to half of each shot, then any unused frames."""
    overlaps = [
        0,
        *(min(n, *(m // 2 for m in lengths[i : i + 2])) for i, n in enumerate(wanted)),
        0,
    ]
    for i, frames in enumerate(wanted):
        overlaps[i + 1] = min(frames, lengths[i] - overlaps[i], lengths[i + 1] - overlaps[i + 2])
    return overlaps[1:-1]
