"""Style conditioning by activation maximisation (V-Trans4Style, Sec. 5.3)."""

from torch import nn

from core.model.manifest import Dimensions


class Reconstructor(nn.Sequential):
    """Recovers h_tfe from z, so that steering can tell when it has lost the footage (Eq. 8)."""

    def __init__(self, size: Dimensions) -> None:
        super().__init__(nn.Linear(size.width, size.width), nn.Linear(size.width, size.width))
