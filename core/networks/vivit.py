"""A ViViT-style scorer of segments, and the file that stores one."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from core.common.arrays import Array
from core.common.errors import ModelError
from core.model.features.edges import N_FRAMES
from core.model.manifest import Dimensions
from core.networks.encoder import layer_options, positions

SCORER_WEIGHTS, FORMAT_VERSION = "scorer.safetensors", "1"
_TUBELET = 4, 16, 16
_SIZE = Dimensions(width=64, heads=4, layers=3, feedforward=128)


class ViViT(nn.Module):
    """Tubelets of a segment attend to each other across space and time."""

    side, n_frames, identity = 64, N_FRAMES, ""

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
        """From uint8 (segments, 16, side, side, RGB) to scores."""
        pixels = segments.to(self.scale.device).permute(0, 4, 1, 2, 3) / 127.5 - 1
        tokens = self.tubelets(pixels).flatten(2).transpose(1, 2) + self.positions
        standard: Tensor = self.head(self.layers(tokens).mean(1))[:, 0]
        return self.scale[0] + self.scale[1] * standard

    def prepare(self) -> None:
        """It needs nothing more."""

    @torch.no_grad()
    def score(self, segments: Array) -> Array:
        scores: Array = self(torch.from_numpy(segments)).cpu().numpy()
        return scores


def save_scorer(network: ViViT, folder: Path, training: dict[str, Any]) -> None:
    weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    safetensors.torch.save_file(weights, folder / SCORER_WEIGHTS, {"version": FORMAT_VERSION})
    (folder / "training.json").write_text(json.dumps(training, indent=2), encoding="utf-8")


def load_scorer(folder: Path) -> ViViT:
    network, path = ViViT(), folder / SCORER_WEIGHTS
    try:
        with safetensors.safe_open(path, "pt") as file:
            if (version := (file.metadata() or {}).get("version")) != FORMAT_VERSION:
                raise ModelError(f"{path}: has format version {version}; upgrade vtrans4style")
        network.load_state_dict(safetensors.torch.load_file(path))
    except (OSError, safetensors.SafetensorError, RuntimeError) as error:
        raise ModelError(f"{folder}: holds no whole scorer; `train-scorer` makes one") from error
    network.identity = hashlib.sha256(path.read_bytes()).hexdigest()
    return network.eval()
