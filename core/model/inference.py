"""A saved model, opened for inference, and the padded windows that its networks take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from core.common.arrays import Array
from core.common.errors import InputError, ModelError
from core.model.features.extract import FeatureExtractor, Features
from core.model.manifest import MANIFEST, STARTER, Manifest, Style, read_model_files
from core.model.runtime import Graph, require_graphs
from core.model.styles import AnyStyle, BlendedStyle, VectorStyle
from core.model.weights import only, submodule

HISTORY = 3  # joins that a window keeps behind the one being decided


class ModelGraphs(NamedTuple):
    """The ONNX graphs of inference. `core.networks` defines their inputs and outputs."""

    clip_backbone: Graph  # from the frames of a clip's edge to its learned features
    mln_backbone: Graph  # from the frames of a transition to its features
    project: Graph
    encode: Graph
    decode: Graph
    style_gradient: Graph
    retrieve: Graph | None  # if the model holds AutoTransition too
    cut_logits: Graph  # its own cut classifier, or else the starter's


@dataclass(frozen=True)
class Model:
    """A model that is ready to recommend. Threads may share it."""

    manifest: Manifest
    graphs: ModelGraphs
    class_embeddings: Array  # (classes, embedding): unit vectors, in the manifest's order
    style_embeddings: Array  # (styles, embedding)
    examples: Array  # (classes, examples, embedding): how each class is spread

    @property
    def extractor(self) -> FeatureExtractor:
        manifest = self.manifest
        return FeatureExtractor(
            manifest.weights_sha256, manifest.uses_audio, self.graphs.clip_backbone
        )

    @property
    def class_shares(self) -> Array:
        """Return each class's share of the transitions that the recommender learned from."""
        uses = self.manifest.training.get("uses", {})
        counts = np.array([uses.get(name, 0) for name in self.manifest.classes], float)
        counts += (0.1 * counts.mean()) or 1  # training keeps unused classes at about this share
        return np.asarray(counts / counts.sum())

    def embed_transitions(self, frames: Array) -> Array:
        """Map uint8 (transitions, 16, side, side, RGB) to the MLN's unit vectors."""
        return self.graphs.project.map(self.graphs.mln_backbone.map(frames))

    def style_embedding(self, style: AnyStyle) -> Array | None:
        """Return a style's unit vector.

        A learned style's is the mean of its transitions', so one of only cuts has none.
        """
        if isinstance(style, Style):
            return np.asarray(self.style_embeddings[self.manifest.styles.index(style)])
        if isinstance(style, VectorStyle):
            if len(style.vector) != (size := self.manifest.dimensions.embedding):
                raise InputError(
                    f"style must be a vector of {size} numbers, not {len(style.vector)}"
                )
            total = np.array(style.vector) / max(map(abs, style.vector))
        elif isinstance(style, BlendedStyle):
            parts = ((self.style_embedding(part), share) for part, share in style.parts)
            total = np.sum([share * each for each, share in parts if each is not None], 0)
        else:
            usage = style.transitions
            uses = [usage[name].uses if name in usage else 0 for name in self.manifest.classes]
            total = np.array(uses) @ self.class_embeddings
        return (total / np.linalg.norm(total)).astype(np.float32) if total.any() else None


def open_model(folder: Path) -> Model:
    """Open the model in `folder`. Raises Error if it cannot be used."""
    model = read_model(folder)
    require_graphs(filter(None, model.graphs), folder)
    return model


def read_model(folder: Path) -> Model:
    """Read the model in `folder`, whose graphs may still have to be traced."""
    return _starter() if folder == STARTER else _read_model(folder)


@cache
def _starter() -> Model:
    """Read the starter once, since the detector and other models use its networks too."""
    return _read_model(STARTER)


def _read_model(folder: Path) -> Model:
    manifest, saved = read_model_files(folder)
    weights, size = safetensors.numpy.load(saved), manifest.dimensions
    tables = [weights[name] for name in ("class_embeddings", "style_embeddings", "examples")]
    if list(map(len, tables[:2])) != [len(manifest.classes), len(manifest.styles)]:
        raise ModelError(f"{folder / MANIFEST}: does not describe the weights beside it")

    def step(name: str, settings: object, *modules: str) -> Graph:
        return Graph(name, only(weights, *modules), settings, folder)

    def backbone(module: str, name: str) -> Graph:
        return Graph("backbone", submodule(weights, module), name, folder, heavy=name != "small3d")

    mln, own = backbone("mln.backbone", manifest.backbone), manifest.shot_backbone
    baseline = manifest.autotransition
    graphs = ModelGraphs(
        clip_backbone=backbone("shot_backbone", own) if own else mln,
        mln_backbone=mln,
        project=Graph("project", only(submodule(weights, "mln"), "project"), None, folder),
        encode=step("encode", size, "encoder"),
        decode=step("decode", size, "decoder"),
        style_gradient=step("style_gradient", size, "decoder", "reconstructor"),
        retrieve=step("retrieve", baseline, "autotransition") if baseline else None,
        cut_logits=Graph("cut_logits", submodule(weights, "cuts"), None, folder)
        if manifest.decides_cuts
        else _starter().graphs.cut_logits,
    )
    return Model(manifest, graphs, *tables)


def window_start(join: int, n_clips: int, max_clips: int) -> int:
    """Return the first clip of the window in which a join is decided."""
    return max(0, min(join - HISTORY, n_clips - max_clips))


def window(features: Sequence[Features], first: int, max_clips: int) -> list[Array]:
    """Stack each part of `Features`, and add a mask that is 1 for no clip: (1, max_clips, ...)."""
    clips = features[first : first + max_clips]
    parts = [padded(np.stack(part), max_clips) for part in zip(*clips, strict=True)]
    return [*parts, 1 - padded(np.ones(len(clips)), max_clips)]


def padded(rows: Array, count: int) -> Array:
    """Make a batch of one, filled to `count` rows with zeros, since a graph takes one shape."""
    batch = np.zeros((1, count, *rows.shape[1:]), np.float32)
    batch[0, : len(rows)] = rows
    return batch
