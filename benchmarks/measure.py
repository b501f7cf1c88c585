"""Timing a command, and making the clips to time it on."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import psutil

from core.cache import Cache
from core.errors import MediaError
from core.media.probe import probe

FFMPEG: str = imageio_ffmpeg.get_ffmpeg_exe()
_TAGS = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"
PRODUCT = sys.executable, "-m", "vtrans4style"


class Cost(NamedTuple):
    wall_s: float
    peak_mb: float  # of the process and its children together
    cpu_s: float


def run(command: Sequence[object], home: Path | None = None) -> Cost:
    environment = {**os.environ, "VTRANS4STYLE_HOME": str(home or "")}
    peak, over = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not over.wait(0.1):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    start = time.perf_counter()
    process = psutil.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    watcher = threading.Thread(target=watch)
    watcher.start()
    messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start
    over.set()
    watcher.join()
    if status:
        raise RuntimeError(messages.decode())
    peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return Cost(wall_s, peak / 1e6, usage.ru_utime + usage.ru_stime)


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (heading, ["---", *["---:"] * (len(heading) - 1)], *rows):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|")


def make_clips(
    footage: Path, folder: Path, *, count: int = 8, height: int = 720, keyint: int = 30
) -> list[Path]:
    """Clips of 5 s at 30 fps with sound, from the largest videos under `footage`."""
    sources = []
    for path in sorted(footage.rglob("*")):
        with suppress(MediaError):
            if (source := probe(path, Cache(folder / "probes"))).duration >= 2:
                sources.append(source)
    if not sources:
        sys.exit(f"{footage}: holds no video of 2 s or more")
    sources.sort(key=lambda source: -source.size[0] * source.size[1])
    size = f"{height * 16 // 9}:{height}"
    clips = [folder / f"{keyint}_{number}.mp4" for number in range(count)]
    for number, clip in enumerate(clips):
        turn, index = divmod(number, len(sources))
        picture = f"fps=30,scale={size}:force_original_aspect_ratio=increase,crop={size},setsar=1"
        run([
            FFMPEG, "-stream_loop", -1, "-i", sources[index].path,
            "-f", "lavfi", "-i", f"anoisesrc=color=pink:amplitude=0.2:seed={number}",
            "-map", "0:v:0", "-map", "1:a", "-t", 5, "-vf", f"{picture},hue=h={20 * turn},{_TAGS}",
            "-pix_fmt", "yuv420p", "-preset", "fast", "-crf", 20, "-g", keyint, "-sc_threshold", 0,
            "-ac", 2, "-map_chapters", -1, clip,
        ])  # fmt: skip
    return clips
