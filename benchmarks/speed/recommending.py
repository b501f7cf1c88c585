"""Recommending, beside the same pipeline on SlowFast; and the commands that only start and stop."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import vtrans4style
from benchmarks.speed.bench import Bench, Timings
from benchmarks.speed.inputs import MANY, SMALL, USUAL, Clips
from core.model.manifest import STARTER, read_manifest

_PEER = "`recommend` on SlowFast"


def measure(bench: Bench) -> None:
    cases = SMALL, USUAL, MANY
    bench.compare("Recommending", one_round, cases, peer=_PEER, repeated=(SMALL, USUAL))
    bench.compare("Other commands", others, cases)


def one_round(bench: Bench, kind: Clips) -> Timings:
    clips = bench.inputs.clips(kind)
    if kind != MANY:
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:  # or torch would stay loaded
            apart.submit(_save_slowfast, model := bench.folder / "slowfast").result()
        yield _PEER, bench.command("recommend", *clips, "--style", "vlog", "--model", model)
        bench.forget()
    yield "`recommend`", bench.command("recommend", *clips, "--style", "vlog")
    yield "`recommend`, another style", bench.command("recommend", *clips, "--style", "anime")
    bench.forget()
    yield "Python", bench.python(_recommend, clips, "vlog")
    yield "Python, another style", bench.python(_recommend, clips, "anime")


def others(bench: Bench, kind: Clips) -> Timings:
    clips, plan = bench.inputs.clips(kind), bench.folder / "plan.json"
    if kind == SMALL:
        yield from ((f"`{word}`", bench.command(word)) for word in ("--help", "styles"))
    for track in sorted(bench.inputs.footage.glob("music/*"))[:1]:
        yield "`recommend --music`", bench.command("recommend", *clips, "--music", track)
    bench.forget()
    if kind != MANY:
        yield "`recommend --length`", bench.command("recommend", *clips, "--length", 2 * len(clips))
    bench.command("recommend", *clips, "-o", plan)
    yield "`export`", bench.command("export", plan, "-o", bench.folder / "edit.otio")
    yield "`render --preview`", bench.command("render", plan, "--preview", "-o", f"{plan}.mp4")


def _recommend(clips: Sequence[Path], style: str) -> None:
    vtrans4style.recommend(clips, style)


def _save_slowfast(folder: Path) -> None:
    """The starter, with SlowFast to read the clips. Random weights take as long as any."""
    from core.networks.vtrans4style import VTrans4Style, load_networks, save_model
    from core.training.graphs import save_graphs

    model = VTrans4Style(replace(read_manifest(STARTER), shot_backbone="slowfast"))
    starter = load_networks(STARTER)
    model.class_embeddings, model.style_embeddings = (
        starter.class_embeddings,
        starter.style_embeddings,
    )
    save_model(model, folder)
    save_graphs(folder)
