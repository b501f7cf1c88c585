"""The files that video editors open: OpenTimelineIO, Final Cut Pro 7 XML and CMX 3600 EDL."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from opentimelineio import adapters, opentime, schema

from core.common.arguments import public
from core.common.cache import Cache
from core.common.destinations import Destination, Kind
from core.common.errors import OutputError
from core.edit.plan import Plan, trim_to_pictures
from core.edit.timeline import Timeline, build_timeline, open_timeline
from core.export.tracks import Tracks

EXPORT = Kind("timeline", (".otio", ".xml", ".edl"))
_TITLE = "vtrans4style edit"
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
    if suffix == ".edl":
        return _edl(timeline, url)
    tracks = Tracks(timeline, float(fps), url)
    edit = schema.Timeline(
        _TITLE, [t for t in (tracks.video(), tracks.audio(), tracks.music()) if t is not None]
    )
    edit.global_start_time = opentime.RationalTime(0, float(fps))
    if suffix == ".otio":
        return str(adapters.write_to_string(edit, "otio_json"))
    size = {"width": str(timeline.size[0]), "height": str(timeline.size[1])}
    picture = {"samplecharacteristics": {**size, "pixelaspectratio": "square"}}
    edit.metadata["fcp_xml"] = {"media": {"video": {"format": picture}}}
    return str(adapters.write_to_string(edit, "fcp_xml"))


def _edl(timeline: Timeline, url: Callable[[Path], str]) -> str:
    # Non-drop timecode labels the frames of 29.97 just as it does those of 30.
    track = Tracks(timeline, round(timeline.fps), url).video(record_markers=True)
    for clip in track.find_clips():  # files have no reels; editors find them by their names
        clip.metadata["cmx_3600"] = {"reel": "AX"}
    title, *lines = adapters.write_to_string(schema.Timeline(_TITLE, [track]), "cmx_3600").split(
        "\n"
    )
    # The adapter repeats a clip's markers under the dissolve that leaves it.
    once = [line for at, line in enumerate(lines) if line[:6] != "* LOC:" or line not in lines[:at]]
    return "\n".join([title, "FCM: NON-DROP FRAME", *once])
