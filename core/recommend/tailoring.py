"""Recommending for an edit that is to have a set length, or music."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from core.features.extract import Features
from core.features.sound import HEARD_S, hear_edges
from core.media.source import Shot
from core.music.beats import Pulse
from core.music.track import Track
from core.plan.fitting import Room, fit
from core.plan.timeline import Timeline, arrange
from core.plan.values import Clip, Join, Music, Output, Plan

_PLACEHOLDER = Join("mix", 0.5)


@dataclass(frozen=True)
class Tailoring:
    length_s: float | None = None
    music: Music | None = None
    track: Track | None = None
    pulse: Pulse | None = None

    @property
    def trims(self) -> bool:
        return self.length_s is not None or self.pulse is not None

    def apply(self, timeline: Timeline, rooms: Sequence[Room]) -> Timeline:
        timeline = replace(
            timeline, plan=replace(timeline.plan, music=self.music), track=self.track
        )
        return fit(timeline, rooms, self.length_s, self.pulse) if self.trims else timeline

    def rough_cut(
        self, clips: Sequence[Clip], shots: Sequence[Shot], rooms: Sequence[Room], output: Output
    ) -> Timeline:
        """Its shots end within a few frames of where they will, whatever the transitions are."""
        plan = Plan(tuple(clips), (_PLACEHOLDER,) * (len(clips) - 1), None, output)
        return self.apply(arrange(plan, shots), rooms)


def hearing_music(features: Sequence[Features], timeline: Timeline) -> list[Features]:
    """With the track in place of the clips' sound, since edited videos are what a model heard."""
    if not (track := timeline.track):
        return list(features)

    def edge(time: Fraction) -> Shot:
        start = min(time % track.source.duration, max(Fraction(0), track.source.duration - HEARD_S))
        return Shot(track.source, start, min(HEARD_S, track.source.duration))

    heard = []
    for at, each in enumerate(features):
        first, (head, tail) = timeline.starts[at], timeline.edges(at)
        start, end = (n / timeline.fps for n in (first + head, first + timeline.lengths[at] - tail))
        edges = edge(start), edge(max(start, end - HEARD_S))
        heard.append(each._replace(sound=np.stack([hear_edges(shot)[0] for shot in edges])))
    return heard
