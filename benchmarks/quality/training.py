"""Training on generated datasets: python -m benchmarks.quality.training rules | scale"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.measure import PRODUCT, Cost, run, table
from tests.planted import write_dataset

_SEED = 7  # no setting was chosen on these datasets
_RUNS = [
    *((rule, 100, ()) for rule in ("tint", "stripes", "corner", "both")),
    ("both", 50, ()),
    ("previous", 100, ()),
    ("sound", 100, ("--sound",)),
    ("sound", 100, ()),
    ("shuffled", 100, ()),
]


def imported(folder: Path, rule: str, count: int) -> Cost:
    file = write_dataset(folder, rule, count, seed=_SEED)
    return run([*PRODUCT, "data", "import", file, "--videos", folder / "videos"], folder / "home")


def trained(folder: Path, *options: str) -> tuple[Cost, dict[str, Any]]:
    cost = run([*PRODUCT, "train", "-o", folder / "model", *options], folder / "home")
    return cost, json.loads((folder / "model" / "model.json").read_text())["training"]["held_out"]


def rules(root: Path) -> None:
    rows = []
    for number, (rule, count, options) in enumerate(_RUNS):
        imported(folder := root / str(number), rule, count)
        cost, scores = trained(folder, *options)
        evaluate = "evaluate", "--quick", "--model", folder / "model", "-o", folder / "report.html"
        run([*PRODUCT, *evaluate], folder / "home")
        methods = json.loads((folder / "report.json").read_text())["methods"]
        recalls = [
            scores["before"],
            *methods["vtrans4style"].values(),
            *(methods[name]["free_running"] for name in ("autotransition", "frequency")),
        ]
        shares = (f"{each['recall_at_1']:.0%}" for each in recalls)
        rows.append([" ".join((rule, *options)), count, round(cost.wall_s), *shares])
    methods = "Starter", "Trained", "Teacher-forced", "AutoTransition", "Frequency"
    table(["Rule", "Videos", "Training s", *methods], rows)


def scale(root: Path) -> None:
    rows = []
    for count in (600, 6000):
        importing = imported(folder := root / str(count), "both", count)
        cost, scores = trained(folder)
        disk = sum(path.stat().st_size for path in (folder / "home" / "features").iterdir()) / 1e6
        costs = map(round, (importing.wall_s, cost.wall_s, cost.peak_mb, disk))
        rows.append([count, *costs, f"{scores['after']['recall_at_1']:.1%}"])
    table(["Videos", "Import s", "Training s", "Peak MB", "Features MB", "Recall@1"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("rules", "scale"))
    with tempfile.TemporaryDirectory() as name:
        (rules if parser.parse_args().part == "rules" else scale)(Path(name))
