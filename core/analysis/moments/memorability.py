"""How memorable a picture is: a linear head, fitted to people's scores, on a model from the hub."""

import json
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from core.common.arrays import Array
from core.common.errors import ModelError
from core.training.detection import has_fast_bfloat16

HEAD = Path(__file__).parent / "bundled" / "head.json"
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BATCH = 8
_LOADING = threading.Lock()


class ImageEncoder:
    """Maps uint8 (pictures, side, side, RGB) to float32 (pictures, width)."""

    def __init__(self, name: str) -> None:
        import transformers

        transformers.logging.set_verbosity_error()  # it would list the text half that is not used
        transformers.logging.disable_progress_bar()
        is_siglip = "siglip" in name
        kind: Any = transformers.SiglipVisionModel if is_siglip else transformers.AutoModel
        dtype = torch.bfloat16 if has_fast_bfloat16() else torch.float32
        options = {"dtype": dtype, "use_safetensors": True}
        try:
            self._network = _from_hub(kind, name, options).eval()
        except Exception as error:  # each transport has errors of its own
            raise ModelError(
                f"scoring moments needs the model {name}, which could not be downloaded from "
                "huggingface.co; connect once, or copy it into the Hugging Face cache"
            ) from error
        self._mean, self._deviation = torch.tensor(((0.5,) * 3,) * 2 if is_siglip else _IMAGENET)
        self._options = {"interpolate_pos_encoding": True} if is_siglip else {}

    @torch.inference_mode()
    def __call__(self, pictures: Array) -> Array:
        features = []
        for part in torch.split(torch.from_numpy(pictures), _BATCH):
            pixels = ((part / 255 - self._mean) / self._deviation).permute(0, 3, 1, 2)
            output = self._network(pixels.to(self._network.dtype), **self._options)
            features.append(output.pooler_output.flatten(1).float().numpy())
        return np.concatenate(features)


def _from_hub(kind: Any, name: str, options: dict[str, Any]) -> Any:
    try:
        return kind.from_pretrained(name, local_files_only=True, **options)
    except OSError:  # asking the hub first would make every use wait on the network
        return kind.from_pretrained(name, **options)


_loaded = cache(ImageEncoder)


class PhotoScorer:
    """Scores the middle frame of each segment, from about 0.3 to 1."""

    n_frames = 1

    def __init__(self) -> None:
        head = json.loads(HEAD.read_bytes())
        self.side: int = head["side"]
        self.identity = f"{head['backbone']} {self.side} {head['bias']}"
        self._head = head

    def prepare(self) -> None:
        _encoder(self._head["backbone"])

    def score(self, segments: Array) -> Array:
        features = _encoder(self._head["backbone"])(segments[:, 0])
        return np.asarray(features @ self._head["weights"] + self._head["bias"]).clip(0, 1)


def _encoder(name: str) -> ImageEncoder:
    with _LOADING:  # two threads cannot import transformers at once
        return _loaded(name)
