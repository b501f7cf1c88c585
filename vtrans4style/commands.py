"""One function for each command, whose docstring is its help. Each imports only what it needs."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import vtrans4style
from core.errors import PlanError
from core.files import check_destination
from core.model.manifest import STARTER, read_manifest

if TYPE_CHECKING:
    from core.parallel import Progress
    from vtrans4style import Plan


def make(options: Namespace) -> None:
    """recommend transitions for clips, and render the video"""
    from core.render.video import SUFFIXES

    check_destination(options.output, SUFFIXES, options.clips)
    if options.plan:
        check_destination(options.plan, (".json",), options.clips)
    plan = _recommend(options)
    _tell_joins(plan)
    _render(plan, options)
    if options.plan:
        vtrans4style.save_plan(plan, options.plan)


def recommend(options: Namespace) -> None:
    """recommend transitions for clips, as a plan that can be edited"""
    from core.plan.document import plan_json

    if options.output:
        check_destination(options.output, (".json",), options.clips)
    plan = _recommend(options)
    if options.output:
        vtrans4style.save_plan(plan, options.output)
        _tell_joins(plan)
    else:
        sys.stdout.buffer.write(plan_json(plan).encode(errors="backslashreplace"))


def render(options: Namespace) -> None:
    """render the video of a plan"""
    plan = vtrans4style.load_plan(options.plan)
    rendered = _render(plan, options)
    for index, (asked, join) in enumerate(zip(plan.transitions, rendered.transitions, strict=True)):
        if join.shortened_from_s != asked.shortened_from_s:
            _tell(
                f"transitions[{index}]: {asked.name} was shortened from "
                f"{join.shortened_from_s:.3g} s to {join.duration_s:.3g} s to fit its clips"
            )


def export(options: Namespace) -> None:
    """write a plan for a video editor, as OpenTimelineIO, Final Cut Pro 7 XML or an EDL"""
    vtrans4style.export(vtrans4style.load_plan(options.plan), options.output)
    print(options.output)


def transitions(options: Namespace) -> None:
    """list the transitions"""
    from core.transitions.catalog import CUT, TRANSITIONS

    for each in TRANSITIONS.values():
        print(f"{each.name:14} {each.duration_s:.1f} s  {each.description}")
    print(f"{CUT:14} 0.0 s  no transition")


def styles(options: Namespace) -> None:
    """list a model's styles"""
    manifest = read_manifest(options.model or STARTER)
    for style in manifest.styles:
        print(f"{style.name:11} {style.description}")
    _tell(manifest.summary)


def demo(options: Namespace) -> None:
    """open the editor in a browser"""
    from demo.server import serve

    serve(options.model, options.examples, port=options.port, browser=not options.no_browser)


def build_starter(options: Namespace) -> None:
    """train a starter model on a folder of footage"""
    from core.starter.build import Recipe, build_starter

    manifest = build_starter(options.footage, options.output, Recipe(), progress=True)
    for side, scores in manifest.training["mln"].items():
        _tell(f"{side}: {scores['recall_at_1']:.1%} of {scores['examples']} transitions named")
    print(options.output)


def _recommend(options: Namespace) -> Plan:
    from core.plan.document import read_rate

    try:
        fps = None if options.fps is None else read_rate(options.fps)
    except PlanError as error:
        raise PlanError(f"--fps: {error}") from error
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # for torch; clips are already read in parallel
    names = "style", "strength", "variety", "preset", "size", "shape", "model"
    given = {name: getattr(options, name) for name in names}
    with _bar("Reading", "clip") as progress:
        return vtrans4style.recommend(options.clips, fps=fps, progress=progress, **given)


def _render(plan: Plan, options: Namespace) -> Plan:
    with _bar("Rendering", "frame") as progress:
        plan = vtrans4style.render(plan, options.output, preview=options.preview, progress=progress)
    print(options.output)
    return plan


def _tell_joins(plan: Plan) -> None:
    for number, join in enumerate(plan.transitions, 1):
        notes = [*join.measured, *["shortened to fit"] * bool(join.shortened_from_s)]
        _tell(f"{number:3}  {join.name:14} {join.duration_s:.2f} s  {'; '.join(notes)}".rstrip())


def _tell(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def _bar(label: str, unit: str) -> Iterator[Progress]:
    """A progress bar that appears only if there is work left when it is first told of any."""
    bar = None

    def progress(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and done < total:
            from tqdm import tqdm

            interval = 0.1 if sys.stderr.isatty() else 5  # a log needs few lines
            bar = tqdm(desc=label, total=total, initial=done, unit=unit, mininterval=interval)
            stack.enter_context(bar)
        if bar is not None:
            bar.update(done - bar.n)

    with ExitStack() as stack:
        yield progress
