"""A t-SNE map of a model's embedding space, and paths across it (the paper's Fig. 13)."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from core.common.arrays import Array, read_only
from core.common.cache import Cache, Producer
from core.common.errors import InputError
from core.edit.plan import Plan
from core.model.inference import Model
from core.model.styles import AnyStyle, all_styles, find_style

_EMBEDDING_MAP = Producer("embedding map", 1)

_SHARPNESS = 2  # how strongly a point is drawn to its nearest landmarks


@dataclass(frozen=True, eq=False)
class EmbeddingMap:
    """The 2D t-SNE positions of a model's embeddings. Classes and styles are in the model's order.

    Attributes:
        examples: The places of some training examples, as (classes, examples, xy).
        classes: The places of the transitions, as (classes, xy).
        styles: The places of the built-in styles, as (styles, xy).
        landmarks: The unit vectors of the classes and then of the styles, as (both, embedding).
    """

    examples: Array
    classes: Array
    styles: Array
    landmarks: Array

    def place(self, units: Array) -> Array:
        """Return map positions for new unit vectors.

        t-SNE cannot map new vectors, so each is interpolated between the most similar landmarks.
        That is exact at a landmark, and approximate elsewhere.

        Args:
            units: Unit vectors as (vectors, embedding). The result is (vectors, xy).
        """
        weights = np.maximum(1 - units @ self.landmarks.T, 1e-6) ** -_SHARPNESS
        positions = np.vstack([self.classes, self.styles])
        return np.asarray(weights @ positions / weights.sum(-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Trajectory:
    """The mean embedding of a plan's transitions, join by join (the paper's Eq. 7 and Fig. 13).

    There is a step for each transition. Cuts have no embedding, and so no step.

    Attributes:
        joins: Each step's index in the plan's `transitions`.
        means: The normalised mean of the embeddings up to each step, as (steps, embedding).
        places: The means' approximate places on the t-SNE map, as (steps, xy).
        styles: The names of the model's styles, the learned ones and the plan's own.
        target: The plan's style, if it is among `styles`, and otherwise None.
        cosines: The cosine from each mean to each style, from -1 to 1, as (steps, styles).
        style_places: The styles' places on the map, as (styles, xy).
    """

    joins: tuple[int, ...]
    means: Array
    places: Array
    styles: tuple[str, ...]
    target: str | None
    cosines: Array
    style_places: Array


def tsne(units: Array) -> Array:
    """Map unit vectors to (vectors, xy) with t-SNE, by cosine distance and with a fixed seed."""
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    mapping = TSNE(perplexity=min(26, len(units) / 4), metric="cosine", random_state=0)
    # More threads change the layout, and on a busy machine they are over ten times slower.
    with threadpool_limits(1, user_api="openmp"):
        return np.asarray(mapping.fit_transform(units))


def fit_embedding_map(model: Model, cache: Cache) -> EmbeddingMap:
    """Fit a model's t-SNE map with a fixed seed. The result is cached."""
    examples = model.examples
    classes, styles = model.class_embeddings, model.style_embeddings
    vectors = np.vstack([classes, styles, *examples])
    key = _EMBEDDING_MAP, model.manifest.weights_sha256
    saved = cache.remember(key, lambda: {"places": tsne(vectors)})
    ends = len(classes), len(classes) + len(styles)
    class_positions, style_positions, rest = np.split(read_only(saved["places"]), ends)
    landmarks = read_only(vectors[: ends[1]])
    return EmbeddingMap(
        rest.reshape(len(classes), -1, 2), class_positions, style_positions, landmarks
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


def style_vectors(model: Model, styles: Iterable[AnyStyle]) -> dict[str, Array]:
    """Return each style's unit vector by its name. A style of only cuts is left out."""
    vectors = {style.name: model.style_embedding(style) for style in styles}
    return {name: vector for name, vector in vectors.items() if vector is not None}


def stack_vectors(vectors: Mapping[str, Array], width: int) -> Array:
    """Stack named vectors as (vectors, width), even if there are none."""
    return np.array(list(vectors.values()), np.float32).reshape(-1, width)


def plan_styles(model: Model, plan: Plan) -> tuple[dict[str, Array], str | None]:
    """Return the vectors of every style by name, and the name of the plan's own if it is there."""
    styles, own = all_styles(model.manifest)[0], None
    with suppress(InputError):  # the plan may come from another model, or from someone else
        own = find_style(plan.style, model.manifest)
    vectors = style_vectors(model, [*styles, own] if own else styles)
    return vectors, own.name if own and own.name in vectors else None


def plan_trajectory(
    model: Model,
    embedding_map: EmbeddingMap,
    plan: Plan,
    styles: Mapping[str, Array],
    target: str | None,
) -> Trajectory:
    """Follow a plan's transitions, given the styles and the target from `plan_styles`."""
    joins, means = running_means(model, [join.name for join in plan.transitions])
    vectors = stack_vectors(styles, means.shape[1])
    return Trajectory(
        joins=tuple(joins),
        means=read_only(means),
        places=read_only(embedding_map.place(means)),
        styles=tuple(styles),
        target=target,
        cosines=read_only((means @ vectors.T).clip(-1, 1)),
        style_places=read_only(embedding_map.place(vectors)),
    )
