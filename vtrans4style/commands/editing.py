"""The commands that recommend, render and export edits."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import vtrans4style
from core.common.destinations import PLAN, VIDEO, Destination
from core.common.errors import InputError
from core.model.manifest import MANIFEST, STARTER, read_manifest
from vtrans4style.commands.terminal import bar, tell

if TYPE_CHECKING:
    from vtrans4style import Plan


def make(options: Namespace) -> None:
    """recommend transitions for clips, and render the video"""
    _check_outputs(options, [*options.clips, options.music])
    _render_and_save(_recommend(options), options)


def recommend(options: Namespace) -> None:
    """recommend transitions for clips, as a plan that can be edited"""
    from core.edit.plan_file import plan_json

    if options.output:
        inputs = _inputs(options, [*options.clips, options.music])
        Destination(options.output, PLAN, inputs, force=options.force)
    plan = _recommend(options)
    if options.output:
        vtrans4style.save_plan(plan, options.output, force=options.force)
        _report_joins(plan)
    else:
        _report_length(plan)
        sys.stdout.buffer.write(plan_json(plan).encode(errors="backslashreplace"))


def render(options: Namespace) -> None:
    """render the video of a plan"""
    plan = vtrans4style.load_plan(options.plan)
    Destination(options.output, VIDEO, [options.plan, *plan.files], force=options.force)
    rendered = _render(plan, options)
    for index, (asked, join) in enumerate(zip(plan.transitions, rendered.transitions, strict=True)):
        if join.shortened_from_s != asked.shortened_from_s:
            tell(
                f"transitions[{index}]: {asked.name} was shortened from "
                f"{join.shortened_from_s:.3g} s to {join.duration_s:.3g} s to fit its clips"
            )


def export(options: Namespace) -> None:
    """write a plan for a video editor, as OpenTimelineIO, Final Cut Pro 7 XML or an EDL"""
    from core.export.editors import EXPORT

    plan = vtrans4style.load_plan(options.plan)
    Destination(options.output, EXPORT, [options.plan, *plan.files], force=options.force)
    vtrans4style.export(plan, options.output, force=options.force)
    print(options.output)


def restyle(options: Namespace) -> None:
    """give a finished video new transitions, keeping its length and its sound"""
    _check_outputs(options, [options.video])
    names = "style", "strength", "variety", "cuts", "model"
    given = {name: getattr(options, name) for name in names}
    with bar("Analysing", "frame") as progress:
        plan = vtrans4style.restyle(
            options.video, keep_length=not options.tight, progress=progress, **given
        )
    _render_and_save(plan, options)


def transitions(options: Namespace) -> None:
    """list the transitions"""
    from core.edit.transitions.catalog import CUT, TRANSITIONS

    for each in TRANSITIONS.values():
        print(f"{each.name:14} {each.duration_s:.1f} s  {each.description}")
    print(f"{CUT:14} 0.0 s  no transition")


def styles(options: Namespace) -> None:
    """list the model's styles, and those that you have learned"""
    from core.model.styles import all_styles

    manifest = read_manifest(options.model or STARTER)
    usable, faults = all_styles(manifest)
    for style in usable:
        print(f"{style.name:11} {style.description}")
    for message in (*faults, manifest.summary):
        tell(str(message))


def demo(options: Namespace) -> None:
    """open the editor in a browser"""
    from demo.server import serve

    serve(options.model, options.examples, port=options.port, browser=not options.no_browser)


def _check_outputs(options: Namespace, media: list[Path | None]) -> None:
    inputs = _inputs(options, media)
    Destination(options.output, VIDEO, inputs, force=options.force)
    if options.plan:
        Destination(options.plan, PLAN, inputs, force=options.force)


def _inputs(options: Namespace, media: list[Path | None]) -> list[Path]:
    """List the files that recommending reads."""
    from core.model.styles import style_files

    style = style_files(options.style) if options.style else []
    return list(filter(None, [*media, *style, (options.model or STARTER) / MANIFEST]))


def _render_and_save(plan: Plan, options: Namespace) -> None:
    _report_joins(plan)
    _render(plan, options)
    if options.plan:
        vtrans4style.save_plan(plan, options.plan, force=options.force)


def _recommend(options: Namespace) -> Plan:
    from core.edit.plan_file import read_rate

    try:
        fps = None if options.fps is None else read_rate(options.fps)
    except InputError as error:
        raise InputError(f"--fps: {error}") from error
    names = "style", "strength", "variety", "cuts", "preset", "method", "size", "shape", "model"
    given = {name: getattr(options, name) for name in names}
    given |= {name: getattr(options, name) for name in ("gesture_effects", "gesture_joins")}
    if options.mute and not options.music:
        raise InputError("--mute needs --music")
    music = options.music and vtrans4style.Music(options.music, options.mute)
    given |= {"fps": fps, "length_s": options.length, "scorer": options.scorer, "music": music}
    with bar("Reading", "step") as progress:
        plan = vtrans4style.recommend(options.clips, progress=progress, **given)
    if music:
        _report_tempo(plan, music.path)
    for clip in plan.clips if options.gesture_effects else ():
        effects = ", ".join(
            f"{e.name} for a {e.gesture} at {e.start_s:.1f} s" for e in clip.effects
        )
        tell(f"{clip.path}: {effects or 'no person or no gesture was found, so it is unchanged'}")
    return plan


def _report_tempo(plan: Plan, music: Path) -> None:
    from core.analysis.beats import track_beats
    from core.common.cache import Cache
    from core.edit.timeline import open_timeline
    from core.recommend.timing import off_beat

    timeline = open_timeline(plan, cache := Cache.default())
    if not (beat_grid := timeline.track and track_beats(timeline.track, cache)):
        return tell(f"{music}: has no clear beat, so the joins were not moved")
    missed = ", ".join(str(at + 1) for at in off_beat(timeline, beat_grid))
    note = f"; no beat was in reach of join {missed}" if missed else ""
    return tell(f"{music}: {60 / beat_grid.period:.0f} beats a minute{note}")


def _render(plan: Plan, options: Namespace) -> Plan:
    from core.render.workers import tune_allocator

    tune_allocator()
    with bar("Rendering", "frame") as progress:
        given = {"preview": options.preview, "copy": options.copy, "progress": progress}
        plan = vtrans4style.render(plan, options.output, force=options.force, **given)
    print(options.output)
    return plan


def _report_joins(plan: Plan) -> None:
    for number, join in enumerate(plan.transitions, 1):
        notes = ["shortened to fit"] * bool(join.shortened_from_s)
        notes += [f"measured: {', '.join(join.measured)}"] * bool(join.measured)
        tell(f"{number:3}  {join.name:14} {join.duration_s:.2f} s  {'; '.join(notes)}".rstrip())
    _report_length(plan)


def _report_length(plan: Plan) -> None:
    clips = sum((clip.end_s or 0) - clip.start_s for clip in plan.clips)
    seconds, output = clips - sum(join.duration_s or 0 for join in plan.transitions), plan.output
    rate = f"{float(output.fps or 0):.5g} frames a second"
    tell(f"The edit lasts {seconds:.2f} s, at {output.width}x{output.height} and {rate}.")
