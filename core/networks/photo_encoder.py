"""DINOv2-small, whose features the photo scorer reads. Its state dict is that on the hub."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, interpolate, scaled_dot_product_attention

_WIDTH, _HEADS, _DEPTH, _PATCH = 384, 6, 12, 14
_GRID = 37  # patches along a side of the pictures that it was trained on
_READ = 4, 6, 8, 10, 12  # the layers that are read; the last alone predicts memorability less well
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # each channel's mean and deviation


def _linears(**sizes: tuple[int, int]) -> nn.ModuleDict:
    return nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        square = _WIDTH, _WIDTH
        inputs, output = _linears(query=square, key=square, value=square), _linears(dense=square)
        self.attention = nn.ModuleDict({"attention": inputs, "output": output})
        self.mlp = _linears(fc1=(_WIDTH, 4 * _WIDTH), fc2=(4 * _WIDTH, _WIDTH))
        self.norm1, self.norm2 = (nn.LayerNorm(_WIDTH, 1e-6) for _ in range(2))
        self.layer_scale1, self.layer_scale2 = (
            nn.ParameterDict({"lambda1": torch.ones(_WIDTH)}) for _ in range(2)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        normed, (inputs, output) = self.norm1(tokens), self.attention.children()
        heads = (
            each(normed).unflatten(2, (_HEADS, -1)).movedim(2, 1) for each in inputs.children()
        )
        attended = scaled_dot_product_attention(*heads).movedim(1, 2).flatten(2)
        tokens = tokens + self.layer_scale1["lambda1"] * output.get_submodule("dense")(attended)
        mixed = self.mlp["fc2"](gelu(self.mlp["fc1"](self.norm2(tokens))))
        return torch.addcmul(tokens, self.layer_scale2["lambda1"], mixed)


class _Embeddings(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patch_embeddings = nn.ModuleDict({"projection": nn.Conv2d(3, _WIDTH, _PATCH, _PATCH)})
        self.cls_token = nn.Parameter(torch.zeros(1, 1, _WIDTH))
        self.mask_token = nn.Parameter(torch.zeros(1, _WIDTH))  # not used
        self.position_embeddings = nn.Parameter(torch.zeros(1, 1 + _GRID**2, _WIDTH))

    def forward(self, pixels: Tensor) -> Tensor:
        patches = self.patch_embeddings["projection"](pixels)
        grid = self.position_embeddings[:, 1:].mT.reshape(1, _WIDTH, _GRID, _GRID)
        patches = patches + interpolate(grid, patches.shape[2:], mode="bicubic")
        first = (self.cls_token + self.position_embeddings[:, :1]).expand(len(pixels), -1, -1)
        return torch.cat([first, patches.flatten(2).mT], 1)


class PhotoEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embeddings = _Embeddings()
        self.encoder = nn.ModuleDict({"layer": nn.Sequential(*(_Layer() for _ in range(_DEPTH)))})
        self.layernorm = nn.LayerNorm(_WIDTH)  # not used

    def forward(self, photos: Tensor) -> list[Tensor]:
        """Map uint8 (photos, side, side, RGB) to groups of features, each (photos, width).

        Each layer that is read gives its class token, and the mean of its patches.
        """
        mean, deviation = torch.tensor(_IMAGENET)
        tokens, groups = self.embeddings(((photos / 255 - mean) / deviation).movedim(-1, 1)), []
        for number, layer in enumerate(self.encoder["layer"].children(), 1):
            tokens = layer(tokens)
            if number in _READ:
                groups += [tokens[:, 0], tokens[:, 1:].mean(1)]
        return groups
