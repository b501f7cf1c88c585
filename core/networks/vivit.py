"""A ViViT-style scorer of segments, and the file that stores one."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from core.analysis.moments.memorability import SCORER_VERSION, SCORER_WEIGHTS, VideoScorer
from core.common.arrays import Array
from core.model.features.edges import N_FRAMES
from core.model.manifest import Dimensions
from core.networks.encoder import layer_options, positions
from core.networks.loading import load_arrays

_TUBELET = 4, 16, 16
_SIZE = Dimensions(width=64, heads=4, layers=3, feedforward=128)


class ViViT(nn.Module):
    """A transformer that scores a segment, with attention between tubelets over space and time."""

    side = VideoScorer.side

    def __init__(self) -> None:
        super().__init__()
        self.tubelets = nn.Conv3d(3, _SIZE.width, _TUBELET, _TUBELET)
        count = N_FRAMES // _TUBELET[0] * (self.side // _TUBELET[1]) ** 2
        self.positions = positions(count, _SIZE.width)
        layers = (nn.TransformerEncoderLayer(**layer_options(_SIZE)) for _ in range(_SIZE.layers))
        self.layers = nn.Sequential(*layers, nn.LayerNorm(_SIZE.width))
        self.head = nn.Linear(_SIZE.width, 1)
        self.scale = nn.Buffer(torch.tensor([0.0, 1.0]))  # the scores' mean and deviation

    def forward(self, segments: Tensor) -> Tensor:
        """Return a score for each of uint8 (segments, 16, side, side, RGB)."""
        pixels = segments.to(self.scale.device).permute(0, 4, 1, 2, 3) / 127.5 - 1
        tokens = self.tubelets(pixels).flatten(2).transpose(1, 2) + self.positions
        standard: Tensor = self.head(self.layers(tokens).mean(1))[:, 0]
        return self.scale[0] + self.scale[1] * standard

    @torch.no_grad()
    def score(self, segments: Array) -> Array:
        """Run `forward` on an array."""
        scores: Array = self(torch.from_numpy(segments)).cpu().numpy()
        return scores


def save_scorer(network: ViViT, folder: Path, training: dict[str, Any]) -> None:
    """Write a scorer's weights, and the record of its training, into `folder`."""
    weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    safetensors.torch.save_file(weights, folder / SCORER_WEIGHTS, {"version": SCORER_VERSION})
    (folder / "training.json").write_text(json.dumps(training, indent=2), encoding="utf-8")


def load_scorer(folder: Path) -> ViViT:
    """Load the scorer in `folder`, frozen."""
    load_arrays(network := ViViT(), VideoScorer(folder).graph.weights, folder / SCORER_WEIGHTS)
    return network.eval().requires_grad_(False)
