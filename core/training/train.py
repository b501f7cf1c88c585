"""Training a whole model on a corpus."""

import shutil
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from core.common.errors import ModelError
from core.common.files import new_folder
from core.edit.transitions.catalog import NAMES, TRANSITIONS
from core.model.manifest import STARTER, Manifest, Style
from core.networks.backbones import PretrainedBackbone
from core.networks.vtrans4style import VTrans4Style, load_networks, save_model
from core.training.cuts import joins_in, train_cuts
from core.training.data.corpus import SPLITS, TRAIN, VALIDATION, Corpus, learned_from, write_record
from core.training.data.examples import Windows, examples_of
from core.training.data.feature_store import FeatureStore
from core.training.data.frame_store import feature_cache
from core.training.embedding import (
    MIN_EXAMPLES,
    classifier_embeddings,
    set_embeddings,
    train_mln,
)
from core.training.evaluation.scores import class_counts, held_out_scores
from core.training.graphs import save_graphs, trace_in_advance
from core.training.loop import Run, work_folder
from core.training.presets import PRESETS, Options
from core.training.sequence import train_autotransition, train_recommender, train_reconstructor

_PRIOR = 5  # transitions that a style's earlier embedding and pace count for
_SLOWEST, _QUICKEST = 2.0, 0.5


def train_model(
    corpus: Corpus,
    output: Path,
    options: Options,
    previous: Path | None = None,
    *,
    progress: bool = False,
) -> Manifest | None:
    """Train, score against the starting model and any `previous` one, and save in a new folder.

    After an interruption, the same call resumes. Of several processes, only one gets a result.
    """
    origin = options.start or STARTER
    start, inherited = load_networks(origin), learned_from(origin)
    resumable = replace(options, batch_size=None)  # so that it can be lowered when memory runs out
    inputs = corpus, resumable, PRESETS[options.preset], start.manifest.weights_sha256
    run = Run(work := work_folder(inputs), options.seed, progress, at_once=options.batch_size)
    model = initialise_model(corpus, start, options).to(run.accelerator.device)
    readable = FeatureStore(model).decode(corpus.edits, run.distribute)
    skipped, corpus = len(corpus.edits) - len(readable), replace(corpus, edits=tuple(readable))
    if skipped:  # a style may have lost its only examples
        model = initialise_model(corpus, start, options).to(run.accelerator.device)
    if run.accelerator.is_main_process:  # a backbone that ONNX cannot hold is refused now
        trace_in_advance(model)
    _train(model, start, corpus, options, run)

    baselines, seen = {"before": start}, set(inherited)
    if previous and previous.resolve() != origin.resolve():
        try:
            seen |= learned_from(previous)
            baselines["previous"] = load_networks(previous)
        except (ModelError, OSError) as error:
            print(f"the last model is not compared: {error}", file=sys.stderr)
    unseen = replace(corpus, edits=tuple(e for e in corpus.edits if e.digest not in seen))
    scores = {
        name: held_out_scores(each.to(run.accelerator.device), unseen, run)
        for name, each in (baselines | {"after": model}).items()
    }
    run.accelerator.end_training()
    if not run.accelerator.is_main_process:
        return None
    training = {
        "options": asdict(options) | {"start": start.manifest.weights_sha256, "weights": None},
        "schedules": asdict(PRESETS[options.preset]),
        "device": f"{run.accelerator.device.type}, {run.accelerator.num_processes} process(es)",
        "videos": {split: len(corpus.split(split)) for split in SPLITS},
        "left_out": {"flagged or excluded": corpus.withdrawn, "unreadable": skipped},
        "labelled": dict(Counter(edit.style for edit in corpus.split(TRAIN) if edit.style)),
        "uses": dict(zip(NAMES, class_counts(corpus.split(TRAIN), NAMES).tolist(), strict=True)),
        "style_mixes": style_mixes(corpus, start.manifest, model.manifest, options),
        "curves": run.curves,
        "held_out": scores,
    }
    model.manifest = replace(model.manifest, summary=_summary(training, options), training=training)
    with new_folder(output, "model") as scratch:
        save_model(model, scratch)
        save_graphs(scratch)
        write_record(scratch, corpus.edits, inherited)
    shutil.rmtree(work)
    feature_cache().trim()
    return model.manifest


def _train(
    model: VTrans4Style, start: VTrans4Style, corpus: Corpus, options: Options, run: Run
) -> None:
    preset, manifest, store = PRESETS[options.preset], model.manifest, FeatureStore(model)
    epochs = options.epochs
    splits, from_scratch = (corpus.split(TRAIN), corpus.split(VALIDATION)), bool(preset.sizes)

    def windows(max_clips: int, tuned: bool = False) -> tuple[Windows, Windows]:
        shot_backbone = model.shot_backbone if tuned else None
        train, validation = (
            Windows(store, s, manifest.classes, max_clips, shot_backbone) for s in splits
        )
        return train, validation

    if not windows(manifest.dimensions.max_clips)[0]:
        raise ModelError("no training video has one of the 30 transitions between two shots")
    side = model.mln.backbone.side
    examples = examples_of(store, splits[0], manifest, side, MIN_EXAMPLES)
    validation_examples = examples_of(store, splits[1], manifest, side)
    train_mln(
        model,
        examples,
        validation_examples,
        preset.embedding.capped(epochs),
        run,
        anchored=not from_scratch,
    )
    set_embeddings(model, examples)
    if not from_scratch:
        update_inherited_styles(model, start, corpus)
        store.extract(corpus.edits, run.distribute)
    teacher = None if from_scratch else load_networks(STARTER).to(model.device)
    edits = windows(manifest.dimensions.max_clips, tuned=from_scratch)
    train_recommender(model, *edits, preset.recommender.capped(epochs), run, teacher=teacher)
    if from_scratch:
        store.extract(corpus.edits, run.distribute)
    edits = windows(manifest.dimensions.max_clips)
    train_reconstructor(model, *edits, preset.reconstructor.capped(epochs), run)

    joins = (joins_in(store, split, manifest) for split in splits)
    train_cuts(model, next(joins), next(joins), preset.cuts.capped(epochs), run)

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


def paces(corpus: Corpus) -> dict[str, list[float]]:
    """Return, by style, the length of each training transition relative to its default length."""
    found: dict[str, list[float]] = {}
    for edit in corpus.edits:
        for mark in edit.marks:
            if edit.split == TRAIN and edit.style and mark.name in NAMES:
                pace = (mark.end_s - mark.start_s) / TRANSITIONS[mark.name].duration_s
                found.setdefault(edit.style, []).append(pace)
    return found


def style_mixes(
    corpus: Corpus, start: Manifest, trained: Manifest, options: Options
) -> dict[str, dict[str, float]]:
    """Return each style's shares of the transitions: in its videos, and a little of what it had."""
    earlier = {} if PRESETS[options.preset].sizes else start.training.get("style_mixes", {})
    mixes = {}
    for style in trained.styles:
        edits = [edit for edit in corpus.split(TRAIN) if edit.style == style.name]
        prior = np.array([earlier.get(style.name, {}).get(name, 0) for name in NAMES])
        if (uses := class_counts(edits, NAMES) + _PRIOR * prior).any():
            shares = zip(NAMES, (uses / uses.sum()).round(4).tolist(), strict=True)
            mixes[style.name] = {name: share for name, share in shares if share}
    return mixes


def initialise_model(corpus: Corpus, start: VTrans4Style, options: Options) -> VTrans4Style:
    """Build the model to train, with the weights that it inherits from `start`.

    Its styles are the labelled ones and, unless the preset trains from scratch, those of `start`.
    """
    preset, old = PRESETS[options.preset], start.manifest
    backbone = options.backbone or preset.backbone
    backbone_only = bool(preset.sizes) or old.backbone_only
    modalities = ("look",) * (not backbone_only) + ("sound",) * (options.sound or old.uses_audio)
    styles = _styles(() if preset.sizes else old.styles, paces(corpus), corpus.definitions)
    for_shots: str | None
    if preset.sizes:
        assert backbone
        (size, baseline), in_mln, for_shots = preset.sizes, backbone, backbone
    else:
        size, baseline, in_mln = old.dimensions, old.autotransition or old.dimensions, old.backbone
        for_shots = (backbone or old.shot_backbone) if backbone != old.backbone else None
    manifest = Manifest("", in_mln, size, NAMES, styles, {}, "", modalities, for_shots, baseline)
    manifest = replace(manifest, decides_cuts=True, backbone_only=backbone_only)
    torch.manual_seed(options.seed)
    model = VTrans4Style(manifest)
    cuts = start.cuts or load_networks(STARTER).cuts
    assert model.cuts and cuts
    model.cuts.load_state_dict(cuts.state_dict())
    if not preset.sizes:
        _inherit(model, start, same_backbone=for_shots == old.shot_backbone)
    if isinstance(shot_backbone := model.shot_backbone, PretrainedBackbone) and (
        backbone or preset.sizes
    ):
        shot_backbone.load_pretrained(options.weights)
    if preset.sizes and shot_backbone:
        if not isinstance(shot_backbone, PretrainedBackbone):
            shot_backbone.load_state_dict(start.mln.backbone.state_dict())
        model.mln.backbone.load_state_dict(shot_backbone.state_dict())
        shot_backbone.prepare_fine_tuning()
    elif shot_backbone:
        shot_backbone.requires_grad_(False)
    model.mln.backbone.prepare_fine_tuning()
    return model.eval()


def _styles(
    old: tuple[Style, ...], seen: Mapping[str, list[float]], definitions: Mapping[str, str]
) -> tuple[Style, ...]:
    styles = {style.name: style for style in old}
    for name, each in seen.items():
        known = styles.get(name) or Style(name, definitions.get(name) or "Learned from labels", 1)
        pace = median([*filter(None, each), *[known.pace] * _PRIOR])  # 0 means a length unknown
        styles[name] = replace(known, pace=round(min(_SLOWEST, max(_QUICKEST, pace)), 2))
    return tuple(styles.values())


@torch.no_grad()
def _inherit(model: VTrans4Style, start: VTrans4Style, *, same_backbone: bool) -> None:
    """Copy every compatible weight. New styles come last, so old rows keep their indices."""
    weights = model.state_dict()
    for name, value in start.state_dict().items():
        reads_shots = name.startswith(("shot_backbone.", "encoder.learned.", "encoder.sight."))
        if name.startswith("autotransition.") or (reads_shots and not same_backbone):
            continue
        if name in weights:
            weights[name][tuple(map(slice, value.shape))] = value


@torch.no_grad()
def update_inherited_styles(model: VTrans4Style, start: VTrans4Style, corpus: Corpus) -> None:
    """Move each inherited style with its transitions' embeddings, and mix in any new labels."""
    counts = {name: len(each) for name, each in paces(corpus).items()}
    classes, styles = start.class_embeddings.cpu(), start.style_embeddings.cpu()
    mixes = styles @ torch.linalg.pinv(classes)
    carried = normalize(styles + mixes @ (model.class_embeddings.cpu() - classes), dim=1)
    for index, style in enumerate(start.manifest.styles):
        learned = counts.get(style.name, 0) * model.style_embeddings[index]
        model.style_embeddings[index] = normalize(
            learned + _PRIOR * carried[index].to(learned), dim=0
        )
