"""Small renders for a browser: transition previews, thumbnails and playable copies."""

from collections.abc import Iterable
from contextlib import closing, suppress
from fractions import Fraction
from io import BytesIO
from pathlib import Path

from PIL import Image

from core.common.cache import Cache
from core.common.errors import MediaError
from core.common.files import atomic_path
from core.common.parallel import Progress, cores
from core.edit.output_format import limit_short_side
from core.edit.plan import Clip, Output, Plan
from core.edit.timeline import Timeline, build_timeline, whole_video
from core.media.container import open_container
from core.media.picture import Picture
from core.media.reader import ShotReader
from core.media.source import Shot, Source
from core.media.stripping import write_stripped
from core.render.compositor import Compositor
from core.render.encoder import Encoding, encode, packets
from core.render.video import choose_encoding, render_versions, write_mp4

_MARGIN_S = Fraction(1, 2)
_STILL_SIDE = 180

_PLAYABLE_SIDE = 540  # the short side of a re-encoded copy
_MAX_PIXELS = 1920 * 1088
_MAX_BYTES_PER_S = 1_500_000  # a higher rate would not load in time


def write_pictures(pictures: Iterable[Picture], encoding: Encoding, path: Path) -> None:
    """Write pictures as a short, silent MP4."""
    write_mp4(path, encoding, packets(encode(pictures, encoding)))


def write_join(timeline: Timeline, join: int, path: Path, cache: Cache, progress: Progress) -> None:
    """Write a preview of one transition, with up to half a second of each shot around it."""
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
    """Write a JPEG thumbnail of the picture at `time` seconds into the shot."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(still_jpeg(shot, time, _STILL_SIDE))


def still_jpeg(shot: Shot, time: Fraction, side: int) -> bytes:
    """Return the picture at `time` seconds into the shot, with a short side of at most `side`."""
    fps = shot.source.fps or Fraction(30)
    with closing(ShotReader(shot, limit_short_side(shot.source.size, side), fps)) as reader:
        pixels = reader.frame(max(0, round(time * fps))).to_rgb()
    Image.fromarray(pixels).save(jpeg := BytesIO(), "JPEG", quality=82)
    return jpeg.getvalue()


def plays_in_browsers(source: Source) -> bool:
    """Return whether a file is a plain, small H.264 MP4 that browsers can play as it is."""
    if source.kind != "video" or source.interlaced or source.origin or not source.keyframes:
        return False
    if source.crop or source.held or source.notes or len(source.audio_streams) > 1:
        return False
    with open_container(source.path) as file:
        picture = file.streams.video[0]
        return (
            "mp4" in file.format.name
            and file.metadata.get("major_brand", "").strip() != "qt"
            and picture.index == source.video_stream
            and (picture.cctx.name, picture.cctx.pix_fmt) == ("h264", "yuv420p")
            and all(s.codec_context and s.codec_context.name == "aac" for s in file.streams.audio)
            and picture.cctx.width * picture.cctx.height <= _MAX_PIXELS
            and source.path.stat().st_size <= _MAX_BYTES_PER_S * source.duration
        )


def write_playable(source: Source, path: Path, cache: Cache, *, copy: bool = True) -> None:
    """Write a version that browsers can play, with no metadata.

    With `copy`, a file that is already playable is copied. Any other is re-encoded as H.264 with a
    short side of at most 540 pixels.
    """
    if copy and plays_in_browsers(source):
        with suppress(MediaError):  # decoding copes with more than copying does
            return write_stripped(source.path, path)
    plan = Plan((Clip(source.path),), output=Output(*limit_short_side(source.size, _PLAYABLE_SIDE)))
    return render_versions({path: build_timeline(plan, [whole_video(source)])}, cache)
