"""The encoder, the decoder and the reconstructor (the paper's Sec. 5.2 and 9.2).

Padding masks are True where there is no clip.
"""

from typing import Any

import torch
from torch import Tensor, nn

from core.features.edges import Measures
from core.model.manifest import Dimensions
from core.model.senses import Hearing, Inputs, Sight, noticeable


def layer_options(size: Dimensions) -> dict[str, Any]:
    return {
        "d_model": size.width,
        "nhead": size.heads,
        "dim_feedforward": size.feedforward,
        "dropout": 0.0,
        "batch_first": True,
        "norm_first": True,
    }


def positions(count: int, width: int) -> nn.Parameter:
    return nn.Parameter(0.1 * torch.randn(count, width))


class Encoder(nn.Module):
    def __init__(self, size: Dimensions, learned_width: int, senses: tuple[str, ...]) -> None:
        super().__init__()
        self.measured = nn.Sequential(
            nn.Linear(2 * len(Measures._fields), 2 * size.width),
            nn.GELU(),
            nn.Linear(2 * size.width, size.width),
        )
        self.learned = nn.Sequential(
            nn.LayerNorm(2 * learned_width, elementwise_affine=False),
            nn.Dropout(0.3),
            nn.Linear(2 * learned_width, size.width),
        )
        self.sight = Sight(learned_width, size.width // 2) if "look" in senses else None
        self.hearing = Hearing(size.width // 2) if "sound" in senses else None
        self.positions = positions(size.max_clips, size.width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(**layer_options(size)) for _ in range(size.layers)
        )
        self.norm = nn.LayerNorm(size.width)
        self.to_z = nn.Linear(size.width, size.width)

    def forward(self, inputs: Inputs, padding: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From the clips' features to h_tfe and z.

        The paper calls z a vector, but then every join would see the same. Here it keeps a row
        for each clip: both results are (batch, clips, width).
        """
        hidden = self.measured(noticeable(inputs.measured).flatten(-2))
        hidden = hidden + 0.1 * self.learned(inputs.learned.flatten(-2))
        for sense in filter(None, (self.sight, self.hearing)):
            hidden = hidden + sense(inputs).flatten(-2)
        hidden = hidden + self.positions[: hidden.shape[1]]
        for layer in self.layers:
            hidden = layer(hidden, src_key_padding_mask=padding)
        hidden = self.norm(hidden)
        return hidden, self.to_z(hidden)


class Decoder(nn.Module):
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
        """h_decode for each join in `history` and the one after: (batch, steps + 1, embedding).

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


class Reconstructor(nn.Sequential):
    """Recovers h_tfe from z, so that steering can tell when it has lost the footage (Eq. 8)."""

    def __init__(self, size: Dimensions) -> None:
        super().__init__(nn.Linear(size.width, size.width), nn.Linear(size.width, size.width))
