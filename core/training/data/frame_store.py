"""The decoded frames and sound of edited videos, kept on disk so that memory stays flat."""

import sys
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from core.common.arrays import Array
from core.common.cache import Cache, Key, Producer
from core.common.errors import MediaError
from core.common.files import home
from core.edit.transitions.catalog import CUT
from core.media.probe import probe
from core.model.features.edges import N_FRAMES
from core.model.features.extract import NO_SOUND, Features
from core.training.data.corpus import EditedVideo
from core.training.data.decoding import Arrays, decode_edit, shot_spectrograms, unpack

_DECODED = Producer("decoded training video", 1)
_PARTS = "marks", "edges", "seen"
_IDLE_S = 30 * 86400

# Does some work once for each video, given a label for its progress bar. `Run.share` is one.
Share = Callable[[str, Callable[[EditedVideo], object], Sequence[EditedVideo]], None]


def feature_cache() -> Cache:
    """Return training's cache. It has no cap: a dropped entry would be decoded in every epoch."""
    return Cache(home() / "features", sys.maxsize, _IDLE_S)


class FrameStore:
    """`decode` does the slow work in advance. Anything missing is made on demand.

    Args:
        mark_side: The side in pixels of the frames of transitions.
        edge_side: That of the frames of shots' edges.
        hears: Whether to keep the shots' spectrograms.
    """

    def __init__(self, mark_side: int, edge_side: int, hears: bool) -> None:
        self._sides, self._hears = (mark_side, edge_side), hears
        self._cache = feature_cache()

    def decode(self, edits: Sequence[EditedVideo], share: Share) -> list[EditedVideo]:
        """Decode the videos. Return those that can be read, and name the others."""
        parts = (*_PARTS, "sound") if self._hears else _PARTS

        def lacking(edit: EditedVideo) -> list[str]:
            return [part for part in parts if not self._cache.touch(self._key(edit, part))]

        def prepare(edit: EditedVideo) -> None:
            try:
                for part in lacking(edit):
                    self._load(edit, part)
            except MediaError as error:
                print(f"skipped {edit.name}: {error.cause}", file=sys.stderr)

        share("decoding", prepare, edits)
        return [edit for edit in edits if not lacking(edit)]

    def mark_frames(self, edit: EditedVideo, mark: int) -> Array:
        return unpack(self._load(edit, "marks"), mark)

    def edge_frames(self, edit: EditedVideo, shots: Iterable[int]) -> Array:
        """Return uint8 (shots, head and tail, 16, side, side, RGB)."""
        saved = self._load(edit, "edges")
        frames = np.stack([unpack(saved, shot) for shot in shots])
        return frames.reshape(len(frames), 2, N_FRAMES, *frames.shape[-3:])

    def shown(self, edit: EditedVideo) -> Array:
        """Return whether each shot has a frame of its own."""
        return self._load(edit, "seen")["shown"]

    def plain_features(self, edit: EditedVideo) -> Features:
        """Return the features of every shot, stacked, with nothing from the backbone."""
        seen = self._load(edit, "seen")
        sound = np.stack([NO_SOUND] * len(seen["shown"]))
        if self._hears:
            sound = self._load(edit, "sound")["sound"].astype(np.float32)
        return Features(seen["measured"], seen["measured"][..., :0], seen["look"], sound)

    def _key(self, edit: EditedVideo, part: str) -> Key:
        times = [(mark.name == CUT, mark.start_s, mark.end_s) for mark in edit.marks]
        return _DECODED, part, edit.digest, times, part != "sound" and self._sides

    def _load(self, edit: EditedVideo, part: str) -> Arrays:
        if saved := self._cache.load(self._key(edit, part)):
            return saved
        source = probe(edit.path, self._cache)
        if part == "sound":
            made = {part: shot_spectrograms(edit, source)}
        else:
            made = dict(zip(_PARTS, decode_edit(edit, source, *self._sides), strict=True))
        for name, arrays in made.items():
            self._cache.save(self._key(edit, name), arrays)
        return made[part]
