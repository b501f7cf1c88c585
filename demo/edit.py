"""The state of an edit. It is immutable: each change makes a new one, so any can be undone."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from core.analysis.detection.detect import Detection
from core.analysis.gestures.recogniser import Gesture
from core.analysis.gestures.skeleton import Skeleton
from core.analysis.moments.scores import Scores
from core.edit.plan import Clip, Join, Output
from core.edit.timeline import Timeline, TrimRange, build_timeline
from core.edit.transitions.catalog import CUT
from core.media.source import Shot, Source
from core.model.features.extract import Features
from core.model.styles import AnyStyle, LearnedStyle
from core.recommend.restyle import overlap_shots
from core.recommend.settings import Settings
from core.recommend.timing import Timing


class GestureAnalysis(NamedTuple):
    """The skeleton and gestures that were found in a clip, and the effects chosen for them."""

    skeleton: Skeleton
    gestures: tuple[Gesture, ...]
    effects: tuple[str, ...]  # one for each gesture, or "" for none
    video: Path  # with the skeleton drawn on it


@dataclass(frozen=True)
class Item:
    """A clip in an edit, with everything that has been computed for it."""

    clip: Clip  # its path is the name that the visitor knows, and is never opened
    shot: Shot
    features: Features
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    scores: Scores | None = None  # along its file, once its moments have been scored
    trim_range: TrimRange | None = None  # around its chosen moment
    gesture_analysis: GestureAnalysis | None = None


class DetectedJoins(NamedTuple):
    """The joins that were detected in a finished video."""

    name: str
    source: Source
    joins: tuple[Detection, ...]


@dataclass(frozen=True)
class Edit:
    """A visitor's clips and settings, and the plan that was recommended for them."""

    items: tuple[Item, ...] = ()
    settings: Settings = Settings()
    shape: str | None = None
    output: Output = Output()  # as a loaded plan asked for it
    example: str | None = None  # the title of the example that the clips belong to
    found: DetectedJoins | None = None  # in the video that the clips or the style came from
    draft: Timeline | None = None  # before the shots of a restyled video are lengthened
    recommended: tuple[str, ...] = ()  # the transitions before the visitor changed any
    steered: tuple[str, ...] = ()  # and before the refinement
    unsteered: tuple[str, ...] = ()
    retrieved: tuple[str, ...] = ()  # AutoTransition's, if the model holds it
    timing: Timing = Timing()

    @cached_property
    def timeline(self) -> Timeline | None:
        """The final timeline. It raises InputError if the clips cannot fill the target length."""
        return self.draft and self.timing.apply(overlap_shots(self.draft), self.trim_ranges)

    @property
    def trim_ranges(self) -> list[TrimRange]:
        has_length = self.timing.length_s is not None
        return [
            item.trim_range if has_length and item.trim_range else TrimRange.of(item.shot)
            for item in self.items
        ]

    @property
    def is_restyled(self) -> bool:
        return any(item.clip.picture_end_s for item in self.items)

    @property
    def joins(self) -> tuple[Join, ...]:
        return self.timeline.plan.transitions if self.timeline else ()

    @property
    def requested_joins(self) -> tuple[Join, ...]:
        """The joins before they were fitted to a target length or a tempo."""
        return self.draft.plan.transitions if self.draft else ()

    @property
    def join_ids(self) -> list[str]:
        return [f"{a.id}-{b.id}" for a, b in pairwise(self.items)]

    @property
    def style(self) -> AnyStyle | None:
        return self.settings.steering

    @cached_property
    def unsteered_timeline(self) -> Timeline | None:
        """The edit without its style, timed like the styled one so that the two play in sync."""
        if not (self.timeline and self.style and self.joins):
            return None
        if isinstance(self.style, LearnedStyle) and self.style.cut_share:
            return None  # it would have to copy the style's cuts
        joins = [
            Join(name, join.duration_s) if join.duration_s and name != CUT else join
            for name, join in zip(self.unsteered, self.joins, strict=True)
        ]
        return _with_joins(self.timeline, joins)

    def with_clip(self, at: int, *new: Item) -> "Edit":
        """Return a copy with the clip at `at` replaced by `new`, and the plan not yet updated."""
        return replace(self, items=(*self.items[:at], *new, *self.items[at + 1 :]))

    def with_join(self, at: int, join: Join) -> "Edit":
        """Return a copy with the join at `at` replaced."""
        assert self.draft
        joins = *self.requested_joins[:at], join, *self.requested_joins[at + 1 :]
        return replace(self, draft=_with_joins(self.draft, joins))


def _with_joins(timeline: Timeline, joins: Sequence[Join]) -> Timeline:
    return build_timeline(
        replace(timeline.plan, transitions=tuple(joins)), timeline.shots, timeline.track
    )
