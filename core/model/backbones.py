"""Video backbones: a few frames in, one vector out."""

import hashlib
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn

from core.errors import ModelError, unknown
from core.media.picture import Array
from core.model.manifest import SMALL_SIDE
from core.model.tensors import on_arrays

TIMM = "timm:"


class Backbone(nn.Module):
    """`forward` maps uint8 (batch, 16, side, side, RGB) to float (batch, width)."""

    name: str
    side: int
    width: int
    _tuning = False

    def for_tuning(self) -> None:
        """Keep the statistics that it has learned, which a few small batches would spoil."""
        self._tuning = True
        self.requires_grad_(True)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self._tuning)

    @cached_property
    def identity(self) -> str:
        """Names these exact weights. Read it only once training is over."""
        digest = hashlib.sha256()
        for tensor in self.state_dict().values():
            digest.update(tensor.cpu().contiguous().numpy().tobytes())
        return f"{self.name}:{digest.hexdigest()}"

    def describe(self, frames: Array) -> Array:
        device = next(self.parameters()).device
        return on_arrays(lambda pixels: [self(pixels)], device)(frames)[0]


class SmallBackbone(Backbone):
    """A 3D network that trains from nothing on a CPU.

    Beside its colour, each frame carries its distance from the first frame and from the last.
    Those show the shape of a transition whatever the footage is.
    """

    name = "small3d"
    side = SMALL_SIDE
    width = 192

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(6, 16, 4, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(16),
            nn.ReLU(inplace=True),
        )
        layers: list[nn.Module] = []
        for before, after in ((16, 48), (48, 96), (96, 128)):
            conv = nn.Conv3d(before, after, 3, stride=2, padding=1, bias=False)
            layers += [conv, nn.BatchNorm3d(after), nn.ReLU(inplace=True)]
        self.body = nn.Sequential(
            *layers,
            nn.Flatten(),
            nn.Dropout(0.1),
            nn.Linear(128 * 2 * 3 * 3, self.width),
            nn.ReLU(inplace=True),
        )
        nn.utils.convert_conv3d_weight_memory_format(self.body, torch.channels_last_3d)  # faster

    def forward(self, frames: Tensor) -> Tensor:
        rgb = frames.float() / 255
        thirds = rgb.new_full((3, 1), 1 / 3)
        gaps = torch.cat([(rgb - end).abs_() @ thirds for end in (rgb[:, :1], rgb[:, -1:])], -1)
        # The share of the way from first to last is alike for faint and for bold footage.
        along = (gaps[..., :1] - gaps[..., 1:]) / (gaps.sum(-1, keepdim=True) + 0.03)
        pixels = torch.cat([2 * rgb - 1, 4 * gaps, along], -1)
        early = self.stem(pixels.flatten(0, 1).permute(0, 3, 1, 2))
        features: Tensor = self.body(early.unflatten(0, frames.shape[:2]).transpose(1, 2))
        return features


def build_backbone(name: str) -> Backbone:
    """With random weights."""
    if name == SmallBackbone.name:
        return SmallBackbone()
    from core.model.published import PUBLISHED, ImageModel

    if name not in PUBLISHED and not name.startswith(TIMM):
        names = [SmallBackbone.name, *PUBLISHED, f"{TIMM}{name}"]
        raise ModelError(unknown("backbone", name, names))
    try:
        return PUBLISHED[name]() if name in PUBLISHED else ImageModel(name)
    except ImportError as error:
        raise ModelError(f"{name} needs {error.name}; install vtrans4style[backbones]") from error
