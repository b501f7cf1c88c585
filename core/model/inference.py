"""A model as recommending uses it: arrays in and arrays out, whatever runs the networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import safetensors

from core.common.arrays import Array
from core.model.features.extract import FeatureExtractor, Features
from core.model.manifest import SMALL_SIDE, WEIGHTS, Manifest, Style, read_manifest
from core.model.runtime import Step, graph, has_graphs
from core.model.styles import AnyStyle

T = TypeVar("T")

HISTORY = 3  # joins that a window keeps behind the one being decided


class Steps(NamedTuple, Generic[T]):
    """`core.networks.steps` says what each does."""

    describe: T
    encode: T
    decode: T
    pull: T
    retrieve: T


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    senses: FeatureExtractor
    steps: Steps[Step]
    class_embeddings: Array  # these three are as in `Model`
    style_embeddings: Array
    examples: Array

    def style_embedding(self, style: AnyStyle) -> Array | None:
        """A learned style's is the mean of its transitions', so one of only cuts has none."""
        if isinstance(style, Style):
            return np.asarray(self.style_embeddings[self.manifest.styles.index(style)])
        habits = style.transitions
        uses = [habits[name].uses if name in habits else 0 for name in self.manifest.classes]
        total = np.array(uses, np.float32) @ self.class_embeddings
        return total / np.linalg.norm(total) if any(uses) else None


def open_model(folder: Path) -> Model:
    """The starter runs from its graphs, and any other model in torch."""
    if not has_graphs(folder):
        from core.networks.steps import runner_of
        from core.networks.vtrans4style import load_networks

        return runner_of(load_networks(folder))
    manifest, steps = read_manifest(folder), Steps[Step]._make(map(graph, Steps._fields))
    senses = FeatureExtractor(manifest.weights_sha256, SMALL_SIDE, manifest.hears, steps.describe)
    with safetensors.safe_open(folder / WEIGHTS, "np") as file:
        tables = map(file.get_tensor, ("class_embeddings", "style_embeddings", "examples"))
        return Model(manifest, senses, steps, *tables)


def window_start(join: int, n_clips: int, max_clips: int) -> int:
    """The first clip of the window in which a join is decided."""
    return max(0, min(join - HISTORY, n_clips - max_clips))


def window(features: Sequence[Features], first: int, max_clips: int) -> list[Array]:
    """Each part of `Features`, and then a mask that is 1 for no clip: all (1, max_clips, ...)."""
    clips = features[first : first + max_clips]
    parts = [padded(np.stack(part), max_clips) for part in zip(*clips, strict=True)]
    return [*parts, 1 - padded(np.ones(len(clips)), max_clips)]


def padded(rows: Array, count: int) -> Array:
    """A batch of one, filled out with zeros, since a graph takes one shape."""
    batch = np.zeros((1, count, *rows.shape[1:]), np.float32)
    batch[0, : len(rows)] = rows
    return batch
