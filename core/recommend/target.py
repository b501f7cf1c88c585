"""Any kind of style, in the terms that the search needs."""

import math
from dataclasses import dataclass

import numpy as np

from core.common.arrays import Array
from core.edit.transitions.catalog import TRANSITIONS
from core.model.inference import Model
from core.model.manifest import Style
from core.model.styles import AnyStyle, BlendedStyle, LearnedStyle

_SHORTEST_S, _LONGEST_S = 0.2, 1.0
_NOISE = 0.05  # of the largest share in a mix; a smaller one is an error of the embedding


@dataclass(frozen=True)
class Target:
    """A style in one model. Each array but the embedding has an entry for each of its classes."""

    embedding: Array | None  # None for no style, or one of only cuts
    mix: Array  # each class's share of the transitions; all 0 if there is no embedding
    durations_s: Array
    cut_bias: float = 0  # is added to the logit of a cut
    reference_cuts: float | None = None  # the share of cuts in the videos that it was learned from

    @property
    def is_learned(self) -> bool:
        return self.reference_cuts is not None


def target_of(style: AnyStyle | None, model: Model) -> Target:
    names = model.manifest.classes
    usual = np.array([TRANSITIONS[name].duration_s for name in names])
    embedding = model.style_embedding(style) if style else None
    if isinstance(style, LearnedStyle):
        usages = list(map(style.transitions.get, names))
        uses = np.array([usage.uses if usage else 0 for usage in usages])
        own = np.array([(usage and usage.duration_s) or 0 for usage in usages])
        share = min(0.99, max(0.01, style.cut_share))  # a bias is used only in a blend
        bias = math.log(share / (1 - share))
        return Target(embedding, _shares(uses), np.where(own, own, usual), bias, style.cut_share)
    if isinstance(style, BlendedStyle):
        parts, shares = [target_of(p, model) for p, _ in style.parts], [s for _, s in style.parts]
        return Target(
            embedding,
            _shares(np.dot(shares, [part.mix for part in parts])),
            np.exp(np.dot(shares, np.log([part.durations_s for part in parts]))),
            float(np.dot(shares, [part.cut_bias for part in parts])),
        )
    mix = np.zeros(len(names))
    mixes = model.manifest.training.get("style_mixes", {})
    if isinstance(style, Style) and style.name in mixes:
        mix = _shares(np.array([mixes[style.name].get(name, 0) for name in names]))
    elif embedding is not None:
        mix = mix_of(embedding, model.class_embeddings)
    pace, bias = (style.pace, style.cut_bias) if isinstance(style, Style) else (1, 0)
    return Target(embedding, mix, np.clip(pace * usual, _SHORTEST_S, _LONGEST_S), bias)


def mix_of(embedding: Array, class_embeddings: Array) -> Array:
    """Return the shares of the classes whose mean points along `embedding`.

    It is a least-squares fit, from which the class with the least weight is dropped until all the
    weights are clearly positive.
    """
    kept, weights = list(range(len(class_embeddings))), np.zeros(len(class_embeddings))
    while True:
        fit = np.linalg.lstsq(class_embeddings[kept].T, embedding, rcond=None)[0]
        if fit.min() > _NOISE * abs(fit).max() or len(kept) == 1:
            weights[kept] = abs(fit) + 1e-9
            return _shares(weights)
        del kept[fit.argmin()]


def _shares(weights: Array) -> Array:
    return np.asarray(weights / (weights.sum() or 1))
