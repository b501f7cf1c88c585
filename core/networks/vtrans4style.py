"""The complete model. Its parts share one embedding space, so they are always saved together."""

import hashlib
from dataclasses import replace
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from core.common.errors import ModelError
from core.model.manifest import MANIFEST, WEIGHTS, Manifest, read_model_files
from core.networks.autotransition import AutoTransition
from core.networks.backbones import Backbone, build_backbone
from core.networks.cut_classifier import CutClassifier
from core.networks.decoder import Decoder
from core.networks.encoder import ClipFeatures, Encoder
from core.networks.mln import MultitaskNetwork
from core.networks.style_conditioning import Reconstructor, reconstruction_loss, style_loss

EXAMPLES_PER_CLASS = 20


class VTrans4Style(nn.Module):
    """All the networks of a model.

    Its last four methods are the steps of inference. Each works on a batch of one window, whose
    `padding` is 1 where there is no clip.
    """

    def __init__(self, manifest: Manifest) -> None:
        super().__init__()
        self.manifest = manifest
        size, n_classes, n_styles = manifest.dimensions, len(manifest.classes), len(manifest.styles)
        backbone = build_backbone(manifest.backbone)
        self.mln = MultitaskNetwork(backbone, size.embedding, n_classes, n_styles)
        own = manifest.shot_backbone
        self.shot_backbone = build_backbone(own) if own else None
        width, plain = self.clip_backbone.width, manifest.backbone_only
        self.encoder = Encoder(size, width, manifest.senses, backbone_only=plain)
        self.decoder = Decoder(size, n_classes)
        self.reconstructor = Reconstructor(size)
        baseline = manifest.autotransition
        self.autotransition = (
            AutoTransition(baseline, width, n_classes, manifest.senses, backbone_only=plain)
            if baseline
            else None
        )
        self.cuts = CutClassifier() if manifest.decides_cuts else None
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

    def embed(self, classes: Tensor) -> Tensor:
        """Look up classes' embeddings. A cut or any other join is -1, and has a zero vector."""
        return self.class_embeddings[classes] * (classes >= 0)[..., None]

    def encode(self, *window: Tensor) -> list[Tensor]:
        """Return h_tfe and z, given each part of `ClipFeatures` and then the padding."""
        return list(self.encoder(ClipFeatures(*window[:-1]), window[-1] > 0))

    def decode(self, z: Tensor, history: Tensor, padding: Tensor, place: Tensor) -> list[Tensor]:
        """Return h_decode as a unit vector, and each class's probability, for one join.

        `history` holds the embeddings of the earlier joins, and `place` is one-hot at this one.
        """
        decoded = place @ self.decoder(z, history, padding > 0)[0]
        return [normalize(decoded, dim=0), self.decoder.to_logits(decoded).softmax(0)]

    def style_gradient(
        self, hidden: Tensor, so_far: Tensor, style: Tensor, weights: Tensor, *join: Tensor
    ) -> list[Tensor]:
        """Return the gradient in z of the style conditioning loss (Eq. 10).

        `hidden` is h_tfe, `so_far` the sum of the other joins' embeddings, `weights` those of
        the two losses, and `join` all that `decode` takes.
        """
        z, history, padding, place = join
        with torch.enable_grad():
            z = z.detach().requires_grad_()
            video = so_far + self.decode(z, history, padding, place)[0]
            drift = reconstruction_loss(self.reconstructor(z), hidden, 1 - padding)
            loss = weights[0] * style_loss(video, style) + weights[1] * drift
            return list(torch.autograd.grad(loss, z))

    def retrieve(self, *window: Tensor) -> list[Tensor]:
        """Return AutoTransition's score for each join and class, given what `encode` takes."""
        assert self.autotransition
        return [self.autotransition(ClipFeatures(*window[:-1]), window[-1] > 0)[0]]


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
    manifest, weights = read_model_files(folder)
    try:
        model = VTrans4Style(manifest)
        model.load_state_dict(safetensors.torch.load(weights))
    except (RuntimeError, TypeError, AssertionError) as error:
        raise ModelError(f"{folder / MANIFEST}: does not describe the weights beside it") from error
    return model.eval().requires_grad_(False)
