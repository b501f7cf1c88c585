"""Descriptions of probed media files and of the shots taken from them, with time helpers."""

import logging
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Literal

from core.common.arrays import Size
from core.common.errors import MediaError

_SLOWED_S = Fraction(1, 4)  # the longest part of a shot that is slowed out of sync

NTSC = tuple(Fraction(1000 * whole, 1001) for whole in (15, 24, 30, 48, 60, 120, 240))
_STANDARD_RATES = (*NTSC, *map(Fraction, (12.5, 15, 24, 25, 30, 48, 50, 60, 90, 100, 120, 240)))

LOG = logging.getLogger("vtrans4style")  # with no handler, Python prints to standard error


@dataclass(frozen=True)
class Source:
    """A probed media file.

    Sizes are as displayed. Times are in seconds from its start, which is usually its first frame.
    """

    path: Path
    kind: Literal["video", "photo", "animation", "sound"]
    size: Size
    duration: Fraction = Fraction(0)  # 0 for a photo
    fps: Fraction = Fraction(0)  # the typical rate, if it varies; 0 unless a video
    digest: str = ""  # of the file's bytes
    notes: tuple[str, ...] = ()  # warnings about what is missing or ignored
    lacks_end: bool = False  # a JPEG with no end marker

    # How to decode a video.
    video_stream: int = 0
    audio_streams: tuple[int, ...] = ()  # the streams to mix
    origin: Fraction = Fraction(0)  # the timestamp of its start, in seconds
    keyframes: tuple[int, ...] = ()  # timestamps; empty if frames must be counted instead
    steady: bool = False  # no frame is held for more than twice the usual time
    time_base: Fraction = Fraction(1)
    pixel_aspect: Fraction = Fraction(1)
    orientation: tuple[bool, bool, bool] = (False, False, False)  # transpose, flip x, flip y
    interlaced: bool = False
    crop: tuple[int, ...] = ()  # left, top, width and height in the stored frame
    lost: tuple[int, ...] = ()  # the byte offsets of unreadable frames
    held: bool = False  # its sound outlasts its pictures, so the nearest picture is held


@dataclass(frozen=True)
class Shot:
    """The part of a source that an edit uses. Times are in seconds."""

    source: Source
    start: Fraction
    length: Fraction
    # Seconds at the start and the end that have no pictures of their own.
    hold: tuple[Fraction, Fraction] = (Fraction(0), Fraction(0))

    @property
    def key(self) -> tuple[object, ...]:
        """Return a cache key for the shot's pictures.

        A photo's zoom spans the shot, so its key includes the length.
        """
        key = self.source.digest, self.length if self.source.kind == "photo" else self.start
        return (*key, self.length, self.hold) if any(self.hold) else key

    def range_key(self, first: Fraction, last: Fraction) -> tuple[object, ...]:
        """Return a cache key for the pictures between two times from the shot's start.

        Where possible it is independent of the shot's trim, so that other trims can share it.
        """
        (before, after), margin = self.hold, _SLOWED_S + 1 / (self.source.fps or Fraction(30))
        early, late = (
            before and first < before + margin,
            after and last > self.length - after - margin,
        )
        if self.source.kind == "photo" or early or late:
            return self.key, first
        frames = (self.start + first) * self.source.fps
        if frames and abs(frames - round(frames)) < 1e-3:  # a whole frame, written in decimals
            return self.source.digest, round(frames) / self.source.fps
        return self.source.digest, self.start + first

    def without_holds(self) -> "Shot":
        """Return the shot without its held ends."""
        return Shot(self.source, self.start + self.hold[0], self.length - sum(self.hold))

    def picture_time(self, time: Fraction) -> Fraction:
        """Map a time in the source to the time of the picture that is shown then.

        The two are equal except near a hold, where playback slows to a stop.
        """
        if not any(self.hold):
            return time
        inner, frame = self.without_holds(), 1 / (self.source.fps or Fraction(30))
        first = inner.start + frame / 2
        last = max(first, inner.start + inner.length - frame / 2)
        for direction, edge, hold in ((-1, first, self.hold[0]), (1, last, self.hold[1])):
            slowed = min(hold, _SLOWED_S, (last - first) / 3)
            if hold and (into := direction * (time - edge) + slowed) > 0:
                rest = max(0.0, float(1 - into / (slowed + hold)))
                return edge - direction * slowed * Fraction(
                    rest ** float(1 + hold / (slowed or hold))
                )
        return time


def nearest_rate(measured: Fraction) -> Fraction:
    """Snap a measured frame rate to the nominal one, since camera clocks drift."""
    standard = min(_STANDARD_RATES, key=lambda rate: abs(rate - measured))
    if abs(measured / standard - 1) < 0.025:
        return standard
    return Fraction(round(measured)) if measured >= 5 else measured


def to_seconds(frames: int, fps: Fraction, start: float = 0) -> float:
    """Convert frames to seconds after `start`, with enough decimals to recover the frame."""
    return round(start + float(frames / fps), 6)


@lru_cache(maxsize=10_000)
def warn_once(path: Path, text: str) -> None:
    """Log a warning about a file, once. Its `msg` is a MediaError, so apps can read the path."""
    LOG.warning(MediaError(path, text))
