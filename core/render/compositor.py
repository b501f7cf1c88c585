"""Compositing a timeline's frames from its shots, effects and transitions."""

from collections.abc import Mapping

from core.common.arrays import Size
from core.common.cache import Cache, Producer
from core.edit.effects import draw_effect
from core.edit.timeline import Timeline
from core.edit.transitions.catalog import CUT, TRANSITIONS, progress
from core.media.picture import Picture, fitted_size
from core.media.reader import ShotReader
from core.media.video import last_keyframe
from core.render.segments import EDGE_S

_PICTURE = Producer("picture", 1)

_FAR_S = 1  # decoding more than this to reach a frame is slower than reading it back from disk
_CACHE_SHARE = 4  # decoded frames may fill at most 1/4 of the cache


class Compositor:
    """Draws a timeline's frames by number. Not thread-safe, and fastest when read forwards.

    Given a cache, it stores the decoded last second of a shot whose previous keyframe is far away.
    Otherwise every new transition at that join would have to decode from that keyframe.
    """

    def __init__(
        self, timeline: Timeline, size: Size, cache: Cache | None = None, threads: int = 1
    ) -> None:
        self._timeline = timeline
        self._size = size
        self._threads = threads
        self._rough = size != timeline.size  # a preview
        self._readers: dict[int, ShotReader] = {}
        self._keep, self._kept_pictures = range(0), dict[int, list[Picture]]()
        self._edge = -(-EDGE_S * timeline.fps // 1)
        needed = len(timeline.overlaps) * self._edge * size[0] * size[1] * 3 // 2
        self._cache = cache if cache and needed * _CACHE_SHARE <= cache.max_bytes else None

    def picture(self, frame: int, transitions: Mapping[int, str] | None = None) -> Picture:
        """Return an output frame. `transitions` overrides transition names, by join index."""
        timeline, shots = self._timeline, self._timeline.showing(frame)
        pictures = self._kept_pictures.get(frame)
        if not pictures:
            for finished in self._readers.keys() - set(shots):
                self._readers.pop(finished).close()
            pictures = [self._with_effects(shot, frame) for shot in shots]
        if frame in self._keep:
            self._kept_pictures[frame] = pictures
        if len(pictures) == 1:
            return pictures[0]
        join = shots[0]
        name = (transitions or {}).get(join) or timeline.plan.transitions[join].name
        index, count = frame - timeline.starts[join + 1], timeline.overlaps[join]
        if name == CUT:  # a study keeps a cut's overlap, so that its versions have one timing
            return pictures[index >= count // 2]
        return TRANSITIONS[name].draw(pictures[0], pictures[1], progress(index, count))

    def keep(self, frames: range) -> None:
        """Keep the decoded pictures of only these frames in memory, for drawing them again."""
        if frames != self._keep:
            self._keep, self._kept_pictures = frames, {}

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close()

    def _with_effects(self, shot: int, frame: int) -> Picture:
        timeline = self._timeline
        picture = self._read(shot, frame - timeline.starts[shot])
        for effect in timeline.effects(shot, range(frame, frame + 1)):
            shown = fitted_size(timeline.shots[shot].source.size, self._size)
            picture = draw_effect(picture, effect, timeline.time_in(shot, frame), shown)
        return picture

    def _read(self, shot: int, index: int) -> Picture:
        if not self._cache or not self._is_worth_caching(shot, index):
            return self._decode(shot, index)
        pictures = self._timeline.shots[shot].key, self._size, self._rough, self._timeline.fps
        key = _PICTURE, pictures, index
        return Picture(**self._cache.remember(key, lambda: self._decode(shot, index)._asdict()))

    def _is_worth_caching(self, number: int, index: int) -> bool:
        """Return whether a frame is in a shot's last second, far from the previous keyframe."""
        timeline = self._timeline
        shot, first = timeline.shots[number], timeline.lengths[number] - self._edge
        if index < first or number == len(timeline.overlaps) or shot.source.kind != "video":
            return False
        time = shot.start + first / timeline.fps
        return time - last_keyframe(shot.source, time) > _FAR_S

    def _decode(self, shot: int, index: int) -> Picture:
        if shot not in self._readers:
            self._readers[shot] = ShotReader(
                self._timeline.shots[shot],
                self._size,
                self._timeline.fps,
                threads=self._threads,
                rough=self._rough,
            )
        return self._readers[shot].frame(index)
