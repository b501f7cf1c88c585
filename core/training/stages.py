"""Training a whole model on a corpus."""

import shutil
import sys
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from core.corpus.examples import examples_of
from core.corpus.library import Library, feature_cache
from core.corpus.record import learned_from, write_record
from core.corpus.values import SIDES, TRAIN, VALIDATION, Corpus
from core.corpus.windows import Windows
from core.errors import ModelError
from core.evaluate.scores import held_out_scores
from core.evaluate.styles import class_counts
from core.files import new_folder
from core.model.bundle import Model, load_model, save_model
from core.model.manifest import STARTER, Manifest
from core.training.embedding import (
    LEAST_EXAMPLES,
    classifier_embeddings,
    take_embeddings,
    train_mln,
)
from core.training.loop import Run, work_folder
from core.training.presets import PRESETS, Options
from core.training.sequence import train_autotransition, train_recommender, train_reconstructor
from core.training.transfer import begin, carry_styles
from core.transitions.catalog import NAMES


def train_model(
    corpus: Corpus,
    output: Path,
    options: Options,
    previous: Path | None = None,
    *,
    progress: bool = False,
) -> Manifest | None:
    """Train, score against the starting model and any `previous` one, and save in a new folder.

    After an interruption, the same call carries on. Of several processes, only one gets a result.
    """
    origin = options.start or STARTER
    start, inherited = load_model(origin), learned_from(origin)
    inputs = corpus, options, PRESETS[options.preset], start.manifest.weights_sha256
    run = Run(work := work_folder(inputs), options.seed, progress)
    model = begin(corpus, start, options).to(run.team.device)
    readable = Library(model).decode(corpus.edits, run)
    skipped, corpus = len(corpus.edits) - len(readable), replace(corpus, edits=tuple(readable))
    if skipped:  # a style may have lost its only examples
        model = begin(corpus, start, options).to(run.team.device)
    _train(model, start, corpus, options, run)

    rivals, seen = {"before": start}, set(inherited)
    if previous and previous.resolve() != origin.resolve():
        try:
            seen |= learned_from(previous)
            rivals["previous"] = load_model(previous)
        except (ModelError, OSError) as error:
            print(f"the last model is not compared: {error}", file=sys.stderr)
    unseen = replace(corpus, edits=tuple(e for e in corpus.edits if e.digest not in seen))
    scores = {
        name: held_out_scores(each.to(run.team.device), unseen, run)
        for name, each in (rivals | {"after": model}).items()
    }
    run.team.end_training()
    if not run.team.is_main_process:
        return None
    training = {
        "options": asdict(options) | {"start": start.manifest.weights_sha256, "weights": None},
        "schedules": asdict(PRESETS[options.preset]),
        "device": f"{run.team.device.type}, {run.team.num_processes} process(es)",
        "videos": {side: len(corpus.side(side)) for side in SIDES},
        "left_out": {"flagged or excluded": corpus.withdrawn, "unreadable": skipped},
        "labelled": dict(Counter(edit.style for edit in corpus.side(TRAIN) if edit.style)),
        "uses": dict(zip(NAMES, class_counts(corpus.side(TRAIN), model).tolist(), strict=True)),
        "curves": run.curves,
        "held_out": scores,
    }
    model.manifest = replace(model.manifest, summary=_summary(training, options), training=training)
    with new_folder(output, "model") as scratch:
        save_model(model, scratch)
        write_record(scratch, corpus.edits, inherited)
    shutil.rmtree(work)
    feature_cache().trim()
    return model.manifest


def _train(model: Model, start: Model, corpus: Corpus, options: Options, run: Run) -> None:
    preset, manifest, library = PRESETS[options.preset], model.manifest, Library(model)
    epochs = options.epochs
    sides, afresh = (corpus.side(TRAIN), corpus.side(VALIDATION)), bool(preset.sizes)

    def windows(max_clips: int, tuned: bool = False) -> tuple[Windows, Windows]:
        eyes = model.shot_backbone if tuned else None
        train, check = (Windows(library, s, manifest.classes, max_clips, eyes) for s in sides)
        return train, check

    if not windows(manifest.dimensions.max_clips)[0]:
        raise ModelError("no training video has one of the 30 transitions between two shots")
    side = model.mln.backbone.side
    examples = examples_of(library, sides[0], manifest, side, LEAST_EXAMPLES)
    checks = examples_of(library, sides[1], manifest, side)
    train_mln(model, examples, checks, preset.embedding.capped(epochs), run, anchored=not afresh)
    take_embeddings(model, examples)
    if not afresh:
        carry_styles(model, start, corpus)
        library.describe(corpus.edits, run)
    teacher = None if afresh else load_model(STARTER).to(model.device)
    edits = windows(manifest.dimensions.max_clips, tuned=afresh)
    train_recommender(model, *edits, preset.recommender.capped(epochs), run, teacher=teacher)
    if afresh:
        library.describe(corpus.edits, run)
    edits = windows(manifest.dimensions.max_clips)
    train_reconstructor(model, *edits, preset.reconstructor.capped(epochs), run)

    assert manifest.autotransition
    embeddings = classifier_embeddings(model, examples, preset.classifier.capped(epochs), run)
    edits = windows(manifest.autotransition.max_clips)
    train_autotransition(model, embeddings, *edits, preset.autotransition.capped(epochs), run)


def _summary(training: dict[str, Any], options: Options) -> str:
    videos, labelled = training["videos"][TRAIN], sum(training["labelled"].values())
    text = f"This model learned from {videos:,} edited videos, {labelled:,} with a style label."
    if PRESETS[options.preset].sizes:
        return text
    origin = "an earlier model" if options.start else "the starter, which knew model-written rules"
    return f"{text} It began as {origin}."
