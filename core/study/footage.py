"""The clips of a study, checked before any long work, and the one timing that each set has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from core.common.cache import Cache
from core.common.errors import InputError, MediaError
from core.edit.output_format import choose_rate
from core.edit.plan import Clip, Join, Output, Plan
from core.edit.plan_file import load_plan
from core.edit.timeline import MAX_OVERLAP_FRACTION, Timeline, build_timeline, open_shots
from core.edit.transitions.catalog import CUT
from core.media.samples import available_photos
from core.media.source import Shot
from core.study.design import ClipSet, Design

SAMPLES = "palace", "flower", "coffee", "cat", "rocket", "galaxies"
_REFERENCE_CLIPS, _REFERENCE_S = 4, 2
_DRAWS = 20


@dataclass(frozen=True)
class StimulusSet:
    name: str
    timing: Timeline  # its transitions are only placeholders
    person: tuple[str, ...] = ()  # the transitions in a person's plan

    def version(self, names: Sequence[str], style: str | None = None) -> Timeline:
        """Unlike in any other timeline, a cut here keeps its overlap, and falls in its middle."""
        plan = self.timing.plan
        joins = tuple(replace(j, name=n) for j, n in zip(plan.transitions, names, strict=True))
        return replace(self.timing, plan=replace(plan, transitions=joins, style=style))


def open_set(name: str, given: ClipSet, design: Design, cache: Cache) -> StimulusSet:
    """A person's plan gives the set its trims, for every condition."""
    clips = [Clip(path) for path in given.clips]
    shots = open_shots(clips, cache)
    if not given.plan:
        return StimulusSet(name, _timing(clips, shots, design, design.output))
    plan = load_plan(given.plan)
    own = open_shots(plan.clips, cache)
    if len(own) < 2 or (
        shots and [s.source.digest for s in own] != [s.source.digest for s in shots]
    ):
        raise InputError(f"{given.plan}: must have the clips of {name}, in the same order")
    person = tuple(join.name for join in plan.transitions)
    return StimulusSet(name, _timing(plan.clips, own, design, design.output), person)


def reference_material(
    subject: StimulusSet, everything: Sequence[StimulusSet], design: Design, cache: Cache
) -> list[StimulusSet]:
    """Two short edits of clips that are not in `subject`: the researcher's, or the other sets'."""
    used = {shot.source.digest for shot in subject.timing.shots}
    given = [Clip(path) for path in design.reference_clips]
    pairs = list(zip(given, open_shots(given, cache), strict=True)) or [
        pair for m in everything for pair in zip(m.timing.plan.clips, m.timing.shots, strict=True)
    ]
    others = {s.source.digest: (c, s) for c, s in pairs if s.source.digest not in used}
    if design.reference_clips and len(others) < 2:
        raise InputError(f"reference_clips: needs two clips that are not in {subject.name}")
    pool = list(others.values()) if design.reference_clips or len(others) > 2 else []
    edits = _new_edits(pool, everything, design.seed) or _new_edits(
        _samples(cache), (), design.seed
    )
    return [_brief(edit, design, _REFERENCE_S) for edit in edits]


def _new_edits(
    pool: Sequence[tuple[Clip, Shot]], sets: Sequence[StimulusSet], seed: int
) -> list[list[tuple[Clip, Shot]]]:
    """Draw up to two orders of clips that no set has, since a rater would meet those again."""
    taken = [" ".join(shot.source.digest for shot in each.timing.shots) for each in sets]
    random, edits = np.random.default_rng(seed), []
    for _ in range(_DRAWS):
        order = [pool[place] for place in random.permutation(len(pool)).tolist()]
        for edit in (order[:_REFERENCE_CLIPS], order[::-1][:_REFERENCE_CLIPS]):
            digests = " ".join(shot.source.digest for _, shot in edit)
            if edit and edit not in edits and not any(digests in each for each in taken):
                edits.append(edit)
    return edits[:2]


def practice_material(design: Design, cache: Cache) -> list[StimulusSet]:
    """The clips to compare, and others for an example of a style."""
    samples, design = _samples(cache), replace(design, transition_s=0.5)
    return [_brief(samples[first : first + 2], design, Fraction(5, 4)) for first in (0, 2)]


def as_plan(timeline: Timeline) -> Plan:
    """An ordinary plan with the same timing, in which the clips beside a cut are trimmed."""
    clips, joins = list(timeline.plan.clips), list(timeline.plan.transitions)
    for at, overlap in enumerate(timeline.overlaps):
        if joins[at].name == CUT:
            before, after = (
                float(n / timeline.fps) for n in (overlap - overlap // 2, overlap // 2)
            )
            clips[at] = replace(clips[at], end_s=round((clips[at].end_s or 0) - before, 6))
            clips[at + 1] = replace(clips[at + 1], start_s=round(clips[at + 1].start_s + after, 6))
            joins[at] = Join(CUT)
    return replace(timeline.plan, clips=tuple(clips), transitions=tuple(joins))


def _samples(cache: Cache) -> list[tuple[Clip, Shot]]:
    """Open at least four sample photos. If there are only two, each comes twice."""
    photos = available_photos()
    clips = [Clip(photos[name].path) for name in SAMPLES if name in photos]
    clips *= 1 + (len(clips) < _REFERENCE_CLIPS)
    return list(zip(clips, open_shots(clips, cache), strict=True))


def _brief(
    pairs: Sequence[tuple[Clip, Shot]], design: Design, seconds: int | Fraction
) -> StimulusSet:
    shots = [shot.without_holds() for _, shot in pairs]
    shots = [replace(shot, length=min(shot.length, Fraction(seconds))) for shot in shots]
    clips = [
        Clip(clip.path, float(shot.start)) for (clip, _), shot in zip(pairs, shots, strict=True)
    ]
    only_photos = all(shot.source.kind == "photo" for shot in shots)
    return StimulusSet(
        "", _timing(clips, shots, design, Output(640, 360) if only_photos else Output())
    )


def _timing(
    clips: Sequence[Clip], shots: Sequence[Shot], design: Design, output: Output
) -> Timeline:
    fps = choose_rate(shots, output)
    counts = [round(shot.length * fps) for shot in shots]
    for shot, count in zip(shots, counts, strict=True):
        if count * MAX_OVERLAP_FRACTION < 2:
            raise MediaError(shot.source.path, "is too short to hold a transition")
    wanted = max(2, round(design.transition_s * fps))
    overlaps = (min(wanted, int(MAX_OVERLAP_FRACTION * min(pair))) for pair in pairwise(counts))
    joins = tuple(Join("mix", float(overlap / fps)) for overlap in overlaps)
    whole = [replace(shot, length=count / fps) for shot, count in zip(shots, counts, strict=True)]
    return build_timeline(Plan(tuple(clips), joins, None, output), whole)
