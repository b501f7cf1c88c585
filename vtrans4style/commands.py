"""One function for each command, whose docstring is its help. Each imports only what it needs."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import vtrans4style
from core.errors import InputError
from core.files import check_destination
from core.model.manifest import STARTER, read_manifest

if TYPE_CHECKING:
    from core.parallel import Progress
    from vtrans4style import Plan


def make(options: Namespace) -> None:
    """recommend transitions for clips, and render the video"""
    _check_outputs(options, options.clips)
    _finish(_recommend(options), options)


def recommend(options: Namespace) -> None:
    """recommend transitions for clips, as a plan that can be edited"""
    from core.plan.document import plan_json

    if options.output:
        check_destination(options.output, (".json",), [*options.clips, Path(options.style or "")])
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


def detect(options: Namespace) -> None:
    """list the cuts and transitions of a finished video"""
    with _bar("Watching", "frame") as progress:
        found = vtrans4style.detect(options.video, model=options.model, progress=progress)
    if options.json:
        print(json.dumps([asdict(each) for each in found], indent=2))
        return
    for each in found:
        print(f"{each.start_s:9.3f} {each.end_s:9.3f}  {each.name:14} {each.confidence:.2f}")
    if not found:
        _tell("No cut or transition was found.")


def restyle(options: Namespace) -> None:
    """give a finished video new transitions, keeping its length and its sound"""
    _check_outputs(options, [options.video])
    given = {name: getattr(options, name) for name in ("style", "strength", "variety", "model")}
    with _bar("Watching", "frame") as progress:
        plan = vtrans4style.restyle(
            options.video, keep_length=not options.tight, progress=progress, **given
        )
    _finish(plan, options)


def learn_style(options: Namespace) -> None:
    """make a named style from the transitions of finished videos"""
    from core.styles.learned import load_style

    given = {"replace": options.replace, "model": options.model}
    with _bar("Watching", "step") as progress:
        path = vtrans4style.learn_style(options.name, options.clips, progress=progress, **given)
    _tell(load_style(path).description)
    print(path)


def transitions(options: Namespace) -> None:
    """list the transitions"""
    from core.transitions.catalog import CUT, TRANSITIONS

    for each in TRANSITIONS.values():
        print(f"{each.name:14} {each.duration_s:.1f} s  {each.description}")
    print(f"{CUT:14} 0.0 s  no transition")


def styles(options: Namespace) -> None:
    """list the model's styles, and those that you have learned"""
    from core.styles.shelf import all_styles

    manifest = read_manifest(options.model or STARTER)
    usable, faults = all_styles(manifest)
    for style in usable:
        print(f"{style.name:11} {style.description}")
    for message in (*faults, manifest.summary):
        _tell(str(message))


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


def build_detector(options: Namespace) -> None:
    """train a detector of transitions on a folder of footage, and add it to a model"""
    from core.starter.detector import DetectorRecipe, build_detector

    build_detector(options.footage, options.output, DetectorRecipe(), progress=True)
    print(options.output)


def _check_outputs(options: Namespace, inputs: list[Path]) -> None:
    from core.render.video import SUFFIXES

    check_destination(options.output, SUFFIXES, inputs)
    if options.plan:
        check_destination(options.plan, (".json",), [*inputs, Path(options.style or "")])


def _finish(plan: Plan, options: Namespace) -> None:
    _tell_joins(plan)
    _render(plan, options)
    if options.plan:
        vtrans4style.save_plan(plan, options.plan)


def _recommend(options: Namespace) -> Plan:
    from core.plan.document import read_rate

    try:
        fps = None if options.fps is None else read_rate(options.fps)
    except InputError as error:
        raise InputError(f"--fps: {error}") from error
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
