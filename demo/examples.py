"""Examples: a host's own, or clips filmed at first use from sample photos."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from core.common.arrays import Size
from core.common.documents import at
from core.common.errors import Error
from core.common.files import read_text
from core.common.limits import MAX_DOCUMENT_BYTES
from core.media.samples import PHOTOS, available_photos, photo_credit
from core.model.manifest import Manifest
from core.render.encoder import Encoding
from core.render.previews import write_pictures

FPS = Fraction(30)
_SECONDS = 2.2
_CREDIT = "credit.txt"


_FILMED = (
    ("A day out", "photos", (640, 360), "palace left, flower left, coffee in, cat in, photographer still, palace out"),  # noqa: E501
    ("Lift-off", "anime", (640, 360), "rocket in, astronaut in, photographer right, rocket down, galaxies in"),  # noqa: E501
    ("Close-ups", "influencer", (480, 480), "coffee out, flower in, cat right, astronaut still, palace left"),  # noqa: E501
)  # fmt: skip


@dataclass(frozen=True)
class Example:
    title: str
    style: str
    credit: str
    files: tuple[Path, ...]
    size: Size | None = None  # if the files are still to be filmed

    def paths(self) -> tuple[Path, ...]:
        """Return the files, first filming any that are still to be."""
        for path in self.files:
            if self.size and not path.exists():
                path.parent.mkdir(exist_ok=True)
                name, move = path.stem.split("-")
                pictures = PHOTOS[name].film(move, self.size, round(_SECONDS * FPS))
                write_pictures(pictures, Encoding(self.size, FPS, "superfast", 18), path)
        return self.files


def built_in_examples(manifest: Manifest, folder: Path) -> list[Example]:
    """List the examples of which at least three shots can be had."""
    styles, examples = [style.name for style in manifest.styles], []
    for number, (title, style, size, script) in enumerate(_FILMED):
        shots = [shot.split() for shot in script.split(", ")]
        if len(shots := [shot for shot in shots if shot[0] in available_photos()]) < 3:
            continue
        files = tuple(folder / str(number) / f"{name}-{move}.mp4" for name, move in shots)
        credit = photo_credit([name for name, _ in shots])
        examples.append(
            Example(title, style if style in styles else styles[0], credit, files, size)
        )
    return examples


def hosted_examples(manifest: Manifest, folder: Path) -> list[Example]:
    """List an example for the folder's own files, and one for each folder in it, in name order."""
    if not folder.is_dir():
        raise Error(f"{folder}: is not a folder of examples")
    examples: list[Example] = []
    for each in (folder.resolve(), *(path for path in _listed(folder) if path.is_dir())):
        files = tuple(p for p in _listed(each) if p.is_file() and p.suffix not in (".txt", ".md"))
        if files:
            notes = each / _CREDIT
            credit = _credit(notes) if notes.is_file() and notes.stat().st_size else ""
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


def _credit(file: Path) -> str:
    with at(str(file)):
        return read_text(file, "credit", MAX_DOCUMENT_BYTES).strip()
