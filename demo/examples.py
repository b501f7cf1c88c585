"""Examples: a host's own, or clips filmed at first use from photos that two dependencies ship."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from core.errors import Error
from core.media.picture import Picture, Size
from core.model.manifest import Manifest
from core.render.encoder import Encoding
from core.render.excerpts import write_pictures

FPS = Fraction(30)
_SECONDS = 2.2
_TRAVEL = 1.22  # the photo's size against the smallest window on it
_CREDIT = "credit.txt"


@dataclass(frozen=True)
class Photo:
    package: str
    file: str
    credit: str
    subject: tuple[float, float] = (0.5, 0.5)  # where a crop is centred

    def film(self, move: str, size: Size, n_frames: int) -> Iterator[Picture]:
        """`move` is the way that the picture goes: left, right, down, in, out or still."""
        with Image.open(str(distribution(self.package).locate_file(self.file))) as image:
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
_FILMED = (
    ("A day out", "photos", (640, 360), "palace left, flower left, coffee in, cat in, photographer still, palace out"),  # noqa: E501
    ("Lift-off", "anime", (640, 360), "rocket in, astronaut in, photographer right, rocket down, galaxies in"),  # noqa: E501
    ("Close-ups", "influencer", (480, 480), "coffee out, flower in, cat right, astronaut still, palace left"),  # noqa: E501
)  # fmt: skip


def photo_credit(names: list[str]) -> str:
    credits = "; ".join(f"{name} by {PHOTOS[name].credit}" for name in dict.fromkeys(names))
    return f"Photos, cropped and set in motion: {credits}."


@dataclass(frozen=True)
class Example:
    title: str
    style: str
    credit: str
    files: tuple[Path, ...]
    size: Size | None = None  # if the files are still to be filmed

    def paths(self) -> tuple[Path, ...]:
        for path in self.files:
            if self.size and not path.exists():
                path.parent.mkdir(exist_ok=True)
                name, move = path.stem.split("-")
                pictures = PHOTOS[name].film(move, self.size, round(_SECONDS * FPS))
                write_pictures(pictures, Encoding(self.size, FPS, "superfast", 18), path)
        return self.files


def built_in_examples(manifest: Manifest, folder: Path) -> list[Example]:
    styles, examples = [style.name for style in manifest.styles], []
    for number, (title, style, size, script) in enumerate(_FILMED):
        shots = [shot.split() for shot in script.split(", ")]
        files = tuple(folder / str(number) / f"{name}-{move}.mp4" for name, move in shots)
        credit = photo_credit([name for name, _ in shots])
        examples.append(
            Example(title, style if style in styles else styles[0], credit, files, size)
        )
    return examples


def hosted_examples(manifest: Manifest, folder: Path) -> list[Example]:
    """One for the folder's own files, and one for each folder in it. Files go in name order."""
    if not folder.is_dir():
        raise Error(f"{folder}: is not a folder of examples")
    examples: list[Example] = []
    for each in (folder.resolve(), *(path for path in _listed(folder) if path.is_dir())):
        files = tuple(p for p in _listed(each) if p.is_file() and p.suffix not in (".txt", ".md"))
        if files:
            notes = each / _CREDIT
            credit = notes.read_text("utf-8-sig", "replace").strip() if notes.is_file() else ""
            style = manifest.styles[len(examples) % len(manifest.styles)].name
            examples.append(Example(each.name, style, credit, files))
    if not examples:
        raise Error(f"{folder}: holds no examples; put each one's clips in a folder there")
    return examples


def _listed(folder: Path) -> list[Path]:
    def order(path: Path) -> list[str]:  # clip2 comes before clip10
        return [
            part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)
        ]

    return sorted((path for path in folder.iterdir() if path.name[0] != "."), key=order)
