"""The transition detector: a scorer of shot boundaries, and a classifier of transitions."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, normalize, relu

from core.analysis.detection.detect import DETECTOR_VERSION, DETECTOR_WEIGHTS
from core.common.files import write_atomic
from core.edit.transitions.catalog import NAMES
from core.model.weights import read_weights
from core.networks.backbones import Backbone
from core.networks.loading import load_arrays
from core.networks.vtrans4style import load_networks

CUT_ROW, GRADUAL_ROW = 0, 1
_WIDTH = 96
# Pairs of frames, counted from the one being judged. A flash leaves the far pairs alike.
_PAIRS = [
    pair
    for lag in (1, 2, 3, 5, 8, 13, 21, 34)
    for pair in ((-lag, 0), (0, lag), (-lag - 1, lag), (-lag - 1, -1))
]


def _spatial(before: int, after: int, stride: int = 2) -> nn.Sequential:
    conv = nn.Conv2d(before, after, 3, stride, 1, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def _shifted(frames: Tensor, offset: int) -> Tensor:
    """Shift (batch, time, ...) to `offset` frames later, repeating the first or last frame."""
    count = frames.shape[1]
    return frames[:, (torch.arange(count, device=frames.device) + offset).clamp(0, count - 1)]


class _Stage(nn.Module):
    """A block that halves the resolution, and then convolves each position over time."""

    def __init__(self, before: int, after: int, dilation: int) -> None:
        super().__init__()
        self.space = _spatial(before, after)
        conv = nn.Conv2d(after, after, (3, 1), 1, (dilation, 0), (dilation, 1), bias=False)
        self.time = nn.Sequential(conv, nn.BatchNorm2d(after))

    def forward(self, maps: Tensor, batch: int) -> Tensor:
        maps = self.space(maps).permute(0, 2, 3, 1)  # channels last, so these are only views
        rows = maps.reshape(batch, len(maps) // batch, -1, maps.shape[-1]).permute(0, 3, 1, 2)
        mixed = relu(rows + self.time(rows))
        return mixed.permute(0, 2, 3, 1).reshape(maps.shape).permute(0, 3, 1, 2)


class _Block(nn.Sequential):
    def __init__(self, dilation: int) -> None:
        super().__init__(
            nn.Conv1d(_WIDTH, _WIDTH, 3, padding=dilation, dilation=dilation, bias=False),
            nn.BatchNorm1d(_WIDTH),
            nn.ReLU(inplace=True),
            nn.Conv1d(_WIDTH, _WIDTH, 1, bias=False),
            nn.BatchNorm1d(_WIDTH),
        )


class BoundaryScorer(nn.Module):
    """A network that scores each frame as a cut and as part of a gradual transition."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [_Stage(12, 24, 1), _Stage(24, 48, 2), _Stage(48, 64, 4), _Stage(64, 96, 1)]
        )
        self.scene = nn.Sequential(_spatial(3, 16), _spatial(16, 32), _spatial(32, 64))
        self.to_scene = nn.Linear(64, 32)
        self.gather = nn.Sequential(
            nn.Conv1d(2 * 96 + 3 * len(_PAIRS) + 2, _WIDTH, 1, bias=False),
            nn.BatchNorm1d(_WIDTH),
            nn.ReLU(inplace=True),
        )
        self.blocks = nn.ModuleList(_Block(d) for d in (1, 2, 4, 8, 16, 1, 2, 4, 8))
        self.head = nn.Conv1d(_WIDTH, 2, 1)

    def forward(self, cues: Tensor) -> Tensor:
        """Map cues, as (batch, time, 6, side, side) in 0..255, to logits, as (batch, 2, time)."""
        batch = len(cues)
        pixels, measured = (cues.float() - 128).chunk(2, dim=2)
        luma = pixels[:, :, :1]
        earlier, later = _shifted(luma, -3), _shifted(luma, 3)
        changes = pixels - _shifted(pixels, -1), later - earlier, later + earlier - 2 * luma
        light, contrast = luma.mean((3, 4), keepdim=True), luma.std((3, 4), keepdim=True) + 2
        shape = (luma - light) / contrast
        parts = [pixels / 64, shape / 2, measured / 64, _compress_range(torch.cat(changes, 2))]
        maps = torch.cat(parts, 2).flatten(0, 1).contiguous(memory_format=torch.channels_last)
        for stage in self.stages:
            maps = stage(maps, batch)
        local = torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], 1).view(*cues.shape[:2], -1)

        looks = torch.cat([shape, pixels[:, :, 1:] / 16], 2).flatten(0, 1)
        scene = self.to_scene(self.scene(looks).mean((2, 3)))
        coarse = avg_pool2d(pixels.flatten(0, 1), 2)
        layout = avg_pool2d(shape.flatten(0, 1), 2).flatten(1)
        layout = torch.cat([layout, torch.ones_like(layout[:, :1])], 1)  # blank frames are alike
        with torch.autocast(cues.device.type, enabled=False):  # tiny distances matter here
            views = scene.float(), layout, _colour_histogram(coarse)
            distances = [_log_distances(view.unflatten(0, (batch, -1))) for view in views]
        tone = light.flatten(2) / 64, contrast.log().flatten(2)
        hidden = self.gather(torch.cat([local, *distances, *tone], 2).transpose(1, 2))
        for block in self.blocks:
            hidden = relu(hidden + block(hidden))
        logits: Tensor = self.head(hidden)
        return logits


def _compress_range(changes: Tensor) -> Tensor:
    """Compress frame differences to about their square root.

    A slow dissolve changes one level a frame and a cut a hundred, and both must register.
    """
    return changes * (changes.abs() + 1).rsqrt() / 4


def _colour_histogram(pixels: Tensor) -> Tensor:
    """Return the square root of a soft YUV histogram, so that cosines compare distributions."""
    steps = torch.linspace(-1, 1, 7, device=pixels.device)[:, None]
    levels = (pixels.flatten(2) / pixels.new_tensor([112, 36, 36])[:, None]).clamp(-1, 1)
    luma, blue, red = relu(1 - 3 * (levels[:, :, None] - steps).abs()).unbind(1)
    chroma = (blue[:, :, None] * red[:, None]).flatten(1, 2)
    return (chroma @ luma.transpose(1, 2)).flatten(1).sqrt()


def _log_distances(vectors: Tensor) -> Tensor:
    """Return the log cosine distance within each of `_PAIRS`, as (batch, time, pairs)."""
    units, count = normalize(vectors, dim=-1), vectors.shape[1]
    pairs = torch.tensor(_PAIRS, device=vectors.device)
    frames = (torch.arange(count, device=vectors.device)[:, None, None] + pairs).clamp(0, count - 1)
    cosines = (units @ units.transpose(1, 2))[:, frames[..., 0], frames[..., 1]]
    return (1.003 - cosines).log() / 2 + 1


class DetectorNetwork(nn.Module):
    """The detector's networks: `scorer` finds joins, and `namer` classifies them.

    The classifier reads the features of the MLN's backbone. It is trained separately, because the
    MLN's own head has seen only our effects, with exact boundaries. Its classes are NAMES, and then
    one for none of them.
    """

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.scorer = BoundaryScorer()
        self.namer = nn.Sequential(
            nn.BatchNorm1d(backbone.width, affine=False),
            nn.Linear(backbone.width, 384),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(384, len(NAMES) + 1),
        )

    def score(self, cues: Tensor) -> Sequence[Tensor]:
        """Return each frame's probability of a cut, and of a transition, for a batch of one."""
        probabilities = self.scorer(cues)[0].sigmoid()
        return probabilities[CUT_ROW], probabilities[GRADUAL_ROW]

    def name(self, features: Tensor) -> Sequence[Tensor]:
        """Return each class's probability, given the backbone's features of one transition."""
        return [self.namer(features)[0].softmax(0)]

    def own_parts(self) -> nn.Module:
        """Return the modules other than the backbone, which is saved with the model."""
        return nn.ModuleDict({"scorer": self.scorer, "namer": self.namer})


def save_detector(detector: DetectorNetwork, folder: Path, training: dict[str, Any]) -> None:
    """Write a detector into a model's folder, with the identity of its backbone."""
    weights = {k: v.cpu().contiguous() for k, v in detector.own_parts().state_dict().items()}
    metadata = {
        "version": DETECTOR_VERSION,
        "backbone": detector.backbone.identity,
        "training": json.dumps(training),
    }
    write_atomic(folder / DETECTOR_WEIGHTS, safetensors.torch.save(weights, metadata))


def load_detector(folder: Path) -> DetectorNetwork:
    """Load the detector in a model's folder, frozen."""
    detector = DetectorNetwork(load_networks(folder).mln.backbone)
    weights, _ = read_weights(folder / DETECTOR_WEIGHTS, "detector", DETECTOR_VERSION)
    load_arrays(detector.own_parts(), weights, folder / DETECTOR_WEIGHTS)
    return detector.eval().requires_grad_(False)
