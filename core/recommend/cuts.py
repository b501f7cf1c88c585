"""Deciding which joins are plain cuts."""

from collections.abc import Mapping, Sequence

import numpy as np

from core.analysis.speech import speech_at_edges
from core.common.arrays import Array
from core.common.cache import Cache, Producer
from core.common.parallel import thread_map
from core.media.source import Shot
from core.model.features.extract import Features
from core.model.features.joins import Edge, cut_inputs, edge_pairs
from core.model.inference import Model, open_model
from core.model.manifest import STARTER
from core.recommend.target import Target

_SPEECH = Producer("speech at edges", 1)
_SHOWN = 2  # transitions that a style gets, so that it can be seen, unless the footage forbids them
_CLEAR_CUT = 2.0  # a logit
_SPREAD = 2.0  # log-odds in favour of spacing a given number of transitions evenly


def edges_at_joins(
    shots: Sequence[Shot], features: Sequence[Features], cache: Cache, *, listen: bool = True
) -> list[tuple[Edge, Edge]]:
    """Return the outgoing and the incoming edge at each join. Without `listen`, nobody speaks."""

    def speech(shot: Shot) -> list[float]:
        if not (listen and shot.source.audio_streams):
            return [0, 0]
        key = _SPEECH, shot.key, shot.length
        return list(cache.remember_json(key, lambda: speech_at_edges(shot)))

    measured, looks = [each.measured for each in features], [each.look for each in features]
    seconds = [float(shot.length) for shot in shots]
    return edge_pairs(measured, looks, seconds, thread_map(speech, shots))


def cut_logits(model: Model, edges: Sequence[tuple[Edge, Edge]]) -> Array:
    """Return the log-odds of a cut at each join."""
    return model.graphs.cut_logits(cut_inputs(edges))[0] if edges else np.zeros(0)


def same_scenes(edges: Sequence[tuple[Edge, Edge]]) -> Array:
    """Return whether the starter would cut each join even between long, silent shots.

    A team's model is not asked, since it may have learned to cut for any other reason.
    """
    plain = [(a._replace(shot_s=5, speech=0), b._replace(shot_s=5, speech=0)) for a, b in edges]
    return cut_logits(open_model(STARTER), plain) > 0


def choose_cuts(
    logits: Array, target: Target, strength: float, share: float | None, pins: Mapping[int, bool]
) -> set[int]:
    """Return the joins that are to be cuts, among those that are not pinned.

    Args:
        logits: The cut classifier's, for each join.
        target: The style.
        strength: How much the style counts.
        share: The share of all the joins that are to be cuts, if the user gave one.
        pins: Whether each pinned join is a cut.
    """
    free = [join for join in range(len(logits)) if join not in pins]
    logits, weight = logits[free], min(1, strength)
    if share is not None:
        count = len(free) - (int(share * (len(free) + len(pins)) + 0.5) - sum(pins.values()))
        logits = _spaced(logits, count)
    elif target.reference_cuts is not None:
        own = (logits <= 0).sum()
        count = round(own + weight * ((1 - target.reference_cuts) * len(free) - own))
        logits = _spaced(logits, count)
    else:
        count = int((logits + weight * target.cut_bias <= 0).sum())
        if target.embedding is not None:
            wanted = _SHOWN - list(pins.values()).count(False)
            count = max(count, min(wanted, int((logits < _CLEAR_CUT).sum())))
    return {free[at] for at in np.argsort(logits, kind="stable")[max(0, count) :].tolist()}


def _spaced(logits: Array, count: int) -> Array:
    """Divide the joins into `count` parts, and favour a transition at the best join of each."""
    logits = logits.copy()
    for part in np.array_split(logits, count) if 0 < count < len(logits) else ():
        part[part.argmin()] -= _SPREAD
    return logits
