"""Estimating a model's uncertainty about each video's style, to label uncertain videos first."""

import sys
from collections.abc import Callable, Sequence

import numpy as np
from tqdm import tqdm

from core.common.parallel import thread_map
from core.model.inference import Model
from core.training.data.corpus import EditedVideo
from core.training.data.frame_store import FrameStore


def style_uncertainty(model: Model, edits: Sequence[EditedVideo]) -> dict[str, float]:
    """Return, by digest, 1 less the margin between the two styles that are nearest to a video.

    A video with no transition gets 0, since its label would teach the model nothing.
    """
    graphs, manifest = model.graphs, model.manifest
    store = FrameStore(graphs.mln_backbone.side, graphs.clip_backbone.side, manifest.uses_audio)

    def uncertainty(edit: EditedVideo) -> float:
        known = [n for n, mark in enumerate(edit.marks) if mark.name in manifest.classes]
        if not known:
            return 0
        total = np.sum(
            [model.embed_transitions(store.mark_frames(edit, n)[None]) for n in known], (0, 1)
        )
        cosines = model.style_embeddings @ total / np.linalg.norm(total)
        *_, second, first = sorted([-1, -1, *cosines.tolist()])
        return float(max(0, 1 - (first - second)))

    return {edit.digest: uncertainty(edit) for edit in store.decode(edits, _in_threads)}


def _in_threads(
    label: str, work: Callable[[EditedVideo], object], edits: Sequence[EditedVideo]
) -> None:
    list(tqdm(thread_map(work, edits), label, len(edits), file=sys.stderr))
