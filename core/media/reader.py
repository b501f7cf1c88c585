"""The reader that every feature uses: a shot's pictures, at any size and rate."""

from fractions import Fraction
from typing import Protocol

from core.common.arrays import Size
from core.media.picture import Picture
from core.media.source import Shot
from core.media.video import VideoReader


class _Pictures(Protocol):
    def at(self, time: Fraction) -> Picture: ...
    def close(self) -> None: ...


class ShotReader:
    """Upright, progressive, standard-range pictures of one size, at a constant rate.

    `rough` shrinks them by halving, which is a little softer than bicubic and far quicker.
    """

    def __init__(
        self, shot: Shot, size: Size, fps: Fraction, *, threads: int = 1, rough: bool = False
    ) -> None:
        source = shot.source
        self._shot = shot
        self._fps = fps
        # Looking just under half a frame ahead picks the nearest frame despite a jittery clock.
        self._first = shot.start + Fraction(49, 100) / max(fps, source.fps)
        self._pictures: _Pictures
        if source.kind == "video":
            self._pictures = VideoReader(source, size, threads, rough)
        else:
            from core.media.images import AnimationReader, PhotoReader

            still = source.kind == "photo"
            self._pictures = PhotoReader(shot, size) if still else AnimationReader(source, size)

    def frame(self, index: int) -> Picture:
        """Raises MediaError if the file turns out to be damaged there."""
        return self._pictures.at(self._shot.picture_time(self._first + index / self._fps))

    def close(self) -> None:
        self._pictures.close()
