"""AutoTransition's recommender: a transformer over tokens at the joins, and retrieval."""

import torch
from torch import Tensor, nn

from core.model.manifest import Dimensions
from core.networks.encoder import (
    AudioEncoder,
    BackboneProjection,
    ClipFeatures,
    VisualEncoder,
    layer_options,
    positions,
)


class AutoTransition(nn.Module):
    """The baseline recommender, which retrieves a class embedding for each join.

    Each side of a join has one visual token and, if the model uses audio, one audio token. With
    `backbone_only`, the visual token is the paper's: a projection of the backbone's features.
    """

    def __init__(
        self,
        size: Dimensions,
        learned_width: int,
        n_classes: int,
        modalities: tuple[str, ...],
        *,
        backbone_only: bool = False,
    ) -> None:
        super().__init__()
        # These come from AutoTransition's own classifier, not from the MLN.
        self.class_embeddings = nn.Buffer(torch.zeros(n_classes, size.embedding))
        self.sight = (
            BackboneProjection(learned_width, size.width)
            if backbone_only
            else VisualEncoder(learned_width, size.width, with_look="look" in modalities)
        )
        self.hearing = AudioEncoder(size.width) if "sound" in modalities else None
        n_modes = 1 + ("sound" in modalities)
        self.positions = positions(2 * (size.max_clips - 1), size.width)  # shared by the modes
        self.modes = positions(n_modes, size.width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(**layer_options(size)) for _ in range(size.layers)
        )
        self.norm = nn.LayerNorm(size.width)
        self.to_query = nn.Linear(2 * n_modes * size.width, size.embedding)
        self.to_key = nn.Linear(size.embedding, size.embedding)

    def forward(self, inputs: ClipFeatures, padding: Tensor | None = None) -> Tensor:
        """Score each class at each join, as (edits, joins, classes). Larger is better."""
        modes = [self.sight(inputs), *([self.hearing(inputs)] if self.hearing else [])]
        # The first clip's head and the last one's tail are at no join.
        tokens = torch.stack([edges.flatten(1, 2)[:, 1:-1] for edges in modes], 2)
        count = tokens.shape[1]
        hidden = (tokens + self.positions[:count, None] + self.modes).flatten(1, 2)
        mask = None if padding is None else padding[:, 1:].repeat_interleave(2 * len(modes), 1)
        for layer in self.layers:
            hidden = layer(hidden, src_key_padding_mask=mask)
        queries = self.to_query(self.norm(hidden).reshape(len(hidden), count // 2, -1))
        scores: Tensor = queries @ self.to_key(self.class_embeddings).T
        return scores
