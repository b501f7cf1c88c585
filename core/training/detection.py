"""Training the detector's boundary scorer and transition classifier."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from core.common.arrays import Array
from core.networks.detector import BoundaryScorer, DetectorNetwork
from core.training.loop import Run
from core.training.presets import Schedule

_WEIGHTS = 4.0, 1.0  # of cuts and of transitions: a cut is one frame, and a transition many


def train_scorer(
    scorer: BoundaryScorer, records: Sequence[Array], schedule: Schedule, run: Run
) -> None:
    """Train the boundary scorer on records of `cues` and `labels`, which may be memory-mapped."""
    device = next(scorer.parameters()).device
    use_bfloat16 = device.type == "cpu" and has_fast_bfloat16()

    def loss(rows: Tensor) -> Tensor:
        cues, labels = (
            torch.from_numpy(np.stack([records[row][field] for row in rows.tolist()])).to(device)
            for field in ("cues", "labels")
        )
        with torch.autocast(device.type, torch.bfloat16, enabled=use_bfloat16):
            logits = scorer(_augment(cues)).float()
        weights = logits.new_tensor(_WEIGHTS)[:, None]
        return binary_cross_entropy_with_logits(logits, labels.float(), weights)

    run.fit("scorer", scorer, schedule, (loss, len(records)))


def train_classifier(
    detector: DetectorNetwork, records: Sequence[Array], schedule: Schedule, run: Run
) -> None:
    """Train the classifier on batches with `frames` and `kind`. The backbone stays frozen."""
    device = next(detector.parameters()).device
    parts = (b["frames"][at : at + 32] for b in records for at in range(0, len(b), 32))
    features = torch.from_numpy(np.concatenate(list(map(detector.backbone.embed_frames, parts))))
    kinds = torch.from_numpy(np.concatenate([batch["kind"] for batch in records]))

    def loss(rows: Tensor) -> Tensor:
        return cross_entropy(detector.namer(features[rows].to(device)), kinds[rows].to(device))

    run.fit("namer", detector.namer, schedule, (loss, len(kinds)))


def _augment(cues: Tensor) -> Tensor:
    """Flip, recolour and sometimes invert each sequence, so that its footage is not memorised."""
    cues = cues.flip([axis for axis in (-1, -2) if torch.rand(()) < 0.5]).float() - 128
    if torch.rand(()) < 0.5:
        cues = cues.transpose(-1, -2)
    luma, blue, red, speed, change, magnitude = cues.unbind(2)
    chance, turn, gain = torch.rand(3, len(cues), 1, 1, 1).to(cues.device)
    sign = torch.where(chance < 0.15, -1, 1)
    cos, sin = ((0.5 + gain) * wave(2 * math.pi * turn) for wave in (torch.cos, torch.sin))
    chroma = cos * blue - sin * red, sin * blue + cos * red
    return torch.stack([sign * luma, *chroma, speed, sign * change, magnitude], 2) + 128


def has_fast_bfloat16() -> bool:
    """Return whether the CPU has bfloat16 instructions.

    They make training two or three times as fast. Other processors emulate them.
    """
    return torch.cpu._is_avx512_bf16_supported()
