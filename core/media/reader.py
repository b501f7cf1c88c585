"""Reading a shot's frames at any size and frame rate, whatever its kind of source."""

from fractions import Fraction
from typing import Protocol

from core.common.arrays import Size
from core.media.picture import Picture
from core.media.source import Shot
from core.media.video import VideoReader


class _SourceReader(Protocol):
    def at(self, time: Fraction) -> Picture: ...
    def close(self) -> None: ...


class ShotReader:
    """A reader of upright, progressive, SDR pictures at one size and a constant frame rate.

    `rough` downscales by repeated halving, which is slightly softer than bicubic and much faster.
    """

    def __init__(
        self, shot: Shot, size: Size, fps: Fraction, *, threads: int = 1, rough: bool = False
    ) -> None:
        source = shot.source
        self._shot = shot
        self._fps = fps
        # Looking just under half a frame ahead picks the nearest frame despite a jittery clock.
        self._first = shot.start + Fraction(49, 100) / max(fps, source.fps)
        self._reader: _SourceReader
        if source.kind == "video":
            self._reader = VideoReader(source, size, threads, rough)
        else:
            from core.media.images import AnimationReader, PhotoReader

            still = source.kind == "photo"
            self._reader = PhotoReader(shot, size) if still else AnimationReader(source, size)

    def frame(self, index: int) -> Picture:
        """Return a frame, counted from the shot's start. Raises MediaError if it is damaged."""
        return self._reader.at(self._shot.picture_time(self._first + index / self._fps))

    def close(self) -> None:
        self._reader.close()
