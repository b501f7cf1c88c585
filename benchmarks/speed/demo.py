"""Time the demo as a visitor meets it, in Chromium, and load it with many visitors."""

import json
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import av
import psutil
from gradio_client import Client, handle_file

from benchmarks.measure import table
from benchmarks.speed.bench import Bench
from benchmarks.speed.inputs import USUAL, Clips
from tests.serving import Editor, chromium, demo

STYLES = "Vlog", "Anime", "Nature"

# Timed inside the page, from the visitor's event until the result is on it.
_STOPWATCH = """([event, done]) => {
    window.stopwatch = new Promise(resolve => document.addEventListener(event, () => {
        const start = performance.now(), ready = new Function(`return ${done}`);
        const seconds = () => (performance.now() - start) / 1000;
        const look = () => ready() ? resolve(seconds()) : setTimeout(look, 10);
        setTimeout(look, 10);
    }, {once: true, capture: true}));
}"""


def one_visit(browser: Any, url: str, clips: Sequence[Path]) -> Iterator[tuple[str, float]]:
    start = time.perf_counter()
    editor = Editor(browser, url)
    editor.playing(".leader")
    yield "Opening the page, to an example playing", time.perf_counter() - start
    page = editor.page

    def settle() -> None:
        """Wait for the preview, and stop the videos: this browser shares the server's cores."""
        editor.playing(".leader")
        page.evaluate("document.querySelectorAll('video').forEach(video => video.pause())")
        page.wait_for_timeout(500)

    settle()
    named = f"document.querySelector('.clip span').textContent == {json.dumps(clips[0].name)}"
    page.evaluate(_STOPWATCH, ["change", named])
    start = time.perf_counter()
    editor.add(*clips)
    yield "Upload, to the plan", page.evaluate("stopwatch")
    editor.playing(".leader")
    yield "Upload, to both previews playing", time.perf_counter() - start
    for number, style in enumerate(STYLES, 1):
        settle()
        plotted = (
            f"document.querySelector('#cosine .ytitle')?.textContent.endsWith('{style.lower()}')"
        )
        mapped = f"document.querySelector('#map').textContent.includes('{style.lower()} (target)')"
        page.evaluate(_STOPWATCH, ["click", f"{plotted} && {mapped}"])
        editor.choose(style)
        yield "Another style, to its plan and plots", page.evaluate("stopwatch")
        settle()
        video = "document.querySelector('.join-loop')"
        shown = json.dumps(page.evaluate(f"{video}?.src"))
        page.evaluate(
            _STOPWATCH, ["click", f"{video}?.readyState > 1 && {video}.currentSrc != {shown}"]
        )
        editor.select("join", number)
        yield "Selecting a join, to its preview", page.evaluate("stopwatch")
    editor.close()


def time_page(folder: Path, clips: Sequence[Path], rounds: int) -> None:
    times: dict[str, list[float]] = {}
    with demo(folder / "page") as server, chromium() as browser:
        list(one_visit(browser, server.url, clips))  # warms the app
        for _ in range(rounds):
            for entry in folder.glob("page/demo/cache/*"):
                entry.unlink(missing_ok=True)
            for name, seconds in one_visit(browser, server.url, clips):
                times.setdefault(name, []).append(seconds)
    rows = ([name, statistics.median(each), max(each)] for name, each in times.items())
    table(["Step", "Median s", "Slowest s"], rows)


def make(client: Client, clips: Sequence[Path], style: str) -> None:
    """One call, checked against its own plan."""
    video, saved = client.predict([handle_file(clip) for clip in clips], style, api_name="/make")
    plan = json.loads(Path(saved).read_text(encoding="utf-8"))
    seconds = sum(clip["end_s"] for clip in plan["clips"])
    seconds -= sum(join["duration_s"] for join in plan["transitions"])
    with av.open(video) as file:
        assert file.streams.video[0].frames == round(30 * seconds)
    assert [clip["path"] for clip in plan["clips"]] == [clip.name for clip in clips]
    Path(video).unlink()


def load(home: Path, clips: Sequence[Path], renders: int) -> None:
    def visit(number: int) -> None:
        client = Client(server.url, verbose=False, download_files=home / str(number))
        make(
            client,
            [*clips[number % len(clips) :], *clips[: number % len(clips)]],
            STYLES[number % 3],
        )
        client.close()

    with demo(home) as server:
        start = time.perf_counter()
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(visit, range(8)))
        print(f"\nEight `/make` calls at once, all right, in {time.perf_counter() - start:.0f} s")
        client = Client(server.url, verbose=False, download_files=home)
        for number in range(1, renders + 1):
            for entry in home.glob("demo/cache/*"):  # so that every call does all the work
                entry.unlink(missing_ok=True)
            make(client, [clips[(number + n) % len(clips)] for n in (0, 1)], STYLES[number % 3])
            if number % 20 == 0 or number == 1:
                megabytes = psutil.Process(server.pid).memory_info().rss / 1e6
                print(f"After {number} more: {megabytes:.0f} MB", flush=True)


def measure(bench: Bench) -> None:
    time_page(bench.folder, bench.inputs.clips(USUAL), bench.rounds)
    load(bench.folder / "load", bench.inputs.clips(Clips(8, 360)), renders=100)
