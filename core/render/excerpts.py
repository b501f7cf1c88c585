"""Small pieces of an edit, quick enough to make while someone waits."""

from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from pathlib import Path

from PIL import Image

from core.cache import Cache
from core.files import replacing
from core.media.picture import Picture
from core.media.reader import ShotReader
from core.media.source import Shot
from core.parallel import Progress, cores
from core.plan.format import within
from core.plan.timeline import Timeline
from core.render.compositor import Compositor
from core.render.encoder import Encoding, encode, packets
from core.render.video import choose_encoding, write_mp4

_MARGIN_S = Fraction(1, 2)
_STILL_SIDE = 180


def write_pictures(pictures: Iterable[Picture], encoding: Encoding, path: Path) -> None:
    """A short, silent video."""
    write_mp4(path, encoding, packets(encode(pictures, encoding)))


def write_join(timeline: Timeline, join: int, path: Path, cache: Cache, progress: Progress) -> None:
    """One transition at preview size, with a moment of each shot on either side."""
    margin, start = round(_MARGIN_S * timeline.fps), timeline.starts[join + 1]
    first = max(start - margin, timeline.starts[join] + timeline.edges(join)[0])
    alone_until = start + timeline.lengths[join + 1] - timeline.edges(join + 1)[1]
    frames = range(first, min(start + timeline.overlaps[join] + margin, alone_until))
    encoding = choose_encoding(timeline, preview=True)
    with closing(Compositor(timeline, encoding.size, cache, cores())) as compositor:

        def picture(frame: int) -> Picture:
            progress(frame - first, len(frames))
            return compositor.picture(frame)

        write_pictures(map(picture, frames or [start]), encoding, path)


def write_still(shot: Shot, time: Fraction, path: Path) -> None:
    """A JPEG thumbnail of the picture at `time` into the shot."""
    fps = shot.source.fps or Fraction(30)
    with closing(ShotReader(shot, within(shot.source.size, _STILL_SIDE), fps)) as reader:
        pixels = reader.frame(max(0, round(time * fps))).to_rgb()
    with replacing(path) as scratch:
        Image.fromarray(pixels).save(scratch, "JPEG", quality=82)
