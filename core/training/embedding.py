"""The first stage of training: the multitask network, and the embeddings that come from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from core.common.arrays import Array
from core.common.errors import ModelError
from core.networks.mln import MultitaskNetwork, prototype
from core.networks.vtrans4style import EXAMPLES_PER_CLASS, VTrans4Style
from core.training.loop import DivisibleLoss, Loss, Run
from core.training.losses import multitask_loss
from core.training.presets import Schedule

MIN_EXAMPLES = 16  # of each class; a corpus with fewer is topped up
_MOST_PER_GROUP = 300  # examples of a class or a style that its embedding is the mean of
_PIXELS = 16 * 48**2  # a frame, summed over one batch


@dataclass(frozen=True)
class Examples:
    """Labelled transitions, as they look in a finished video."""

    frames: Sequence[Array]  # each uint8 (16, side, side, RGB); they may be read on demand
    classes: Tensor
    styles: Tensor  # NO_LABEL where the style is not known

    def __len__(self) -> int:
        return len(self.classes)

    def batch(self, rows: Tensor, device: torch.device) -> Tensor:
        return torch.from_numpy(np.stack([self.frames[row] for row in rows.tolist()])).to(device)


def train_mln(
    model: VTrans4Style,
    train: Examples,
    validation: Examples | None,
    schedule: Schedule,
    run: Run,
    *,
    anchored: bool = False,
) -> None:
    """Train the MLN. If `anchored`, also keep each class near its current embedding."""

    def on(examples: Examples) -> tuple[Loss, int]:
        def share(rows: Tensor, batch: Tensor) -> Tensor:
            units, class_logits, style_logits = model.mln(examples.batch(rows, model.device))
            classes, styles = (
                x[rows].to(model.device) for x in (examples.classes, examples.styles)
            )
            drift = 1 - (units * model.class_embeddings[classes]).sum(1).mean()
            batch_styles = examples.styles[batch].to(model.device)
            total = multitask_loss(class_logits, style_logits, classes, styles, batch_styles)
            return total + drift * (len(rows) / len(batch)) if anchored else total

        return DivisibleLoss(share), len(examples)

    run.fit("embedding", model.mln, schedule, on(train), on(validation) if validation else None)


def set_embeddings(model: VTrans4Style, examples: Examples) -> None:
    """Set the embedding of every class, and of each style that has an example."""
    names = model.manifest.classes
    if missing := [name for index, name in enumerate(names) if index not in examples.classes]:
        raise ModelError(f"there is no training example of {', '.join(missing)}")
    for index in range(len(names)):
        units = predict(model, examples, _sample_rows(examples.classes == index))[1]
        model.class_embeddings[index] = prototype(units)
        model.examples[index] = units[torch.linspace(0, len(units) - 1, EXAMPLES_PER_CLASS).long()]
    for index in range(len(model.manifest.styles)):
        if len(rows := _sample_rows(examples.styles == index, 10 * _MOST_PER_GROUP)):
            model.style_embeddings[index] = prototype(predict(model, examples, rows)[1])


def classifier_embeddings(
    model: VTrans4Style, examples: Examples, schedule: Schedule, run: Run
) -> Tensor:
    """Train a classifier without style labels, and return AutoTransition's class embeddings.

    It reads the MLN's backbone, so that the two methods are compared on the same features.
    """
    count, backbone = len(model.manifest.classes), model.mln.backbone
    rows = torch.cat([_sample_rows(examples.classes == index) for index in range(count)])
    features = predict(model, examples, rows)[0].to(model.device)
    classes = examples.classes[rows].to(model.device)
    torch.manual_seed(run.seed)
    network = MultitaskNetwork(backbone, model.manifest.dimensions.embedding, count, 0)
    network.to(model.device)

    def loss(rows: Tensor) -> Tensor:
        return cross_entropy(network.from_features(features[rows])[1], classes[rows])

    heads = nn.ModuleList([network.project, network.transition_head])
    run.fit("classifier", heads, schedule, (loss, len(rows)))
    units = network.from_features(features)[0].detach()
    return torch.stack([prototype(units[classes == index]) for index in range(count)])


def score_embeddings(model: VTrans4Style, examples: Examples) -> dict[str, float]:
    """Return the recall of the transition head and of the style head."""
    _, _, class_logits, style_logits = predict(model, examples, torch.arange(len(examples)))
    hits = class_logits.argsort(1, descending=True) == examples.classes[:, None]
    labelled = examples.styles >= 0
    shares = {
        "recall_at_1": hits[:, 0],
        "recall_at_5": hits[:, :5].any(1),
        "style_recall_at_1": (style_logits.argmax(1) == examples.styles)[labelled],
    }
    return {"examples": len(hits)} | {
        k: round(v.float().mean().item(), 4) for k, v in shares.items() if len(v)
    }


@torch.no_grad()
def predict(model: VTrans4Style, examples: Examples, rows: Tensor) -> list[Tensor]:
    """Return the backbone's features, unit vectors, class logits and style logits for `rows`."""
    outputs: list[Tensor] = []
    step = max(1, _PIXELS // model.mln.backbone.side**2)
    for start in range(0, len(rows), step):
        features = model.mln.backbone(examples.batch(rows[start : start + step], model.device))
        found = features, *model.mln.from_features(features)
        # Small results left between the large temporaries would fragment the heap without end.
        outputs = outputs or [torch.empty(len(rows), each.shape[1]) for each in found]
        for output, each in zip(outputs, found, strict=True):
            output[start : start + step] = each
    return outputs


def _sample_rows(chosen: Tensor, most: int = _MOST_PER_GROUP) -> Tensor:
    """Return the indices of at most `most` True entries, evenly spaced."""
    rows = chosen.nonzero()[:, 0]
    return rows[torch.linspace(0, len(rows) - 1, most).long()] if len(rows) > most else rows
