"""Judge a model's recommendations on footage that its training never saw."""

import argparse
import tempfile
import time
from collections.abc import Sequence
from itertools import combinations, pairwise, permutations
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.measure import table
from benchmarks.quality.joins import Sample, moving_samples, real_samples
from core.common.cache import Cache
from core.model.inference import Model, open_model
from core.model.manifest import STARTER, Style
from core.recommend.search import Choices, Search
from core.recommend.settings import Settings
from core.training.starter.footage import split_footage
from core.training.starter.rules import CONTINUES, OPPOSES

Edit = Sequence[Sample]
Names = list[str]


def choose(model: Model, edit: Edit, settings: Settings) -> tuple[Names, Names]:
    """The transitions before and after the refinement."""

    def names(choices: Choices) -> Names:
        return [model.manifest.classes[kind] for kind in choices.classes if kind is not None]

    search = Search(model, [sample.features for sample in edit], settings)
    return names(search.decode()), names(search.refine())


def cosine(model: Model, names: Names, style: Style) -> float:
    total = model.class_embeddings[[model.manifest.classes.index(name) for name in names]].sum(0)
    vector = model.style_embeddings[model.manifest.styles.index(style)]
    return float(total @ vector / np.linalg.norm(total))


def opposed(edit: Edit, names: Names) -> int:
    """Joins whose transition opposes a planted move or, on real footage, a measured one."""
    count = 0
    for (a, b), name in zip(pairwise(edit), names, strict=True):
        moves = a.move or a.features.tail.move, b.move or b.features.head.move
        count += any(name in OPPOSES.get(move or "", ()) for move in moves)
    return count


def report_moves(model: Model, moving: list[Sample]) -> None:
    rows = []
    for move, expected in CONTINUES.items():
        alike = [sample for sample in moving if sample.move == move]
        pairs = list(permutations(alike, 2))[::3]
        runs = [alike[start : start + 8] for start in range(0, len(alike) - 7, 4)]
        row: list[object] = [move]
        against = 0
        for edits in (pairs, runs):
            chosen = [choose(model, edit, Settings())[1] for edit in edits]
            names = [name for each in chosen for name in each]
            row.append(f"{names.count(expected) / len(names):.1%} of {len(names)}")
            against += sum(map(opposed, edits, chosen))
        rows.append([*row, against])
    table(["Both shots move", "Continued, in pairs", "In runs of 8 clips", "Opposed"], rows)


def report_styles(model: Model, edits: list[Edit]) -> None:
    styles = model.manifest.styles
    plain = [choose(model, edit, Settings())[1] for edit in edits]
    results = {style: [choose(model, edit, Settings(style)) for edit in edits] for style in styles}
    refined = {style: [after for _, after in results[style]] for style in styles}
    rows = []
    for style in styles:
        steered = [before for before, _ in results[style]]
        scores = [
            mean(cosine(model, n, style) for n in stage)
            for stage in (plain, steered, refined[style])
        ]
        repeat = max(cosine(model, [name], style) for name in model.manifest.classes)
        kinds = [len(set(names)) for names in refined[style]]
        told = [max(styles, key=lambda s: cosine(model, n, s)) == style for n in refined[style]]
        against = sum(map(opposed, edits, refined[style]))
        distinct = len(set(map(tuple, refined[style])))
        variety = f"{min(kinds)} / {mean(kinds):.1f}"
        rows.append([style.name, *scores, repeat, variety, f"{mean(told):.0%}", against, distinct])
    heading = "Style", "Unsteered", "Steered", "Steered and refined", "Best single repeat"
    table([*heading, "Kinds, least / mean", "Told apart", "Opposed", "Different plans"], rows)
    apart = [
        sum(x != y for x, y in zip(one, other, strict=True))
        for a, b in combinations(styles, 2)
        for one, other in zip(refined[a], refined[b], strict=True)
    ]
    print(f"\nTwo styles differ at {min(apart)} joins at least, and {mean(apart):.1f} on average.")
    kinds = [len(set(names)) for names in plain]
    print(f"Unsteered: {min(kinds)} kinds at least, {mean(kinds):.1f} on average;", end=" ")
    print(f"{sum(map(opposed, edits, plain))} opposed of {7 * len(edits)} joins.")


def report_presets(model: Model, edits: list[Edit]) -> None:
    styles = model.manifest.styles
    rows = []
    for preset in ("paper", "default"):
        scores, seconds, against = [], 0.0, 0
        for edit, style in zip(edits, styles * len(edits), strict=False):
            start = time.perf_counter()
            stages = choose(model, edit, Settings(style, preset=preset))
            seconds += time.perf_counter() - start
            scores.append([*(cosine(model, n, style) for n in stages), len(set(stages[1]))])
            against += opposed(edit, stages[1])
        steered, refined, kinds = np.mean(scores, axis=0)
        figures = f"{seconds / len(edits):.3f}", f"{steered:.3f}", f"{refined:.3f}", f"{kinds:.1f}"
        rows.append([preset, *figures, against])
    table(["Preset", "Seconds", "Steered", "Steered and refined", "Kinds", "Opposed"], rows)


def draw_edits(real: list[Sample], moving: list[Sample], count: int) -> list[Edit]:
    """Edits of 8 clips. Every other one draws from the planted moves too."""
    random = np.random.default_rng(1)
    pools = [real if number % 2 else real + moving for number in range(count)]
    return [[pool[i] for i in random.choice(len(pool), 8, replace=len(pool) < 8)] for pool in pools]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="the folder that the model was built from")
    parser.add_argument("--model", type=Path, default=STARTER)
    parser.add_argument("--side", choices=("test", "validation"), default="test")
    parser.add_argument("--edits", type=int, default=100)
    parser.add_argument("--paper-edits", type=int, default=5, help="each takes about a minute")
    options = parser.parse_args()
    model = open_model(options.model)
    with tempfile.TemporaryDirectory() as scratch:
        cache = Cache(Path(scratch) / "cache")
        footage = split_footage(options.footage, cache, print)[options.side]
        if seen := set(footage.groups) & set(model.manifest.training["footage"]["train"]["groups"]):
            parser.error(f"the model was trained on {', '.join(sorted(seen))}")
        real = real_samples(footage, model, cache)
        moving = moving_samples(footage, model, cache, Path(scratch), per_move=24)
    edits = draw_edits(real, moving, options.edits)
    report_moves(model, moving)
    report_styles(model, edits)
    if options.paper_edits:
        report_presets(model, edits[: options.paper_edits])


if __name__ == "__main__":
    main()
