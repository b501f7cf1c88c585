"""Rendering, beside chained xfade, MoviePy, and a bare decode and encode."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import FFMPEG, run
from benchmarks.speed.bench import Bench, Timings, make
from benchmarks.speed.ffmpeg_peer import OVERLAP_S, bare, xfade
from benchmarks.speed.inputs import FPS, MANY, SMALL, USUAL, Clips

_PEER = "FFmpeg, chained xfade"
_RESTYLED = "pull_in", "left", "blur", "right", "pull_out", "down", "floodlight"
_STYLES = {"first": "vlog", "another style": "influencer"}
_KINDS = (
    Clips(8, 720, keyint=250),
    Clips(2, 2160),
    Clips(3, 1080, "phone HEVC"),
    Clips(2, 1080, "phone HDR"),
    Clips(8, 1080, "photos"),
)


def measure(bench: Bench) -> None:
    sizes = SMALL, USUAL, Clips(40, 720), MANY
    bench.compare("Rendering", one_round, sizes, peer=_PEER, repeated=(SMALL, USUAL))
    bench.compare("Rendering", one_round, _KINDS, peer=_PEER)


def one_round(bench: Bench, kind: Clips) -> Timings:
    clips, folder = bench.inputs.clips(kind), bench.folder
    yield _PEER, run(xfade(clips, kind, {folder / "xfade.mp4": "fade"}))

    def render(names: Sequence[str], *options: str) -> list[object]:
        return ["render", write_plan(clips, names, folder), *options, "-o", folder / "ours.mp4"]

    mixes = ["mix"] * (len(clips) - 1)
    restyled = [_RESTYLED[join % len(_RESTYLED)] for join in range(len(mixes))]
    yield "`render`, first", bench.command(*render(mixes))
    if kind == USUAL:
        yield "FFmpeg, bare decode and encode", run(bare(clips, kind, folder / "bare.mp4"))
        peer = sys.executable, "-m", "benchmarks.speed.moviepy_peer"
        yield "MoviePy", run([*peer, folder / "moviepy.mp4", *clips])
        _print_quality(clips, kind, folder)
    yield "`render`, another style", bench.command(*render(restyled))
    restyled[len(restyled) // 2] = "circle_1"
    yield "`render`, one transition changed", bench.command(*render(restyled))
    if kind.kind == "H.264" and kind.keyint <= FPS:
        bench.forget()
        yield "`render --copy`, first", bench.command(*render(mixes, "--copy"))
    bench.forget()
    for turn, style in _STYLES.items():
        words = "make", *clips, "--style", style, "-o", folder / "made.mp4"
        yield f"`make`, {turn}", bench.command(*words)
    if kind in (SMALL, USUAL, MANY):
        bench.forget()
        for turn, style in _STYLES.items():
            yield f"Python, {turn}", bench.python(make, clips, style, folder)
        for turn, style in _STYLES.items():
            yield f"Demo's `/make`, {turn}", bench.demo_make(clips, style, first=turn == "first")


def write_plan(clips: Sequence[Path], names: Sequence[str], folder: Path) -> Path:
    joins = [{"name": name, "duration_s": OVERLAP_S} for name in names]
    plan = {"clips": [{"path": str(clip)} for clip in clips], "transitions": joins}
    (path := folder / "plan.json").write_text(json.dumps(plan))
    return path


def _print_quality(clips: Sequence[Path], kind: Clips, folder: Path) -> None:
    """Against a lossless edit, outside the transitions, which each program eases in its own way."""
    if (lossless := folder.parent / "lossless.mp4").exists():  # one round is enough
        return
    run(xfade(clips, kind, {lossless: "fade"}, crf=0))
    plain = f"select='gte(mod(n,{FPS * (kind.seconds - OVERLAP_S)}),{FPS * OVERLAP_S})'"
    graph = "-lavfi", f"[0:v]{plain}[a];[1:v]{plain}[b];[a][b]psnr", "-f", "null", "-"
    for video in (folder / "xfade.mp4", folder / "ours.mp4"):
        command = [FFMPEG, "-i", str(video), "-i", str(lossless), *graph]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        psnr = float(re.findall(r"average:([0-9.]+)", log)[-1])
        print(f"{kind}, {video.stem}: {video.stat().st_size / 1e6:.1f} MB, PSNR {psnr:.1f} dB")
