"""A t-SNE map of a model's embedding space, and paths across it (the paper's Fig. 13)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.common.arrays import Array
from core.common.cache import Cache, Producer
from core.model.inference import Model

_EMBEDDING_MAP = Producer("embedding map", 1)

_SHARPNESS = 2  # how strongly a point is drawn to its nearest landmarks


@dataclass(frozen=True)
class EmbeddingMap:
    """The 2D t-SNE positions of a model's embeddings, as (..., xy).

    Classes and styles are in the manifest's order.
    """

    examples: Array  # (classes, examples, xy)
    classes: Array
    styles: Array
    _landmarks: Array  # the unit vectors of the classes, and then of the styles

    def place(self, units: Array) -> Array:
        """Return map positions for new unit vectors.

        t-SNE cannot map new vectors, so each is interpolated between the most similar landmarks.
        That is exact at a landmark, and approximate elsewhere.
        """
        weights = np.maximum(1 - units @ self._landmarks.T, 1e-6) ** -_SHARPNESS
        positions = np.vstack([self.classes, self.styles])
        return np.asarray(weights @ positions / weights.sum(-1, keepdims=True))


def fit_embedding_map(model: Model, cache: Cache) -> EmbeddingMap:
    """Fit a model's t-SNE map with a fixed seed. The result is cached."""
    examples = model.examples
    classes, styles = model.class_embeddings, model.style_embeddings
    vectors = np.vstack([classes, styles, *examples])

    def fit() -> dict[str, Array]:
        from sklearn.manifold import TSNE

        tsne = TSNE(perplexity=min(26, len(vectors) / 4), metric="cosine", random_state=0)
        return {"places": tsne.fit_transform(vectors)}

    saved = cache.remember((_EMBEDDING_MAP, model.manifest.weights_sha256), fit)
    ends = len(classes), len(classes) + len(styles)
    class_positions, style_positions, rest = np.split(saved["places"], ends)
    return EmbeddingMap(
        rest.reshape(len(classes), -1, 2), class_positions, style_positions, vectors[: ends[1]]
    )


def running_means(model: Model, names: Sequence[str]) -> tuple[list[int], Array]:
    """Return the joins that have an embedding, and the normalised mean embedding up to each.

    Cuts have no embedding.
    """
    classes = model.manifest.classes
    joins = [join for join, name in enumerate(names) if name in classes]
    rows = model.class_embeddings[[classes.index(names[join]) for join in joins]]
    sums = rows.cumsum(0)
    return joins, sums / np.linalg.norm(sums, axis=1, keepdims=True)
