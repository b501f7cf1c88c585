"""An edit in progress. It never changes: each step makes a new one, so any step can be undone."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from core.detect.findings import Detection
from core.features.extract import Features
from core.gestures.findings import Gesture
from core.gestures.skeleton import Skeleton
from core.media.picture import Size
from core.media.source import Shot, Source
from core.model.runner import Runner
from core.moments.scores import Scores
from core.plan.fitting import Room
from core.plan.format import SHAPES, choose_rate, choose_size, scaled
from core.plan.timeline import Timeline, arrange
from core.plan.values import Clip, Join, Output, Plan
from core.recommend.recommender import Recommendation, recommend_for
from core.recommend.settings import AUTOTRANSITION, Settings
from core.recommend.tailoring import Tailoring, hearing_music
from core.restyle.shots import suit_gaps, unbroken
from core.styles.learned import LearnedStyle
from core.styles.shelf import AnyStyle
from demo.limits import Limits, Refusal

_MAX_FPS = Fraction(60)
_MAX_ASPECT = 2.4  # cinema's; a wider video gets no more pixels than that would


class Performance(NamedTuple):
    """What a person does in a clip."""

    skeleton: Skeleton
    gestures: tuple[Gesture, ...]
    effects: tuple[str, ...]  # one for each gesture, or "" for none
    video: Path  # with the skeleton drawn on it


@dataclass(frozen=True)
class Item:
    clip: Clip  # its path is the name that the visitor knows, and is never opened
    shot: Shot
    features: Features
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    scores: Scores | None = None  # along its file, once its moments have been scored
    room: Room | None = None  # around its chosen moment
    performance: Performance | None = None


class Found(NamedTuple):
    """The joins of a finished video."""

    name: str
    source: Source
    joins: tuple[Detection, ...]


@dataclass(frozen=True)
class Edit:
    items: tuple[Item, ...] = ()
    settings: Settings = Settings()
    shape: str | None = None
    output: Output = Output()  # as a loaded plan asked for it
    example: str | None = None  # the title of the example that the clips belong to
    found: Found | None = None  # in the video that the clips or the style came from
    draft: Timeline | None = None  # before the shots of a restyled video are lengthened
    recommended: tuple[str, ...] = ()  # the transitions before the visitor changed any
    steered: tuple[str, ...] = ()  # and before the refinement
    unsteered: tuple[str, ...] = ()
    retrieved: tuple[str, ...] = ()  # AutoTransition's, if the model holds it
    tailoring: Tailoring = Tailoring()

    @cached_property
    def timeline(self) -> Timeline | None:
        """Raises InputError if the clips cannot fill the length that was asked for."""
        return self.draft and self.tailoring.apply(unbroken(self.draft), self.rooms)

    @property
    def rooms(self) -> list[Room]:
        has_length = self.tailoring.length_s is not None
        return [
            item.room if has_length and item.room else Room.of(item.shot) for item in self.items
        ]

    @property
    def is_restyled(self) -> bool:
        return any(item.clip.picture_end_s for item in self.items)

    @property
    def joins(self) -> tuple[Join, ...]:
        return self.timeline.plan.transitions if self.timeline else ()

    @property
    def asked(self) -> tuple[Join, ...]:
        """The joins before a length or a tempo changed them."""
        return self.draft.plan.transitions if self.draft else ()

    @property
    def join_ids(self) -> list[str]:
        return [f"{a.id}-{b.id}" for a, b in pairwise(self.items)]

    @property
    def style(self) -> AnyStyle | None:
        return self.settings.steering

    @cached_property
    def unsteered_timeline(self) -> Timeline | None:
        """With the styled video's timing, so that the two play in step."""
        if not (self.timeline and self.style and self.joins):
            return None
        if isinstance(self.style, LearnedStyle) and self.style.cut_share:
            return None  # it would have to copy the style's cuts
        joins = [
            Join(name, join.duration_s) if join.duration_s else join
            for name, join in zip(self.unsteered, self.joins, strict=True)
        ]
        return _with_joins(self.timeline, joins)

    def with_clip(self, at: int, *new: Item) -> "Edit":
        """It still needs a recommendation."""
        return replace(self, items=(*self.items[:at], *new, *self.items[at + 1 :]))

    def with_join(self, at: int, join: Join) -> "Edit":
        assert self.draft
        joins = *self.asked[:at], join, *self.asked[at + 1 :]
        return replace(self, draft=_with_joins(self.draft, joins))


def _with_joins(timeline: Timeline, joins: Sequence[Join]) -> Timeline:
    return arrange(replace(timeline.plan, transitions=tuple(joins)), timeline.shots, timeline.track)


class Planner:
    """Gives edits their plans."""

    def __init__(self, model: Runner, limits: Limits) -> None:
        self._model = model
        self._limits = limits

    def check(self, count: int, seconds: float) -> None:
        if count > self._limits.clips:
            raise Refusal(f"an edit here may have at most {self._limits.clips:g} clips")
        if seconds > 60 * self._limits.minutes:
            raise Refusal(f"the clips together may last at most {self._limits.minutes:g} minutes")

    def recommend(self, edit: Edit, before: Edit | None = None) -> Edit:
        """A new plan, around the joins pinned in `before` whose clips are still side by side."""
        if not edit.items:
            return Edit(settings=edit.settings, shape=edit.shape, found=edit.found)
        if edit.is_restyled:  # its shots keep to their own clock
            edit = replace(edit, tailoring=replace(edit.tailoring, length_s=None, pulse=None))
        pinned = dict(zip(before.join_ids, before.asked, strict=True)) if before else {}
        pins = {
            at: pinned[id]
            for at, id in enumerate(edit.join_ids)
            if id in pinned and pinned[id].pinned
        }
        styled = self._search(edit, edit.settings, pins)
        plain = self._search(edit, replace(edit.settings, style=None), {}) if edit.style else styled
        draft = suit_gaps(styled.timeline) if edit.is_restyled else styled.timeline
        return replace(
            edit,
            draft=draft,
            recommended=_names(draft),
            steered=styled.decoded,
            unsteered=_names(plain.timeline),
            retrieved=self._retrieved(edit),
        )

    def reshape(self, edit: Edit, shape: str | None) -> Edit:
        """The transitions stay as they are."""
        edit = replace(edit, shape=shape)
        if not edit.draft:
            return edit
        plan = replace(edit.draft.plan, output=self._output(edit))
        return replace(edit, draft=arrange(plan, edit.draft.shots))

    def adopt(self, edit: Edit, plan: Plan) -> Edit:
        """Take a loaded plan's transitions. What it says of the footage is worked out afresh.

        A join with no alternatives is a person's choice, so it is pinned.
        """
        edit = self.recommend(edit)
        assert edit.draft
        noted = edit.draft.plan
        if edit.recommended != tuple(join.name for join in plan.transitions):
            noted = self._search(
                edit, edit.settings, dict(enumerate(plan.transitions))
            ).timeline.plan
        joins = tuple(
            replace(
                join,
                pinned=join.pinned or not join.alternatives,
                measured=notes.measured,
                alternatives=notes.alternatives,
            )
            for join, notes in zip(plan.transitions, noted.transitions, strict=True)
        )
        shots = [item.shot for item in edit.items]
        loaded = replace(plan, transitions=joins, output=self._output(edit))
        return replace(edit, draft=arrange(loaded, shots))

    def _retrieved(self, edit: Edit) -> tuple[str, ...]:
        if not self._model.manifest.autotransition:
            return ()
        return _names(self._search(edit, Settings(method=AUTOTRANSITION), {}).timeline)

    def _search(self, edit: Edit, settings: Settings, pins: dict[int, Join]) -> Recommendation:
        items = edit.items
        clips, shots = [item.clip for item in items], [item.shot for item in items]
        features = [item.features for item in items]
        if edit.tailoring.track and self._model.senses.hears:
            rough = edit.tailoring.rough_cut(clips, shots, edit.rooms, self._output(edit))
            features = hearing_music(features, rough)
        return recommend_for(
            clips, shots, features, self._model, settings, self._output(edit), pins
        )

    def _output(self, edit: Edit) -> Output:
        shots, side = [item.shot for item in edit.items], self._limits.side
        asked = Output(fps=edit.output.fps) if edit.shape else edit.output
        size: Size = choose_size(shots, asked, SHAPES.get(edit.shape or ""))
        scale = min(1, side / min(size), _MAX_ASPECT * side / max(size))
        return Output(*scaled(size, scale), min(_MAX_FPS, choose_rate(shots, asked)))


def _names(timeline: Timeline) -> tuple[str, ...]:
    return tuple(join.name for join in timeline.plan.transitions)
