"""Video backbones, which map frames to one feature vector: a small one, and pretrained ones."""

import hashlib
import importlib
import pickle
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import safetensors.torch
import torch
from torch import Tensor, nn

from core.common.arrays import Array
from core.common.errors import ModelError, unknown
from core.common.extras import install_command
from core.common.hub import download_weights, limit_hub_timeout

TIMM = "timm:"

_KINETICS_MEAN, _KINETICS_DEVIATION = 0.45, 0.225
_XCLIP_MEAN, _XCLIP_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_XCLIP_FRAMES = 8


class Backbone(nn.Module):
    """The base class. `forward` maps uint8 (batch, 16, side, side, RGB) to float (batch, width)."""

    name: str
    side: int
    width: int
    _tuning = False

    def prepare_fine_tuning(self) -> None:
        """Unfreeze the weights, but not the batch-norm statistics, which small batches spoil."""
        self._tuning = True
        self.requires_grad_(True)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self._tuning)

    @cached_property
    def identity(self) -> str:
        """The name and a digest of the weights. It is cached, so read it only after training."""
        digest = hashlib.sha256()
        for tensor in self.state_dict().values():
            digest.update(tensor.cpu().contiguous().numpy().tobytes())
        return f"{self.name}:{digest.hexdigest()}"

    @torch.no_grad()
    def embed_frames(self, frames: Array) -> Array:
        """Run `forward` on a NumPy array without gradients, for features that training caches."""
        device = next(self.parameters()).device
        features: Array = self(torch.tensor(frames, device=device)).cpu().numpy()
        return features


class SmallBackbone(Backbone):
    """A 3D convolutional network that is small enough to train from scratch on a CPU.

    Beside its colour, each frame carries its distance from the first frame and from the last.
    Those show the shape of a transition whatever the footage is.
    """

    name = "small3d"
    side = 48
    width = 192

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(6, 16, 4, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(16),
            nn.ReLU(inplace=True),
        )
        layers: list[nn.Module] = []
        for before, after in ((16, 48), (48, 96), (96, 128)):
            conv = nn.Conv3d(before, after, 3, stride=2, padding=1, bias=False)
            layers += [conv, nn.BatchNorm3d(after), nn.ReLU(inplace=True)]
        self.body = nn.Sequential(
            *layers,
            nn.Flatten(),
            nn.Dropout(0.1),
            nn.Linear(128 * 2 * 3 * 3, self.width),
            nn.ReLU(inplace=True),
        )
        nn.utils.convert_conv3d_weight_memory_format(self.body, torch.channels_last_3d)  # faster

    def forward(self, frames: Tensor) -> Tensor:
        rgb = frames.float() / 255
        thirds = rgb.new_full((3, 1), 1 / 3)
        gaps = torch.cat([(rgb - end).abs_() @ thirds for end in (rgb[:, :1], rgb[:, -1:])], -1)
        # The share of the way from first to last is alike for faint and for bold footage.
        along = (gaps[..., :1] - gaps[..., 1:]) / (gaps.sum(-1, keepdim=True) + 0.03)
        pixels = torch.cat([2 * rgb - 1, 4 * gaps, along], -1)
        early = self.stem(pixels.flatten(0, 1).permute(0, 3, 1, 2))
        features: Tensor = self.body(early.unflatten(0, frames.shape[:2]).transpose(1, 2))
        return features


def build_backbone(name: str) -> Backbone:
    """Build the backbone called `name` with random weights, or raise ModelError."""
    if name == SmallBackbone.name:
        return SmallBackbone()

    if name not in PRETRAINED and not name.startswith(TIMM):
        names = [SmallBackbone.name, *PRETRAINED, f"{TIMM}{name}"]
        raise ModelError(unknown("backbone", name, names))
    try:
        return PRETRAINED[name]() if name in PRETRAINED else ImageModel(name)
    except ImportError as error:
        remedy = f"Install it with: {install_command('backbones')}"
        raise ModelError(f"{name} needs {error.name}. {remedy}") from error


class PretrainedBackbone(Backbone):
    """A backbone that has published weights.

    It starts with random weights, which `load_pretrained` or a saved model's then replace.
    """

    network: Any

    def load_pretrained(self, file: Path | None) -> None:
        """Load the weights from `file`, or else download them. Raise ModelError on failure."""
        with _as_model_error(
            f"{file}: is not a checkpoint of {self.name}" if file else self._missing
        ):
            self._load(file)

    def tuned_parts(self) -> list[nn.Module]:
        """Return the later stages, which are the only ones that fine-tuning changes."""
        return list(self.network.blocks[3:])

    def prepare_fine_tuning(self) -> None:
        super().prepare_fine_tuning()
        self.requires_grad_(False)
        for part in self.tuned_parts():
            part.requires_grad_(True)

    @property
    def _missing(self) -> str:
        return f"the weights of {self.name} could not be downloaded; give them with --weights FILE"

    def _load(self, file: Path | None) -> None:
        raise NotImplementedError


def import_pytorchvideo_hub() -> ModuleType:
    """Import `pytorchvideo.models.hub`, also under a torch that has no TorchScript.

    Its dependency fvcore calls `torch.jit.script` on import, for two losses that no backbone uses.
    """
    names = vars(torch.jit)
    if is_missing := "script" not in names:
        names["script"] = lambda function: function
    try:
        return importlib.import_module("pytorchvideo.models.hub")
    finally:
        if is_missing:
            del names["script"]


class _Kinetics(PretrainedBackbone):
    url: str

    def _load(self, file: Path | None) -> None:
        saved = (
            _read(file)
            if file
            else torch.hub.load_state_dict_from_url(self.url, map_location="cpu", weights_only=True)
        )
        weights, wanted = saved.get("model_state", saved), self.network.state_dict()
        self.network.load_state_dict({name: weights[name] for name in wanted})  # all but the head

    @staticmethod
    def _clip(frames: Tensor) -> Tensor:
        return (frames.permute(0, 4, 1, 2, 3) / 255 - _KINETICS_MEAN) / _KINETICS_DEVIATION


class SlowFast(_Kinetics):
    """SlowFast 8x8 R50. Its head expects 32 frames, so average pooling replaces it."""

    name, side, width = "slowfast", 224, 2304

    def __init__(self) -> None:
        super().__init__()
        slowfast = import_pytorchvideo_hub().slowfast
        self.url, self.network = slowfast.checkpoint_paths["slowfast_r50"], slowfast.slowfast_r50()
        del self.network.blocks[5:]

    def forward(self, frames: Tensor) -> Tensor:
        fast = self._clip(frames)
        return torch.cat(
            [path.mean((2, 3, 4)) for path in self.network([fast[:, :, ::4], fast])], 1
        )


class X3D(_Kinetics):
    """X3D-S, which was trained on 13 frames of 160 x 160."""

    name, side, width = "x3d", 160, 2048

    def __init__(self) -> None:
        super().__init__()
        x3d = import_pytorchvideo_hub().x3d
        self.url, self.network = x3d.checkpoint_paths["x3d_s"], x3d.x3d_s()
        head = self.network.blocks[-1]
        head.pool.pool = nn.AdaptiveAvgPool3d(1)
        head.proj, head.dropout, head.activation = nn.Identity(), None, None

    def forward(self, frames: Tensor) -> Tensor:
        features: Tensor = self.network(self._clip(frames))
        return features


class XClip(PretrainedBackbone):
    """The video encoder of X-CLIP B/32, which was trained on 8 frames of Kinetics-400 clips.

    Its text encoder and prompt generator are left out.
    """

    name, side, width = "xclip", 224, 512
    repository = "microsoft/xclip-base-patch32"
    # Width, heads and layers, of the transformer over patches and of the one over frames.
    patch_sizes, frame_sizes = (768, 12, 12), (width, 8, 1)

    def __init__(self) -> None:
        super().__init__()
        from transformers import XCLIPVisionConfig
        from transformers.models.x_clip import modeling_x_clip as x_clip

        def config(width: int, heads: int, layers: int) -> XCLIPVisionConfig:
            settings: dict[str, Any] = {
                "hidden_size": width,
                "intermediate_size": 4 * width,
                "num_attention_heads": heads,
                "num_hidden_layers": layers,
                "image_size": self.side,
                "patch_size": 32,
                "num_frames": _XCLIP_FRAMES,
                "hidden_act": "quick_gelu",
                "attn_implementation": "eager",
            }
            return XCLIPVisionConfig(**settings)

        self.network = nn.ModuleDict(  # under the published checkpoint's names
            {
                "vision_model": x_clip.XCLIPVisionModel(config(*self.patch_sizes)),
                "visual_projection": nn.Linear(self.patch_sizes[0], self.width, bias=False),
                "mit": x_clip.XCLIPMultiframeIntegrationTransformer(config(*self.frame_sizes)),
            }
        )
        nn.init.zeros_(self.network.mit.position_embedding)  # it comes uninitialised

    def tuned_parts(self) -> list[nn.Module]:
        vision, *later = self.network.values()
        layers = vision.encoder.layers
        return [*layers[len(layers) // 2 :], vision.post_layernorm, *later]

    def forward(self, frames: Tensor) -> Tensor:
        pixels = frames[:, :: frames.shape[1] // _XCLIP_FRAMES].flatten(0, 1) / 255
        pixels = (pixels - pixels.new_tensor(_XCLIP_MEAN)) / pixels.new_tensor(_XCLIP_DEVIATION)
        each = self.network.vision_model(pixels.permute(0, 3, 1, 2)).pooler_output
        each = self.network.visual_projection(each).unflatten(0, (-1, _XCLIP_FRAMES))
        features: Tensor = self.network.mit(each).pooler_output
        return features

    def _load(self, file: Path | None) -> None:
        weights = _read(file or download_weights(self.repository))
        self.network.load_state_dict({name: weights[name] for name in self.network.state_dict()})


class ImageModel(PretrainedBackbone):
    """A timm image model run on four frames. It returns their mean and their change over time."""

    def __init__(self, name: str) -> None:
        super().__init__()
        import timm

        self.name = name
        with _as_model_error(f"timm has no model called {name.removeprefix(TIMM)!r}"):
            if ":" in name.removeprefix(TIMM):  # timm would go to the network, or read any folder
                raise ValueError("give only its name, such as resnet18.a1_in1k")
            self.network = timm.create_model(name.removeprefix(TIMM), num_classes=0)
        settings = self.network.pretrained_cfg
        self.side = settings["input_size"][-1] if settings.get("fixed_input_size") else 160
        self.width = 3 * getattr(self.network, "head_hidden_size", self.network.num_features)
        self._mean, self._deviation = settings["mean"], settings["std"]

    def tuned_parts(self) -> list[nn.Module]:
        return [self.network]

    def forward(self, frames: Tensor) -> Tensor:
        pixels = frames[:, ::5].flatten(0, 1) / 255
        pixels = (pixels - pixels.new_tensor(self._mean)) / pixels.new_tensor(self._deviation)
        a, b, c, d = self.network(pixels.permute(0, 3, 1, 2)).unflatten(0, (-1, 4)).unbind(1)
        return torch.cat([(a + b + c + d) / 4, d - a, (b + c - a - d) / 2], 1)

    def _load(self, file: Path | None) -> None:
        import timm

        source: Any = {"pretrained_cfg_overlay": {"file": str(file)}} if file else {}
        name = self.name.removeprefix(TIMM)
        limit_hub_timeout()
        self.network = timm.create_model(name, pretrained=True, num_classes=0, **source)


PRETRAINED: Mapping[str, Callable[[], PretrainedBackbone]] = {
    SlowFast.name: SlowFast,
    X3D.name: X3D,
    XClip.name: XClip,
}


def _read(file: Path) -> Any:
    if file.suffix == ".safetensors":
        return safetensors.torch.load_file(file)
    return torch.load(file, map_location="cpu", weights_only=True)


@contextmanager
def _as_model_error(message: str) -> Iterator[None]:
    """Turn any exception into a ModelError that gives `message` and a short cause."""
    try:
        yield
    except Exception as error:  # each library and each transport has errors of its own
        cause = "" if isinstance(error, pickle.UnpicklingError) else str(error).strip()
        cause = cause.partition("\n")[0][:150] or "unreadable"
        raise ModelError(f"{message} ({cause})") from error
