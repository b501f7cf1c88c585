"""What is there before a visitor brings anything: the examples, and the gallery of transitions."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from core.common.errors import MediaError
from core.edit.plan import Clip
from core.edit.transitions.catalog import TRANSITIONS, Transition, progress
from core.media.picture import Picture
from core.media.samples import PHOTOS, photo_credit
from core.media.source import Source
from core.render.encoder import Encoding
from core.render.previews import write_pictures, write_still
from demo.examples import FPS, Example, built_in_examples, hosted_examples
from demo.storage import SHOWN
from demo.studio import Studio

_TILE = 320, 180
_REST = 12  # frames between the transitions of a tile
_PAIR = ["palace", "flower"]


class Shown(NamedTuple):
    sources: list[Source]
    cover: Path | None


class Showcase:
    """The examples and the gallery, made in the background. Asking for one waits for it."""

    gallery_credit = photo_credit(_PAIR)

    def __init__(self, studio: Studio, folder: Path, hosted: Path | None) -> None:
        self._studio = studio
        self._folder = folder
        manifest = studio.model.manifest
        self.examples = (
            hosted_examples(manifest, hosted) if hosted else built_in_examples(manifest, folder)
        )
        self._pool = ThreadPoolExecutor(1)
        self._opened = [self._pool.submit(self._open, *pair) for pair in enumerate(self.examples)]
        self._gallery = self._pool.submit(self._film_gallery)

    def opened(self, number: int) -> Shown:
        return self._opened[number].result()

    def gallery(self) -> dict[Transition, Path]:
        return self._gallery.result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _open(self, number: int, example: Example) -> Shown:
        sources, cover = [], None
        for path in example.paths():
            try:
                source = self._studio.probe(path)
                shot = self._studio.read(Clip(path), source).shot
                if not cover:
                    write_still(shot, Fraction(0), still := self._folder / SHOWN / f"{number}.jpg")
                    cover = still
                sources.append(source)
            except MediaError as error:
                print(f"Left out of the examples: {error}", file=sys.stderr)
        return Shown(sources, cover)

    def _film_gallery(self) -> dict[Transition, Path]:
        first, second = (next(PHOTOS[name].film("still", _TILE, 1)) for name in _PAIR)
        tiles = {each: self._folder / SHOWN / f"{each.name}.mp4" for each in TRANSITIONS.values()}
        for transition, path in tiles.items():
            pictures = _there_and_back(transition, first, second)
            write_pictures(pictures, Encoding(_TILE, FPS, "superfast", 24), path)
        return tiles


def _there_and_back(transition: Transition, first: Picture, second: Picture) -> Iterator[Picture]:
    n_frames = round(transition.duration_s * FPS)
    for a, b in ((first, second), (second, first)):
        yield from [a] * _REST
        yield from (transition.draw(a, b, progress(n, n_frames)) for n in range(n_frames))
