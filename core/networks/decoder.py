"""The decoder, from z and the earlier transitions to h_decode (V-Trans4Style, Sec. 5.2)."""

import torch
from torch import Tensor, nn

from core.model.manifest import Dimensions
from core.networks.encoder import layer_options, positions


class Decoder(nn.Module):
    """A causal transformer decoder that predicts the embedding of each next transition."""

    def __init__(self, size: Dimensions, n_classes: int) -> None:
        super().__init__()
        self.start = nn.Parameter(0.1 * torch.randn(size.embedding))
        self.previous = nn.Linear(size.embedding, size.width)
        # An addition to the paper: each step is told which two rows of z it joins.
        self.join = nn.Linear(2 * size.width, size.width)
        self.positions = positions(size.max_clips - 1, size.width)
        self.layers = nn.ModuleList(
            nn.TransformerDecoderLayer(**layer_options(size)) for _ in range(size.layers)
        )
        self.norm = nn.LayerNorm(size.width)
        self.to_embedding = nn.Linear(size.width, size.embedding)
        self.to_logits = nn.Linear(size.embedding, n_classes)

    def forward(self, z: Tensor, history: Tensor, padding: Tensor | None = None) -> Tensor:
        """Return h_decode at each past join and the next: (batch, steps + 1, embedding).

        `history` holds the embeddings of the transitions so far: (batch, steps, embedding).
        """
        steps = history.shape[1] + 1
        tokens = torch.cat([self.start.expand(len(z), 1, -1), history], dim=1)
        sides = torch.cat([z[:, :steps], z[:, 1 : steps + 1]], dim=-1)
        hidden = self.previous(tokens) + self.join(sides) + self.positions[:steps]
        causal = torch.ones(steps, steps, dtype=torch.bool, device=z.device).triu(1)
        for layer in self.layers:
            hidden = layer(
                hidden, z, tgt_mask=causal, tgt_is_causal=True, memory_key_padding_mask=padding
            )
        decoded: Tensor = self.to_embedding(self.norm(hidden))
        return decoded
