"""Six versions of one set, beside one FFmpeg command: python -m benchmarks.study FOOTAGE/clips"""

import argparse
import json
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import FFMPEG, PRODUCT, make_clips, run, table
from benchmarks.render import CLIP_S, OVERLAP_S

_EFFECTS = "fade", "wipeleft", "slideleft", "circleopen", "fadeblack", "zoomin"
_CONDITIONS = "refined", "unsteered", "autotransition", "random", "cuts", "person"


def six_xfades(clips: Sequence[Path], folder: Path) -> list[object]:
    """Each clip is decoded once, and the sound is mixed once."""
    count, versions = len(clips), range(len(_EFFECTS))
    graph = [f"[{n}:v]split=6" + "".join(f"[c{n}_{v}]" for v in versions) for n in range(count)]
    sound, outputs = "0:a", list[object]()
    for n in range(1, count):
        graph.append(f"[{sound}][{n}:a]acrossfade=d={OVERLAP_S}[{(sound := f'a{n}')}]")
    graph.append(f"[{sound}]asplit=6" + "".join(f"[s{v}]" for v in versions))
    for v, effect in enumerate(_EFFECTS):
        picture = f"c0_{v}"
        for n in range(1, count):
            fade = f"xfade={effect}:duration={OVERLAP_S}:offset={n * (CLIP_S - OVERLAP_S)}"
            graph.append(f"[{picture}][c{n}_{v}]{fade}[{(picture := f'v{n}_{v}')}]")
        outputs += ["-map", f"[{picture}]", "-map", f"[s{v}]", "-pix_fmt", "yuv420p"]
        outputs += ["-preset", "veryfast", "-crf", 20, folder / f"xfade{v}.mp4"]
    inputs = (word for clip in clips for word in ("-i", clip))
    return [FFMPEG, "-y", *inputs, "-filter_complex", ";".join(graph), *outputs]


def write_study(clips: Sequence[Path], folder: Path) -> Path:
    joins = [{"name": ("mix", "left", "circle_1")[n % 3]} for n in range(len(clips) - 1)]
    plan = {"clips": [{"path": str(clip)} for clip in clips], "transitions": joins}
    (folder / "person.json").write_text(json.dumps(plan))
    lines = 'design = "favourite"', 'styles = ["anime"]', f"conditions = {list(_CONDITIONS)}"
    (file := folder / "study.toml").write_text(
        "\n".join([*lines, '[[sets]]\nplan = "person.json"'])
    )
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        clips = make_clips(options.footage, folder := Path(name))
        file, theirs, ours = write_study(clips, folder), [], []
        for number in range(options.rounds):
            theirs.append(run(six_xfades(clips, folder)))
            create = *PRODUCT, "study", "create", file, "-o", (out := folder / f"study{number}")
            ours.append(run(create, folder / f"home{number}"))
            assert len(list(out.glob("stimuli/*.mp4"))) == len(_EFFECTS)
    walls = [statistics.median(cost.wall_s for cost in costs) for costs in (theirs, ours)]
    rows = zip(("FFmpeg, one command", "`study create`"), walls, (theirs, ours), strict=True)
    table(
        ["Six versions", "Wall s", "Speed", "Peak MB"],
        [
            [name, wall, f"{walls[0] / wall:.2f}x", round(costs[0].peak_mb)]
            for name, wall, costs in rows
        ],
    )


if __name__ == "__main__":
    main()
