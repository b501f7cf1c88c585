"""The commands that analyse videos and plans, and learn styles and gestures."""

import json
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import vtrans4style
from core.common.destinations import Destination
from core.common.errors import InputError
from vtrans4style.commands.terminal import bar, tell


def explain(options: Namespace) -> None:
    """write a page with a plan's trajectory, and the reasons for each join"""
    from core.recommend.explain import EXPLANATION

    if not (options.output or options.json):
        raise InputError("name the page with -o OUT.html, or give --json")
    plan = vtrans4style.load_plan(options.plan)
    if options.output:
        Destination(options.output, EXPLANATION, [options.plan], force=options.force)
    with bar("Reading", "clip") as progress:
        given = {"model": options.model, "force": options.force, "progress": progress}
        explanation = vtrans4style.explain(plan, options.output, **given)
    if plan.style and not explanation.trajectory.target:
        tell(f"The style {plan.style!r} is not known here, or has only cuts, so it is not shown.")
    print(json.dumps(explanation.to_dict(), indent=2) if options.json else options.output)


def detect(options: Namespace) -> None:
    """list the cuts and transitions of a finished video"""
    with bar("Analysing", "frame") as progress:
        found = vtrans4style.detect(options.video, model=options.model, progress=progress)
    _print_results(found, "{name:14} {confidence:.2f}", as_json=options.json)
    if not found:
        tell("No cut or transition was found.")


def moments(options: Namespace) -> None:
    """list the most memorable moments of a clip, best first"""
    given = {name: getattr(options, name) for name in ("seconds", "scorer", "model")}
    with bar("Analysing", "step") as progress:
        found = vtrans4style.moments(options.video, progress=progress, **given)
    _print_results(found, "{score:.3f}", as_json=options.json)


def gestures(options: Namespace) -> None:
    """list the gestures that the main person in a clip makes"""
    from core.analysis.gestures.find import find_gestures, skeleton_of

    with bar("Analysing", "frame") as progress:
        skeleton = skeleton_of(options.video, progress)
    if not (found := find_gestures(skeleton)):
        tell("No gesture was found." if skeleton.stretches() else "No person was found.")
    _print_results(found, "{name:14} {confidence:.2f}", as_json=options.json)


def learn_gesture(options: Namespace) -> None:
    """teach a gesture from a few clips that each show it once"""
    with bar("Analysing", "step") as progress:
        given = {"replace": options.replace, "progress": progress}
        print(vtrans4style.learn_gesture(options.name, options.clips, **given))


def learn_style(options: Namespace) -> None:
    """make a named style from the transitions of finished videos"""
    from core.model.styles import load_style

    given = {"replace": options.replace, "model": options.model}
    with bar("Analysing", "step") as progress:
        path = vtrans4style.learn_style(options.name, options.clips, progress=progress, **given)
    tell(load_style(path).description)
    print(path)


def _print_results(found: Sequence[Any], details: str, *, as_json: bool) -> None:
    rows = list(map(asdict, found))
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    for row in rows:
        print(("{start_s:9.3f} {end_s:9.3f}  " + details).format(**row))
