"""The `evaluate` command's measurements, and the published figures to compare them with."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from core.common.cache import Producer
from core.common.errors import InputError
from core.common.reports import Report
from core.model.inference import open_model
from core.networks.vtrans4style import VTrans4Style, load_networks
from core.recommend.methods import Method, check_method_names
from core.recommend.settings import AUTOTRANSITION, VTRANS4STYLE
from core.training.data.corpus import HOW_TO_TEST, TEST, TRAIN, Corpus, EditedVideo, learned_from
from core.training.data.examples import Windows, examples_of
from core.training.data.feature_store import FeatureStore
from core.training.data.frame_store import feature_cache
from core.training.embedding import predict
from core.training.evaluation import ranks
from core.training.evaluation.ablations import ablate
from core.training.evaluation.own_methods import rank_own
from core.training.evaluation.ranks import METRICS
from core.training.evaluation.report import EmbeddedTransitions, write_report
from core.training.evaluation.scores import class_counts, predict_styles, style_table
from core.training.loop import Run, work_folder

_ABLATIONS = Producer("ablations", 1)
_FREQUENCY, _REPEAT_LAST = "frequency", "repeat last"
_WAYS = {"free_running": False, "teacher_forced": True}  # whether the true history is given


def evaluate_model(
    folder: Path,
    corpus: Corpus,
    report: Report,
    own_methods: Mapping[str, Method],
    *,
    quick: bool,
    progress: bool = False,
) -> tuple[dict[str, Any], Path | None]:
    """Evaluate a model on the test split, and return the results and the report's path.

    The top-level figures are V-Trans4Style's, unsteered and free-running. `quick` skips the
    ablations. Only the main process writes the report, and the others get None for its path.
    """
    check_method_names(own_methods, (VTRANS4STYLE, AUTOTRANSITION, _FREQUENCY, _REPEAT_LAST))
    model, seen = load_networks(folder), learned_from(folder)
    key = _ABLATIONS, model.manifest.weights_sha256, hashlib.sha256(repr(corpus).encode()).digest()
    run = Run(work_folder(key), progress=progress)
    store, manifest = FeatureStore(model.to(run.accelerator.device)), model.manifest
    train_counts = class_counts(corpus.split(TRAIN), manifest.classes)
    unseen = [edit for edit in corpus.split(TEST) if edit.digest not in seen]
    edits = store.decode(unseen + ([] if quick else _outside_test(corpus)), run.distribute)
    whole, corpus = corpus, replace(corpus, edits=tuple(edits))
    windows = Windows(store, corpus.split(TEST), manifest.classes, manifest.dimensions.max_clips)
    if not windows:
        raise InputError(
            f"no test video that is new to this model has one of the 30 transitions; {HOW_TO_TEST}"
        )
    store.extract(edits, run.distribute)
    methods = {VTRANS4STYLE: (ranks.vtrans4style(model), windows)}
    if size := manifest.autotransition:
        own = Windows(store, windows.edits, manifest.classes, size.max_clips)
        methods[AUTOTRANSITION] = ranks.autotransition(model), own
    methods[_FREQUENCY] = ranks.frequency(train_counts), windows
    methods[_REPEAT_LAST] = ranks.frequency(train_counts, repeat_last=True), windows
    ranked = {
        name: {way: ranks.rank(*method, model.device, forced=_WAYS[way]) for way in _WAYS}
        for name, method in methods.items()
    }
    for name, function in own_methods.items():
        ranked[name] = {
            way: rank_own(name, function, windows, store, manifest.classes, forced=forced)
            for way, forced in _WAYS.items()
        }
    examples = examples_of(store, windows.edits, manifest, model.mln.backbone.side)
    _, units, logits, _ = predict(model, examples, torch.arange(len(examples)))
    headline = ranked[VTRANS4STYLE]["free_running"]
    results = ranks.figures(headline) | {
        "videos": len(windows.edits),
        "joins": len(headline.truth),
        "left_out_as_trained_on": len(whole.split(TEST)) - len(unseen),
        "model": {"summary": manifest.summary, "sha256": manifest.weights_sha256},
        "methods": {
            n: {w: ranks.figures(r) for w, r in ways.items()} for n, ways in ranked.items()
        },
        **_by_class(model, store, windows, headline, examples.classes, logits),
    }
    if not quick and any(class_counts(corpus.split(TRAIN), manifest.classes)):
        results |= feature_cache().remember_json(key, lambda: ablate(model, store, corpus, run))
    run.accelerator.end_training()
    if not run.accelerator.is_main_process:
        return results, None
    shutil.rmtree(run.folder, ignore_errors=True)
    labelled = replace(corpus, edits=(*windows.edits, *_outside_test(whole)))
    opened = open_model(folder)
    results |= {"styles": style_table(opened, store, labelled), "published": PUBLISHED}
    marks = [
        (m.name, e.style) for e in windows.edits for m in e.marks if m.name in manifest.classes
    ]
    write_report(results, opened, EmbeddedTransitions(units.numpy(), marks), report)
    return results, report.path


def _outside_test(corpus: Corpus) -> list[EditedVideo]:
    return [edit for edit in corpus.edits if edit.split != TEST]


def _by_class(
    model: VTrans4Style,
    store: FeatureStore,
    windows: Windows,
    ranked: ranks.Ranked,
    truth: torch.Tensor,
    logits: torch.Tensor,
) -> dict[str, Any]:
    """Return the accuracy for each transition and each style label.

    For a transition, that is how often it is recommended where it was used, and how often it is
    recognised from its frames. `truth` and the MLN's `logits` have a row for each transition.
    """
    named, hits = (logits.argmax(1) == truth).float(), ranks.by_join(ranked)[:, 0]
    classes = {
        name: {
            "joins": int((ranked.truth == kind).sum()),
            "recall_at_1": round(float(hits[ranked.truth == kind].mean()), 4),
            "named": round(float(named[truth == kind].mean()), 4),
        }
        for kind, name in enumerate(model.manifest.classes)
        if kind in ranked.truth
    }
    pairs = Counter(predict_styles(model, store, windows.edits))
    totals = Counter(style for style, _ in pairs.elements())
    styles = {s: {"videos": n, "named": round(pairs[s, s] / n, 4)} for s, n in totals.items()}
    return {"classes": classes, "style_labels": styles}


def _row(first: float, five: float, rank: float) -> dict[str, float]:
    return dict(zip(METRICS, (round(first / 100, 4), round(five / 100, 4), rank), strict=True))


def _cosines(*values: float) -> dict[str, dict[str, float]]:
    methods = "autotransition", "unsteered", "steered", "refined"
    return {name: {"cosine": value} for name, value in zip(methods, values, strict=True)}


PUBLISHED: dict[str, Any] = {
    "source": "V-Trans4Style, Tables 1 to 3: the authors' figures, on AutoTransition++",
    "embeddings": {
        "random": {
            "vtrans4style": _row(18.43, 47.39, 8.19),
            "autotransition": _row(15.24, 42, 9.1),
        },
        "classifier": {
            "vtrans4style": _row(23.24, 56.06, 6.77),
            "autotransition": _row(16.93, 44.58, 8.82),
        },
        "mln": {
            "vtrans4style": _row(22.59, 61.03, 5.9),
            "autotransition": _row(12.12, 36.66, 10.48),
        },
    },
    "losses": {
        "classification": _row(11.63, 69, 11.41),
        "triplet": _row(16.89, 45.79, 8.57),
        "both": _row(22.59, 61.03, 5.9),
    },
    "styles": {
        "vlog": _cosines(-0.007, -0.01, 0.018, 0.188),
        "anime": _cosines(0.0308, -0.035, 0.0194, -0.001),
        "influencer": _cosines(-0.089, -0.022, 0.0102, 0.227),
        "photos": _cosines(-0.05, -0.018, 0.0211, 0.7286),
        "nature": _cosines(-0.025, 0.013, 0.0496, 0.356),
    },
}
