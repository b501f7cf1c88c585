"""Writing a timeline through OpenTimelineIO's adapters."""

from collections.abc import Callable
from pathlib import Path

from opentimelineio import adapters, opentime, schema

from core.edit.timeline import Timeline
from core.export.tracks import Tracks

_TITLE = "vtrans4style edit"


def interchange_text(timeline: Timeline, suffix: str, url: Callable[[Path], str]) -> str:
    """Return a timeline as an `.otio`, `.xml` or `.edl` file. `url` names each of its files."""
    fps = timeline.fps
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
