"""The public view of a model: its embeddings, and what it computes for videos, clips and plans."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np

from core.analysis.detection.detect import Detection, find_joins, open_detector
from core.common.arguments import public
from core.common.arrays import Array, read_only
from core.common.cache import Cache
from core.common.errors import InputError
from core.common.parallel import Progress
from core.edit.plan import Clip, Plan, check_clip_count
from core.edit.timeline import native_fps, open_shots, whole_video
from core.edit.transitions.catalog import CUT
from core.media.probe import probe
from core.media.reader import ShotReader
from core.model.features.edges import N_FRAMES, edge_size, thumbnails
from core.model.features.extract import extract_all_features
from core.model.inference import open_model, window, window_start
from core.model.manifest import STARTER
from core.model.styles import find_style
from core.recommend.trajectory import (
    EmbeddingMap,
    Trajectory,
    fit_embedding_map,
    plan_styles,
    plan_trajectory,
)


@dataclass(frozen=True, eq=False)
class VideoEmbeddings:
    """The transitions of a finished video, as the MLN embeds them (the paper's Sec. 5.1).

    Attributes:
        detections: The video's transitions, in order. Cuts have no embedding, and are left out.
        embeddings: A unit vector for each detection, as float32 (detections, embedding).
    """

    detections: tuple[Detection, ...]
    embeddings: Array


@dataclass(frozen=True, eq=False)
class EncodedClips:
    """The encoder's outputs for a sequence of clips, before any steering (the paper's Sec. 5.2).

    Attributes:
        h_tfe: The transformer's output, as float32 (clips, width).
        z: Its projection, which the decoder reads and steering changes, as float32 (clips, width).
    """

    h_tfe: Array
    z: Array


class LoadedModel:
    """A model that is open for inspection. `load_model` makes one. Its arrays are read-only.

    Attributes:
        folder: The model's folder.
        summary: What the model learned from, in words.
        classes: The names of its transitions.
        styles: The names of its built-in styles.
        class_embeddings: A unit vector for each of `classes`, as float32 (classes, embedding).
        style_embeddings: A unit vector for each of `styles`, as float32 (styles, embedding).
    """

    def __init__(self, folder: Path) -> None:
        self._model = model = open_model(folder)
        self.folder = folder
        self.summary = model.manifest.summary
        self.classes = model.manifest.classes
        self.styles = tuple(style.name for style in model.manifest.styles)
        self.class_embeddings = read_only(model.class_embeddings)
        self.style_embeddings = read_only(model.style_embeddings)

    def __repr__(self) -> str:
        return f"LoadedModel({self.folder!r})"

    @cached_property
    def embedding_map(self) -> EmbeddingMap:
        """The model's t-SNE map. Fitting it takes a few seconds, and the result is cached."""
        return fit_embedding_map(self._model, Cache.default())

    @public
    def style_embedding(self, style: str | Path) -> Array:
        """Return the unit vector of any style, as float32 (embedding,).

        Args:
            style: The name of a built-in or learned style, or the path of a style file.

        Raises:
            Error: if there is no such style, or it has only cuts.
        """
        found = find_style(style, self._model.manifest)
        if not found or (vector := self._model.style_embedding(found)) is None:
            raise InputError(f"{style}: has only cuts, which have no embedding")
        return read_only(vector)

    @public
    def embed_video(
        self, video: str | Path, *, progress: Progress | None = None
    ) -> VideoEmbeddings:
        """Detect the transitions of a finished video, and embed each from its frames.

        Args:
            video: The video file.
            progress: Called with the number of frames that were searched and the number in all.

        Raises:
            Error: if the video cannot be used.
        """
        cache, side = Cache.default(), self._model.graphs.mln_backbone.side
        shot = whole_video(probe(Path(video), cache))
        joins = find_joins(shot.source, open_detector(self.folder), cache, progress)
        found, fps = tuple(join for join in joins if join.name != CUT), native_fps(shot.source)
        embeddings = np.empty((len(found), self.class_embeddings.shape[1]), np.float32)
        with closing(ShotReader(shot, edge_size(shot.source.size, side), fps)) as reader:
            for row, frames in enumerate(each.frames(fps) for each in found):
                numbers = np.linspace(frames.start, frames.stop - 1, N_FRAMES).round().astype(int)
                pixels = thumbnails(list(map(reader.frame, numbers.tolist())), side)
                embeddings[row] = self._model.embed_transitions(pixels[None])[0]
        return VideoEmbeddings(found, read_only(embeddings))

    @public
    def encode(
        self, clips: Iterable[str | Path | Clip], *, progress: Progress | None = None
    ) -> EncodedClips:
        """Run the encoder on clips, and return h_tfe and z.

        More clips than the encoder takes at once are read in overlapping windows. Each clip's row
        then comes from the window in which the join after it is decided.

        Args:
            clips: Videos or photos, in order. Give a `Clip` to use only part of a file.
            progress: Called with the number of clips that were read and the number in all.

        Raises:
            Error: if there is no clip, or one cannot be used.
        """
        given = [clips] if isinstance(clips, str | Path) else list(clips)
        chosen = [clip if isinstance(clip, Clip) else Clip(Path(clip)) for clip in given]
        check_clip_count(count := len(chosen))
        if not chosen:
            raise InputError("clips: give at least one")
        model, cache = self._model, Cache.default()
        features = extract_all_features(open_shots(chosen, cache), model.extractor, cache, progress)
        width, rows = model.manifest.dimensions.max_clips, []
        for first, group in groupby(range(count), lambda clip: window_start(clip, count, width)):
            h_tfe, z = model.graphs.encode(*window(features, first, width))
            rows += [(h_tfe[0, clip - first], z[0, clip - first]) for clip in group]
        return EncodedClips(*(read_only(np.stack(part)) for part in zip(*rows, strict=True)))

    @public
    def trajectory(self, plan: Plan) -> Trajectory:
        """Follow the mean embedding of a plan's transitions, join by join.

        Args:
            plan: Any plan. Its clips are not opened.
        """
        styles, target = plan_styles(self._model, plan)
        return plan_trajectory(self._model, self.embedding_map, plan, styles, target)


@public
def load_model(folder: str | Path | None = None) -> LoadedModel:
    """Open a model, to read its embeddings and run its parts. This does not need torch.

    Args:
        folder: The folder of a trained model. Defaults to the starter model.

    Raises:
        Error: if the model cannot be used.
    """
    return LoadedModel(Path(folder or STARTER))
