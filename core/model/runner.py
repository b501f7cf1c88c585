"""A model as recommending uses it: arrays in and arrays out, whatever runs the networks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import safetensors

from core.features.extract import Senses
from core.media.picture import Array
from core.model.graphs import Step, graph, has_graphs
from core.model.manifest import SMALL_SIDE, WEIGHTS, Manifest, Style, read_manifest
from core.styles.shelf import AnyStyle

T = TypeVar("T")


class Steps(NamedTuple, Generic[T]):
    """`core.model.steps` says what each does."""

    describe: T
    encode: T
    decode: T
    pull: T
    retrieve: T


@dataclass(frozen=True)
class Runner:
    manifest: Manifest
    senses: Senses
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


def open_model(folder: Path) -> Runner:
    """The starter runs from its graphs, and any other model in torch."""
    if not has_graphs(folder):
        from core.model.bundle import load_model
        from core.model.steps import runner_of

        return runner_of(load_model(folder))
    manifest, steps = read_manifest(folder), Steps[Step]._make(map(graph, Steps._fields))
    senses = Senses(manifest.weights_sha256, SMALL_SIDE, manifest.hears, steps.describe)
    with safetensors.safe_open(folder / WEIGHTS, "np") as file:
        tables = map(file.get_tensor, ("class_embeddings", "style_embeddings", "examples"))
        return Runner(manifest, senses, steps, *tables)
