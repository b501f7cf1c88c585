"""A whole detector, and the file that stores it beside a model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor, nn

from core.detect.network import CUT_ROW, GRADUAL_ROW, Scorer
from core.detect.runner import FILE, Spotter
from core.errors import ModelError
from core.files import write_whole
from core.model.backbones import Backbone
from core.model.bundle import load_model
from core.model.tensors import on_arrays
from core.transitions.catalog import NAMES

FORMAT_VERSION = "1"


class Detector(nn.Module):
    """The scorer finds joins. The namer reads the MLN's features of one, and says which it is.

    The MLN's own head knows only our effects with exact ends, so the namer is trained apart.
    Its classes are NAMES, and then one for none of them.
    """

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.scorer = Scorer()
        self.namer = nn.Sequential(
            nn.BatchNorm1d(backbone.width, affine=False),
            nn.Linear(backbone.width, 384),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(384, len(NAMES) + 1),
        )

    def score(self, cues: Tensor) -> Sequence[Tensor]:
        """For each frame of a batch of one, the probability of a cut, and of a transition."""
        odds = self.scorer(cues)[0].sigmoid()
        return odds[CUT_ROW], odds[GRADUAL_ROW]

    def name(self, frames: Tensor) -> Sequence[Tensor]:
        """For a batch of one transition, the probability of each class."""
        return [self.namer(self.backbone(frames))[0].softmax(0)]

    def spotter(self, identity: str) -> Spotter:
        device = next(self.parameters()).device
        score, name = (on_arrays(step, device) for step in (self.score, self.name))
        return Spotter(identity, self.backbone.side, score, name)

    def own_parts(self) -> nn.Module:
        """The backbone is stored by the model."""
        return nn.ModuleDict({"scorer": self.scorer, "namer": self.namer})


def save_detector(detector: Detector, folder: Path, training: dict[str, Any]) -> None:
    weights = {k: v.cpu().contiguous() for k, v in detector.own_parts().state_dict().items()}
    notes = {
        "version": FORMAT_VERSION,
        "backbone": detector.backbone.identity,
        "training": json.dumps(training),
    }
    write_whole(folder / FILE, safetensors.torch.save(weights, notes))


def load_detector(folder: Path) -> Detector:
    path, detector = folder / FILE, Detector(load_model(folder).mln.backbone)
    try:
        with safetensors.safe_open(path, "pt") as file:
            notes = file.metadata() or {}
        if (version := notes.get("version")) != FORMAT_VERSION:
            raise ModelError(f"{path}: has format version {version}; upgrade vtrans4style")
        if notes.get("backbone") != detector.backbone.identity:
            raise ModelError(f"{path}: belongs to another model; remove it, or build it again")
        detector.own_parts().load_state_dict(safetensors.torch.load_file(path))
    except (safetensors.SafetensorError, RuntimeError) as error:
        raise ModelError(f"{path}: is damaged, or is not a detector") from error
    return detector.eval().requires_grad_(False)
