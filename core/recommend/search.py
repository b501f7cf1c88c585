"""Choosing a class for every join: predict from the footage, steer to the style, and refine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.common.arrays import Array
from core.model.features.extract import Features
from core.model.features.joins import OPPOSES
from core.model.inference import Model
from core.recommend.decoding import Classes, JoinDecoder, embed, retrieval_scores
from core.recommend.palette import Evidence, refine_palette
from core.recommend.settings import AUTOTRANSITION, Settings
from core.recommend.target import Target

_FOREIGN = 1e-4  # the share of a class that is not in a style's mix
_BARRED = 10  # further log-odds against it, at full strength
_DRIFT = 0.6  # of a visible speed: even this is not opposed, which leaves room for error
_SURE = 0.6  # a probability above which the footage calls for one class
_TEMPERATURE = 0.15  # turns scores on the scale of a cosine into log-odds

Pins = Mapping[int, int | None]  # the class at each join that is decided already, or None for a cut
Predict = Callable[[Classes], Array]  # from the earlier joins to the next one's probabilities


@dataclass(frozen=True)
class Choices:
    """The result of a search."""

    steered: Classes  # before the refinement
    classes: Classes
    log_odds: Array  # (joins, classes): the search's preference, also at pinned joins


def search(
    model: Model,
    features: Sequence[Features],
    settings: Settings,
    target: Target,
    pins: Pins | None = None,
) -> Choices:
    """Choose the joins that are not in `pins`, by the method that `settings` ask for."""
    pins = pins or {}
    if settings.method == AUTOTRANSITION:
        scores = retrieval_scores(model, features)
        classes = [pins.get(join, int(row.argmax())) for join, row in enumerate(scores)]
        return Choices(classes, classes, scores / _TEMPERATURE)
    if settings.search.steps:
        return maximise_style(model, features, settings, target, pins)
    decoder = JoinDecoder(model, features)
    return reach_style(
        lambda earlier: decoder.predict(earlier)[1], model, features, settings, target, pins
    )


def reach_style(
    predict: Predict,
    model: Model,
    features: Sequence[Features],
    settings: Settings,
    target: Target,
    pins: Pins,
) -> Choices:
    """Reweight each join's probabilities by the style, and then keep to a few kinds.

    By Bayes' rule, p(class | footage, style) is p(class | footage) p(class | style) / p(class), if
    the footage and the style are independent given the class.
    """
    names, strength = model.manifest.classes, settings.strength
    shift = _style_log_odds(target, strength, model.class_shares)
    steered: list[int | None] = []
    log_odds, sure = np.zeros((len(features) - 1, len(names))), {}
    allowed = np.ones(log_odds.shape, bool)
    for join, (before, after) in enumerate(pairwise(features)):
        probabilities = predict(steered)
        for speeds in (before.tail.speeds(), after.head.speeds()):
            opposed = {n for move in OPPOSES if speeds[move] >= _DRIFT for n in OPPOSES[move]}
            allowed[join] &= [name not in opposed for name in names]
        log_odds[join] = np.log(probabilities + 1e-6) + shift
        log_odds[join, ~allowed[join]] = log_odds[join].min() - 1
        steered.append(pins.get(join, best := int(log_odds[join].argmax())))
        if probabilities[best] > _SURE and join not in pins:
            sure[join] = best
    if not settings.search.refine:
        return Choices(steered, steered, log_odds)
    keeps_to_mix = target.is_learned or settings.variety <= Settings.variety
    if keeps_to_mix and target.embedding is not None and strength >= 1:
        allowed &= target.mix > 0
    evidence = Evidence(log_odds, allowed, pins, sure)
    classes = refine_palette(evidence, settings, target, model.class_embeddings)
    return Choices(steered, classes, log_odds)


def _style_log_odds(target: Target, strength: float, class_shares: Array) -> Array:
    """Return what a style adds to each class. From a strength of 1, it keeps to its own classes."""
    if target.embedding is None:
        return np.zeros(len(class_shares))
    prior = np.log(target.mix + _FOREIGN)
    shift = min(1, strength) * (prior - np.log(class_shares)) + max(0, strength - 1) * prior / 2
    return np.asarray(shift - _BARRED * (strength >= 1) * (target.mix == 0))


def maximise_style(
    model: Model, features: Sequence[Features], settings: Settings, target: Target, pins: Pins
) -> Choices:
    """Search as the paper does (Sec. 5.3).

    Each join takes the class nearest to its steered h_decode. The refinement then swaps among each
    join's K nearest until no swap raises the video's cosine to the style.
    """
    decoder, embeddings = JoinDecoder(model, features), model.class_embeddings
    classes, style = [pins.get(join) for join in range(len(features) - 1)], target.embedding
    cosines = np.zeros((len(classes), len(embeddings)))

    def others(join: int) -> Array:
        return np.asarray(embed(embeddings, classes[:join] + classes[join + 1 :]).sum(0, float))

    for join in range(len(classes)):
        if style is not None and join not in pins:
            decoder.steer(classes[:join], others(join), style, settings.search, settings.strength)
        cosines[join] = embeddings @ decoder.predict(classes[:join])[0]
        classes[join] = pins.get(join, int(cosines[join].argmax()))
    steered, before = list(classes), None
    while style is not None and settings.search.refine and before != (before := list(classes)):
        for join in sorted(set(range(len(classes))) - set(pins)):
            nearest = np.argsort(-cosines[join])[: settings.search.candidates]
            sums = others(join) + embeddings[nearest]
            classes[join] = int(
                nearest[(sums @ style / np.linalg.norm(sums, axis=1)).round(9).argmax()]
            )
    return Choices(steered, classes, cosines / _TEMPERATURE)
