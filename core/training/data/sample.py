"""Generating a small corpus of edited videos from the sample photos, with their exact marks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.common.cache import Cache
from core.common.parallel import thread_map
from core.edit.plan import Clip, Join, Plan
from core.edit.timeline import open_timeline
from core.edit.transitions.catalog import CUT, TRANSITIONS
from core.media.picture import Picture
from core.media.samples import PHOTOS
from core.model.manifest import STARTER, Style, read_manifest
from core.render.compositor import Compositor
from core.render.encoder import Encoding
from core.render.previews import write_pictures
from core.training.data.corpus import Mark

_SIZE, _FPS = (320, 180), Fraction(15)
_SCENES, _CUTS = 5, 2  # in each video
_ALONE_S = 1  # for which a shot shows no transition
_TAKE_S = 4  # room for a shot with a slow transition at each end
_MOVES = "left", "right", "down", "in", "out", "still"
# The camera leads into these transitions, which gives a recommender something to learn.
_LEADING_MOVE = {
    "left": "left",
    "right": "right",
    "down": "down",
    "pull_in": "in",
    "pull_out": "out",
}


class Take(NamedTuple):
    """A sample photo filmed with one camera move, whole or close up."""

    photo: str
    move: str
    close: bool


class Script(NamedTuple):
    """The shots of one video, and the joins between them."""

    style: str
    takes: tuple[Take, ...]
    joins: tuple[Join, ...]


class SampleVideo(NamedTuple):
    """A rendered video, with the style that its transitions were drawn from."""

    path: Path
    style: str
    marks: tuple[Mark, ...]


def draw_scripts(photos: Sequence[str], per_style: int) -> list[Script]:
    """Draw `per_style` scripts in each of the starter's styles, which take turns.

    The same arguments give the same scripts.
    """
    manifest, random = read_manifest(STARTER), np.random.default_rng(0)
    mixes = manifest.training["style_mixes"]
    return [_draw_script(s, mixes[s.name], photos, random) for s in manifest.styles * per_style]


def _draw_script(
    style: Style, mix: Mapping[str, float], photos: Sequence[str], random: np.random.Generator
) -> Script:
    """Draw scenes of one photo each. The style's transitions join them, and cuts divide some."""
    kinds = [name for name in mix if name != CUT]
    shares = np.array([mix[name] for name in kinds])
    drawn = random.choice(kinds, _SCENES - 1, p=shares / shares.sum()).tolist()
    divided = random.choice(_SCENES, _CUTS, replace=False)
    scenes = np.resize(random.permutation(photos), _SCENES).tolist()  # they repeat if too few
    takes, names = [], []
    for number, (photo, ending) in enumerate(zip(scenes, [*drawn, ""], strict=True)):
        close = bool(random.integers(2))
        for name in [CUT, ending] if number in divided else [ending]:
            takes.append(Take(photo, _LEADING_MOVE.get(name) or str(random.choice(_MOVES)), close))
            names.append(name)
            close = not close  # or the cut might not show
    joins = (
        Join(name, 0 if name == CUT else style.pace * TRANSITIONS[name].duration_s)
        for name in names[:-1]
    )
    return Script(style.name, tuple(takes), tuple(joins))


def render_scripts(scripts: Sequence[Script], folder: Path) -> Iterator[SampleVideo]:
    """Render each script, in order, into `folder`, which also gets the takes and a cache."""
    cache = Cache(folder / "cache")
    takes = dict.fromkeys(take for script in scripts for take in script.takes)
    files = {take: folder / f"take{number}.mp4" for number, take in enumerate(takes)}

    def film(take: Take) -> None:
        write_pictures(_pictures(take), Encoding(_SIZE, _FPS, "ultrafast", 16), files[take])

    def render(number: int) -> SampleVideo:
        script, path = scripts[number], folder / f"video{number}.mp4"
        overlaps = [0, *(join.duration_s or 0 for join in script.joins), 0]
        clips = tuple(
            Clip(files[take], 0, min(_TAKE_S, _ALONE_S + sum(overlaps[at : at + 2])))
            for at, take in enumerate(script.takes)
        )
        timeline = open_timeline(Plan(clips, script.joins), cache)
        with closing(Compositor(timeline, _SIZE)) as compositor:
            pictures = map(compositor.picture, range(timeline.n_frames))
            write_pictures(pictures, Encoding(_SIZE, _FPS, "superfast", 22), path)
        joins = zip(timeline.plan.transitions, timeline.starts[1:], timeline.overlaps, strict=True)
        marks = (Mark(j.name, float(at / _FPS), float((at + n) / _FPS)) for j, at, n in joins)
        return SampleVideo(path, script.style, tuple(marks))

    list(thread_map(film, list(files)))
    yield from thread_map(render, range(len(scripts)))


def _pictures(take: Take) -> Iterable[Picture]:
    """Film a take. A close-up is the half of a picture twice as large that holds the subject."""
    photo, n_frames, (width, height) = PHOTOS[take.photo], int(_TAKE_S * _FPS), _SIZE
    if not take.close:
        return photo.film(take.move, _SIZE, n_frames)
    left, top = round(photo.subject[0] * width), round(photo.subject[1] * height)
    return (
        Picture.from_rgb(np.ascontiguousarray(each.to_rgb()[top:, left:][:height, :width]))
        for each in photo.film(take.move, (2 * width, 2 * height), n_frames)
    )
