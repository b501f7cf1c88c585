"""Building the starter model and its detector from a folder of footage."""

import shutil
import sys
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from core.analysis.detection.detect import DETECTOR_WEIGHTS
from core.common.cache import Cache
from core.common.errors import ModelError, OutputError
from core.common.files import check_new_folder, new_folder, record_folder
from core.common.parallel import cores
from core.edit.transitions.catalog import NAMES
from core.model.manifest import Dimensions, Manifest
from core.networks.backbones import SmallBackbone
from core.networks.detector import DetectorNetwork, save_detector
from core.networks.vtrans4style import VTrans4Style, load_networks, save_model
from core.training.cuts import Joins, train_cuts
from core.training.detection import train_classifier, train_scorer
from core.training.embedding import (
    Examples,
    classifier_embeddings,
    score_embeddings,
    set_embeddings,
    train_mln,
)
from core.training.graphs import save_graphs
from core.training.loop import Run, work_folder
from core.training.presets import Schedule
from core.training.sequence import train_autotransition, train_recommender, train_reconstructor
from core.training.starter.classifier_examples import render_classifier_examples
from core.training.starter.footage import Footage, split_footage
from core.training.starter.rules import SyntheticEdits, authored_styles, make_edits, make_joins
from core.training.starter.sequences import render_sequences
from core.training.starter.synthesis import (
    render_edge_pairs,
    render_shots,
    render_transitions,
    synthesise,
)
from core.training.starter.xfade import EFFECTS

_FOR_EMBEDDINGS = 6_000  # transitions
SUMMARY = (
    "This starter model learned from model-written editing rules and styles, not from human "
    "editors. Its scores cannot be compared with those in the papers."
)


@dataclass(frozen=True)
class Recipe:
    """The amounts of data and the schedules that build the starter model."""

    seed: int = 0
    transitions: int = 45_000
    held_out: int = 3_000  # for validation, and as many for the test
    shots: int = 3_000
    edits: int = 60_000
    edge_pairs: int = 6_000
    joins: int = 100_000
    embedding: Schedule = Schedule(epochs=8, batch_size=32, learning_rate=2e-3)
    recommender: Schedule = Schedule(epochs=8, batch_size=128, learning_rate=3e-3)
    reconstructor: Schedule = Schedule(epochs=1, batch_size=32, learning_rate=1e-2, weight_decay=0)
    cuts: Schedule = Schedule(epochs=8, batch_size=256, learning_rate=1e-2)
    classifier: Schedule = Schedule(epochs=20, batch_size=128, learning_rate=3e-3)
    autotransition: Schedule = Schedule(epochs=3, batch_size=128, learning_rate=1e-3)


def open_footage(folder: Path) -> dict[str, Footage]:
    """Split a folder of footage, and print a message for each file that is skipped."""
    return split_footage(folder, Cache.default(), partial(print, file=sys.stderr))


def build_folder(recipe: object, footage: dict[str, Footage]) -> Path:
    """Return the checkpoint folder for a recipe and its footage."""
    digests = [(split, source.digest) for split, part in footage.items() for source in part.sources]
    return work_folder((recipe, digests))


def build_starter(
    folder: Path, output: Path, recipe: Recipe, *, start: Path | None = None, progress: bool = False
) -> Manifest:
    """Train every part and save the model. After an interruption, the same call resumes."""
    check_new_folder(output, "model")
    kept = load_networks(start) if start else None
    if kept and kept.manifest.backbone != SmallBackbone.name:
        raise ModelError(f"{start}: its MLN must have the built-in backbone")
    if kept:  # the transitions then only set the embeddings and the heads beside the MLN's own
        recipe = replace(recipe, transitions=min(recipe.transitions, _FOR_EMBEDDINGS))
    footage = open_footage(folder)
    styles = authored_styles()
    run = Run(
        build_folder((recipe, styles, kept and kept.manifest.weights_sha256), footage),
        recipe.seed,
        progress,
    )

    torch.manual_seed(recipe.seed)
    size = Dimensions()
    manifest = Manifest(
        SUMMARY, SmallBackbone.name, size, NAMES, (*styles,), autotransition=size, decides_cuts=True
    )
    model = VTrans4Style(manifest).to(run.accelerator.device).eval()
    stages = _Stages(footage, recipe, run)
    edits = stages.train(model, kept)
    scores = (
        kept.manifest.training.get("mln", {})
        if kept
        else {
            split: score_embeddings(model, stages.examples(split))
            for split in ("validation", "test")
        }
    )
    training = {
        "recipe": asdict(recipe),
        "device": f"{run.accelerator.device.type}, {cores()} cores",
        "footage": {
            split: {"files": len(part.sources), "groups": sorted(set(part.groups))}
            for split, part in footage.items()
        },
        "style_mixes": {
            style.name: {
                name: round(share, 3) for name, share in zip(NAMES, mix, strict=True) if share
            }
            for style, mix in styles.items()
        },
        "uses": dict(
            zip(
                NAMES,
                edits.classes[edits.classes >= 0].bincount(minlength=len(NAMES)).tolist(),
                strict=True,
            )
        ),
        "mln_recipe": kept.manifest.training.get("mln_recipe", kept.manifest.training.get("recipe"))
        if kept
        else asdict(recipe),
        "loss_by_epoch": run.curves,
        "mln": scores,
    }
    model.manifest = replace(manifest, training=training)
    with new_folder(output, "model") as scratch:
        save_model(model, scratch)
        if start and (start / DETECTOR_WEIGHTS).exists():  # it reads the MLN's backbone
            shutil.copy(start / DETECTOR_WEIGHTS, scratch)
        save_graphs(scratch)
    record_folder("models", output)
    shutil.rmtree(run.folder)
    return model.manifest


@dataclass(frozen=True)
class _Stages:
    footage: dict[str, Footage]
    recipe: Recipe
    run: Run

    def train(self, model: VTrans4Style, kept: VTrans4Style | None) -> SyntheticEdits:
        """Train every part, but take the MLN of `kept`. Return the edits that it learned from."""
        recipe, run = self.recipe, self.run
        examples = self.examples("train")
        if kept:
            for part in ("backbone", "project", "transition_head"):
                model.mln.get_submodule(part).load_state_dict(
                    kept.mln.get_submodule(part).state_dict()
                )
            model.mln.requires_grad_(False).style_head.requires_grad_(True)
            model.mln.backbone.prepare_fine_tuning()
            model.mln.backbone.requires_grad_(False)
        train_mln(model, examples, None, recipe.embedding.capped(1 if kept else None), run)
        set_embeddings(model, examples)
        edits = self.edits(model)
        # The rules read only the measures, so the backbone's features could only add noise.
        for weights in model.encoder.learned.parameters():
            weights.requires_grad_(False).zero_()
        train_recommender(model, edits, None, recipe.recommender, run)
        train_reconstructor(model, edits, None, recipe.reconstructor, run)
        assert model.cuts
        model.cuts.edge_weights.requires_grad_(False)  # so that it knows no footage by heart
        train_cuts(model, self.joins(), None, recipe.cuts, run)
        embeddings = classifier_embeddings(model, examples, recipe.classifier, run)
        train_autotransition(model, embeddings, edits, None, recipe.autotransition, run)
        return edits

    def joins(self) -> Joins:
        recipe, run = self.recipe, self.run
        folder = run.folder / "edge pairs"
        batches = synthesise(
            render_edge_pairs,
            self.footage["train"],
            recipe.edge_pairs,
            folder,
            seed=run.seed,
            progress=run.progress,
        )
        return make_joins(np.concatenate(batches), recipe.joins, recipe.seed)

    def examples(self, split: str) -> Examples:
        training = split == "train"
        # Held-out examples are also rendered larger, as videos that people make are.
        heights = (64, 80, 112) if training else (80, 144, 240)
        batches = synthesise(
            partial(render_transitions, side=SmallBackbone.side, heights=heights),
            self.footage[split],
            self.recipe.transitions if training else self.recipe.held_out,
            self.run.folder / f"{split} transitions",
            seed=self.run.seed,
            progress=self.run.progress,
        )
        classes, styles = (
            torch.from_numpy(np.concatenate([batch[label] for batch in batches]))
            for label in ("transition", "style")
        )
        return Examples(
            [frames for batch in batches for frames in batch["frames"]], classes, styles
        )

    def edits(self, model: VTrans4Style) -> SyntheticEdits:
        backbone = model.mln.backbone
        batches = synthesise(
            partial(render_shots, side=backbone.side),
            self.footage["train"],
            self.recipe.shots,
            self.run.folder / "shots",
            seed=self.run.seed,
            progress=self.run.progress,
        )
        measured = np.concatenate([batch["measured"] for batch in batches])
        learned = np.stack(
            [backbone.embed_frames(shot) for batch in batches for shot in batch["frames"]]
        )
        max_clips = model.manifest.dimensions.max_clips
        return make_edits(measured, learned, self.recipe.edits, max_clips, self.recipe.seed)


@dataclass(frozen=True)
class DetectorRecipe:
    """The amounts of data and the schedules that build a detector."""

    seed: int = 0
    sequences: int = 3_000
    transitions: int = 15_000
    scorer: Schedule = Schedule(epochs=13, batch_size=6, learning_rate=3e-3)
    namer: Schedule = Schedule(epochs=30, batch_size=128, learning_rate=3e-3)


def build_detector(
    folder: Path, model: Path, recipe: DetectorRecipe, *, progress: bool = False
) -> None:
    """Add a detector to a model's folder. After an interruption, the same call resumes."""
    backbone = load_networks(model).mln.backbone
    if (model / DETECTOR_WEIGHTS).exists():
        raise OutputError(
            f"{model / DETECTOR_WEIGHTS}: already exists; a model is never overwritten"
        )
    footage = open_footage(folder)
    work, train = build_folder((recipe, backbone.identity), footage), footage["train"]
    run = Run(work, recipe.seed, progress)
    make = partial(synthesise, footage=train, seed=run.seed, progress=progress)
    sequences = make(render_sequences, count=recipe.sequences, folder=work / "sequences", batch=50)
    render_examples = partial(render_classifier_examples, side=backbone.side)
    transitions = make(render_examples, count=recipe.transitions, folder=work / "transitions")

    torch.manual_seed(run.seed)
    detector = DetectorNetwork(backbone).to(run.accelerator.device)
    records = [record for batch in sequences for record in batch]
    train_scorer(detector.scorer, records, recipe.scorer, run)
    train_classifier(detector, transitions, recipe.namer, run)
    training = {
        "recipe": asdict(recipe),
        "device": run.accelerator.device.type,
        "groups": sorted(set(train.groups)),
        "xfade_effects": EFFECTS["train"],
        "loss_by_epoch": run.curves,
    }
    save_detector(detector, model, training)
    save_graphs(model)
    shutil.rmtree(work)
