"""Training the cut classifier, and each style's bias toward cuts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from core.edit.transitions.catalog import CUT
from core.model.features.joins import cut_inputs
from core.model.manifest import Manifest
from core.networks.cut_classifier import edges_in
from core.networks.vtrans4style import VTrans4Style
from core.training.data.corpus import EditedVideo
from core.training.data.frame_store import FrameStore
from core.training.loop import Loss, Run
from core.training.losses import NO_LABEL
from core.training.presets import Schedule


class Joins(NamedTuple):
    """Examples for the cut classifier."""

    inputs: Tensor  # (joins, CUT_INPUT_WIDTH)
    is_cut: Tensor  # 1, 0, or a probability
    styles: Tensor  # NO_LABEL where the style is not known


def joins_in(store: FrameStore, edits: Sequence[EditedVideo], manifest: Manifest) -> Joins:
    """Collect every join, of any kind, whose two shots have frames of their own."""
    numbers = {style.name: number for number, style in enumerate(manifest.styles)}
    inputs, is_cut, styles = [cut_inputs([])], [], []
    for edit in edits:
        shown, edges = store.shown(edit), store.edges_at_joins(edit)
        kept = [at for at in range(len(edges)) if shown[at : at + 2].all()]
        inputs.append(cut_inputs([edges[at] for at in kept]))
        is_cut += [float(join.name == CUT) for at, join in enumerate(edit.joins) if at in kept]
        styles += [numbers.get(edit.style or "", NO_LABEL)] * len(kept)
    stacked = torch.cat(list(map(torch.from_numpy, inputs)))
    return Joins(stacked, torch.tensor(is_cut), torch.tensor(styles, dtype=torch.long))


def train_cuts(
    model: VTrans4Style, train: Joins, validation: Joins | None, schedule: Schedule, run: Run
) -> None:
    """Train the model's cut classifier, and set the `cut_bias` of the styles in its manifest."""
    network, device, count = model.cuts, model.device, len(train.is_cut)
    assert network
    biases = nn.ParameterList([_biases(model.manifest).to(device)])
    with torch.no_grad():
        inputs = train.inputs.to(device)
        network.edges.fit_scale(edges_in(inputs), inputs.new_ones(count, dtype=torch.bool))

    def on(joins: Joins, price: float = 0) -> tuple[Loss, int]:
        def loss(rows: Tensor) -> Tensor:
            inputs, is_cut, styles = (part[rows].to(device) for part in joins)
            logits = network(inputs) + biases[0][styles] * (styles != NO_LABEL)
            return (
                binary_cross_entropy_with_logits(logits, is_cut)
                + price * network.edges.sparsity_penalty()
            )

        return loss, len(joins.is_cut)

    fitted = on(train, schedule.sparsity / count**0.5), on(validation) if validation else None
    run.fit("cuts", nn.ModuleList([network, biases]), schedule, *fitted)
    learned = zip(model.manifest.styles, biases[0].tolist(), strict=False)
    styles = tuple(replace(style, cut_bias=round(bias, 2)) for style, bias in learned)
    model.manifest = replace(model.manifest, styles=styles)


@torch.no_grad()
def score_cuts(model: VTrans4Style, joins: Joins) -> dict[str, float]:
    """Return how often cut or transition is predicted rightly, beside the better constant guess."""
    if not (model.cuts and len(joins.is_cut)):
        return {}
    logits = model.cuts(joins.inputs.to(model.device)).cpu() + _biases(model.manifest)[joins.styles]
    share = joins.is_cut.mean().item()
    scores = {
        "cuts_predicted": ((logits > 0) == joins.is_cut).float().mean().item(),
        "cuts_by_constant": max(share, 1 - share),
    }
    if 0 < share < 1:
        scores["cuts_auc"] = roc_auc_score(joins.is_cut, logits)
    return {name: round(float(value), 4) for name, value in scores.items()}


def _biases(manifest: Manifest) -> Tensor:
    """Return each style's bias, and last a 0, which NO_LABEL indexes."""
    return torch.tensor([*(style.cut_bias for style in manifest.styles), 0.0])
