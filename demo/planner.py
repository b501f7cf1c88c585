"""Recommending plans for edits, within the demo's limits."""

from dataclasses import replace
from fractions import Fraction

from core.common.arrays import Size
from core.common.cache import Cache
from core.edit.output_format import SHAPES, choose_rate, choose_size, scaled
from core.edit.plan import Join, Output, Plan
from core.edit.timeline import Timeline, build_timeline
from core.edit.transitions.catalog import CUT
from core.model.inference import Model
from core.recommend.joins import Recommendation, recommend_for
from core.recommend.restyle import fit_to_gaps
from core.recommend.settings import AUTOTRANSITION, Settings
from core.recommend.timing import Timing, with_music_features
from demo.edit import Edit
from demo.limits import Limits, Refusal

_MAX_FPS = Fraction(60)
_MAX_ASPECT = 2.4  # cinema's; a wider video gets no more pixels than that would


class Planner:
    """The maker of every edit's plan, which all visitors share."""

    def __init__(self, model: Model, limits: Limits, cache: Cache) -> None:
        self._cache = cache
        self._model = model
        self._limits = limits

    def check(self, count: int, seconds: float) -> None:
        """Raise Refusal if `count` clips or `seconds` of footage is over the limits."""
        if count > self._limits.clips:
            raise Refusal(f"an edit here may have at most {self._limits.clips:g} clips")
        if seconds > 60 * self._limits.minutes:
            raise Refusal(f"the clips together may last at most {self._limits.minutes:g} minutes")

    def recommend(self, edit: Edit, before: Edit | None = None) -> Edit:
        """Recommend a plan, keeping joins pinned in `before` whose clips are still adjacent."""
        if not edit.items:
            return Edit(settings=edit.settings, shape=edit.shape, found=edit.found)
        edit = replace(edit, timing=_supported_timing(edit, edit.timing))
        pinned = dict(zip(before.join_ids, before.requested_joins, strict=True)) if before else {}
        pins = {
            at: pinned[id]
            for at, id in enumerate(edit.join_ids)
            if id in pinned and pinned[id].pinned
        }
        styled = self._search(edit, edit.settings, pins)
        plain = styled
        if edit.style:  # with the same cuts, so that the two videos play in step
            joins = enumerate(styled.timeline.plan.transitions)
            cuts = {at: join for at, join in joins if join.name == CUT}
            plain = self._search(edit, replace(edit.settings, style=None, cuts=0), cuts)
        draft = fit_to_gaps(styled.timeline) if edit.is_restyled else styled.timeline
        return replace(
            edit,
            draft=draft,
            recommended=_names(draft),
            steered=styled.decoded,
            unsteered=_names(plain.timeline),
            retrieved=self._retrieved(edit),
        )

    def with_music(self, edit: Edit, timing: Timing) -> Edit:
        """Set an edit's music. The transitions are chosen again only if the model uses audio."""
        new = replace(edit, timing=_supported_timing(edit, timing))
        return self.recommend(new, edit) if self._model.extractor.uses_audio else new

    def reshape(self, edit: Edit, shape: str | None) -> Edit:
        """Change an edit's aspect ratio, keeping its transitions."""
        edit = replace(edit, shape=shape)
        if not edit.draft:
            return edit
        plan = replace(edit.draft.plan, output=self._output(edit))
        return replace(edit, draft=build_timeline(plan, edit.draft.shots))

    def adopt(self, edit: Edit, plan: Plan) -> Edit:
        """Use a loaded plan's transitions, and recompute their measurements and alternatives.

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
        return replace(edit, draft=build_timeline(loaded, shots))

    def _retrieved(self, edit: Edit) -> tuple[str, ...]:
        if not self._model.manifest.autotransition:
            return ()
        return _names(self._search(edit, Settings(method=AUTOTRANSITION), {}).timeline)

    def _search(self, edit: Edit, settings: Settings, pins: dict[int, Join]) -> Recommendation:
        items = edit.items
        clips, shots = [item.clip for item in items], [item.shot for item in items]
        features = [item.features for item in items]
        if edit.timing.track and self._model.extractor.uses_audio:
            rough = edit.timing.rough_cut(clips, shots, edit.trim_ranges, self._output(edit))
            features = with_music_features(features, rough)
        return recommend_for(
            clips, shots, features, self._model, settings, self._output(edit), self._cache, pins
        )

    def _output(self, edit: Edit) -> Output:
        shots, side = [item.shot for item in edit.items], self._limits.side
        asked = Output(fps=edit.output.fps) if edit.shape else edit.output
        size: Size = choose_size(shots, asked, SHAPES.get(edit.shape or ""))
        scale = min(1, side / min(size), _MAX_ASPECT * side / max(size))
        return Output(*scaled(size, scale), min(_MAX_FPS, choose_rate(shots, asked)))


def _supported_timing(edit: Edit, timing: Timing) -> Timing:
    """Drop the target length and the beats for a restyled video, which keeps its own timing."""
    return replace(timing, length_s=None, beat_grid=None) if edit.is_restyled else timing


def _names(timeline: Timeline) -> tuple[str, ...]:
    return tuple(join.name for join in timeline.plan.transitions)
