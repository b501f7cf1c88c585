"""What is known about a checked media file: its size, rate, streams and faults."""

import logging
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Literal

from core.common.arrays import Size
from core.common.errors import MediaError

_SLOWED_S = Fraction(1, 4)  # the most of a shot that goes out of step with its sound

NTSC = tuple(Fraction(1000 * whole, 1001) for whole in (15, 24, 30, 48, 60, 120, 240))
_STANDARD = (*NTSC, *map(Fraction, (12.5, 15, 24, 25, 30, 48, 50, 60, 90, 100, 120, 240)))

LOG = logging.getLogger("vtrans4style")  # with no handler, Python prints to standard error


@dataclass(frozen=True)
class Source:
    """Sizes are as displayed. Times are in seconds from its start, usually its first frame."""

    path: Path
    kind: Literal["video", "photo", "animation", "sound"]
    size: Size
    duration: Fraction = Fraction(0)  # 0 for a photo
    fps: Fraction = Fraction(0)  # the usual rate, where it varies; 0 unless a video
    digest: str = ""  # of the file's bytes
    notes: tuple[str, ...] = ()  # for the user: what is missing from it, or is left out
    lacks_end: bool = False  # a JPEG with no end marker

    # How to decode a video.
    video_stream: int = 0
    audio_streams: tuple[int, ...] = ()  # which are mixed
    origin: Fraction = Fraction(0)  # the file's own clock at its start
    keyframes: tuple[int, ...] = ()  # timestamps; empty if frames must be counted instead
    steady: bool = False  # no frame is held for more than twice the usual time
    time_base: Fraction = Fraction(1)
    pixel_aspect: Fraction = Fraction(1)
    orientation: tuple[bool, bool, bool] = (False, False, False)  # transpose, flip x, flip y
    interlaced: bool = False
    crop: tuple[int, ...] = ()  # left, top, width and height in the stored frame
    lost: tuple[int, ...] = ()  # the places in the file of frames that cannot be read
    held: bool = False  # its sound goes beyond its pictures, so the nearest one stays up


@dataclass(frozen=True)
class Shot:
    """The stretch of a source that an edit uses."""

    source: Source
    start: Fraction
    length: Fraction
    hold: tuple[Fraction, Fraction] = (Fraction(0), Fraction(0))  # of each end, with no pictures

    @property
    def key(self) -> tuple[object, ...]:
        """Identifies its pictures. A photo's camera move spans the shot, so its length counts."""
        key = self.source.digest, self.length if self.source.kind == "photo" else self.start
        return (*key, self.length, self.hold) if any(self.hold) else key

    def stretch(self, first: Fraction, last: Fraction) -> tuple[object, ...]:
        """Identifies its pictures between two times from its start, whatever its own ends are."""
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
        return Shot(self.source, self.start + self.hold[0], self.length - sum(self.hold))

    def picture_time(self, time: Fraction) -> Fraction:
        """The time in the source whose picture is shown at `time` there.

        It is the same time, except near a hold: there the picture eases to rest.
        """
        if not any(self.hold):
            return time
        inner, frame = self.without_holds(), 1 / (self.source.fps or Fraction(30))
        first = inner.start + frame / 2
        last = max(first, inner.start + inner.length - frame / 2)
        for way, edge, hold in ((-1, first, self.hold[0]), (1, last, self.hold[1])):
            slowed = min(hold, _SLOWED_S, (last - first) / 3)
            if hold and (into := way * (time - edge) + slowed) > 0:
                rest = max(0.0, float(1 - into / (slowed + hold)))
                return edge - way * slowed * Fraction(rest ** float(1 + hold / (slowed or hold)))
        return time


def nearest_rate(measured: Fraction) -> Fraction:
    """The rate that a camera meant, given the one that its wandering clock delivered."""
    standard = min(_STANDARD, key=lambda rate: abs(rate - measured))
    if abs(measured / standard - 1) < 0.025:
        return standard
    return Fraction(round(measured)) if measured >= 5 else measured


def to_seconds(frames: int, fps: Fraction, start: float = 0) -> float:
    """As plans and findings write a time: with enough decimals to give the frame back."""
    return round(start + float(frames / fps), 6)


@lru_cache(maxsize=10_000)
def note(path: Path, text: str) -> None:
    """Log a warning, once. Its `msg` is a MediaError, from which an app can take the path."""
    LOG.warning(MediaError(path, text))
