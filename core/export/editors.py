"""The files that video editors open: OpenTimelineIO, Final Cut Pro 7 XML and CMX 3600 EDL."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path

from core.common.arguments import public
from core.common.cache import Cache
from core.common.destinations import Destination, Kind
from core.common.errors import OutputError
from core.common.extras import install_command
from core.edit.plan import Plan, trim_to_pictures
from core.edit.timeline import Timeline, build_timeline, open_timeline

EXPORT = Kind("timeline", (".otio", ".xml", ".edl"))
TIMECODE_RATES = (
    *(Fraction(1000 * whole, 1001) for whole in (24, 30, 48, 60)),
    *map(Fraction, (24, 25, 30, 48, 50, 60)),
)


@public
def export(plan: Plan, output: str | Path, *, force: bool = False) -> None:
    """Write a plan in a format that a video editor can import.

    Args:
        plan: The edit to export.
        output: The file to write. Its suffix selects OpenTimelineIO (.otio), Final Cut Pro 7 XML
            (.xml) or an EDL (.edl).
        force: Replace `output` even if it is not an earlier, unchanged export.

    Raises:
        Error: if a clip cannot be used, or the format cannot hold the plan's frame rate.
    """
    destination = Destination(Path(output), EXPORT, plan.files, force=force)
    timeline = open_timeline(plan, Cache.default())
    destination.write(export_text(timeline, destination.path, lambda path: path.resolve().as_uri()))


def export_text(timeline: Timeline, output: Path, url: Callable[[Path], str]) -> str:
    """Return a timeline in the format that `output`'s suffix names. `url` names each file."""
    if not find_spec("opentimelineio"):
        # Its build would look for a Python of its own.
        python = "" if os.name == "nt" else f"CMAKE_ARGS=-DPYTHON_EXECUTABLE={sys.executable} "
        raise OutputError(
            "exporting needs OpenTimelineIO, which has no wheel for this Python. With a C++ "
            f"compiler, install it with: {python}{install_command('export')}"
        )
    suffix, fps = output.suffix.lower(), timeline.fps
    if suffix != ".otio" and fps not in TIMECODE_RATES:
        raise OutputError(
            f"{output}: this format has no timecode for {float(fps):g} frames a second; "
            "export .otio, or give the plan a rate such as 24, 25, 30 or 60"
        )
    if any(any(shot.hold) for shot in timeline.shots):
        # An editor would fill the holds with the very frames that they hide.
        plan = replace(timeline.plan, clips=tuple(map(trim_to_pictures, timeline.plan.clips)))
        timeline = build_timeline(
            plan, [shot.without_holds() for shot in timeline.shots], timeline.track
        )

    from core.export.interchange import interchange_text

    return interchange_text(timeline, suffix, url)
