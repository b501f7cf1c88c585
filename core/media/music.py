"""Opening a music file and measuring its loudness. The results are cached."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from core.common.arrays import Array
from core.common.cache import Cache, Producer
from core.common.errors import MediaError
from core.media.container import open_container
from core.media.probe import probe_with
from core.media.sound import SAMPLE_RATE, SoundReader, decode_audio
from core.media.sound_filter import filtered
from core.media.sound_tracks import readable_tracks, with_sound
from core.media.source import Shot, Source

_LOUDNESS = Producer("loudness", 1)

_SHORTEST_S, _LONGEST_S = 0.5, 3600
_TARGET_LUFS = -18
_SILENT_LUFS = -69  # FFmpeg's meter reads -70 for silence
_BLOCK = 10 * SAMPLE_RATE


class Track(NamedTuple):
    """A music file, with the gain that normalises its loudness."""

    source: Source
    gain: float  # linear; brings it to the target loudness

    @property
    def n_samples(self) -> int:
        return round(self.source.duration * SAMPLE_RATE)

    def reader(self) -> SoundReader:
        return SoundReader(Shot(self.source, Fraction(0), self.source.duration))

    def blocks(self) -> Iterator[Array]:
        """Yield the whole track as float32 (2, samples) blocks, without applying `gain`."""
        reader = self.reader()
        for start in range(0, self.n_samples, _BLOCK):
            yield np.nan_to_num(reader.read(min(_BLOCK, self.n_samples - start)))


def open_track(path: Path, cache: Cache, longest_s: float = _LONGEST_S) -> Track:
    """Open any file with sound as music. Raises MediaError if it cannot be used."""
    source = probe_with(path, cache, _probe_sound)
    if source.duration > longest_s:
        raise MediaError(path, f"is past the limit of {longest_s / 60:g} minutes for music")
    lufs = cache.remember_json(
        (_LOUDNESS, source.digest), lambda: float(_loudness(Track(source, 1)))
    )
    if lufs < _SILENT_LUFS:
        raise MediaError(path, "is silent")
    return Track(source, 10 ** ((_TARGET_LUFS - lufs) / 20))


def _probe_sound(path: Path) -> Source:
    """Describe a music file.

    The samples are counted, since a header's duration is often an estimate and a loop must be
    exact.
    """
    try:
        with open_container(path) as container:
            if not (tracks := readable_tracks(container)):
                raise MediaError(path, "has no sound that can be read")
            seconds, origin = Fraction(0), None
            for frame in decode_audio(container, tracks[0]):
                if origin is None:
                    origin = (frame.pts or 0) * (frame.time_base or Fraction(0))
                if (seconds := seconds + Fraction(frame.samples, frame.sample_rate)) > _LONGEST_S:
                    break
            if seconds < _SHORTEST_S or origin is None:
                raise MediaError(path, f"has under {_SHORTEST_S} s of sound")
            return with_sound(Source(path, "sound", (0, 0), seconds, origin=origin), container)
    except av.FFmpegError as error:
        raise MediaError(path, "is not music in a known format, or is damaged") from error


def _loudness(track: Track) -> float:
    """Return the integrated loudness in LUFS (EBU R 128)."""
    lufs = -70.0
    for frame in filtered(track.blocks(), "ebur128", "metadata=1"):
        lufs = float(frame.metadata.get("lavfi.r128.I", lufs))
    return lufs
