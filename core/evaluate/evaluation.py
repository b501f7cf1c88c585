"""Everything that `evaluate` measures."""

import hashlib
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from core.corpus.examples import examples_of
from core.corpus.library import Library, feature_cache
from core.corpus.record import learned_from
from core.corpus.values import HOW_TO_TEST, TEST, TRAIN, Corpus, Edit
from core.corpus.windows import Windows
from core.errors import InputError
from core.evaluate import ranks
from core.evaluate.ablations import ablate
from core.evaluate.papers import PUBLISHED
from core.evaluate.report import write_report
from core.evaluate.scores import name_styles
from core.evaluate.styles import class_counts, style_table
from core.model.bundle import Model, load_model
from core.recommend.settings import AUTOTRANSITION, VTRANS4STYLE
from core.reports import Report
from core.training.embedding import predict
from core.training.loop import Run, work_folder


def evaluate_model(
    folder: Path, corpus: Corpus, report: Report, *, quick: bool, progress: bool = False
) -> tuple[dict[str, Any], Path | None]:
    """The top-level figures are V-Trans4Style's, unsteered and free-running, on the test side."""
    model, seen = load_model(folder), learned_from(folder)
    key = "ablations", model.manifest.weights_sha256, hashlib.sha256(repr(corpus).encode()).digest()
    run = Run(work_folder(key), progress=progress)
    library, manifest = Library(model.to(run.team.device)), model.manifest
    usual = class_counts(corpus.side(TRAIN), model)
    unseen = [edit for edit in corpus.side(TEST) if edit.digest not in seen]
    edits = library.decode(unseen + ([] if quick else _others(corpus)), run)
    whole, corpus = corpus, replace(corpus, edits=tuple(edits))
    windows = Windows(library, corpus.side(TEST), manifest.classes, manifest.dimensions.max_clips)
    if not windows:
        raise InputError(
            f"no test video that is new to this model has one of the 30 transitions; {HOW_TO_TEST}"
        )
    library.describe(edits, run)
    methods = {VTRANS4STYLE: (ranks.vtrans4style(model), windows)}
    if size := manifest.autotransition:
        own = Windows(library, windows.edits, manifest.classes, size.max_clips)
        methods[AUTOTRANSITION] = ranks.autotransition(model), own
    methods["frequency"] = ranks.frequency(usual), windows
    methods["repeat last"] = ranks.frequency(usual, repeat_last=True), windows
    ranked = {
        name: {
            way: ranks.rank(*method, model.device, forced=forced)
            for way, forced in (("free_running", False), ("teacher_forced", True))
        }
        for name, method in methods.items()
    }
    headline = ranked[VTRANS4STYLE]["free_running"]
    results = ranks.figures(headline) | {
        "videos": len(windows.edits),
        "joins": len(headline.truth),
        "left_out_as_trained_on": len(whole.side(TEST)) - len(unseen),
        "model": {"summary": manifest.summary, "sha256": manifest.weights_sha256},
        "methods": {
            n: {w: ranks.figures(r) for w, r in ways.items()} for n, ways in ranked.items()
        },
        **_by_class(model, library, windows, headline),
    }
    if not quick and any(class_counts(corpus.side(TRAIN), model)):
        results |= feature_cache().remember_json(key, lambda: ablate(model, library, corpus, run))
    run.team.end_training()
    if not run.team.is_main_process:
        return results, None
    shutil.rmtree(run.folder, ignore_errors=True)
    labelled = replace(corpus, edits=(*windows.edits, *_others(whole)))
    results |= {"styles": style_table(model, library, labelled), "published": PUBLISHED}
    write_report(results, model, report)
    return results, report.path


def _others(corpus: Corpus) -> list[Edit]:
    return [edit for edit in corpus.edits if edit.side != TEST]


def _by_class(
    model: Model, library: Library, windows: Windows, ranked: ranks.Ranked
) -> dict[str, Any]:
    """How often each transition is recommended where it was used, and named from its frames."""
    examples = examples_of(library, windows.edits, model.manifest, model.mln.backbone.side)
    logits = predict(model, examples, torch.arange(len(examples)))[2]
    named, hits = (logits.argmax(1) == examples.classes).float(), ranks.by_join(ranked)[:, 0]
    classes = {
        name: {
            "joins": int((ranked.truth == kind).sum()),
            "recall_at_1": round(float(hits[ranked.truth == kind].mean()), 4),
            "named": round(float(named[examples.classes == kind].mean()), 4),
        }
        for kind, name in enumerate(model.manifest.classes)
        if kind in ranked.truth
    }
    pairs = Counter(name_styles(model, library, windows.edits))
    totals = Counter(style for style, _ in pairs.elements())
    styles = {s: {"videos": n, "named": round(pairs[s, s] / n, 4)} for s, n in totals.items()}
    return {"classes": classes, "style_labels": styles}
