"""The network that decides between a cut and a transition. Neither paper has one."""

import torch
from torch import Tensor, nn

from core.model.features.edges import Measures
from core.model.features.joins import N_COMPARISONS
from core.networks.encoder import ClipFeatures, VisualEncoder

_WIDTH, _EDGE_WIDTH = 48, 16


class CutClassifier(nn.Module):
    """Maps (joins, CUT_INPUT_WIDTH) to the logit of a cut at each join.

    It reads how the two edges compare. A team's videos can also teach it what either edge shows,
    through a second branch that starts at zero.
    """

    def __init__(self) -> None:
        super().__init__()
        self.compare = nn.Sequential(
            *(nn.Linear(N_COMPARISONS, _WIDTH), nn.GELU()),
            *(nn.Linear(_WIDTH, _WIDTH), nn.GELU()),
            nn.Linear(_WIDTH, 1),
        )
        self.edges = VisualEncoder(0, _EDGE_WIDTH)
        self.edge_weights = nn.Parameter(torch.zeros(2 * _EDGE_WIDTH))

    def forward(self, inputs: Tensor) -> Tensor:
        shown = self.edges(edges_in(inputs)).flatten(1) @ self.edge_weights
        logits: Tensor = self.compare(inputs[:, :N_COMPARISONS])[:, 0] + shown
        return logits


def edges_in(inputs: Tensor) -> ClipFeatures:
    """Return the part of the inputs that describes each edge, as (joins, 2, ...)."""
    edges, count = torch.unflatten(inputs[:, N_COMPARISONS:], 1, (2, -1)), len(Measures._fields)
    return ClipFeatures(edges[..., :count], edges[..., :0], edges[..., count:], edges[..., :0])
