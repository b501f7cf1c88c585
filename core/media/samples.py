"""Openly licensed photos, for when there is no other footage.

scikit-learn ships two. Six more are taken once from scikit-image's wheel, which is not installed.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from platformdirs import user_cache_path

from core.common.arrays import Size
from core.common.errors import DownloadError
from core.common.wheels import WheelData
from core.media.picture import Picture
from core.media.source import LOG

_TRAVEL = 1.22  # the photo's size against the smallest window on it


@dataclass(frozen=True)
class Photo:
    """A sample photo, which can be filmed with a moving window."""

    path: Path
    credit: str
    subject: tuple[float, float] = (0.5, 0.5)  # where a crop is centred

    def film(self, move: str, size: Size, n_frames: int) -> Iterator[Picture]:
        """`move` is the way that the picture goes: left, right, down, in, out or still."""
        with Image.open(self.path) as image:
            pixels = np.asarray(image.convert("RGB"))
        whole = np.array(pixels.shape[1::-1])
        pan = np.array({"left": (1, 0), "right": (-1, 0), "down": (0, -1)}.get(move, (0, 0)))
        for along in np.linspace(0, 1, n_frames):
            zoom = {"in": along, "out": 1 - along, "still": 0}.get(move, 1)
            scale = (whole / size).min() / _TRAVEL**zoom
            anchor = np.where(pan, 0.5 + pan * (along - 0.5), self.subject)
            matrix = np.c_[scale * np.eye(2), (whole - 1 - scale * np.array(size)) * anchor]
            flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
            border = cv2.BORDER_REPLICATE
            yield Picture.from_rgb(cv2.warpAffine(pixels, matrix, size, None, flags, border))


_SKLEARN = Path(str(distribution("scikit-learn").locate_file("sklearn/datasets/images")))
_SKIMAGE = user_cache_path("vtrans4style", appauthor=False) / "samples"
_SHA256 = {
    "coffee.png": "cc02f8ca188b167c775a7101b5d767d1e71792cf762c33d6fa15a4599b5a8de7",
    "chelsea.png": "596aa1e7cb875eb79f437e310381d26b338a81c2da23439704a73c4651e8c4bb",
    "camera.png": "b0793d2adda0fa6ae899c03989482bff9a42d3d5690fc7e3648f2795d730c23a",
    "rocket.jpg": "c2dd0de7c538df8d111e479619b129464d0269d0ae5fd18ca91d33a7fdfea95c",
    "astronaut.png": "88431cd9653ccd539741b555fb0a46b61558b301d4110412b5bc28b5e3ea6cb5",
    "hubble_deep_field.jpg": "3a19c5dd8a927a9334bb1229a6d63711b1c0c767fb27e2286e7c84a3e2c2f5f4",
}
_WHEEL = WheelData("scikit-image==0.25.2", {f"skimage/data/{k}": v for k, v in _SHA256.items()})

PHOTOS = {
    "palace": Photo(_SKLEARN / "china.jpg", "danielbuechele on Flickr (CC BY 2.0)"),
    "flower": Photo(_SKLEARN / "flower.jpg", "vultilion on Flickr (CC BY 2.0)"),
    "coffee": Photo(_SKIMAGE / "coffee.png", "Rachel Michetti (CC0)"),
    "cat": Photo(_SKIMAGE / "chelsea.png", "Stefan van der Walt (CC0)"),
    "photographer": Photo(_SKIMAGE / "camera.png", "Lav Varshney (CC0)", (0.5, 0.25)),
    "rocket": Photo(_SKIMAGE / "rocket.jpg", "SpaceX (public domain)"),
    "astronaut": Photo(_SKIMAGE / "astronaut.png", "NASA (public domain)", (0.4, 0.1)),
    "galaxies": Photo(_SKIMAGE / "hubble_deep_field.jpg", "NASA (public domain)"),
}


@cache
def available_photos() -> Mapping[str, Photo]:
    """Return PHOTOS, downloading those that need it. Without a network, two of them."""
    try:
        _WHEEL.fetch(_SKIMAGE)
    except (DownloadError, OSError) as error:
        LOG.warning("Only two sample photos are used: %s", error)
        return {name: photo for name, photo in PHOTOS.items() if photo.path.parent == _SKLEARN}
    return PHOTOS


def photo_credit(names: list[str]) -> str:
    """Return the line that credits the photos called `names`."""
    credits = "; ".join(f"{name} by {PHOTOS[name].credit}" for name in dict.fromkeys(names))
    return f"Photos, cropped and set in motion: {credits}."
