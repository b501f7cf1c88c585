"""Build a detector from a folder of footage."""

import shutil
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import torch

from core.detect.bundle import Detector, save_detector
from core.detect.runner import FILE
from core.errors import OutputError
from core.model.bundle import load_model
from core.starter.build import build_folder, open_footage
from core.starter.lookalikes import render_lookalikes
from core.starter.sequences import film_sequences
from core.starter.synthesis import synthesise
from core.starter.xfade import EFFECTS
from core.training.detection import train_namer, train_scorer
from core.training.loop import Run
from core.training.schedule import Schedule


@dataclass(frozen=True)
class DetectorRecipe:
    seed: int = 0
    sequences: int = 3_000
    transitions: int = 15_000
    scorer: Schedule = Schedule(epochs=13, batch_size=6, learning_rate=3e-3)
    namer: Schedule = Schedule(epochs=30, batch_size=128, learning_rate=3e-3)


def build_detector(
    folder: Path, model: Path, recipe: DetectorRecipe, *, progress: bool = False
) -> None:
    """Add a detector to a model's folder. After an interruption, the same call carries on."""
    backbone = load_model(model).mln.backbone
    if (model / FILE).exists():
        raise OutputError(f"{model / FILE}: already exists; a model is never overwritten")
    footage = open_footage(folder)
    work, train = build_folder((recipe, backbone.identity), footage), footage["train"]
    run = Run(work, recipe.seed, progress)
    make = partial(synthesise, footage=train, seed=run.seed, progress=progress)
    sequences = make(film_sequences, count=recipe.sequences, folder=work / "sequences", batch=50)
    lookalikes = partial(render_lookalikes, side=backbone.side)
    transitions = make(lookalikes, count=recipe.transitions, folder=work / "transitions")

    torch.manual_seed(run.seed)
    detector = Detector(backbone).to(run.team.device)
    records = [record for batch in sequences for record in batch]
    train_scorer(detector.scorer, records, recipe.scorer, run)
    train_namer(detector, transitions, recipe.namer, run)
    training = {
        "recipe": asdict(recipe),
        "device": run.team.device.type,
        "groups": sorted(set(train.groups)),
        "xfade_effects": EFFECTS["train"],
        "loss_by_epoch": run.curves,
    }
    save_detector(detector, model, training)
    shutil.rmtree(work)
