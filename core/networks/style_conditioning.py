"""Style conditioning by activation maximisation (V-Trans4Style, Sec. 5.3).

At inference, z is moved down the gradient of a style loss plus a reconstruction loss (Eq. 10).
`VTrans4Style.style_gradient` takes that gradient, and `core.recommend.search.steer` the steps.
"""

from torch import Tensor, nn
from torch.nn.functional import cosine_similarity

from core.model.manifest import Dimensions


class Reconstructor(nn.Sequential):
    """A network that recovers h_tfe from z, to keep steering close to the footage (Eq. 8)."""

    def __init__(self, size: Dimensions) -> None:
        super().__init__(nn.Linear(size.width, size.width), nn.Linear(size.width, size.width))


def style_loss(video: Tensor, style: Tensor) -> Tensor:
    """Return the cosine distance from the sum of a video's transitions to a style (Eq. 6)."""
    return 1 - cosine_similarity(video, style, dim=0)


def reconstruction_loss(reconstructed: Tensor, hidden: Tensor, real: Tensor) -> Tensor:
    """Return the L1 error in h_tfe (Eq. 9), as a mean over the clips where `real` is 1."""
    return ((reconstructed - hidden).abs().mean(-1) * real).sum() / real.sum()
