"""A finished video in a form that any browser plays, with its timing unchanged."""

from contextlib import suppress
from pathlib import Path

from core.cache import Cache
from core.errors import MediaError
from core.media.container import open_container
from core.media.source import Source
from core.media.stripping import write_stripped
from core.plan.format import within
from core.plan.timeline import arrange, whole_video
from core.plan.values import Clip, Output, Plan
from core.render.video import render_versions

_SIDE = 540  # the short side of a copy
_LARGEST = 1920 * 1088
_BYTES_PER_S = 1_500_000  # any more would not be loaded by the time it is wanted


def plays_in_browsers(source: Source) -> bool:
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
            and (picture.codec_context.name, picture.pix_fmt) == ("h264", "yuv420p")
            and all(s.codec_context and s.codec_context.name == "aac" for s in file.streams.audio)
            and picture.width * picture.height <= _LARGEST
            and source.path.stat().st_size <= _BYTES_PER_S * source.duration
        )


def write_playable(source: Source, path: Path, cache: Cache, *, copy: bool = True) -> None:
    """Write a smaller H.264 version or, if it will do, a `copy`. Neither has any metadata."""
    if copy and plays_in_browsers(source):
        with suppress(MediaError):  # decoding copes with more than copying does
            return write_stripped(source.path, path)
    plan = Plan((Clip(source.path),), output=Output(*within(source.size, _SIDE)))
    return render_versions({path: arrange(plan, [whole_video(source)])}, cache)
