"""The paper's Table 3, with variety beside it, since repeating one transition can win on cosine."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from scipy.spatial.distance import jensenshannon

from core.corpus.library import Library
from core.corpus.values import TEST, TRAIN, Corpus, Edit
from core.features.extract import Features
from core.media.picture import Array
from core.model.bundle import Model
from core.model.steps import runner_of
from core.recommend.retrieval import retrieve
from core.recommend.search import Choices, Search
from core.recommend.settings import Settings

_VIDEOS, _CLIPS = 100, 8


def style_table(model: Model, library: Library, corpus: Corpus) -> dict[str, dict[str, Any]]:
    """By style and then by method, on the test videos with the most clips."""
    edits = sorted(corpus.side(TEST), key=lambda edit: -min(len(edit.joins) + 1, _CLIPS))[:_VIDEOS]
    features = (library.features(edit) for edit in edits if edit.joins)
    videos = [list(map(Features._make, zip(*each, strict=True)))[:_CLIPS] for each in features]
    runner = runner_of(model)
    plain = {"unsteered": [_kinds(Search(runner, v, Settings()).decode()) for v in videos]}
    if model.autotransition:
        plain = {"autotransition": [_kinds(retrieve(runner, v)) for v in videos], **plain}
    classes, table, random = runner.class_embeddings, {}, np.random.default_rng(0)
    for style, vector in zip(model.manifest.styles, runner.style_embeddings, strict=True):
        searches = [Search(runner, video, Settings(style)) for video in videos]
        chosen = plain | {"steered": [_kinds(search.decode()) for search in searches]}
        chosen["refined"] = [_kinds(search.refine()) for search in searches]
        lengths = [len(video) - 1 for video in videos]
        chosen["best repeat"] = [[int((classes @ vector).argmax())] * n for n in lengths]
        train, test = ([e for e in corpus.side(s) if e.style == style.name] for s in (TRAIN, TEST))
        if (usual := class_counts(train, model)).any():
            shares = usual / usual.sum()
            chosen["sampled"] = [random.choice(len(shares), n, p=shares).tolist() for n in lengths]
        if real := list(filter(None, (kinds_in(edit, model) for edit in test))):
            chosen["real videos"] = real
        table[style.name] = {
            name: _measure(sequences, classes, vector, usual) for name, sequences in chosen.items()
        }
    return table


def kinds_in(edit: Edit, model: Model) -> list[int]:
    names = model.manifest.classes
    return [names.index(join.name) for join in edit.joins if join.name in names]


def class_counts(edits: Sequence[Edit], model: Model) -> Array:
    kinds = np.array([kind for edit in edits for kind in kinds_in(edit, model)], int)
    return np.bincount(kinds, minlength=len(model.manifest.classes))


def _kinds(choices: Choices) -> list[int]:
    return [kind for kind in choices.classes if kind is not None]


def _measure(chosen: list[list[int]], classes: Array, style: Array, usual: Array) -> dict[str, Any]:
    sums = np.stack([classes[kinds].sum(0) for kinds in chosen])
    found = {
        "cosine": np.mean(sums @ style / np.linalg.norm(sums, axis=1)),
        "kinds": np.mean([len(set(kinds)) for kinds in chosen]),
        "longest_run": np.mean([max(len(list(r)) for _, r in groupby(kinds)) for kinds in chosen]),
    }
    if usual.any():
        used = np.bincount(np.concatenate(chosen), minlength=len(classes))
        found["divergence"] = np.nan_to_num(jensenshannon(used, usual, 2)) ** 2
    return {name: round(float(value), 3) for name, value in found.items()}
