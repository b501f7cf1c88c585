"""Turning the features of clips into a plan: the cuts, the transitions and their lengths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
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
from core.model.inference import Model
from core.recommend.cuts import choose_cuts, cut_logits, edges_at_joins, same_scenes
from core.recommend.decoding import Classes
from core.recommend.reasons import describe_join
from core.recommend.search import search
from core.recommend.settings import AUTOTRANSITION, Settings
from core.recommend.target import Target, target_of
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
    is_restyled = any(clip.picture_end_s for clip in clips)
    edges = edges_at_joins(shots, features, cache, listen=not is_restyled)
    logits, alike = cut_logits(model, edges), same_scenes(edges)
    had_transition = np.array([a.hold[1] + b.hold[0] > _GAP_S for a, b in pairwise(shots)])
    logits -= _HAD_TRANSITION * had_transition
    share = _share_of_cuts(settings, target)
    pinned_cuts = {at: pin.name == CUT for at, pin in pins.items()}
    cuts = choose_cuts(logits, target, settings.strength, share, pinned_cuts)
    fixed = {at: names.index(pin.name) if pin.name in names else None for at, pin in pins.items()}
    choices = search(model, features, settings, target, fixed | dict.fromkeys(cuts))

    fps, plain = choose_rate(shots, output), target_of(None, model).durations_s
    usual_s = plain * (target.durations_s / plain) ** min(1, settings.strength)
    is_paced = not (target.is_learned or is_restyled)  # or else an editor has set the pace
    joins = []
    for at, kind in enumerate(choices.classes):
        join = pins.get(at, Join(CUT))
        if kind is not None and at not in pins:
            frames = max(1, round(usual_s[kind] * fps))
            if is_paced:
                frames = min(frames, _paced_frames(at, choices.classes, shots, fps))
            join = _fitted(names[kind], frames, shots[at : at + 2], fps)
        cut_logit = -np.inf if share == 0 else logits[at] + target.cut_bias
        chosen = None if at in pins else join.name
        ranked = _alternatives(chosen, names, choices.log_odds[at], cut_logit)
        measured = describe_join(*edges[at], same_scene=alike[at])
        joins.append(replace(join, pinned=at in pins, measured=measured, alternatives=ranked))

    # Rounding each clip by itself keeps its frames, and so its cached body, if the order changes.
    whole = [replace(shot, length=max(1, round(shot.length * fps)) / fps) for shot in shots]
    plan = Plan(tuple(clips), tuple(joins), style.name if style else None, output)
    steered = tuple(CUT if kind is None else names[kind] for kind in choices.steered)
    return Recommendation(build_timeline(plan, whole), steered)


def _share_of_cuts(settings: Settings, target: Target) -> float | None:
    """Return the share that was asked for. The papers' own methods make none unless asked."""
    is_published = settings.method == AUTOTRANSITION or settings.search.steps
    return 0 if settings.cuts is None and is_published and not target.is_learned else settings.cuts


def _paced_frames(at: int, classes: Classes, shots: Sequence[Shot], fps: Fraction) -> int:
    """Limit a transition by its clips. One with no transition at its other end can give double."""
    before, after = (
        shots[clip].length
        * fps
        * (1 if 0 <= other < len(classes) and classes[other] is not None else 2)
        for clip, other in ((at, at - 1), (at + 1, at + 1))
    )
    return paced_frames(before, after, fps)


def _fitted(name: str, frames: int, shots: Sequence[Shot], fps: Fraction) -> Join:
    """Return a transition of so many frames, shortened if the `shots` beside it are too short."""
    room = max(1, round(MAX_OVERLAP_FRACTION * fps * min(shot.length for shot in shots)))
    asked = to_seconds(frames, fps) if room < frames else None
    return Join(name, to_seconds(min(frames, room), fps), asked)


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
