"""What is known about a media file once it has been checked."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

from core.media.picture import Size


@dataclass(frozen=True)
class Source:
    """Sizes are as displayed. Times are in seconds from the first frame that is shown."""

    path: Path
    kind: Literal["video", "photo", "animation"]
    size: Size
    duration: Fraction = Fraction(0)  # 0 for a photo
    fps: Fraction = Fraction(0)  # the usual rate, where it varies; 0 unless a video
    digest: str = ""  # of the file's bytes

    # How to decode a video.
    video_stream: int = 0
    audio_stream: int | None = None
    origin: Fraction = Fraction(0)  # the file's own clock at the first frame
    keyframes: tuple[int, ...] = ()  # timestamps; empty if frames must be counted instead
    steady: bool = False  # no frame is held for more than twice the usual time
    time_base: Fraction = Fraction(1)
    pixel_aspect: Fraction = Fraction(1)
    orientation: tuple[bool, bool, bool] = (False, False, False)  # transpose, flip x, flip y
    interlaced: bool = False


@dataclass(frozen=True)
class Shot:
    """The stretch of a source that an edit uses."""

    source: Source
    start: Fraction
    length: Fraction

    @property
    def key(self) -> tuple[object, ...]:
        """Identifies its pictures. A photo's camera move spans the shot, so its length counts."""
        return self.source.digest, self.length if self.source.kind == "photo" else self.start
