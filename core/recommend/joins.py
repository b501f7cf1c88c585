"""Turning the features of clips into a plan: the cuts, the transitions and their lengths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from core.common.arrays import Array
from core.common.cache import Cache
from core.edit.output_format import choose_rate
from core.edit.plan import Alternative, Clip, Join, Output, Plan
from core.edit.timeline import MAX_OVERLAP_FRACTION, Timeline, build_timeline
from core.edit.transitions.catalog import CUT
from core.media.source import Shot, to_seconds
from core.model.features.extract import Features
from core.model.features.joins import cut_inputs
from core.model.inference import Model
from core.recommend.cuts import choose_cuts, edges_at_joins
from core.recommend.reasons import describe_join
from core.recommend.search import search
from core.recommend.settings import AUTOTRANSITION, Settings
from core.recommend.target import target_of
from core.recommend.timing import paced_frames

_LISTED = 5  # alternatives
_GAP_S = 0.2  # of held pictures, past which a restyled video had a transition
_HAD_TRANSITION = 8  # log-odds against a cut there, at which both shots would be seen to stop


@dataclass(frozen=True)
class Recommendation:
    """A recommended timeline, and the search's intermediate result."""

    timeline: Timeline
    decoded: tuple[str, ...]  # the transitions as they were before the refinement


def recommend_for(
    clips: Sequence[Clip],
    shots: Sequence[Shot],
    features: Sequence[Features],
    model: Model,
    settings: Settings,
    output: Output,
    cache: Cache,
    pins: Mapping[int, Join] | None = None,
) -> Recommendation:
    """Choose every join, given the clips' features. `pins` are joins to keep and to work around."""
    pins, names, style = pins or {}, model.manifest.classes, settings.steering
    target = target_of(style, model)
    # A restyled video's sound runs on untouched, so a transition there cannot blur its speech.
    listen = not any(clip.picture_end_s for clip in clips)
    edges = edges_at_joins(shots, features, cache, listen=listen)
    logits = model.graphs.cut_logits(cut_inputs(edges))[0] if edges else np.zeros(0)
    had_transition = np.array([a.hold[1] + b.hold[0] > _GAP_S for a, b in pairwise(shots)])
    logits -= _HAD_TRANSITION * had_transition
    share = settings.cuts
    is_published = settings.method == AUTOTRANSITION or settings.search.steps
    if share is None and is_published and not target.is_learned:
        share = 0  # neither paper recommends cuts
    pinned_cuts = {at: pin.name == CUT for at, pin in pins.items()}
    cuts = choose_cuts(logits, target, settings.strength, share, pinned_cuts)
    fixed = {at: names.index(pin.name) if pin.name in names else None for at, pin in pins.items()}
    choices = search(model, features, settings, target, fixed | dict.fromkeys(cuts))

    fps, plain = choose_rate(shots, output), target_of(None, model).durations_s
    durations = plain * (target.durations_s / plain) ** min(1, settings.strength)
    joins = []
    for at, kind in enumerate(choices.classes):
        join = pins.get(at, Join(CUT))
        if kind is not None and at not in pins:
            lengths = shots[at].length * fps, shots[at + 1].length * fps
            usual = max(1, round(durations[kind] * fps))
            if not (target.is_learned or had_transition[at]):  # there an editor set the pace
                usual = min(usual, paced_frames(*lengths, fps))
            room = max(1, round(MAX_OVERLAP_FRACTION * min(lengths)))
            asked = to_seconds(usual, fps) if room < usual else None
            join = Join(names[kind], to_seconds(min(usual, room), fps), asked)
        cut_logit = -np.inf if share == 0 else logits[at] + target.cut_bias
        chosen = None if at in pins else join.name
        ranked = _alternatives(chosen, names, choices.log_odds[at], cut_logit)
        measured = describe_join(*edges[at])
        joins.append(replace(join, pinned=at in pins, measured=measured, alternatives=ranked))

    # Rounding each clip by itself keeps its frames, and so its cached body, if the order changes.
    whole = [replace(shot, length=max(1, round(shot.length * fps)) / fps) for shot in shots]
    plan = Plan(tuple(clips), tuple(joins), style.name if style else None, output)
    steered = tuple(CUT if kind is None else names[kind] for kind in choices.steered)
    return Recommendation(build_timeline(plan, whole), steered)


def _alternatives(
    chosen: str | None, names: Sequence[str], log_odds: Array, cut_logit: float
) -> tuple[Alternative, ...]:
    """List the best few joins, each with its share of the preference among them.

    One that suits this join better than `chosen`, but not the whole edit, is ranked just below it.
    """
    names, scores = [*names, CUT], np.r_[log_odds - np.logaddexp.reduce(log_odds), cut_logit]
    if chosen:
        own = scores[at := names.index(chosen)]
        scores = np.where(scores < own - 0.1, scores, own - 0.1 / (1 + np.abs(scores - own + 0.1)))
        scores[at] = own
    order = np.argsort(-scores, kind="stable")[:_LISTED]
    shares = np.exp(scores[order] - np.logaddexp.reduce(scores[order])).round(4).tolist()
    return tuple(Alternative(names[at], share) for at, share in zip(order, shares, strict=True))
