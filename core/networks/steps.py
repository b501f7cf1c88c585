"""What recommending asks of a model's networks. Each step works on one padded window."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from core.model.features.extract import FeatureExtractor
from core.model.inference import Model, Steps
from core.model.runtime import Step
from core.networks.encoder import ClipFeatures
from core.networks.tensors import Function, on_arrays
from core.networks.vtrans4style import VTrans4Style


def steps_of(model: VTrans4Style) -> Steps[Function]:
    """`padding` is 1 where there is no clip. `place` is one-hot, at the join being decided."""

    def describe(frames: Tensor) -> Sequence[Tensor]:
        return [model.clip_backbone(frames)]

    def encode(*window: Tensor) -> Sequence[Tensor]:
        """h_tfe and z."""
        return list(model.encoder(ClipFeatures(*window[:-1]), window[-1] > 0))

    def decode(z: Tensor, history: Tensor, padding: Tensor, place: Tensor) -> Sequence[Tensor]:
        """h_decode as a unit vector, and each class's probability."""
        decoded = place @ model.decoder(z, history, padding > 0)[0]
        return normalize(decoded, dim=0), model.decoder.to_logits(decoded).softmax(0)

    def pull(
        hidden: Tensor, so_far: Tensor, style: Tensor, weight: Tensor, z: Tensor, *join: Tensor
    ) -> Sequence[Tensor]:
        """The gradient in z of Eq. 10. `join` is the rest of what `decode` takes."""
        with torch.enable_grad():
            z, real = z.detach().requires_grad_(), 1 - join[1]
            style_loss = 1 - cosine_similarity(so_far + decode(z, *join)[0], style, dim=0)  # Eq. 6
            errors = (model.reconstructor(z) - hidden).abs().mean(-1)
            footage_loss = (errors * real).sum() / real.sum()  # Eq. 9, as a mean
            return torch.autograd.grad(weight[0] * style_loss + footage_loss, z)

    def retrieve(*window: Tensor) -> Sequence[Tensor]:
        """AutoTransition's score for each join and class."""
        assert model.autotransition
        return [model.autotransition(ClipFeatures(*window[:-1]), window[-1] > 0)[0]]

    return Steps(describe, encode, decode, pull, retrieve)


def runner_of(model: VTrans4Style) -> Model:
    steps = Steps[Step]._make(on_arrays(function, model.device) for function in steps_of(model))
    backbone, tables = model.clip_backbone, (model.class_embeddings, model.style_embeddings)
    senses = FeatureExtractor(
        backbone.identity, backbone.side, model.manifest.hears, steps.describe
    )
    arrays = (each.cpu().numpy() for each in (*tables, model.examples))
    return Model(model.manifest, senses, steps, *arrays)
