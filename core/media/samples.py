"""Openly licensed photos that two dependencies ship, for when there is no other footage."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from core.common.arrays import Size
from core.media.picture import Picture

_TRAVEL = 1.22  # the photo's size against the smallest window on it


@dataclass(frozen=True)
class Photo:
    package: str
    file: str
    credit: str
    subject: tuple[float, float] = (0.5, 0.5)  # where a crop is centred

    @property
    def path(self) -> Path:
        return Path(str(distribution(self.package).locate_file(self.file)))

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


def _skimage(file: str, credit: str, subject: tuple[float, float] = (0.5, 0.5)) -> Photo:
    return Photo("scikit-image", f"skimage/data/{file}", credit, subject)


def _sklearn(file: str, credit: str) -> Photo:
    return Photo("scikit-learn", f"sklearn/datasets/images/{file}", credit)


PHOTOS = {
    "palace": _sklearn("china.jpg", "danielbuechele on Flickr (CC BY 2.0)"),
    "flower": _sklearn("flower.jpg", "vultilion on Flickr (CC BY 2.0)"),
    "coffee": _skimage("coffee.png", "Rachel Michetti (CC0)"),
    "cat": _skimage("chelsea.png", "Stefan van der Walt (CC0)"),
    "photographer": _skimage("camera.png", "Lav Varshney (CC0)", (0.5, 0.25)),
    "rocket": _skimage("rocket.jpg", "SpaceX (public domain)"),
    "astronaut": _skimage("astronaut.png", "NASA (public domain)", (0.4, 0.1)),
    "galaxies": _skimage("hubble_deep_field.jpg", "NASA (public domain)"),
}


def photo_credit(names: list[str]) -> str:
    credits = "; ".join(f"{name} by {PHOTOS[name].credit}" for name in dict.fromkeys(names))
    return f"Photos, cropped and set in motion: {credits}."
