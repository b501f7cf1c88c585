"""The multitask network (the paper's Sec. 5.1), whose unit vectors are the embedding space."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from core.networks.backbones import Backbone

_LOGIT_SCALE = 16.0  # a unit vector is too short to give a linear head confident logits


class MultitaskNetwork(nn.Module):
    """The MLN: a backbone and a projection, with one head for transitions and one for styles."""

    def __init__(self, backbone: Backbone, width: int, n_classes: int, n_styles: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.project = nn.Linear(backbone.width, width)
        self.transition_head = nn.Linear(width, n_classes)
        self.style_head = nn.Linear(width, max(1, n_styles))  # torch has no empty layers

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the unit vector U, class logits and style logits for a transition's frames."""
        return self.from_features(self.backbone(frames))

    def from_features(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the same as `forward`, given the backbone's features."""
        unit = self.unit_vector(features)
        scaled = _LOGIT_SCALE * unit
        return unit, self.transition_head(scaled), self.style_head(scaled)

    def unit_vector(self, features: Tensor) -> Tensor:
        """Project the backbone's features of a transition onto the unit sphere."""
        return normalize(self.project(features), dim=-1)


def prototype(units: Tensor) -> Tensor:
    """Return the embedding of a class or style: the mean of its unit vectors, renormalised.

    The paper leaves this undefined. As in AutoTransition, outliers past three sigma are dropped.
    """
    distance = (units - units.mean(0)).norm(dim=-1)
    usual = distance <= distance.mean() + 3 * distance.std(correction=0) + torch.finfo().eps
    return normalize(units[usual].mean(0), dim=0)
