"""The scorers of memorability: one of photos, which is shipped, and one that users train."""

import json
import threading
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
import safetensors.numpy

from core.common.arrays import Array
from core.common.errors import DownloadError, ModelError
from core.common.files import file_digest
from core.common.hub import download_weights
from core.model.features.edges import N_FRAMES
from core.model.runtime import Graph, require_graphs
from core.model.weights import read_weights

HEAD = Path(__file__).parent / "bundled" / "head.json"
PHOTO_BACKBONE = "facebook/dinov2-small"
SCORER_WEIGHTS, SCORER_VERSION = "scorer.safetensors", "1"

_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"  # the weights that the head was fitted on
_DOWNLOADING = threading.Lock()


class Scorer(Protocol):
    """Predicts how memorable segments of video are."""

    identity: str  # of the weights
    side: int
    n_frames: int  # in a segment, at EDGE_FPS

    def prepare(self) -> None:
        """Get what scoring needs. Raises Error if it cannot be had."""

    def score(self, segments: Array) -> Array:
        """Map uint8 (segments, n_frames, side, side, RGB) to (segments,)."""


class PhotoScorer:
    """A linear head, fitted to people's scores of photos. It scores from about 0.3 to 1."""

    side, n_frames = 224, 1

    def __init__(self) -> None:
        self.identity = file_digest(HEAD)
        self._head = json.loads(HEAD.read_bytes())

    def prepare(self) -> None:
        photo_encoder()

    def score(self, segments: Array) -> Array:
        features = np.concatenate(encode_photos(segments[:, 0]), 1)
        return np.asarray(features @ self._head["weights"] + self._head["bias"]).clip(0, 1)


class VideoScorer:
    """The ViViT that `train-scorer` saved in `folder`."""

    side, n_frames = 64, N_FRAMES

    def __init__(self, folder: Path) -> None:
        if not (path := folder / SCORER_WEIGHTS).is_file():
            raise ModelError(f"{folder}: holds no whole scorer; `train-scorer` makes one")
        weights, _ = read_weights(path, "scorer", SCORER_VERSION)
        self.identity = file_digest(path)
        self.graph = Graph("score_segment", weights, None, folder)
        self._folder = folder

    def prepare(self) -> None:
        require_graphs([self.graph], self._folder)

    def score(self, segments: Array) -> Array:
        return self.graph.map(segments)


def encode_photos(photos: Array) -> list[Array]:
    """Map uint8 (photos, side, side, RGB) to groups of features, each (photos, channels)."""
    encoder = photo_encoder()
    groups = zip(*(encoder(photo[None]) for photo in photos), strict=True)
    return list(map(np.concatenate, groups))


def photo_encoder() -> Graph:
    """Return `core.networks.photo_encoder`, whose weights are downloaded at first use."""
    with _DOWNLOADING:
        return _photo_encoder()


@cache
def _photo_encoder() -> Graph:
    try:
        path = download_weights(PHOTO_BACKBONE, _REVISION)
    except Exception as error:  # each transport has errors of its own
        raise DownloadError(
            f"scoring moments needs the model {PHOTO_BACKBONE}, which could not be downloaded from "
            "huggingface.co; connect once, or copy it into the Hugging Face cache"
        ) from error
    return Graph("encode_photo", safetensors.numpy.load_file(path), heavy=True)
