"""Build a starter model from a folder of footage."""

import shutil
import sys
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from core.cache import Cache
from core.files import check_new_folder, new_folder
from core.made_folders import note_folder
from core.model.backbones import SmallBackbone
from core.model.bundle import Model, save_model
from core.model.manifest import Dimensions, Manifest
from core.parallel import cores
from core.starter.edits import RuledEdits, make_edits
from core.starter.footage import Footage, split_footage
from core.starter.styles import authored_styles
from core.starter.synthesis import film_shots, render_transitions, synthesise
from core.training.embedding import (
    Examples,
    classifier_embeddings,
    score_embeddings,
    take_embeddings,
    train_mln,
)
from core.training.loop import Run, work_folder
from core.training.schedule import Schedule
from core.training.sequence import train_autotransition, train_recommender, train_reconstructor
from core.transitions.catalog import NAMES

SUMMARY = (
    "This starter model learned from model-written editing rules and styles, not from human "
    "editors. Its scores cannot be compared with those in the papers."
)


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    transitions: int = 45_000
    held_out: int = 3_000  # for validation, and as many for the test
    shots: int = 4_800
    edits: int = 60_000
    embedding: Schedule = Schedule(epochs=8, batch_size=32, learning_rate=2e-3)
    recommender: Schedule = Schedule(epochs=8, batch_size=128, learning_rate=3e-3)
    reconstructor: Schedule = Schedule(epochs=1, batch_size=32, learning_rate=1e-2, weight_decay=0)
    classifier: Schedule = Schedule(epochs=20, batch_size=128, learning_rate=3e-3)
    autotransition: Schedule = Schedule(epochs=3, batch_size=128, learning_rate=1e-3)


def open_footage(folder: Path) -> dict[str, Footage]:
    return split_footage(folder, Cache.default(), partial(print, file=sys.stderr))


def build_folder(recipe: object, footage: dict[str, Footage]) -> Path:
    digests = [(side, source.digest) for side, part in footage.items() for source in part.sources]
    return work_folder((recipe, digests))


def build_starter(
    folder: Path, output: Path, recipe: Recipe, *, progress: bool = False
) -> Manifest:
    """Train every part and save the model. After an interruption, the same call carries on."""
    check_new_folder(output, "model")
    footage = open_footage(folder)
    styles = authored_styles()
    run = Run(build_folder((recipe, styles), footage), recipe.seed, progress)

    torch.manual_seed(recipe.seed)
    size = Dimensions()
    manifest = Manifest(SUMMARY, SmallBackbone.name, size, NAMES, (*styles,), autotransition=size)
    model = Model(manifest).to(run.team.device).eval()
    stages = _Stages(footage, recipe, run)
    stages.train(model)
    scores = {
        side: score_embeddings(model, stages.examples(side)) for side in ("validation", "test")
    }
    training = {
        "recipe": asdict(recipe),
        "device": f"{run.team.device.type}, {cores()} cores",
        "footage": {
            side: {"files": len(part.sources), "groups": sorted(set(part.groups))}
            for side, part in footage.items()
        },
        "style_mixes": {
            style.name: {
                name: round(share, 3) for name, share in zip(NAMES, mix, strict=True) if share
            }
            for style, mix in styles.items()
        },
        "loss_by_epoch": run.curves,
        "mln": scores,
    }
    model.manifest = replace(manifest, training=training)
    with new_folder(output, "model") as scratch:
        save_model(model, scratch)
    note_folder("models", output)
    shutil.rmtree(run.folder)
    return model.manifest


@dataclass(frozen=True)
class _Stages:
    footage: dict[str, Footage]
    recipe: Recipe
    run: Run

    def train(self, model: Model) -> None:
        recipe, run = self.recipe, self.run
        examples = self.examples("train")
        train_mln(model, examples, None, recipe.embedding, run)
        take_embeddings(model, examples)
        edits = self.edits(model)
        train_recommender(model, edits, None, recipe.recommender, run)
        train_reconstructor(model, edits, None, recipe.reconstructor, run)
        embeddings = classifier_embeddings(model, examples, recipe.classifier, run)
        train_autotransition(model, embeddings, edits, None, recipe.autotransition, run)

    def examples(self, side: str) -> Examples:
        training = side == "train"
        # Held-out examples are also rendered larger, as videos that people make are.
        heights = (64, 80, 112) if training else (80, 144, 240)
        batches = synthesise(
            partial(render_transitions, side=SmallBackbone.side, heights=heights),
            self.footage[side],
            self.recipe.transitions if training else self.recipe.held_out,
            self.run.folder / f"{side} transitions",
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

    def edits(self, model: Model) -> RuledEdits:
        backbone = model.mln.backbone
        batches = synthesise(
            partial(film_shots, side=backbone.side),
            self.footage["train"],
            self.recipe.shots,
            self.run.folder / "shots",
            seed=self.run.seed,
            progress=self.run.progress,
        )
        measured = np.concatenate([batch["measured"] for batch in batches])
        learned = np.stack(
            [backbone.describe(shot) for batch in batches for shot in batch["frames"]]
        )
        max_clips = model.manifest.dimensions.max_clips
        return make_edits(measured, learned, self.recipe.edits, max_clips, self.recipe.seed)
