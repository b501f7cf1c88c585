"""The later stages: the encoder with the decoder, the reconstructor, and AutoTransition."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, l1_loss, one_hot

from core.networks.encoder import ClipFeatures, VisualEncoder
from core.networks.vtrans4style import VTrans4Style
from core.training.loop import Loss, Run
from core.training.losses import retrieval_loss, triplet_loss
from core.training.presets import Schedule

LOSSES = "classification", "triplet"
_TEACHER_SHARE = 0.1


class Batch(NamedTuple):
    inputs: ClipFeatures
    padding: Tensor  # (edits, clips), True where there is no clip
    classes: Tensor  # (edits, clips - 1), NO_LABEL for padding, cuts and other effects
    scored: Tensor  # (edits, clips - 1), True for the joins that are to be predicted
    odds: Tensor | None = None  # (edits, clips - 1, classes), if the labels were drawn from them


class Edits(Protocol):
    def __len__(self) -> int: ...
    def batch(self, rows: Tensor, device: torch.device) -> Batch: ...


def decode(model: VTrans4Style, batch: Batch) -> Tensor:
    """h_decode at every join, given the true transitions before it."""
    z = model.encoder(batch.inputs, batch.padding)[1]
    decoded: Tensor = model.decoder(z, model.embed(batch.classes[:, :-1]), batch.padding)
    return decoded


def train_recommender(
    model: VTrans4Style,
    train: Edits,
    validation: Edits | None,
    schedule: Schedule,
    run: Run,
    *,
    losses: tuple[str, ...] = LOSSES,
    teacher: VTrans4Style | None = None,
) -> None:
    """A `teacher` has a small share in each label, so that unused transitions keep their place."""

    def loss(batch: Batch) -> Tensor:  # Eq. 1, with lambda at 1
        decoded, classes = decode(model, batch)[batch.scored], batch.classes[batch.scored]
        odds = one_hot(classes, len(model.class_embeddings)).float()
        if batch.odds is not None:
            odds = batch.odds[batch.scored]
        elif teacher and model.decoder.training:
            odds = odds.lerp(_advice(teacher, batch)[batch.scored], _TEACHER_SHARE)
        terms = {
            "classification": cross_entropy(model.decoder.to_logits(decoded), odds),
            "triplet": triplet_loss(decoded, classes, model.class_embeddings),
        }
        return torch.stack([terms[name] for name in losses]).sum()

    parts = nn.ModuleList([model.encoder, model.decoder])
    if (shot_backbone := model.shot_backbone) and any(
        each.requires_grad for each in shot_backbone.parameters()
    ):
        parts.append(shot_backbone)
    _fit("recommender", parts, loss, train, validation, schedule, run)


def train_reconstructor(
    model: VTrans4Style, train: Edits, validation: Edits | None, schedule: Schedule, run: Run
) -> None:
    def loss(batch: Batch) -> Tensor:
        with torch.no_grad():
            hidden, z = model.encoder(batch.inputs, batch.padding)
        return l1_loss(model.reconstructor(z[~batch.padding]), hidden[~batch.padding])

    _fit("reconstructor", model.reconstructor, loss, train, validation, schedule, run)


def train_autotransition(
    model: VTrans4Style,
    embeddings: Tensor,
    train: Edits,
    validation: Edits | None,
    schedule: Schedule,
    run: Run,
) -> None:
    """It learns to retrieve these class `embeddings`, which it keeps."""
    network = model.autotransition
    assert network
    network.class_embeddings.copy_(embeddings)

    def loss(batch: Batch) -> Tensor:
        scores: Tensor = network(batch.inputs, batch.padding)[batch.scored]
        classes = batch.classes[batch.scored]
        if network.training:
            return retrieval_loss(scores, classes)
        # A mean over violations need not fall as they grow fewer, so validation counts them.
        better = scores > scores.gather(1, classes[:, None])
        return better.sum(1).float().log1p().mean()

    _fit("autotransition", network, loss, train, validation, schedule, run)


def _fit(
    stage: str,
    network: nn.Module,
    loss: Callable[[Batch], Tensor],
    train: Edits,
    validation: Edits | None,
    schedule: Schedule,
    run: Run,
) -> None:
    device = next(network.parameters()).device
    sights = [module for module in network.modules() if isinstance(module, VisualEncoder)]
    with torch.no_grad():
        for sight in sights:
            sample = train.batch(torch.arange(len(train))[:: 1 + len(train) // 200], device)
            sight.fit_scale(sample.inputs, ~sample.padding)

    def on(edits: Edits, price: float = 0) -> tuple[Loss, int]:
        def total(rows: Tensor) -> Tensor:
            return sum(
                (price * each.sparsity_penalty() for each in sights),
                loss(edits.batch(rows, device)),
            )

        return total, len(edits)

    price = schedule.sparsity / len(train) ** 0.5
    run.fit(stage, network, schedule, on(train, price), on(validation) if validation else None)


@torch.no_grad()
def _advice(teacher: VTrans4Style, batch: Batch) -> Tensor:
    """Its odds from the measures alone, since the backbone is no longer the one that it knew."""
    blank = batch.inputs.measured.new_zeros(*batch.padding.shape, 2, teacher.clip_backbone.width)
    decoded = decode(teacher, batch._replace(inputs=batch.inputs._replace(learned=blank)))
    odds: Tensor = teacher.decoder.to_logits(decoded).softmax(-1)
    return odds
