"""Training options and schedules, which the command line reads without loading torch."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from core.common.errors import InputError, unknown
from core.model.manifest import Dimensions

_LABELS = {
    "recall_at_1": "Recall@1",
    "recall_at_5": "Recall@5",
    "mean_rank": "mean rank",
    "transitions_named": "transitions named",
    "styles_named": "styles named",
    "cuts_predicted": "cuts predicted",
    "cuts_by_constant": "  by a constant",
}


@dataclass(frozen=True)
class Schedule:
    """The optimiser's settings and the length of one stage of training."""

    epochs: int  # at most
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.05
    patience: int | None = None  # epochs without a better validation loss; the best is then kept
    shape: Literal["cosine", "constant", "steps"] = "cosine"
    sparsity: float = 0  # the group lasso's weight, before division by sqrt(number of examples)
    meant_for: int | None = None  # examples; a larger set gets fewer epochs

    def capped(self, epochs: int | None) -> "Schedule":
        """Return a copy with at most `epochs` epochs, if that is given."""
        return replace(self, epochs=min(self.epochs, epochs or self.epochs))

    def scaled_for(self, count: int) -> "Schedule":
        """Return a copy with fewer epochs and less patience if `count` exceeds `meant_for`."""
        if not self.meant_for or count <= self.meant_for:
            return self
        share = (self.meant_for / count) ** 0.4
        epochs = max(min(self.epochs, 3), round(share * self.epochs))
        return replace(
            self, epochs=epochs, patience=self.patience and math.ceil(share * self.patience)
        )

    def rate(self, epoch: float) -> float:
        """Return the learning rate after `epoch` epochs. The `steps` shape is AutoTransition's."""
        if self.shape == "steps":
            share = min(epoch / 5, 0.1 ** ((math.ceil(epoch) - 1) // 10))
        elif self.shape == "cosine":
            along = epoch / self.epochs
            share = min(20 * along, (1 + math.cos(math.pi * along)) / 2)
        else:
            share = 1
        return self.learning_rate * share


@dataclass(frozen=True)
class Preset:
    """The schedule of every stage of training."""

    embedding: Schedule
    classifier: Schedule
    recommender: Schedule
    reconstructor: Schedule
    autotransition: Schedule
    # With its own sizes, a preset trains from scratch and fine-tunes its backbone in both stages.
    sizes: tuple[Dimensions, Dimensions] | None = None  # of V-Trans4Style, and of AutoTransition
    backbone: str | None = None
    cuts: Schedule = Schedule(60, 32, 1e-2, patience=15, sparsity=0.05, meant_for=400)


PRESETS = {
    "default": Preset(
        embedding=Schedule(8, 32, 4e-4, patience=2, meant_for=800),
        classifier=Schedule(15, 128, 1e-2),
        recommender=Schedule(100, 16, 2e-3, patience=30, sparsity=0.05, meant_for=100),
        reconstructor=Schedule(10, 32, 3e-3, 0, patience=1, meant_for=100),
        autotransition=Schedule(60, 16, 1e-3, patience=20, sparsity=0.07, meant_for=100),
    ),
    "paper": Preset(
        embedding=Schedule(30, 64, 1e-3, 0, shape="constant"),
        classifier=Schedule(30, 64, 1e-3, 0, shape="steps"),
        recommender=Schedule(60, 16, 1e-5, 0, shape="constant"),
        reconstructor=Schedule(60, 16, 1e-3, 0, shape="constant"),
        autotransition=Schedule(30, 16, 1e-5, 0, shape="steps"),
        sizes=(Dimensions(128, 512, 8, 2, 2048), Dimensions(128, 2048, 8, 2, 2048, max_clips=9)),
        backbone="slowfast",
    ),
}


@dataclass(frozen=True)
class Options:
    """The user's options for training. Invalid values raise InputError."""

    preset: str = "default"
    start: Path | None = None  # a model's folder; the starter if none
    backbone: str | None = None
    weights: Path | None = None  # the backbone's, in place of a download
    sound: bool = False
    epochs: int | None = None  # a cap on every stage
    seed: int = 0
    batch_size: int | None = None  # examples held at once; a step still takes its schedule's number

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise InputError(unknown("preset", self.preset, PRESETS))
        preset = PRESETS[self.preset]
        if self.start and preset.sizes:
            raise InputError(f"the {self.preset} preset starts afresh, so it takes no --model")
        if self.weights and (self.backbone or preset.backbone) in (None, "small3d"):
            raise InputError("--weights needs a published --backbone, such as slowfast")
        if self.weights and not self.weights.is_file():
            raise InputError(f"{self.weights}: no such file")
        if self.epochs is not None and self.epochs < 1:
            raise InputError("--epochs must be at least 1")
        if self.batch_size is not None and self.batch_size < 1:
            raise InputError("--batch-size must be at least 1")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"--seed must be from 0 to {2**31 - 1}")


def score_rows(scores: Mapping[str, Mapping[str, float]]) -> Iterator[tuple[str, list[str]]]:
    """Yield each metric's label, and its formatted value for each model that was compared."""
    for key, label in _LABELS.items():
        form = ".2f" if key == "mean_rank" else ".1%"
        if key in scores["after"]:
            yield (
                label,
                [format(each[key], form) if key in each else "" for each in scores.values()],
            )
