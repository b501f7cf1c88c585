"""Choosing a class for every join: decode, steer and refine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.common.arrays import Array
from core.common.errors import ModelError
from core.model.features.extract import Features
from core.model.inference import Model, padded, window, window_start
from core.model.styles import LearnedStyle
from core.recommend.settings import PRESETS, Preset, Settings

_RULED_OUT = 0.15  # of the median probability; below this the network has ruled a class out
_CONFIDENT = 0.7  # a probability above which the footage calls for one class
_LISTED = 5  # alternatives
_STYLE_WEIGHT = 10.0
_TEMPERATURE = 0.15  # turns utilities, which are on the scale of a cosine, into shares

_SPAN = 7  # joins


@dataclass(frozen=True)
class Choices:
    """The class that was chosen for each join, and the ranked alternatives."""

    classes: tuple[int | None, ...]  # None for a pinned cut
    ranked: tuple[tuple[tuple[int, float], ...], ...]  # each join's classes and scores, best first


@dataclass(frozen=True)
class _Prediction:
    """The network's predictions for one join. Each array has an entry for each class."""

    fit: Array  # cosine to h_decode, unsteered
    steered: Array
    ruled_out: Array
    confident: Array


def shortlist(candidates: Sequence[int], utility: Array) -> tuple[tuple[int, float], ...]:
    """Return the best few classes, each with its softmax probability among them."""
    shares = np.exp((utility - utility.max()) / _TEMPERATURE)
    order = np.argsort(-utility.round(9), kind="stable")[:_LISTED]
    return tuple((candidates[i], float(shares[i] / shares[order].sum())) for i in order)


class Search:
    """The search for an edit's transitions. Call `decode`, and then `refine`."""

    def __init__(
        self,
        model: Model,
        features: Sequence[Features],
        settings: Settings,
        pins: Mapping[int, int | None] | None = None,
    ) -> None:
        self._model = model
        self._settings = settings
        self._preset = PRESETS[settings.preset]
        self._pins = pins or {}
        self._embeddings = model.class_embeddings
        style = settings.steering
        self._style = model.style_embedding(style) if style else None
        # At full strength, a learned style keeps to the transitions that its reference used.
        own = (
            style.transitions if isinstance(style, LearnedStyle) and settings.strength >= 1 else ()
        )
        self._outside_style = np.array(
            [bool(own) and name not in own for name in model.manifest.classes]
        )
        self._features = features
        self._classes = [self._pins.get(join) for join in range(len(features) - 1)]
        self._predictions: list[_Prediction] = []
        self._ranked: list[tuple[tuple[int, float], ...]] = []

    def decode(self) -> Choices:
        """Choose the joins in order, in sliding windows if the edit is too long for one."""
        model, width = self._model, self._model.manifest.dimensions.max_clips
        first = None
        for join in range(len(self._classes)):
            start = window_start(join, len(self._classes) + 1, width)
            if first != (first := start):
                inputs = window(self._features, first, width)
                hidden, z = model.graphs.encode(*inputs)
                steered_z = z
            history = padded(self._embed(self._classes[first:join]), width - 2)
            where = history, inputs[-1], np.eye(width - 1, dtype=np.float32)[join - first]
            fit, probabilities = model.graphs.decode(z, *where)
            styled = fit
            if self._style is not None:
                steering = (
                    self._sum_of_others(join),
                    self._style,
                    self._preset,
                    self._settings.strength,
                )
                steered_z = steer(model, hidden, steered_z, where, *steering)
                styled, _ = model.graphs.decode(steered_z, *where)
            ruled_out, confident = (
                probabilities < _RULED_OUT * np.median(probabilities),
                probabilities > _CONFIDENT,
            )
            prediction = _Prediction(
                self._embeddings @ fit, self._embeddings @ styled, ruled_out, confident
            )
            self._predictions.append(prediction)
            self._ranked.append(())
            candidates = self._candidates(join)
            self._choose(join, candidates, prediction.steered[candidates])
        return Choices(tuple(self._classes), tuple(self._ranked))

    def refine(self) -> Choices:
        """Swap among each join's K nearest classes until no swap helps.

        The paper maximises the cosine to the style alone. A constrained preset adds each join's
        fit to its footage, or any clips would get the same transitions.
        """
        changed = self._style is not None
        while changed and self._style is not None:
            before = list(self._classes)
            for join, (prediction, current) in enumerate(
                zip(self._predictions, before, strict=True)
            ):
                kept = [] if current is None else [current]  # first, so that it wins a tie
                candidates = list(dict.fromkeys([*kept, *self._candidates(join)]))
                sums = self._sum_of_others(join) + self._embeddings[candidates].astype(float)
                cosines = sums @ self._style / np.linalg.norm(sums, axis=1)
                weight = _STYLE_WEIGHT * self._settings.strength
                utility = (
                    weight * len(before) * cosines
                    + self._preset.constrained * prediction.fit[candidates]
                )
                self._choose(join, candidates, utility / (1 + weight))
            changed = before != self._classes
        return Choices(tuple(self._classes), tuple(self._ranked))

    def _candidates(self, join: int) -> list[int]:
        prediction = self._predictions[join]
        penalty = np.zeros(len(prediction.fit))
        if self._preset.constrained:
            variety = self._settings.variety
            frequent, adjacent = overused(self._classes, join, variety, len(penalty))
            # A run of similar moves may be continued; with no style, for as long as it lasts.
            exempt = prediction.confident & (variety < 1)
            frequent &= ~(exempt & (self._style is None))
            penalty = (
                4 * prediction.ruled_out + 2 * self._outside_style + (frequent | adjacent & ~exempt)
            )
        order = np.lexsort((-prediction.steered, penalty))[: self._preset.candidates]
        return [int(kind) for kind in order if penalty[kind] == penalty.min()]

    def _choose(self, join: int, candidates: list[int], utility: Array) -> None:
        self._ranked[join] = shortlist(candidates, utility)
        if join not in self._pins:
            self._classes[join] = self._ranked[join][0][0]

    def _sum_of_others(self, join: int) -> Array:
        """Return the sum of the embeddings at every other decided join."""
        others = self._classes[:join] + self._classes[join + 1 :]
        total: Array = self._embed(others).sum(0, float)
        return total

    def _embed(self, classes: Sequence[int | None]) -> Array:
        table = np.vstack([self._embeddings, np.zeros_like(self._embeddings[0])])
        return table[[-1 if kind is None else kind for kind in classes]]


def overused(
    classes: Sequence[int | None], join: int, variety: float, n_classes: int
) -> tuple[Array, Array]:
    """Return masks of the classes that `join` would overuse, and of its neighbours' classes.

    None stands for a cut, or a join that is not decided yet.
    """
    most = round(float(np.interp(variety, (0, 0.5, 1), (_SPAN, 3, 1))))
    frequent, adjacent = np.zeros((2, n_classes), bool)

    def others(start: int, stop: int) -> list[int]:
        near = range(max(0, start), min(stop, len(classes)))
        return [kind for index in near if index != join and (kind := classes[index]) is not None]

    for start in range(join - _SPAN + 1, join + 1):
        kinds = np.array(others(start, start + _SPAN), int)
        frequent |= np.bincount(kinds, minlength=n_classes) >= most
    if variety >= 0.25:
        adjacent[others(join - 1, join + 2)] = True
    return frequent, adjacent


def steer(
    model: Model,
    hidden: Array,
    z: Array,
    join: Sequence[Array],
    so_far: Array,
    style: Array,
    preset: Preset,
    strength: float,
) -> Array:
    """Return a copy of z, moved so that the next join brings the video closer to `style`.

    `hidden` is h_tfe, and `join` holds the decoder's other inputs. `so_far` is the sum of the
    embeddings of the decided joins. Unlike in Eq. 7, those are constants, so that earlier choices
    cannot be altered, and the optimisation comes before the choice, so that the first join is
    styled too.
    """
    # One join is a smaller part of a longer history; this weight keeps its effect the same.
    weight = np.array([1 + np.linalg.norm(so_far) if preset.normalised else strength], np.float32)
    so_far = so_far.astype(np.float32)
    for _ in range(preset.steps):
        (step,) = model.graphs.style_gradient(hidden, so_far, style, weight, z, *join)
        if preset.normalised:
            step = strength * step / (np.linalg.norm(step) + 1e-9)
        z = z - preset.learning_rate * step
    return z


def retrieve(model: Model, features: Sequence[Features]) -> Choices:
    """Choose each join's class with AutoTransition, or raise ModelError if the model lacks it."""
    size, graph = model.manifest.autotransition, model.graphs.retrieve
    if not size or not graph:
        raise ModelError("this model was built without AutoTransition; train it again to add it")
    ranked, first = [], None
    for join in range(len(features) - 1):
        if first != (first := window_start(join, len(features), size.max_clips)):
            (scores,) = graph(*window(features, first, size.max_clips))
        ranked.append(shortlist(range(scores.shape[1]), scores[join - first]))
    return Choices(tuple(each[0][0] for each in ranked), tuple(ranked))
