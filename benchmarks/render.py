"""Time rendering beside chained xfade and MoviePy, each as a command from a cold start."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.measure import FFMPEG, PRODUCT, Cost, make_clips, run

CLIP_S, OVERLAP_S = 5, 0.5
RESTYLED = "pull_in", "left", "blur", "right", "pull_out", "down", "floodlight"


def xfade(clips: Sequence[Path], output: Path, crf: int = 20) -> list[object]:
    graph, picture, sound = [], "0:v", "0:a"
    for n in range(1, len(clips)):
        offset = n * (CLIP_S - OVERLAP_S)
        graph.append(f"[{picture}][{n}:v]xfade=fade:duration={OVERLAP_S}:offset={offset}[v{n}]")
        graph.append(f"[{sound}][{n}:a]acrossfade=d={OVERLAP_S}[a{n}]")
        picture, sound = f"v{n}", f"a{n}"
    return [
        FFMPEG, "-y", *(word for clip in clips for word in ("-i", clip)),
        "-filter_complex", ";".join(graph), "-map", f"[{picture}]", "-map", f"[{sound}]",
        "-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", crf, "-movflags", "+faststart",
        output,
    ]  # fmt: skip


def one_round(clips: Sequence[Path], folder: Path, *, moviepy: bool) -> Iterator[tuple[str, Cost]]:
    yield "FFmpeg, chained xfade", run(xfade(clips, folder / "xfade.mp4"))
    if moviepy:
        peer = sys.executable, "-m", "benchmarks.moviepy_peer"
        yield "MoviePy", run([*peer, folder / "moviepy.mp4", *clips])

    joins = range(len(clips) - 1)
    restyled = [RESTYLED[join % len(RESTYLED)] for join in joins]
    middle = len(joins) // 2
    changed = [*restyled[:middle], "circle_1", *restyled[middle + 1 :]]
    with tempfile.TemporaryDirectory() as home:
        for label, names, middle_s in (
            ("first", ["mix" for _ in joins], OVERLAP_S),
            ("another style", restyled, OVERLAP_S),
            ("one transition changed", changed, OVERLAP_S),
            ("one length changed", changed, 0.8),
        ):
            transitions = [{"name": name, "duration_s": OVERLAP_S} for name in names]
            transitions[middle]["duration_s"] = middle_s
            plan = {"clips": [{"path": str(clip)} for clip in clips], "transitions": transitions}
            (folder / "plan.json").write_text(json.dumps(plan))
            command = *PRODUCT, "render", folder / "plan.json", "-o", folder / f"{label}.mp4"
            yield f"`render`, {label}", run(command, Path(home))
    with tempfile.TemporaryDirectory() as home:
        plan["transitions"] = [{"name": "mix", "duration_s": OVERLAP_S} for _ in joins]
        (folder / "plan.json").write_text(json.dumps(plan))
        copy = *PRODUCT, "render", folder / "plan.json", "--copy", "-o", folder / "copy.mp4"
        yield "`render --copy`, first", run(copy, Path(home))
    with tempfile.TemporaryDirectory() as home:
        for label, style in (("first", "vlog"), ("another style", "influencer")):
            make = *PRODUCT, "make", *clips, "--style", style, "-o", folder / "made.mp4"
            yield f"`make`, {label}", run(make, Path(home))


def psnr(video: Path, reference: Path) -> str:
    """Outside the transitions, which each program eases in its own way."""
    plain = f"select='gte(mod(n,{30 * (CLIP_S - OVERLAP_S)}),{30 * OVERLAP_S})'"
    graph = f"[0:v]{plain}[a];[1:v]{plain}[b];[a][b]psnr"
    command = [FFMPEG, "-i", str(video), "-i", str(reference), "-lavfi", graph, "-f", "null", "-"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return f"{float(re.findall(r'average:([0-9.]+)', log)[-1]):.1f} dB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="a folder with videos to make the clips from")
    parser.add_argument("--clips", type=int, default=8)
    parser.add_argument("--height", type=int, default=720)
    parser.add_argument("--keyint", type=int, default=30, help="frames between the keyframes")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-moviepy", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clips = make_clips(
            options.footage,
            folder,
            count=options.clips,
            height=options.height,
            keyint=options.keyint,
        )
        rounds = [
            dict(one_round(clips, folder, moviepy=not options.no_moviepy))
            for _ in range(options.rounds)
        ]
        walls = {name: statistics.median(r[name].wall_s for r in rounds) for name in rounds[0]}
        print("| Work | Wall s | Speed against xfade | Peak MB |\n| --- | ---: | ---: | ---: |")
        for name, wall_s in walls.items():
            ratio, peak = walls["FFmpeg, chained xfade"] / wall_s, max(r[name][1] for r in rounds)
            print(f"| {name} | {wall_s:.2f} | {ratio:.2f}x | {peak:.0f} |")
        run(xfade(clips, folder / "lossless.mp4", crf=0))
        for video in (folder / "xfade.mp4", folder / "first.mp4"):
            quality = psnr(video, folder / "lossless.mp4")
            print(f"{video.name}: {video.stat().st_size / 1e6:.1f} MB, PSNR {quality}")


if __name__ == "__main__":
    main()
