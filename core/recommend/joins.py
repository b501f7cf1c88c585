"""Building a plan from the features of clips."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.edit.output_format import choose_rate
from core.edit.plan import Alternative, Clip, Join, Output, Plan
from core.edit.timeline import MAX_OVERLAP_FRACTION, Timeline, build_timeline
from core.edit.transitions.catalog import CUT, TRANSITIONS
from core.media.source import Shot, to_seconds
from core.model.features.edges import Measures
from core.model.features.extract import Features
from core.model.inference import Model
from core.model.styles import AnyStyle, LearnedStyle
from core.recommend.search import Choices, Search, retrieve
from core.recommend.settings import AUTOTRANSITION, Settings

_SHORTEST_S, _LONGEST_S = 0.2, 1.0

_MOVES = {
    "left": "pan left",
    "right": "pan right",
    "up": "pan up",
    "down": "pan down",
    "in": "zoom in",
    "out": "zoom out",
}


@dataclass(frozen=True)
class Recommendation:
    """A recommended timeline, and the transitions that were decoded on the way to it."""

    timeline: Timeline
    decoded: tuple[str, ...]  # the transitions as they were before the refinement


def recommend_for(
    clips: Sequence[Clip],
    shots: Sequence[Shot],
    features: Sequence[Features],
    model: Model,
    settings: Settings,
    output: Output,
    pins: Mapping[int, Join] | None = None,
) -> Recommendation:
    """Choose the transitions and their lengths for clips whose features are already extracted.

    This is the fast part of recommending. `pins` maps indices to joins that are kept, and that the
    other choices take into account.
    """
    pins, names = pins or {}, model.manifest.classes
    fixed = {at: names.index(pin.name) if pin.name in names else None for at, pin in pins.items()}
    style, style_weight = settings.steering, min(1, settings.strength)
    cuts = (
        place_cuts(features, style_weight * style.cut_share, pins)
        if isinstance(style, LearnedStyle)
        else set()
    )
    if settings.method == AUTOTRANSITION:
        decoded = choices = retrieve(model, features)
    else:
        search = Search(model, features, settings, fixed | dict.fromkeys(cuts))
        decoded, choices = search.decode(), search.refine()
    fps = choose_rate(shots, output)

    def frames(seconds: float) -> float:
        return to_seconds(max(1, round(seconds * fps)), fps)

    joins = []
    for at, name in enumerate(_names(choices, names)):
        if at in cuts:
            join = Join(CUT)
        elif at in pins:
            join = pins[at]
        else:
            usual = frames(_usual_seconds(name, style, style_weight))
            longest = frames(
                float(MAX_OVERLAP_FRACTION * min(shots[at].length, shots[at + 1].length))
            )
            join = Join(name, min(usual, longest), usual if longest < usual else None)
        ranked = tuple(Alternative(names[kind], round(p, 4)) for kind, p in choices.ranked[at])
        measured = describe_join(features[at].tail, features[at + 1].head)
        joins.append(replace(join, pinned=at in pins, measured=measured, alternatives=ranked))

    # Rounding each clip by itself keeps its frames, and so its cached body, if the order changes.
    whole = [replace(shot, length=max(1, round(shot.length * fps)) / fps) for shot in shots]
    plan = Plan(tuple(clips), tuple(joins), style.name if style else None, output)
    return Recommendation(build_timeline(plan, whole), _names(decoded, names))


def _usual_seconds(name: str, style: AnyStyle | None, style_weight: float) -> float:
    """Return a transition's length, from its default at `style_weight` 0 to the style's at 1."""
    own = TRANSITIONS[name].duration_s
    if isinstance(style, LearnedStyle):
        usage = style.transitions.get(name)
        return float(own * ((usage.duration_s or own) / own) ** style_weight) if usage else own
    return float(
        min(_LONGEST_S, max(_SHORTEST_S, own * (style.pace if style else 1) ** style_weight))
    )


def _names(choices: Choices, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(CUT if kind is None else names[kind] for kind in choices.classes)


def place_cuts(features: Sequence[Features], share: float, pinned: Collection[int]) -> set[int]:
    """Choose `share` of the unpinned joins to be cuts.

    The remaining transitions are spread out, each where the appearance changes most.
    """
    free = [join for join in range(len(features) - 1) if join not in pinned]
    n_transitions = round((1 - share) * len(free))

    def change(join: int) -> float:
        return features[join].tail.appearance_distance(features[join + 1].head)

    parts = np.array_split(free, n_transitions) if n_transitions else []
    return set(free) - {max(part.tolist(), key=change) for part in parts}


def describe_join(tail: Measures, head: Measures) -> tuple[str, ...]:
    """Describe in words what was measured on the two sides of a join.

    As in the transitions' names, a pan is named for the way the picture moves on screen.
    """
    notes = []
    if tail.move and tail.move == head.move:
        notes.append(f"both shots {_MOVES[tail.move]}")
    else:
        for shot, move in (("the first shot ends", tail.move), ("the next starts", head.move)):
            if move:
                notes.append(f"{shot} on a {_MOVES[move]}")
    if tail.calm and head.calm:
        notes.append("both shots are calm")
    if jump := tail.brightness_jump_to(head):
        notes.append(f"the next shot is much {'brighter' if jump > 0 else 'darker'}")
    if tail.looks_like(head):
        notes.append("the shots are alike in brightness and colour")
    return tuple(notes)
