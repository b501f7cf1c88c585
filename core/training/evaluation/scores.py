"""Summary scores for comparing models, and scores of how well they follow a style."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import jensenshannon
from torch import Tensor
from torch.nn.functional import normalize

from core.common.arrays import Array
from core.model.features.extract import Features
from core.model.inference import Model
from core.networks.vtrans4style import VTrans4Style
from core.recommend.decoding import Classes
from core.recommend.search import Choices, search
from core.recommend.settings import AUTOTRANSITION, Settings
from core.recommend.target import target_of
from core.training.cuts import joins_in, score_cuts
from core.training.data.corpus import TEST, TRAIN, Corpus, EditedVideo
from core.training.data.examples import Windows, examples_of
from core.training.data.feature_store import FeatureStore
from core.training.embedding import predict, score_embeddings
from core.training.evaluation.ranks import figures, rank, vtrans4style
from core.training.loop import Run

_VIDEOS, _CLIPS = 100, 8


def held_out_scores(model: VTrans4Style, corpus: Corpus, run: Run) -> dict[str, Any]:
    """Score a model on the test split. The result is empty if that has no transitions."""
    store, manifest = FeatureStore(model), model.manifest
    edits = store.decode(corpus.split(TEST), run.distribute)
    windows = Windows(store, edits, manifest.classes, manifest.dimensions.max_clips)
    if not windows:
        return {}
    store.extract(edits, run.distribute)
    ranked = rank(vtrans4style(model), windows, model.device)
    examples = examples_of(store, edits, manifest, model.mln.backbone.side)
    scores = {"videos": len(edits), "joins": len(ranked.truth), **figures(ranked)}
    scores["transitions_named"] = score_embeddings(model, examples)["recall_at_1"]
    if named := predict_styles(model, store, edits):
        scores["styles_named"] = round(sum(a == b for a, b in named) / len(named), 4)
    return scores | score_cuts(model, joins_in(store, edits, manifest))


def predict_styles(
    model: VTrans4Style, store: FeatureStore, edits: Sequence[EditedVideo]
) -> list[tuple[str, str]]:
    """Return the true label and the model's nearest style for each labelled video."""
    names = [style.name for style in model.manifest.styles]
    cosines = ((e.style, style_cosines(model, store, e)) for e in edits if e.style and names)
    return [(style, names[int(each.argmax())]) for style, each in cosines if each is not None]


def style_cosines(model: VTrans4Style, store: FeatureStore, edit: EditedVideo) -> Tensor | None:
    """Return the cosine from the mean of a video's transitions to each style, if it has any."""
    examples = examples_of(store, [edit], model.manifest, model.mln.backbone.side)
    if not examples:
        return None
    units = predict(model, examples, torch.arange(len(examples)))[1]
    return model.style_embeddings.cpu() @ normalize(units.sum(0), dim=0)


def style_table(model: Model, store: FeatureStore, corpus: Corpus) -> dict[str, dict[str, Any]]:
    """Measure how well each method follows each style, on the test videos with the most clips."""
    edits = sorted(corpus.split(TEST), key=lambda edit: -min(len(edit.joins) + 1, _CLIPS))[:_VIDEOS]
    features = (store.features(edit) for edit in edits if edit.joins)
    videos = [list(map(Features._make, zip(*each, strict=True)))[:_CLIPS] for each in features]

    def run(settings: Settings) -> list[Choices]:
        target = target_of(settings.style, model)
        return [search(model, video, settings, target) for video in videos]

    plain = {"unsteered": [_kinds(each.steered) for each in run(Settings())]}
    if model.manifest.autotransition:
        retrieved = [_kinds(each.classes) for each in run(Settings(method=AUTOTRANSITION))]
        plain = {AUTOTRANSITION: retrieved, **plain}
    classes, table, random = model.class_embeddings, {}, np.random.default_rng(0)
    for style, vector in zip(model.manifest.styles, model.style_embeddings, strict=True):
        found = run(Settings(style))
        chosen = plain | {"steered": [_kinds(each.steered) for each in found]}
        chosen["refined"] = [_kinds(each.classes) for each in found]
        lengths = [len(video) - 1 for video in videos]
        chosen["best repeat"] = [[int((classes @ vector).argmax())] * n for n in lengths]
        train, test = ([e for e in corpus.split(s) if e.style == style.name] for s in (TRAIN, TEST))
        if (train_counts := class_counts(train, model.manifest.classes)).any():
            shares = train_counts / train_counts.sum()
            chosen["sampled"] = [random.choice(len(shares), n, p=shares).tolist() for n in lengths]
        if real := list(filter(None, (kinds_in(edit, model.manifest.classes) for edit in test))):
            chosen["real videos"] = real
        table[style.name] = {
            name: _measure(sequences, classes, vector, train_counts)
            for name, sequences in chosen.items()
        }
    return table


def kinds_in(edit: EditedVideo, names: Sequence[str]) -> list[int]:
    """Return the index in `names` of each of a video's joins that is among them."""
    return [names.index(join.name) for join in edit.joins if join.name in names]


def class_counts(edits: Sequence[EditedVideo], names: Sequence[str]) -> Array:
    """Count the joins of each class in `names`."""
    kinds = np.array([kind for edit in edits for kind in kinds_in(edit, names)], int)
    return np.bincount(kinds, minlength=len(names))


def _kinds(classes: Classes) -> list[int]:
    return [kind for kind in classes if kind is not None]


def _measure(
    chosen: list[list[int]], classes: Array, style: Array, train_counts: Array
) -> dict[str, Any]:
    sums = np.stack([classes[kinds].sum(0) for kinds in chosen])
    found = {
        "cosine": np.mean(sums @ style / np.linalg.norm(sums, axis=1)),
        "kinds": np.mean([len(set(kinds)) for kinds in chosen]),
        "longest_run": np.mean([max(len(list(r)) for _, r in groupby(kinds)) for kinds in chosen]),
    }
    if train_counts.any():
        used = np.bincount(np.concatenate(chosen), minlength=len(classes))
        found["divergence"] = np.nan_to_num(jensenshannon(used, train_counts, 2)) ** 2
    return {name: round(float(value), 3) for name, value in found.items()}
