"""The clips to time the product on, made from one side of the footage."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from benchmarks.measure import FFMPEG, run
from core.common.cache import Cache
from core.common.files import atomic_path
from core.media.source import Source
from core.training.starter.footage import split_footage

FPS = 30
_BT709 = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"
_TO_HLG = "zscale=t=arib-std-b67:p=bt2020:m=bt2020nc:npl=1000,format=yuv420p10le"
_PHOTO = "4032:2268"


@dataclass(frozen=True)
class Clips:
    """A phone's clips are HEVC, stored on their side. Photos are JPEGs of 9 megapixels."""

    count: int
    height: int
    kind: Literal["H.264", "phone HEVC", "phone HDR", "photos"] = "H.264"
    keyint: int = 30  # frames between keyframes

    @property
    def seconds(self) -> int:
        return 3 if self.kind == "photos" else 5

    @property
    def size(self) -> tuple[int, int]:
        return self.height * 16 // 9, self.height

    def __str__(self) -> str:
        notes = [self.kind] * (self.kind != "H.264") + [f"keyint {self.keyint}"] * (
            self.keyint > 30
        )
        return ", ".join([f"{self.count} at {self.height}p", *notes])


SMALL, USUAL, MANY = Clips(2, 360), Clips(8, 720), Clips(100, 360)


@dataclass(frozen=True)
class Inputs:
    footage: Path
    side: str
    folder: Path  # what is made here is kept, for the next run

    def clips(self, wanted: Clips) -> list[Path]:
        """No two are alike, or a cache would make them cheap."""
        name = f"{self.side} {wanted.kind} {wanted.height} {wanted.keyint}".replace(" ", "_")
        suffix = "jpg" if wanted.kind == "photos" else "mp4"
        paths = [self.folder / f"{name}_{number}.{suffix}" for number in range(wanted.count)]
        for number, path in enumerate(paths):
            if not path.exists():
                with atomic_path(path) as scratch:
                    self._write(wanted, number, scratch)
        return paths

    def joined(self, wanted: Clips) -> Path:
        """One video of the clips, end to end. Past 100 they come round again."""
        clips = self.clips(Clips(min(100, wanted.count), wanted.height))
        if not (path := self.folder / f"{self.side}_{wanted.count}_{wanted.height}.mp4").exists():
            names = (clips[number % len(clips)].name for number in range(wanted.count))
            (listed := self.folder / "list").write_text("".join(f"file {n}\n" for n in names))
            with atomic_path(path) as scratch:
                run([FFMPEG, "-f", "concat", "-i", listed, "-c", "copy", "-f", "mp4", scratch])
        return path

    @cached_property
    def _sources(self) -> list[Source]:
        found = split_footage(self.footage, Cache(self.folder / "probes"), print)[self.side].sources
        return sorted(found, key=lambda source: -source.size[0] * source.size[1])

    def _write(self, wanted: Clips, number: int, path: Path) -> None:
        is_photo = wanted.kind == "photos"
        sources = [s for s in self._sources if (s.kind == "photo" if is_photo else s.duration >= 2)]
        turn, index = divmod(number, len(sources))
        size = _PHOTO if is_photo else "{}:{}".format(*wanted.size)
        picture = f"scale={size}:force_original_aspect_ratio=increase,crop={size},setsar=1"
        picture += f",hue=h={20 * turn}"
        if is_photo:
            options = "-vf", picture, "-frames:v", 1, "-q:v", 3, "-f", "mjpeg"
            run([FFMPEG, "-i", sources[index].path, *options, path])
            return
        picture = f"fps={FPS},{picture},format=yuv420p,{_BT709}"
        picture += f",{_TO_HLG}" * (wanted.kind == "phone HDR")
        preset = "fast" if wanted.height < 2160 else "veryfast"
        codec: tuple[object, ...] = "-preset", preset, "-sc_threshold", 0
        turned: tuple[object, ...] = ()
        if wanted.kind != "H.264":
            codec = "-c:v", "libx265", "-preset", "superfast"
            turned = "-display_rotation", 90, "-noautorotate"
        run([
            FFMPEG, "-stream_loop", -1, *turned, "-i", sources[index].path,
            "-f", "lavfi", "-i", f"anoisesrc=color=pink:amplitude=0.2:seed={number}",
            "-map", "0:v:0", "-map", "1:a", "-t", wanted.seconds, "-vf", picture, *codec,
            "-crf", 20, "-g", wanted.keyint, "-ac", 2, "-map_chapters", -1, "-f", "mp4", path,
        ])  # fmt: skip
