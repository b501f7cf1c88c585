"""How well the model predicts where a real editor used a transition, and not a cut."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score

import vtrans4style
from benchmarks.measure import table
from core.common.arrays import Array
from core.common.files import file_digest
from core.edit.transitions.catalog import CUT
from core.model.inference import Model, open_model
from core.model.manifest import STARTER
from core.recommend.cuts import cut_logits
from core.training.data.corpus import TEST, EditedVideo, Mark
from core.training.data.frame_store import FrameStore

_RESAMPLES = 1000


def joins_of(path: Path, model: Model) -> Array:
    """Return, for each join, whether `detect` found a transition, and scores in favour of one."""
    marks = tuple(Mark(each.name, each.start_s, each.end_s) for each in vtrans4style.detect(path))
    edit = EditedVideo(file_digest(path), path.name, path, marks, TEST)
    store = FrameStore(side := model.graphs.mln_backbone.side, side, uses_audio=False)
    shown, pairs = store.shown(edit), store.edges_at_joins(edit)
    if not pairs:
        return np.zeros((0, 4))
    silent = [(a._replace(speech=0), b._replace(speech=0)) for a, b in pairs]
    columns: tuple[ArrayLike, ...] = (
        [join.name != CUT for join in edit.joins],
        *(-cut_logits(model, each) for each in (pairs, silent)),
        [min(a.shot_s, b.shot_s) for a, b in pairs],
    )
    return np.stack(columns, 1)[shown[:-1] & shown[1:]]


def hits_at_own_share(video: Array, column: int) -> float:
    """Count the transitions among as many of a video's best joins as it has transitions."""
    return float(video[np.argsort(-video[:, column])[: int(video[:, 0].sum())], 0].sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+", help="finished videos, edited by people")
    parser.add_argument("--model", type=Path, default=STARTER)
    options = parser.parse_args()
    model = open_model(options.model)
    videos = [joins for path in options.videos if len(joins := joins_of(path, model))]
    joins, random = np.concatenate(videos), np.random.default_rng(0)
    truth = joins[:, 0]
    print(f"{len(videos)} videos, {len(joins)} joins, {truth.sum():.0f} of them transitions")
    draws = [
        np.concatenate([videos[n] for n in random.choice(len(videos), len(videos))])
        for _ in range(_RESAMPLES)
    ]
    by_chance = sum(video[:, 0].sum() * video[:, 0].mean() for video in videos) / truth.sum()
    rows = [["Always a cut", "0.50", f"{1 - truth.mean():.0%}", f"{by_chance:.0%} (at random)"]]
    for column, name in enumerate(("The model", "The model, deaf", "The shorter shot's length"), 1):
        areas = [roc_auc_score(each[:, 0], each[:, column]) for each in draws if each[:, 0].any()]
        low, high = np.percentile(areas, (2.5, 97.5))
        area = f"{roc_auc_score(truth, joins[:, column]):.2f} ({low:.2f} to {high:.2f})"
        right = f"{np.mean((joins[:, column] > 0) == truth):.0%}" if "model" in name else ""
        found = sum(hits_at_own_share(video, column) for video in videos) / truth.sum()
        rows.append([name, area, right, f"{found:.0%}"])
    table(["Predictor", "AUC", "Joins right", "Transitions placed, given their number"], rows)


if __name__ == "__main__":
    main()
