"""Six versions of one set, beside one FFmpeg command that makes six."""

from benchmarks.measure import run
from benchmarks.speed.bench import Bench, Timings
from benchmarks.speed.ffmpeg_peer import xfade
from benchmarks.speed.inputs import USUAL, Clips
from benchmarks.speed.rendering import write_plan

_PEER = "FFmpeg, one command"
_EFFECTS = "fade", "wipeleft", "slideleft", "circleopen", "fadeblack", "zoomin"
_STUDY = """
design = "favourite"
styles = ["anime"]
conditions = ["refined", "unsteered", "autotransition", "random", "cuts", "person"]
[[sets]]
plan = "plan.json"
"""


def measure(bench: Bench) -> None:
    bench.compare("Six versions", one_round, (Clips(3, 360), USUAL), peer=_PEER)


def one_round(bench: Bench, kind: Clips) -> Timings:
    clips, folder = bench.inputs.clips(kind), bench.folder
    yield _PEER, run(xfade(clips, kind, {folder / f"{name}.mp4": name for name in _EFFECTS}))
    write_plan(clips, [("mix", "left", "circle_1")[n % 3] for n in range(len(clips) - 1)], folder)
    (file := folder / "study.toml").write_text(_STUDY)
    yield "`study create`", bench.command("study", "create", file, "-o", folder / "study")
    assert len(list(folder.glob("study/stimuli/*.mp4"))) == len(_EFFECTS)
