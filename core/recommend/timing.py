"""Trimming an edit to a length, to the beats of its music, or to both."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import accumulate

import numpy as np

from core.analysis.beats import BeatGrid
from core.analysis.moments.scores import Scores
from core.common.arrays import Array
from core.common.errors import InputError
from core.common.limits import MAX_SECONDS
from core.edit.plan import Clip, Join, Music, Output, Plan
from core.edit.timeline import MAX_OVERLAP_FRACTION, Timeline, TrimRange, build_timeline
from core.edit.transitions.catalog import CUT
from core.media.music import Track
from core.media.source import Shot, to_seconds
from core.model.features.extract import SPECTROGRAM_S, Features, edge_spectrograms

_PLACEHOLDER = Join("mix", 0.5)

_MOST_COVERED = Fraction(1, 5)  # of the running time, by transitions
_BRIEFEST_S = Fraction(1, 5)  # any less looks like a fault
MIN_SHARE_S = 0.5  # of a clip's share of the length
_BEATS = 0.25, 0.5, 0.75, 1, 1.5, 2  # the lengths that a transition may have
_REACH = 2  # beats; the farthest that a join is moved
_ON_BEAT_S = 0.07

_USUAL_OVERLAP_S = 0.7


@dataclass(frozen=True)
class Timing:
    """The target length and the music that an edit is fitted to."""

    length_s: float | None = None
    music: Music | None = None
    track: Track | None = None
    beat_grid: BeatGrid | None = None

    @property
    def trims(self) -> bool:
        """Whether applying it may change the clips' lengths."""
        return self.length_s is not None or self.beat_grid is not None

    def apply(self, timeline: Timeline, trim_ranges: Sequence[TrimRange]) -> Timeline:
        """Add the music to a timeline, and fit the timeline to the length and the beats."""
        timeline = replace(
            timeline, plan=replace(timeline.plan, music=self.music), track=self.track
        )
        return (
            fit_timeline(timeline, trim_ranges, self.length_s, self.beat_grid)
            if self.trims
            else timeline
        )

    def rough_cut(
        self,
        clips: Sequence[Clip],
        shots: Sequence[Shot],
        trim_ranges: Sequence[TrimRange],
        output: Output,
    ) -> Timeline:
        """Build a fitted timeline with placeholder transitions.

        Its shots end within a few frames of where they finally will, whatever the transitions are.
        """
        plan = Plan(tuple(clips), (_PLACEHOLDER,) * (len(clips) - 1), None, output)
        return self.apply(build_timeline(plan, shots), trim_ranges)


def with_music_features(features: Sequence[Features], timeline: Timeline) -> list[Features]:
    """Replace each clip's audio features with those of the music at its joins.

    Models are trained on finished videos, whose soundtrack is mostly music.
    """
    if not (track := timeline.track):
        return list(features)

    def edge(time: Fraction) -> Shot:
        start = min(
            time % track.source.duration, max(Fraction(0), track.source.duration - SPECTROGRAM_S)
        )
        return Shot(track.source, start, min(SPECTROGRAM_S, track.source.duration))

    replaced = []
    for at, each in enumerate(features):
        first, (head, tail) = timeline.starts[at], timeline.edges(at)
        start, end = (n / timeline.fps for n in (first + head, first + timeline.lengths[at] - tail))
        edges = edge(start), edge(max(start, end - SPECTROGRAM_S))
        replaced.append(
            each._replace(sound=np.stack([edge_spectrograms(shot)[0] for shot in edges]))
        )
    return replaced


def paced_frames(before: int | Fraction, after: int | Fraction, fps: Fraction) -> int:
    """Return the most frames that a transition between clips of so many frames should take.

    Transitions then fill at most a fifth of the running time, unless the clips are very short.
    """
    share = _MOST_COVERED / (1 + _MOST_COVERED)  # of a clip, since overlaps shorten the video
    return max(math.ceil(_BRIEFEST_S * fps), int(share * (before + after) / 2))


def check_length(length_s: float, n_clips: int) -> None:
    """Raise InputError if `length_s` is too short for this many clips, or too long."""
    if not MIN_SHARE_S * n_clips <= length_s <= MAX_SECONDS:
        least = MIN_SHARE_S * n_clips
        raise InputError(f"the length of {n_clips} clips must be from {least:g} to {MAX_SECONDS} s")


def equal_shares(total: float, most: Sequence[float]) -> list[float]:
    """Divide `total` into equal parts, except that no part exceeds its limit in `most`."""
    level = total / len(most)
    for given, cap in enumerate(sorted(most), 1):
        if cap < level and given < len(most):
            total -= cap
            level = total / (len(most) - given)
    return [min(level, cap) for cap in most]


def fit_timeline(
    timeline: Timeline,
    trim_ranges: Sequence[TrimRange],
    length_s: float | None,
    beat_grid: BeatGrid | None,
) -> Timeline:
    """Trim a timeline's clips to a total length, and move its joins onto beats.

    Raises:
        InputError: if the clips cannot fill `length_s`.
    """
    fitted = _fit(timeline, trim_ranges, length_s, beat_grid)
    if beat_grid and sum(fitted.overlaps) > _MOST_COVERED * fitted.n_frames:
        return _fit(timeline, trim_ranges, length_s, beat_grid, fitted.lengths)
    return fitted


def _fit(
    timeline: Timeline,
    trim_ranges: Sequence[TrimRange],
    length_s: float | None,
    beat_grid: BeatGrid | None,
    expected: Sequence[int] = (),
) -> Timeline:
    """Fit a timeline. Transitions are shortened to suit clips of `expected` frames, if given."""
    fps, joins = timeline.fps, timeline.plan.transitions
    most = [
        max(1, math.floor((trim_range.last - trim_range.first) * fps + 0.01))
        for trim_range in trim_ranges
    ]
    overlaps, lengths = list(timeline.overlaps), list(timeline.lengths)
    for at, join in enumerate(joins):
        if beat_grid and overlaps[at] and not join.pinned:
            longest = paced_frames(expected[at], expected[at + 1], fps) if expected else math.inf
            overlaps[at] = _in_tempo(overlaps[at], longest, beat_grid, fps)
    wanted = overlaps
    if length_s is not None:
        lengths, overlaps = _to_length(round(length_s * fps), most, overlaps, fps)
    if beat_grid and overlaps:
        beats = beat_grid.until(float((sum(lengths) + 2 * len(lengths) * fps) / fps)) * float(fps)
        reach = _REACH * beat_grid.period * float(fps)
        moved = _to_beats(beats, reach, lengths, most, overlaps, exact=length_s is not None)
        lengths, overlaps = moved or (lengths, overlaps)

    seconds = partial(to_seconds, fps=fps)
    clips, shots = [], []
    for clip, shot, trim_range, count in zip(
        timeline.plan.clips, timeline.shots, trim_ranges, lengths, strict=True
    ):
        start = round(trim_range.start(seconds(count)), 6)
        clips.append(replace(clip, start_s=start, end_s=start + seconds(count)))
        shots.append(replace(shot, start=Fraction(str(start)), length=count / fps))
    changed = []
    for join, n, asked in zip(joins, overlaps, wanted, strict=True):
        if join.duration_s:
            before = join.shortened_from_s or (seconds(asked) if n < asked else None)
            join = replace(
                join, duration_s=seconds(n), shortened_from_s=before, name=join.name if n else CUT
            )
        changed.append(join)
    plan = replace(timeline.plan, clips=tuple(clips), transitions=tuple(changed))
    return build_timeline(plan, shots, timeline.track)


def off_beat(timeline: Timeline, beat_grid: BeatGrid) -> list[int]:
    """Return the indices of the joins whose middles are not on a beat."""
    middles = (np.array(timeline.starts[1:]) + np.array(timeline.overlaps) / 2) / float(
        timeline.fps
    )
    beats = beat_grid.until(timeline.seconds)
    return [at for at, time in enumerate(middles) if np.abs(beats - time).min() > _ON_BEAT_S]


def _in_tempo(overlap: int, longest: float, beat_grid: BeatGrid, fps: Fraction) -> int:
    """Return the nearest length in beats that is at most `longest` frames, or else the shortest."""
    lengths = [round(beats * beat_grid.period * fps) for beats in _BEATS]
    shortest, *others = [n for n in lengths[:-1] if n >= _BRIEFEST_S * fps] + [max(2, lengths[-1])]
    choices = [shortest, *(frames for frames in others if frames <= longest)]
    return min(choices, key=lambda frames: abs(math.log(frames / overlap)))


def _to_length(
    total: int, most: list[int], overlaps: list[int], fps: Fraction
) -> tuple[list[int], list[int]]:
    """Return the clip lengths and overlaps, in frames, that make a video of `total` frames.

    Transitions are shortened where the clips are too short for them, or for the total.
    """
    while True:
        shares = equal_shares(total + sum(overlaps), most)
        lengths = np.diff([0, *np.round(np.cumsum(shares) + 1e-6)]).astype(int).tolist()
        longest_overlaps = [
            max(1, int(MAX_OVERLAP_FRACTION * min(lengths[at : at + 2])))
            for at in range(len(overlaps))
        ]
        if sum(lengths) < total + sum(overlaps):
            longest_overlaps = [
                max(1, min(each, overlap - 1))
                for each, overlap in zip(longest_overlaps, overlaps, strict=True)
            ]
        if overlaps == (overlaps := list(map(min, overlaps, longest_overlaps))):
            break
    if (longest := sum(lengths) - sum(overlaps)) < total:
        raise InputError(
            f"the clips give at most {math.floor(10 * longest / fps) / 10:g} s, "
            "since each keeps one stretch with no cut in it; ask for less"
        )
    return lengths, overlaps


def _to_beats(
    beats: Array,
    reach: float,
    wanted: list[int],
    most: list[int],
    overlaps: list[int],
    *,
    exact: bool,
) -> tuple[list[int], list[int]] | None:
    """Return the clip lengths and overlaps that centre each join on a beat.

    `beats` are in frames from the video's start, so that no error builds up from join to join. A
    join with no beat in reach stays where it falls. The result is None if the total length must be
    `exact` and cannot be kept.
    """
    total = sum(wanted) - sum(overlaps)
    ends = list(accumulate(a - b for a, b in zip(wanted, [0, *overlaps], strict=True)))
    lengths, kept, start = [], list[int](), 0
    for at, usual in enumerate(overlaps):
        head = kept[-1] if kept else 0
        aim = min(most[at], max(head + 1, ends[at] - start)) if exact else wanted[at]
        length, overlap = aim, max(0, min(usual, aim - head, wanted[at + 1] // 2))
        for trial in dict.fromkeys((usual, (usual + 1) // 2, min(usual, 2))):
            options = np.round(beats + trial / 2).astype(int) - start
            fits = (options <= most[at]) & (options > head + trial) & (trial <= wanted[at + 1] / 2)
            fits &= np.abs(options - aim) <= reach
            if exact:  # the clips after it must be able to fill what is left, and be seen
                left = total - start - options + trial + sum(overlaps[at + 1 :])
                fits &= (left <= sum(most[at + 1 :])) & (left > trial + 2 * sum(overlaps[at + 1 :]))
            if fits.any():
                length, overlap = int(options[fits][np.abs(options[fits] - aim).argmin()]), trial
                break
        lengths.append(length)
        kept.append(overlap)
        start += length - overlap
    last = total - start if exact else wanted[-1]
    return ([*lengths, last], kept) if max(1, kept[-1]) <= last <= most[-1] or not exact else None


def best_trim_ranges(
    shots: Sequence[Shot], scores: Sequence[Scores | None], length_s: float
) -> list[TrimRange]:
    """Return a range centred on each clip's best moment, given its share of the length."""
    whole = list(map(TrimRange.of, shots))
    most = [s.longest_s if s else r.last - r.first for s, r in zip(scores, whole, strict=True)]
    shares = equal_shares(length_s + _USUAL_OVERLAP_S * (len(shots) - 1), most)
    return [
        s.best(n) if s else trim_range
        for s, n, trim_range in zip(scores, shares, whole, strict=True)
    ]
