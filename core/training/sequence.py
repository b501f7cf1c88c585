"""Stages two and three: train the encoder with the decoder, and then the reconstructor."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, l1_loss

from core.model.bundle import Model
from core.training.loop import Schedule, fit
from core.training.losses import NO_LABEL, triplet_loss


@dataclass(frozen=True)
class Edits:
    """Sequences of shots and the transitions between them, padded with NO_LABEL."""

    measured: Tensor  # (shots, 2, measures)
    learned: Tensor  # (shots, 2, backbone width)
    shots: Tensor  # (edits, clips): rows of the two above
    classes: Tensor  # (edits, clips - 1)
    odds: Tensor  # (edits, clips - 1, classes): what each was drawn from; one-hot if not known


def _encode(model: Model, edits: Edits, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    shots = edits.shots[rows]
    inputs = edits.measured[shots], edits.learned[shots], shots == NO_LABEL
    measured, learned, padding = (part.to(model.class_embeddings.device) for part in inputs)
    hidden, z = model.encoder(measured, learned, padding)
    return hidden, z, padding


def train_recommender(
    model: Model,
    edits: Edits,
    schedule: Schedule,
    checkpoint: Path,
    *,
    seed: int,
    progress: bool = False,
) -> list[float]:
    def loss(rows: Tensor) -> Tensor:  # Eq. 1, with lambda at 1
        _, z, padding = _encode(model, edits, rows)
        classes, odds = edits.classes[rows].to(z.device), edits.odds[rows].to(z.device)
        real = classes != NO_LABEL
        decoded = model.decoder(z, model.class_embeddings[classes[:, :-1]], padding)[real]
        classification = cross_entropy(model.decoder.to_logits(decoded), odds[real])
        return classification + triplet_loss(decoded, classes[real], model.class_embeddings)

    both = nn.ModuleList([model.encoder, model.decoder])
    return fit(both, loss, len(edits.shots), schedule, checkpoint, seed=seed, progress=progress)


def train_reconstructor(
    model: Model,
    edits: Edits,
    schedule: Schedule,
    checkpoint: Path,
    *,
    seed: int,
    progress: bool = False,
) -> list[float]:
    def loss(rows: Tensor) -> Tensor:
        with torch.no_grad():
            hidden, z, padding = _encode(model, edits, rows)
        return l1_loss(model.reconstructor(z[~padding]), hidden[~padding])

    count = len(edits.shots)
    return fit(model.reconstructor, loss, count, schedule, checkpoint, seed=seed, progress=progress)
