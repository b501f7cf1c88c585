"""Timing a command, or any work that another process does."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import psutil

FFMPEG: str = imageio_ffmpeg.get_ffmpeg_exe()
PRODUCT = sys.executable, "-m", "vtrans4style"


class Cost(NamedTuple):
    wall_s: float
    peak_mb: float = 0  # of the process and its children together; 0 if it was not watched


def watch(pid: int, work: Callable[[], object]) -> Cost:
    """The time that `work` takes, and the most memory that a process holds meanwhile."""
    peak, over = 0, threading.Event()

    def sample() -> None:
        nonlocal peak
        while not over.wait(0.1):
            with suppress(psutil.Error):
                family = [process := psutil.Process(pid), *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    threading.Thread(target=sample).start()
    start = time.perf_counter()
    try:
        work()
    finally:
        over.set()
    return Cost(time.perf_counter() - start, peak / 1e6)


def run(command: Sequence[object], home: Path | None = None) -> Cost:
    def work() -> None:
        _, messages = process.communicate()
        if process.returncode:
            raise RuntimeError(messages.decode())

    environment = {**os.environ, "VTRANS4STYLE_HOME": str(home or "")}
    process = subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    return watch(process.pid, work)


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (heading, ["---", *["---:"] * (len(heading) - 1)], *rows):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)
