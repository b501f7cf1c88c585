"""Converting a timeline to OpenTimelineIO tracks.

In a plan, two clips overlap. In an editor they meet at a cut, and the transition uses handles, the
spare frames beyond it. The cut is put at the middle of the overlap.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from opentimelineio import opentime, schema

from core.edit.timeline import Timeline
from core.edit.transitions.catalog import CUT

_CROSSFADE = {
    "name": "Cross Fade (+3dB)",
    "effectid": "KGAudioTransCrossFade3dB",
    "effecttype": "transition",
    "mediatype": "audio",
}


class Tracks:
    """A builder of a timeline's video, audio and music tracks.

    All times are in output frames, at `rate`. `url` returns the link to a clip's file.
    """

    def __init__(self, timeline: Timeline, rate: float, url: Callable[[Path], str]) -> None:
        self._timeline = timeline
        self._rate = rate
        self._url = url

    def video(self, *, record_markers: bool = False) -> Any:
        """Return the video track.

        Editors show every transition as a dissolve, so a marker on the incoming clip gives its
        name. Markers are in their clip's source time or, with `record_markers`, in record time.
        """
        timeline = self._timeline
        track = self._track(schema.TrackKind.Video, [True] * len(timeline.shots))
        for shot, clip in enumerate(list(track.find_clips())[1:], 1):
            if (name := timeline.plan.transitions[shot - 1].name) != CUT:
                at = clip.range_in_parent() if record_markers else clip.source_range
                clip.markers.append(schema.Marker(name, self._range(at.start_time.value, 0)))
        return track

    def audio(self) -> Any | None:
        """Return the track of the clips' sound, or None if they are silent or muted."""
        has_audio = [bool(shot.source.audio_streams) for shot in self._timeline.shots]
        muted = (music := self._timeline.plan.music) and music.mute_clips
        return (
            self._track(schema.TrackKind.Audio, has_audio) if any(has_audio) and not muted else None
        )

    def music(self) -> Any | None:
        """Return the looped and trimmed music track, or None if there is no music.

        Its level, ducking and fade are left to the editor.
        """
        timeline, track = self._timeline, schema.Track("Music", kind=schema.TrackKind.Audio)
        if not (timeline.track and timeline.plan.music):
            return None
        loop_frames = max(1, round(timeline.track.source.duration * timeline.fps))
        for start in range(0, timeline.n_frames, loop_frames):
            count = min(loop_frames, timeline.n_frames - start)
            track.append(loop := self._file(timeline.plan.music.path, loop_frames, 0, count))
            loop.metadata["vtrans4style"] = {"loop": start // loop_frames}
        return track

    def _track(self, kind: str, present: Sequence[bool]) -> Any:
        timeline, track, position = self._timeline, schema.Track(kind, kind=kind), 0
        for shot, start in enumerate(timeline.starts):
            if not present[shot]:
                continue
            head, tail = timeline.edges(shot)
            head *= shot > 0 and present[shot - 1]
            tail *= shot + 1 < len(present) and present[shot + 1]
            first, end = start + head // 2, start + timeline.lengths[shot] - (tail - tail // 2)
            if first > position:
                track.append(schema.Gap(source_range=self._range(0, first - position)))
            if head > 1:  # a single frame has no middle, so it stays a cut
                track.append(self._transition(shot - 1, kind))
            clip = self._clip(shot, first - start, end - first)
            # The XML adapter would write a second, equal clip as a link to the first one's place.
            clip.metadata["vtrans4style"] = {"clip": shot}
            track.append(clip)
            position = end
        return track

    def _transition(self, join: int, kind: str) -> Any:
        overlap = self._timeline.overlaps[join]
        return schema.Transition(
            self._timeline.plan.transitions[join].name,
            schema.TransitionTypes.SMPTE_Dissolve,
            opentime.RationalTime(overlap // 2, self._rate),
            opentime.RationalTime(overlap - overlap // 2, self._rate),
            {"fcp_xml": {"effect": _CROSSFADE}} if kind == schema.TrackKind.Audio else {},
        )

    def _clip(self, number: int, skipped: int, n_frames: int) -> Any:
        timeline = self._timeline
        shot, path = timeline.shots[number], timeline.plan.clips[number].path
        first = round(shot.start * timeline.fps)
        available_frames = max(
            math.floor(shot.source.duration * timeline.fps), first + timeline.lengths[number]
        )
        return self._file(path, available_frames, first + skipped, n_frames)

    def _file(self, path: Path, available_frames: int, first: int, n_frames: int) -> Any:
        media = schema.ExternalReference(self._url(path), self._range(0, available_frames))
        # A line break would start a new record of an EDL, and XML has no control characters.
        media.name = "".join(letter if letter.isprintable() else "_" for letter in path.name)
        return schema.Clip(media.name, media, self._range(first, n_frames))

    def _range(self, start: float, n_frames: int) -> Any:
        times = (opentime.RationalTime(value, self._rate) for value in (start, n_frames))
        return opentime.TimeRange(*times)
