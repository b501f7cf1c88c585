"""Style conditioning by activation maximisation on z (the paper's Sec. 5.3)."""

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, l1_loss, normalize

from core.model.bundle import Model
from core.recommend.settings import Preset


def steer(
    model: Model,
    hidden: Tensor,
    z: Tensor,
    history: Tensor,
    so_far: Tensor,
    style: Tensor,
    preset: Preset,
    strength: float,
) -> Tensor:
    """A copy of z, moved so that the next join brings the video closer to `style`.

    `hidden` is h_tfe and `history` the window's transitions; `so_far` sums the embeddings of all
    that are decided. Unlike in Eq. 7, those are constants, so that choices already made cannot
    be bent, and the optimisation comes before the choice, so that the first join is styled too.
    """
    with torch.inference_mode(False), torch.enable_grad():
        for _ in range(preset.steps):
            z = z.detach().clone().requires_grad_()
            decoded = normalize(model.decoder(z, history)[0, -1], dim=0)
            style_loss = 1 - cosine_similarity(so_far + decoded, style, dim=0)  # Eq. 6
            footage_loss = l1_loss(model.reconstructor(z), hidden)  # Eq. 9, as a mean
            if preset.normalised:
                # One join is a smaller part of a longer history; this keeps its pull the same.
                style_loss = style_loss * (1 + so_far.norm())
                (gradient,) = torch.autograd.grad(style_loss + footage_loss, z)
                step = strength * gradient / (gradient.norm() + 1e-9)
            else:
                (step,) = torch.autograd.grad(strength * style_loss + footage_loss, z)  # Eq. 10
            z = z - preset.learning_rate * step
    return z.detach()
