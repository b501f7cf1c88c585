"""The later stages of training: the encoder and decoder, the reconstructor, and AutoTransition."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, l1_loss, one_hot

from core.networks.encoder import ClipFeatures, VisualEncoder
from core.networks.vtrans4style import VTrans4Style
from core.training.loop import DivisibleLoss, Loss, Run
from core.training.losses import retrieval_loss, triplet_loss
from core.training.presets import Schedule

LOSSES = "classification", "triplet"
_TEACHER_SHARE = 0.1


class Batch(NamedTuple):
    """A padded batch of edits with their labels."""

    inputs: ClipFeatures
    padding: Tensor  # (edits, clips), True where there is no clip
    classes: Tensor  # (edits, clips - 1), NO_LABEL for padding, cuts and other effects
    scored: Tensor  # (edits, clips - 1), True for the joins that are to be predicted
    probabilities: Tensor | None = (
        None  # (edits, clips - 1, classes), if the labels were drawn from them
    )


class Edits(Protocol):
    """A dataset of edits that can be read in batches."""

    def __len__(self) -> int: ...
    def batch(self, rows: Tensor, device: torch.device) -> Batch: ...


@runtime_checkable
class CountedEdits(Edits, Protocol):
    """A dataset that can count the joins to be predicted in a batch without reading it."""

    def count_scored(self, rows: Tensor) -> int: ...


def decode(model: VTrans4Style, batch: Batch) -> Tensor:
    """Return h_decode at every join, given the true transitions before it (teacher forcing)."""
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
    """Train the encoder and the decoder, and the shot backbone if it is being fine-tuned.

    A `teacher`'s predictions are mixed into each label with a small weight, so that transitions
    that the corpus does not use are not forgotten.
    """

    def loss(batch: Batch) -> Tensor:  # Eq. 1, with lambda at 1
        decoded, classes = decode(model, batch)[batch.scored], batch.classes[batch.scored]
        probabilities = one_hot(classes, len(model.class_embeddings)).float()
        if batch.probabilities is not None:
            probabilities = batch.probabilities[batch.scored]
        elif teacher and model.decoder.training:
            probabilities = probabilities.lerp(
                _teacher_probabilities(teacher, batch)[batch.scored], _TEACHER_SHARE
            )
        terms = {
            "classification": cross_entropy(model.decoder.to_logits(decoded), probabilities),
            "triplet": triplet_loss(decoded, classes, model.class_embeddings),
        }
        return torch.stack([terms[name] for name in losses]).sum()

    parts = nn.ModuleList([model.encoder, model.decoder])
    if (shot_backbone := model.shot_backbone) and any(
        each.requires_grad for each in shot_backbone.parameters()
    ):
        parts.append(shot_backbone)
    _fit("recommender", parts, loss, train, validation, schedule, run, mean_of_joins=True)


def train_reconstructor(
    model: VTrans4Style, train: Edits, validation: Edits | None, schedule: Schedule, run: Run
) -> None:
    """Train the reconstructor to recover h_tfe from z, with the encoder frozen."""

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
    """Train AutoTransition to retrieve the class `embeddings`, and store them in it."""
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
    *,
    mean_of_joins: bool = False,
) -> None:
    """Train `network`. If the loss is a mean over the scored joins, `run` may divide a batch."""
    device = next(network.parameters()).device
    visual_encoders = [module for module in network.modules() if isinstance(module, VisualEncoder)]
    with torch.no_grad():
        for visual_encoder in visual_encoders:
            sample = train.batch(torch.arange(len(train))[:: 1 + len(train) // 200], device)
            visual_encoder.fit_scale(sample.inputs, ~sample.padding)

    def on(edits: Edits, penalty_weight: float = 0) -> tuple[Loss, int]:
        def total(rows: Tensor) -> Tensor:
            return sum(
                (penalty_weight * each.sparsity_penalty() for each in visual_encoders),
                loss(edits.batch(rows, device)),
            )

        if not (mean_of_joins and isinstance(edits, CountedEdits)):
            return total, len(edits)
        count = edits.count_scored
        divisible = DivisibleLoss(lambda rows, batch: total(rows) * (count(rows) / count(batch)))
        return divisible, len(edits)

    penalty_weight = schedule.sparsity / len(train) ** 0.5
    run.fit(
        stage, network, schedule, on(train, penalty_weight), on(validation) if validation else None
    )


@torch.no_grad()
def _teacher_probabilities(teacher: VTrans4Style, batch: Batch) -> Tensor:
    """Return the teacher's class probabilities, with the backbone's features set to zero.

    The backbone has changed since the teacher was trained, so only the measures are valid for it.
    """
    blank = batch.inputs.measured.new_zeros(*batch.padding.shape, 2, teacher.clip_backbone.width)
    decoded = decode(teacher, batch._replace(inputs=batch.inputs._replace(learned=blank)))
    probabilities: Tensor = teacher.decoder.to_logits(decoded).softmax(-1)
    return probabilities
