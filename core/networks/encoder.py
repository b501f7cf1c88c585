"""The encoder, from the features of clips to h_tfe and z (V-Trans4Style, Sec. 5.2).

Padding masks are True where there is no clip.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from core.model.features.appearance import APPEARANCE_WIDTH
from core.model.features.edges import PAN, ZOOM, Measures
from core.model.features.extract import MEL_BANDS
from core.model.manifest import Dimensions

_MIN_MEASURE_SPREAD, _MIN_SPREAD = 0.5, 0.02


class ClipFeatures(NamedTuple):
    """A batch of `Features`. Each field is (edits, clips, head and tail, ...)."""

    measured: Tensor
    learned: Tensor
    look: Tensor
    sound: Tensor


def scale_measures(measured: Tensor) -> Tensor:
    """Scale each measure by the smallest change that a viewer would notice.

    The result is compressed with asinh, because speeds span orders of magnitude.
    """
    step = Measures(PAN, PAN, ZOOM, 0.01, 0.25, 0.1, 0.04, 0.04, 0.08)
    usual = Measures(0, 0, 0, 0, 0.45, 0.2, 0, 0, 0.08)
    return torch.asinh((measured - measured.new_tensor(usual)) / measured.new_tensor(step))


class VisualEncoder(nn.Module):
    """An encoder of each edge's visual features, to (edits, clips, 2, width).

    Inputs are standardised, and training penalises each one that is used. Without that, it would
    overfit a few hundred joins.
    """

    def __init__(self, learned_width: int, width: int, *, with_look: bool = True) -> None:
        super().__init__()
        self._with_look = with_look
        count = len(Measures._fields) + APPEARANCE_WIDTH * with_look
        self.mean = nn.Buffer(torch.zeros(count + learned_width))
        self.spread = nn.Buffer(torch.ones(count + learned_width))
        self.select = nn.Linear(count + learned_width, width)
        self.mix = nn.Sequential(nn.GELU(), nn.Linear(width, width))
        with torch.no_grad():  # so that the many backbone features do not dominate at first
            self.select.weight[:, count:] *= 0.1

    def fit_scale(self, inputs: ClipFeatures, real: Tensor) -> None:
        """Set each input's mean and deviation from the clips where `real` is True."""
        values = self._values(inputs)[real].flatten(0, 1)
        self.mean.copy_(values.mean(0))
        spread = values.std(0, correction=0)
        # Do not amplify differences too small to see, which are compression noise.
        spread[: len(Measures._fields)].clamp_(min=_MIN_MEASURE_SPREAD)
        self.spread.copy_(spread + _MIN_SPREAD)

    def sparsity_penalty(self) -> Tensor:
        """Return the group lasso penalty, which drives all weights of an unneeded input to zero."""
        total: Tensor = self.select.weight.norm(dim=0).sum()
        return total

    def forward(self, inputs: ClipFeatures) -> Tensor:
        chosen = self.select(((self._values(inputs) - self.mean) / self.spread).clamp(-6, 6))
        encoded: Tensor = chosen + self.mix(chosen)
        return encoded

    def _values(self, inputs: ClipFeatures) -> Tensor:
        parts = scale_measures(inputs.measured), *[inputs.look] * self._with_look, inputs.learned
        return torch.cat(parts, -1)


class BackboneProjection(nn.Linear):
    """A linear map of each edge's backbone features alone, to (edits, clips, 2, width)."""

    def forward(self, inputs: ClipFeatures) -> Tensor:  # type: ignore[override]
        return super().forward(inputs.learned)


class AudioEncoder(nn.Module):
    """An encoder of each edge's log-mel spectrogram, to (edits, clips, 2, width).

    It stands in for the Harmonic CNN.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv1d(MEL_BANDS, 64, 3), nn.GELU(), nn.Conv1d(64, 64, 3, stride=2), nn.GELU()
        )
        self.project = nn.Sequential(nn.LayerNorm(128), nn.Linear(128, width))

    def forward(self, inputs: ClipFeatures) -> Tensor:
        maps = self.layers(4 * inputs.sound.flatten(0, 2) - 1)
        encoded: Tensor = self.project(torch.cat([maps.mean(-1), maps.amax(-1)], -1))
        return torch.unflatten(encoded, 0, inputs.sound.shape[:3])


def layer_options(size: Dimensions) -> dict[str, Any]:
    """Return the keyword arguments of a torch transformer layer of this size."""
    return {
        "d_model": size.width,
        "nhead": size.heads,
        "dim_feedforward": size.feedforward,
        "dropout": 0.0,
        "batch_first": True,
        "norm_first": True,
    }


def positions(count: int, width: int) -> nn.Parameter:
    """Create learned positional embeddings, as (count, width)."""
    return nn.Parameter(0.1 * torch.randn(count, width))


class Encoder(nn.Module):
    """A transformer encoder over the clips of an edit.

    With `backbone_only` it is the paper's, which sees only a projection of the backbone's features.
    Otherwise it leans on the measures, which need far fewer examples to learn from.
    """

    def __init__(
        self,
        size: Dimensions,
        learned_width: int,
        modalities: tuple[str, ...],
        *,
        backbone_only: bool = False,
    ) -> None:
        super().__init__()
        self.measured: nn.Module | None = None
        if backbone_only:
            self.learned: nn.Module = nn.Linear(2 * learned_width, size.width)
        else:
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
        with_look = "look" in modalities and not backbone_only
        self.sight = VisualEncoder(learned_width, size.width // 2) if with_look else None
        self.hearing = AudioEncoder(size.width // 2) if "sound" in modalities else None
        self.positions = positions(size.max_clips, size.width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(**layer_options(size)) for _ in range(size.layers)
        )
        self.norm = nn.LayerNorm(size.width)
        self.to_z = nn.Linear(size.width, size.width)

    def forward(self, inputs: ClipFeatures, padding: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return h_tfe and z for the clips' features, each as (batch, clips, width).

        The paper calls z a vector, but then every join would get the same input. Here it keeps a
        row for each clip.
        """
        hidden = self.learned(inputs.learned.flatten(-2))
        if self.measured:
            hidden = self.measured(scale_measures(inputs.measured).flatten(-2)) + 0.1 * hidden
        for encoder in filter(None, (self.sight, self.hearing)):
            hidden = hidden + encoder(inputs).flatten(-2)
        hidden = hidden + self.positions[: hidden.shape[1]]
        for layer in self.layers:
            hidden = layer(hidden, src_key_padding_mask=padding)
        hidden = self.norm(hidden)
        return hidden, self.to_z(hidden)
