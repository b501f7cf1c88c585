"""A whole model. Its parts share one embedding space, so they are only ever saved together."""

import hashlib
from dataclasses import replace
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from core.common.errors import ModelError, unknown
from core.edit.transitions.catalog import NAMES
from core.model.manifest import MANIFEST, WEIGHTS, Manifest, read_manifest
from core.networks.autotransition import AutoTransition
from core.networks.backbones import Backbone, build_backbone
from core.networks.decoder import Decoder
from core.networks.encoder import Encoder
from core.networks.mln import MultitaskNetwork
from core.networks.style_conditioning import Reconstructor

EXAMPLES_PER_CLASS = 20


class VTrans4Style(nn.Module):
    def __init__(self, manifest: Manifest) -> None:
        super().__init__()
        self.manifest = manifest
        size, n_classes, n_styles = manifest.dimensions, len(manifest.classes), len(manifest.styles)
        backbone = build_backbone(manifest.backbone)
        self.mln = MultitaskNetwork(backbone, size.embedding, n_classes, n_styles)
        own = manifest.shot_backbone
        self.shot_backbone = build_backbone(own) if own else None
        width = self.clip_backbone.width
        self.encoder = Encoder(size, width, manifest.senses)
        self.decoder = Decoder(size, n_classes)
        self.reconstructor = Reconstructor(size)
        baseline = manifest.autotransition
        self.autotransition = (
            AutoTransition(baseline, width, n_classes, manifest.senses) if baseline else None
        )
        # Unit vectors, in the manifest's order. The examples show how each class is spread.
        self.class_embeddings = nn.Buffer(torch.zeros(n_classes, size.embedding))
        self.style_embeddings = nn.Buffer(torch.zeros(n_styles, size.embedding))
        self.examples = nn.Buffer(torch.zeros(n_classes, EXAMPLES_PER_CLASS, size.embedding))

    @property
    def device(self) -> torch.device:
        return self.class_embeddings.device

    @property
    def clip_backbone(self) -> Backbone:
        return self.shot_backbone or self.mln.backbone

    def embed(self, classes: torch.Tensor) -> torch.Tensor:
        """A cut or any other join outside the classes is -1, and has a zero vector."""
        return self.class_embeddings[classes] * (classes >= 0)[..., None]


def save_model(model: VTrans4Style, folder: Path) -> None:
    """Write a model to a new or empty folder. The manifest goes last, and marks it complete."""
    weights = safetensors.torch.save(
        {k: v.cpu().contiguous() for k, v in model.state_dict().items()}
    )
    manifest = replace(model.manifest, weights_sha256=hashlib.sha256(weights).hexdigest())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(weights)
    (folder / MANIFEST).write_text(manifest.to_json(), encoding="utf-8")


def load_networks(folder: Path) -> VTrans4Style:
    """Load a model, frozen and ready to be shared between threads. No pickled code is run."""
    manifest = read_manifest(folder)
    for name in manifest.classes:
        if name not in NAMES:
            raise ModelError(f"{folder / MANIFEST}: {unknown('transition', str(name), NAMES)}")
    path = folder / WEIGHTS
    if not path.is_file():
        raise ModelError(f"{path}: no such file")
    weights = path.read_bytes()
    if hashlib.sha256(weights).hexdigest() != manifest.weights_sha256:
        raise ModelError(f"{path}: is damaged, or belongs to another model than its {MANIFEST}")
    try:
        model = VTrans4Style(manifest)
        model.load_state_dict(safetensors.torch.load(weights))
    except (RuntimeError, TypeError, AssertionError) as error:
        raise ModelError(f"{folder / MANIFEST}: does not describe the weights beside it") from error
    return model.eval().requires_grad_(False)
