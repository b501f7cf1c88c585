"""Training and evaluating on the store's videos. Input is checked before torch is loaded."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from core.common.errors import InputError
from core.common.files import check_new_folder
from core.common.reports import Report
from core.model.inference import open_model
from core.model.manifest import MANIFEST, STARTER, Manifest, read_manifest
from core.recommend.methods import Method
from core.training.data.corpus import HOW_TO_TEST, TEST, Corpus
from core.training.presets import Options
from core.training.uncertainty import style_uncertainty
from db.corpus import read_corpus, record_model, trained_models
from db.project import read_settings
from db.store import Store
from db.videos import set_uncertainties


def train(store: Store, output: Path, options: Options) -> tuple[Manifest | None, list[str]]:
    """Train a model on the store's videos, and record it there.

    Returns:
        The new model's manifest, and the styles that have labels but no example to learn from. Of
        several processes, only the main one gets a manifest.
    """
    check_new_folder(output, "model")
    read_manifest(options.start or STARTER)
    corpus = require_videos(read_corpus(store))
    with store.reading() as db:
        previous = next(iter(trained_models(db, store.folder)), None)

    if not corpus.split(TEST):
        print(f"This model will get no scores: {HOW_TO_TEST}.", file=sys.stderr)

    from core.training.train import train_model

    if not (manifest := train_model(corpus, output, options, previous, progress=True)):
        return None, []
    with store.writing() as db:
        record_model(db, output, store.folder)
        ranks = read_settings(db).doubt_first
    if ranks:
        rank_videos(store, output)
    labelled = {edit.style for edit in corpus.edits if edit.style}
    return manifest, sorted(labelled - {style.name for style in manifest.styles})


def evaluate(
    store: Store,
    model: Path | None,
    output: Path | None,
    *,
    methods: Mapping[str, Method],
    quick: bool,
    force: bool,
    progress: bool,
) -> tuple[dict[str, Any], Path | None]:
    """Return a model's results and the path of their report, which only the main process writes."""
    manifest = read_manifest(folder := model or STARTER)
    if not output:
        output = store.folder / "reports" / f"{manifest.weights_sha256[:12]}.html"
        output.parent.mkdir(exist_ok=True)
    report = Report(output, [folder / MANIFEST], force=force)
    corpus = require_videos(read_corpus(store))

    from core.training.evaluation.evaluate import evaluate_model

    return evaluate_model(folder, corpus, report, methods, quick=quick, progress=progress)


def rank_videos(store: Store, model: Path | None) -> int:
    """Store a model's uncertainty about each video's style, and return the number of videos.

    The default model is the last one trained, or else the starter.
    """
    with store.reading() as db:
        read_manifest(folder := model or next(iter(trained_models(db, store.folder)), STARTER))
    corpus = require_videos(read_corpus(store, deal=False))
    found = style_uncertainty(open_model(folder), corpus.edits)
    with store.writing() as db:
        set_uncertainties(db, found)
    return len(found)


def require_videos(corpus: Corpus) -> Corpus:
    """Return the corpus, or raise InputError if it has no videos."""
    if not corpus.edits:
        raise InputError(
            "the store has no videos to use; add some with `data add` or `data import`"
        )
    return corpus
