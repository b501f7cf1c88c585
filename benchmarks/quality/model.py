"""Judge a model's recommendations on real clips that its training never saw."""

import argparse
import functools
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import mean

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe

from benchmarks.measure import table
from benchmarks.quality.joins import moving_clips
from core.common.arrays import Array
from core.common.cache import Cache
from core.edit.plan import Clip, Output
from core.edit.timeline import Timeline, open_shots
from core.edit.transitions.catalog import CUT
from core.media.source import Shot
from core.model.features.extract import Features, extract_features
from core.model.features.joins import CONTINUES, OPPOSES
from core.model.inference import Model, open_model
from core.model.manifest import STARTER, Style
from core.recommend.decoding import Classes
from core.recommend.joins import recommend_for
from core.recommend.search import reach_style, search
from core.recommend.settings import Settings
from core.recommend.target import target_of
from core.training.starter.footage import split_footage
from core.training.starter.rules import transition_probabilities

Edit = Sequence[Clip]
Names = list[str]
Method = Callable[[Edit, Style], Names]

_CLIPS = 8  # in an edit
_TRIM_S = 0.1


@dataclass(frozen=True, eq=False)
class Bench:
    model: Model
    cache: Cache
    planted: dict[Clip, str]  # the true move of each clip that was filmed with one

    @functools.cache  # noqa: B019 (there is only one)
    def read(self, clip: Clip) -> tuple[Shot, Features]:
        (shot,) = open_shots([clip], self.cache)
        return shot, extract_features(shot, self.model.extractor, self.cache)

    def timeline(self, edit: Edit, style: Style) -> Timeline:
        shots, features = zip(*map(self.read, edit), strict=True)
        given = self.model, Settings(style), Output(), self.cache
        return recommend_for(edit, shots, features, *given).timeline

    def recommend(self, edit: Edit, style: Style) -> Names:
        return [join.name for join in self.timeline(edit, style).plan.transitions]

    def nearest_style(self, names: Names) -> Style | None:
        classes = self.model.manifest.classes
        if not (kinds := [classes.index(name) for name in names if name != CUT]):
            return None
        total = self.model.class_embeddings[kinds].sum(0)
        return self.model.manifest.styles[int((self.model.style_embeddings @ total).argmax())]

    def moves(self, edit: Edit) -> list[tuple[str | None, str | None]]:
        """Return the two moves at each join: the planted one, or else the measured one."""
        return [
            (
                self.planted.get(a) or self.read(a)[1].tail.move,
                self.planted.get(b) or self.read(b)[1].head.move,
            )
            for a, b in pairwise(edit)
        ]

    def ablations(self) -> dict[str, Method]:
        """Return ways to choose transitions that each leave a part out. None of them cuts."""
        model = self.model

        def method(
            stage: str, predict: Callable[[Features, Features], Array] | None = None
        ) -> Method:
            def choose(edit: Edit, style: Style) -> Names:
                features = [self.read(clip)[1] for clip in edit]
                settings = Settings(None if stage == "unsteered" else style)
                given = model, features, settings, target_of(settings.style, model)

                def given_earlier(earlier: Classes) -> Array:
                    assert predict
                    return predict(*features[len(earlier) :][:2])

                found = reach_style(given_earlier, *given, {}) if predict else search(*given)
                kinds = found.steered if stage.endswith("steered") else found.classes
                return [model.manifest.classes[kind] for kind in kinds if kind is not None]

            return choose

        return {
            "No network": method("refined", lambda a, b: model.class_shares),
            "The rules for the network": method(
                "refined", lambda a, b: transition_probabilities(a.tail, b.head)
            ),
            "Unsteered": method("unsteered"),
            "Steered": method("steered"),
            "Steered and refined": method("refined"),
        }


def _share(flags: Sequence[float]) -> str:
    return f"{mean(flags):.1%}" if flags else "none"


def shared_share(one: Names, other: Names) -> float:
    """Return the share of transitions that two edits have in common, ignoring order and cuts."""
    a, b = (Counter(name for name in names if name != CUT) for names in (one, other))
    return (a & b).total() / max(1, min(a.total(), b.total()))


def judge(bench: Bench, method: Method, edits: list[Edit], moving: list[Edit]) -> dict[str, str]:
    """Measure a method in every style. Edits 2n and 2n + 1 have no clip in common."""
    shared, nearest, kinds, cuts, continued, opposed = [], [], [], [], [], []
    for style in bench.model.manifest.styles:
        chosen = [method(edit, style) for edit in edits]
        shared += list(map(shared_share, chosen[::2], chosen[1::2]))
        nearest += [bench.nearest_style(names) == style for names in chosen]
        kinds += [2 <= len(set(names)) <= 4 for names in chosen]
        cuts += [name == CUT for names in chosen for name in names]
        mix = bench.model.manifest.training["style_mixes"][style.name]
        for edit, names in (
            *zip(edits, chosen, strict=True),
            *((e, method(e, style)) for e in moving),
        ):
            for (tail, head), name in zip(bench.moves(edit), names, strict=True):
                opposed.append(any(name in OPPOSES.get(move or "", ()) for move in (tail, head)))
                if tail == head and CONTINUES.get(tail or "") in mix:
                    continued.append(name == CONTINUES[tail or ""])
    return {
        "Shared by two edits": _share(shared),
        "Nearest style is the target": _share(nearest),
        "2 to 4 kinds": _share(kinds),
        "Moves continued": f"{_share(continued)} of {len(continued)}",
        "Moves opposed": f"{sum(opposed)} of {len(opposed)}",
        "Cuts": _share(cuts),
    }


def stability(bench: Bench, edits: list[Edit], folder: Path) -> dict[str, str]:
    """Measure how plans change when the clips are encoded again, or when one is trimmed."""

    @functools.cache
    def encoded(clip: Clip) -> Clip:
        path = folder / f"again-{bench.read(clip)[0].source.digest}.mp4"
        command = (
            get_ffmpeg_exe(),
            "-v",
            "error",
            "-i",
            clip.path,
            "-crf",
            "14",
            "-preset",
            "veryfast",
        )
        if not path.exists():
            subprocess.run([*command, path], check=True)
        return Clip(path)

    random, changed, kept, covered = np.random.default_rng(2), [], [], []
    for edit in edits:
        at, at_end = int(random.integers(len(edit))), random.random() < 0.5
        end = float(bench.read(edit[at])[0].length) - _TRIM_S
        trimmed = list(edit)
        trimmed[at] = replace(edit[at], end_s=end) if at_end else replace(edit[at], start_s=_TRIM_S)
        for style in bench.model.manifest.styles:
            timeline = bench.timeline(edit, style)
            names = np.array([join.name for join in timeline.plan.transitions])
            covered.append(sum(timeline.overlaps) / timeline.n_frames)
            changed += (names != bench.recommend(list(map(encoded, edit)), style)).tolist()
            moved = np.flatnonzero(names != bench.recommend(trimmed, style))
            kept.append(set(moved.tolist()) <= {at - 1, at})
    return {
        "Joins changed by encoding again at CRF 14": _share(changed),
        "Trims of 0.1 s that change no other join": _share(kept),
        "Running time under a transition, mean and most": f"{_share(covered)}, {max(covered):.1%}",
    }


def draw_edits(clips: list[Clip], count: int) -> list[Edit]:
    """Draw `count` edits, in pairs that have no clip in common."""
    random = np.random.default_rng(1)
    orders = (random.permutation(len(clips)).tolist() for _ in range(count // 2))
    return [[clips[n] for n in order[at::2][:_CLIPS]] for order in orders for at in (0, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="the folder that the model was built from")
    parser.add_argument("--clips", type=Path, metavar="DIR", help="judge on these instead")
    parser.add_argument("--model", type=Path, default=STARTER)
    parser.add_argument("--edits", type=int, default=100)
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep the generated clips here")
    options = parser.parse_args()
    model, cache = open_model(options.model), Cache.default()
    footage = split_footage(options.footage, cache, print)["test"]
    if seen := set(footage.groups) & set(model.manifest.training["footage"]["train"]["groups"]):
        parser.error(f"the model was trained on {', '.join(sorted(seen))}")
    videos = [source.path for source in footage.sources if source.kind == "video"]
    clips = list(map(Clip, sorted(options.clips.iterdir()) if options.clips else videos))
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.work or Path(scratch)
        bench = Bench(model, cache, moving_clips(footage, folder, per_move=_CLIPS))
        edits, planted = draw_edits(clips, options.edits), list(bench.planted)
        # Each has four pairs of clips that share a move.
        moving: list[Edit] = [
            [planted[(n + 10 * (k // 2)) % len(planted) + k % 2] for k in range(_CLIPS)]
            for n in range(0, len(planted), 2)
        ]
        figures = judge(bench, bench.recommend, edits, moving) | stability(bench, edits, folder)
        table(["By default", "Result"], [list(row) for row in figures.items()])
        methods = bench.ablations().items()
        rows = {name: judge(bench, method, edits, moving) for name, method in methods}
    heading = list(figures)[:5]
    table(
        ["With no cuts", *heading],
        [[name, *(row[h] for h in heading)] for name, row in rows.items()],
    )


if __name__ == "__main__":
    main()
