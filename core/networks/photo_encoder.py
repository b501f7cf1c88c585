"""The image features from which the photo scorer predicts memorability."""

import torch
from torch import Tensor, nn

from core.analysis.moments.memorability import PHOTO_BACKBONE

_FIRST_STAGE = 4  # of EfficientNet's seven; earlier ones show only texture


class PhotoEncoder(nn.Module):
    """EfficientNet-B0's later stages, pooled. Its state dict is that of timm's model."""

    def __init__(self) -> None:
        super().__init__()
        import timm

        network = timm.create_model(PHOTO_BACKBONE.removeprefix("timm/"))
        for name, module in network.named_children():
            self.add_module(name, module)
        self._statistics = [network.pretrained_cfg[key] for key in ("mean", "std")]  # type: ignore[index]

    def forward(self, photos: Tensor) -> list[Tensor]:
        """Map uint8 (photos, side, side, RGB) to groups of features, each (photos, channels).

        Each later stage gives its mean and its deviation over the picture, and the head its mean.
        """
        part, (mean, deviation) = self.get_submodule, torch.tensor(self._statistics)
        maps = part("bn1")(part("conv_stem")(((photos / 255 - mean) / deviation).movedim(-1, 1)))
        groups = []
        for number, stage in enumerate(part("blocks").children()):
            maps = stage(maps)
            if number >= _FIRST_STAGE:
                groups += [maps.mean((2, 3)), maps.std((2, 3))]
        return [*groups, part("bn2")(part("conv_head")(maps)).mean((2, 3))]
