"""Importing, training and evaluating, on generated videos with a planted rule."""

from benchmarks.speed.bench import Bench, Timings
from tests.planted import write_dataset


def measure(bench: Bench) -> None:
    bench.compare("Videos", one_round, (100,))


def one_round(bench: Bench, count: int) -> Timings:
    folder, model = bench.folder, bench.folder / "model"
    file = write_dataset(folder, "both", count, seed=7)
    yield "`data import`", bench.command("data", "import", file, "--videos", folder / "videos")
    yield "`train`", bench.command("train", "-o", model)
    yield "`evaluate`", bench.command("evaluate", "--model", model, "-o", folder / "report.html")
