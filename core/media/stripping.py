"""Copying a video's pictures and sound, and nothing that tells where or whose they are."""

from pathlib import Path

import av
from av.bitstream import BitStreamFilterContext

from core.errors import MediaError
from core.files import replacing
from core.media.container import open_container

_WITHOUT_SEI = "filter_units=remove_types=6"  # camcorders and dashcams keep their position there


def write_stripped(video: Path, path: Path) -> None:
    """Copy an H.264 MP4's packets, less its tags, chapters, cover and tracks of data.

    `path` may be the video itself.
    """
    options = {"movflags": "+faststart", "movie_timescale": "48000"}
    with replacing(path) as scratch:
        try:
            with (
                open_container(video) as old,
                av.open(f"file:{scratch}", "w", "mp4", options) as new,
            ):
                kept = [*old.streams.video[:1], *old.streams.audio]
                copies = {stream.index: new.add_stream_from_template(stream) for stream in kept}
                without_sei = BitStreamFilterContext(_WITHOUT_SEI, kept[0])
                for packet in (each for each in old.demux(kept) if each.size):
                    index, time_base = packet.stream_index, packet.time_base
                    for each in without_sei.filter(packet) if index == kept[0].index else [packet]:
                        each.stream, each.time_base = copies[index], time_base
                        new.mux_one(each)
        except OSError:
            raise
        except (av.FFmpegError, ValueError, IndexError) as error:
            raise MediaError(video, f"cannot be copied ({error})") from error
