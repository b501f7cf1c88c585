"""The three ways to call the product, and the rounds in which it is timed beside its peers."""

import multiprocessing
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
from gradio_client import Client, handle_file

import vtrans4style
from benchmarks.measure import PRODUCT, Cost, run, table, watch
from benchmarks.speed.inputs import Clips, Inputs
from tests.serving import demo

Timings = Iterable[tuple[str, Cost]]
_WARM_UP = Clips(2, 180)


class Bench(ExitStack):
    def __init__(self, inputs: Inputs, rounds: int, only: str) -> None:
        super().__init__()
        self.inputs = inputs
        self.rounds = rounds
        self._only = only
        self._root = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder = self._root  # a new one for each round
        self._home = self._root / "home"

    def compare[Case](
        self,
        title: str,
        one_round: Callable[["Bench", Case], Timings],
        cases: Sequence[Case],
        *,
        peer: str | None = None,
        repeated: Sequence[Case] = (),
    ) -> None:
        """Print a column for each case. The `repeated` ones get the median of several rounds."""
        columns: dict[str, dict[str, list[Cost]]] = {}
        for case in (each for each in cases if self._only in str(each)):
            costs = columns[str(case)] = {}
            for _ in range(self.rounds if case in repeated else 1):
                with tempfile.TemporaryDirectory(dir=self._root) as name:
                    self.folder = Path(name)
                    self.forget()
                    for work, cost in one_round(self, case):
                        costs.setdefault(work, []).append(cost)
                        print(f"{case}: {work}: {_cell([cost], None)}", file=sys.stderr)
        works = dict.fromkeys(w for c in sorted(columns.values(), key=len)[::-1] for w in c)
        rows = ([w, *(_cell(c.get(w), c.get(peer or "")) for c in columns.values())] for w in works)
        table([title, *columns], rows)

    def forget(self) -> None:
        """The next call finds no cache."""
        self._home = Path(tempfile.mkdtemp(dir=self.folder))

    def command(self, *words: object) -> Cost:
        """From a cold start."""
        return run([*PRODUCT, *words], self._home)

    def python(self, function: Callable[..., object], *arguments: object) -> Cost:
        """In a process that has already loaded its libraries."""
        pool, pid = self._python
        return watch(pid, lambda: pool.submit(_at_home, self._home, function, *arguments).result())

    def demo_make(self, clips: Sequence[Path], style: str, *, first: bool) -> Cost:
        """With the upload and the download."""
        client, server = self._demo
        for entry in self._root.glob("server/demo/cache/*") if first else ():
            entry.unlink(missing_ok=True)
        files = list(map(handle_file, clips))
        server.resume()
        try:
            return watch(server.pid, lambda: client.predict(files, style, api_name="/make"))
        finally:
            server.suspend()  # even idle, it would take some time from the other programs

    @cached_property
    def _python(self) -> tuple[ProcessPoolExecutor, int]:
        pool = self.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
        clips = self.inputs.clips(_WARM_UP)
        pool.submit(_at_home, self._root / "warm", make, clips, "vlog", self._root).result()
        return pool, pool.submit(os.getpid).result()

    @cached_property
    def _demo(self) -> tuple[Any, psutil.Process]:
        server = self.enter_context(demo(self._root / "server", clips=100, side=2160))
        client = Client(server.url, verbose=False, download_files=self._root)
        self.callback(client.close)
        process = psutil.Process(server.pid)
        self.callback(process.resume)
        while process.cpu_percent(2) > 40:  # it is preparing its first example
            pass
        return client, process


def make(clips: Sequence[Path], style: str, folder: Path) -> None:
    vtrans4style.render(vtrans4style.recommend(clips, style), folder / "python.mp4")


def _at_home(home: Path, function: Callable[..., object], *arguments: object) -> None:
    os.environ["VTRANS4STYLE_HOME"] = str(home)
    function(*arguments)


def _cell(costs: Sequence[Cost] | None, peer: Sequence[Cost] | None) -> str:
    if not costs:
        return ""
    wall_s, peak_mb = statistics.median(c.wall_s for c in costs), max(c.peak_mb for c in costs)
    parts = [f"{wall_s:.3g} s", *[f"{peak_mb:,.0f} MB"] * (peak_mb > 0 and wall_s > 0.5)]
    if peer and peer is not costs:
        parts.insert(0, f"**{statistics.median(c.wall_s for c in peer) / wall_s:.3g}x**")
    return ", ".join(parts)
