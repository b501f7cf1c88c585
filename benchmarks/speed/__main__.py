"""Time every feature through each way of calling it. Bold figures are speed against a peer."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.inputs import Inputs

PARTS = (
    "rendering",
    "studies",
    "transitions",
    "recommending",
    "watching",
    "demo",
    "labelling",
    "training",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path, help="a folder that keeps the clips made from it")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", default="", help="the columns whose heading holds this text")
    parser.add_argument("--rounds", type=int, default=3, help="of the small and the usual inputs")
    parser.add_argument("--side", choices=("test", "train"), default="test", help="tune on train")
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)
    inputs = Inputs(options.footage.resolve(), options.side, options.work.resolve())
    for part in options.parts:
        with Bench(inputs, options.rounds, options.only) as bench:
            import_module(f"benchmarks.speed.{part}").measure(bench)


if __name__ == "__main__":
    main()
