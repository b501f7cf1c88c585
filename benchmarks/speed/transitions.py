"""Drawing each transition at 1080p on one thread, beside xfade where it has the same effect."""

import statistics
import time
from collections import defaultdict
from contextlib import closing
from fractions import Fraction
from itertools import product
from pathlib import Path

import cv2

from benchmarks.measure import FFMPEG, run, table
from benchmarks.speed.bench import Bench
from benchmarks.speed.inputs import FPS, Clips
from core.common.cache import Cache
from core.edit.timeline import whole_video
from core.edit.transitions.catalog import TRANSITIONS, progress
from core.media.picture import Picture
from core.media.probe import probe
from core.media.reader import ShotReader
from core.render.workers import tune_allocator

_CLIPS = Clips(2, 1080)
_N_FRAMES = 60
_XFADE = {
    "mix": "fade",
    "black_fade": "fadeblack",
    "white_flash": "fadewhite",
    "left": "slideleft",
    "right": "slideright",
    "down": "slidedown",
    "circle_1": "circleopen",
    "circle_2": "circleclose",
    "clock_wipe": "radial",
    "pull_in": "zoomin",
    "blur": "hblur",
    "open": "horzopen",
    "squeeze": "squeezev",
}


def measure(bench: Bench) -> None:
    clips = bench.inputs.clips(_CLIPS)
    a, b = (_first_frame(clip, Cache(bench.folder / "cache")) for clip in clips)
    cv2.setNumThreads(1)
    tune_allocator()  # as `render` does
    times: dict[str, list[float]] = defaultdict(list)
    for _, (name, transition) in product(range(bench.rounds), TRANSITIONS.items()):
        start = time.perf_counter()
        for index in range(_N_FRAMES):
            transition.draw(a, b, progress(index, _N_FRAMES))
        times[name].append(1000 * (time.perf_counter() - start) / _N_FRAMES)
        if name in _XFADE:
            times[f"xfade {name}"].append(_xfade_ms(clips, _XFADE[name]))
    usual, rows = {name: statistics.median(each) for name, each in times.items()}, []
    for name in TRANSITIONS:
        ours, peer = usual[name], usual.get(f"xfade {name}")
        rows.append([f"`{name}`", ours, *([peer, f"{peer / ours:.1f}x"] if peer else ["", ""])])
    table(["Transition", "ms a frame", "xfade's ms", "Speed"], rows)


def _first_frame(clip: Path, cache: Cache) -> Picture:
    with closing(ShotReader(whole_video(probe(clip, cache)), _CLIPS.size, Fraction(FPS))) as reader:
        return reader.frame(0)


def _xfade_ms(clips: list[Path], effect: str) -> float:
    """On two frames that are held in memory, less the time to start and to decode those."""

    def seconds(count: int) -> float:
        held = f"trim=end_frame=1,loop={count}:1,setpts=N/{FPS}/TB,fps={FPS}"
        graph = f"[0:v]{held}[a];[1:v]{held}[b];[a][b]xfade={effect}:{count / FPS}:0"
        inputs = "-i", clips[0], "-i", clips[1], "-filter_complex_threads", 1
        output = "-an", "-frames:v", count, "-f", "null", "-"
        return run([FFMPEG, *inputs, "-filter_complex", graph, *output]).wall_s

    return 1000 * (seconds(_N_FRAMES + 1) - seconds(1)) / _N_FRAMES
