"""Copying a video without re-encoding, minus metadata that could reveal its place or owner."""

from pathlib import Path
from typing import Any

import av

from core.common.errors import MediaError
from core.common.files import atomic_path
from core.media.container import open_container
from core.media.packets import nal_length_size, nal_units

_USER_DATA = b"\x06\x05"  # starts the H.264 SEI unit where cameras store location and settings
_OPTIONS = {"movflags": "+faststart", "movie_timescale": "48000"}


def write_stripped(video: Path, path: Path) -> None:
    """Copy an H.264 MP4's packets, without its tags, chapters, cover art and data tracks.

    `path` may be the video itself.
    """
    with atomic_path(path) as scratch:
        try:
            _copy(video, scratch)
        except OSError:
            raise
        except (av.FFmpegError, ValueError, IndexError) as error:
            raise MediaError(video, f"cannot be copied ({error})") from error


def _copy(video: Path, path: Path) -> None:
    with open_container(video) as old, av.open(f"file:{path}", "w", "mp4", _OPTIONS) as new:
        picture, size = old.streams.video[0], nal_length_size(old.streams.video[0])
        kept: list[Any] = [picture, *old.streams.audio]
        copies = {stream.index: new.add_stream_from_template(stream) for stream in kept}
        if aspect := picture.sample_aspect_ratio:  # the container's, which may overrule the codec's
            copies[picture.index].codec_context.sample_aspect_ratio = aspect
        for packet in (each for each in old.demux(kept) if each.size):
            index = packet.stream_index
            copy = _without_user_data(packet, size) if size and index == picture.index else packet
            copy.stream = copies[index]
            new.mux_one(copy)


def _without_user_data(packet: "av.Packet[Any]", size: int) -> "av.Packet[Any]":
    data = memoryview(packet)
    parts = [data[unit] for unit in nal_units(data, size)]
    kept = [part for part in parts if bytes(part[size : size + 2]) != _USER_DATA]
    if len(kept) in (0, len(parts)):
        return packet
    copy: av.Packet[Any] = av.Packet(sum(map(len, kept)))
    copy.update(b"".join(kept))
    for name in ("pts", "dts", "duration", "time_base", "is_keyframe"):
        setattr(copy, name, getattr(packet, name))
    return copy
