"""The commands that watch a whole video, beside two other detectors of cuts."""

from pathlib import Path
from typing import NamedTuple

import vtrans4style
from benchmarks.detect_peers import peer_command
from benchmarks.measure import run
from benchmarks.speed.bench import Bench, Timings
from benchmarks.speed.inputs import Clips


class Video(NamedTuple):
    seconds: int
    height: int

    def __str__(self) -> str:
        return f"{self.seconds:,} s at {self.height}p"


_MINUTE, _HOUR = Video(60, 720), Video(3600, 360)


def measure(bench: Bench) -> None:
    bench.compare("Detecting", detecting, (Video(10, 360), _MINUTE, _HOUR), peer="TransNetV2")
    bench.compare("Watching", watching, (Video(10, 360), _MINUTE))


def detecting(bench: Bench, case: Video) -> Timings:
    video = _video(bench, case)
    for peer in ["TransNetV2"] * (case != _HOUR) + ["PySceneDetect"]:
        yield peer, run(peer_command(peer, video, bench.folder / "found.json"))
    yield "`detect`", bench.command("detect", video)
    yield "`detect` again", bench.command("detect", video)
    if case != _HOUR:
        bench.forget()
        yield "Python", bench.python(_detect, video)


def watching(bench: Bench, case: Video) -> Timings:
    video, output = _video(bench, case), bench.folder / "restyled.mp4"
    for turn, style in (("first", "vlog"), ("another style", "anime")):
        yield f"`restyle`, {turn}", bench.command("restyle", video, "--style", style, "-o", output)
    for command in (("learn-style", "mine"), ("moments",), ("gestures",), ("data", "add")):
        bench.forget()
        yield f"`{' '.join(command).removesuffix(' mine')}`", bench.command(*command, video)


def _video(bench: Bench, case: Video) -> Path:
    return bench.inputs.joined(Clips(case.seconds // 5, case.height))


def _detect(video: Path) -> None:
    vtrans4style.detect(video)
