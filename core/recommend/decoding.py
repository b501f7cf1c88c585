"""Running the encoder and decoder along an edit, in sliding windows."""

from collections.abc import Sequence

import numpy as np

from core.common.arrays import Array
from core.common.errors import ModelError
from core.model.features.extract import Features
from core.model.inference import Model, padded, window, window_start
from core.recommend.settings import Steering

Classes = Sequence[int | None]  # for each join; None stands for a cut, or one that is not decided


class JoinDecoder:
    """Predicts an edit's joins one after another."""

    def __init__(self, model: Model, features: Sequence[Features]) -> None:
        self._model, self._features = model, features
        self._first: int | None = None
        self._hidden = self._z = self._padding = np.empty(0)  # of the window that starts there

    def predict(self, earlier: Classes) -> tuple[Array, Array]:
        """Return h_decode as a unit vector, and each class's probability, for the next join."""
        where = self._place(earlier)
        unit, probabilities = self._model.graphs.decode(self._z, *where)
        return unit, probabilities

    def steer(
        self, earlier: Classes, others: Array, style: Array, steering: Steering, strength: float
    ) -> None:
        """Move z so that the next join brings the video closer to `style` (Eq. 10).

        `others` sums the embeddings of the joins that are decided. Unlike in Eq. 7, those are
        constants, so that choices already made cannot be bent, and the optimisation comes before
        the choice, so that the first join is styled too.
        """
        where = self._place(earlier)
        weights = np.array([strength * steering.style_weight, steering.reconstruction_weight], "f4")
        fixed = self._hidden, others.astype(np.float32), style, weights
        for _ in range(steering.steps):
            (gradient,) = self._model.graphs.style_gradient(*fixed, self._z, *where)
            self._z = self._z - steering.learning_rate * gradient

    def _place(self, earlier: Classes) -> tuple[Array, Array, Array]:
        """Encode the next join's window if it is new, and return what `decode` takes beside z."""
        width, join = self._model.manifest.dimensions.max_clips, len(earlier)
        if (first := window_start(join, len(self._features), width)) != self._first:
            inputs = window(self._features, first, width)
            self._first, self._padding = first, inputs[-1]
            self._hidden, self._z = self._model.graphs.encode(*inputs)
        history = padded(embed(self._model.class_embeddings, earlier[first:]), width - 2)
        return history, self._padding, np.eye(width - 1, dtype=np.float32)[join - first]


def embed(class_embeddings: Array, classes: Classes) -> Array:
    """Look up each class's embedding. None has a zero vector."""
    table = np.vstack([class_embeddings, np.zeros_like(class_embeddings[0])])
    return table[[-1 if kind is None else kind for kind in classes]]


def retrieval_scores(model: Model, features: Sequence[Features]) -> Array:
    """Return AutoTransition's scores, as (joins, classes)."""
    size, graph = model.manifest.autotransition, model.graphs.retrieve
    if not size or not graph:
        raise ModelError("this model was built without AutoTransition; train it again to add it")
    rows, first = [], None
    for join in range(len(features) - 1):
        if first != (first := window_start(join, len(features), size.max_clips)):
            (scores,) = graph(*window(features, first, size.max_clips))
        rows.append(scores[join - first])
    return np.reshape(rows, (-1, len(model.class_embeddings)))
