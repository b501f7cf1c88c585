"""Stage one: train the multitask network, and take the embeddings from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from core.errors import ModelError
from core.media.picture import Array
from core.model.bundle import EXAMPLES_PER_CLASS, Model
from core.model.mln import prototype
from core.training.loop import Schedule, fit
from core.training.losses import multitask_loss


@dataclass(frozen=True)
class Examples:
    """Transitions as they look in a finished video."""

    frames: Sequence[Array]  # each uint8 (16, side, side, RGB); they may be memory-mapped
    classes: Tensor
    styles: Tensor  # NO_LABEL where the style is not known

    def batch(self, rows: Tensor, device: torch.device) -> Tensor:
        return torch.from_numpy(np.stack([self.frames[row] for row in rows.tolist()])).to(device)


def train_embeddings(
    model: Model,
    examples: Examples,
    schedule: Schedule,
    checkpoint: Path,
    *,
    seed: int,
    progress: bool = False,
) -> list[float]:
    device = model.class_embeddings.device
    manifest = model.manifest
    for names, labels in (
        (manifest.classes, examples.classes),
        ([style.name for style in manifest.styles], examples.styles),
    ):
        if missing := [name for index, name in enumerate(names) if index not in labels]:
            raise ModelError(f"there is no training example of {', '.join(missing)}")

    def loss(rows: Tensor) -> Tensor:
        _, class_logits, style_logits = model.mln(examples.batch(rows, device))
        labels = examples.classes[rows].to(device), examples.styles[rows].to(device)
        return multitask_loss(class_logits, style_logits, *labels)

    count = len(examples.frames)
    curve = fit(model.mln, loss, count, schedule, checkpoint, seed=seed, progress=progress)
    units = _predict(model, examples)[0]
    for index in range(len(manifest.classes)):
        own = units[examples.classes == index]
        model.class_embeddings[index] = prototype(own)
        model.examples[index] = own[torch.arange(EXAMPLES_PER_CLASS) % len(own)]
    for index in range(len(manifest.styles)):
        model.style_embeddings[index] = prototype(units[examples.styles == index])
    return curve


def score_embeddings(model: Model, examples: Examples) -> dict[str, float]:
    """How often each head names its label."""
    _, class_logits, style_logits = _predict(model, examples)
    hits = class_logits.argsort(1, descending=True) == examples.classes[:, None]
    labelled = examples.styles >= 0
    shares = {
        "recall_at_1": hits[:, 0],
        "recall_at_5": hits[:, :5].any(1),
        "style_recall_at_1": (style_logits.argmax(1) == examples.styles)[labelled],
    }
    return {"examples": len(hits)} | {
        k: round(v.float().mean().item(), 4) for k, v in shares.items()
    }


@torch.no_grad()
def _predict(model: Model, examples: Examples) -> list[Tensor]:
    batches = torch.split(torch.arange(len(examples.frames)), 64)
    outputs = [model.mln(examples.batch(rows, model.class_embeddings.device)) for rows in batches]
    return [torch.cat(parts).cpu() for parts in zip(*outputs, strict=True)]
