"""A disk cache of the decoded frames and sound of edited videos, which keeps memory use flat."""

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
from core.model.features.joins import Edge, edge_pairs
from core.training.data.corpus import EditedVideo
from core.training.data.decoding import Arrays, decode_edit, shot_context, shot_spectrograms, unpack

_DECODED = Producer("decoded training video", 1)
_PARTS = "marks", "edges", "seen"
_IDLE_S = 30 * 86400

# Runs a function once for each video, given a label for its progress bar. `Run.distribute` is one.
Distribute = Callable[[str, Callable[[EditedVideo], object], Sequence[EditedVideo]], None]


def feature_cache() -> Cache:
    """Return training's cache. It has no cap: a dropped entry would be decoded in every epoch."""
    return Cache(home() / "features", sys.maxsize, _IDLE_S)


class FrameStore:
    """A cache of decoded videos. `decode` fills it in advance, and misses are decoded on demand.

    Args:
        mark_side: The side in pixels of the frames of transitions.
        edge_side: The side in pixels of the frames of shots' edges.
        uses_audio: Whether to keep the shots' spectrograms.
    """

    def __init__(self, mark_side: int, edge_side: int, uses_audio: bool) -> None:
        self._sides, self._uses_audio = (mark_side, edge_side), uses_audio
        self._cache = feature_cache()

    def decode(self, edits: Sequence[EditedVideo], distribute: Distribute) -> list[EditedVideo]:
        """Decode the videos and return the readable ones. Print a message for each of the rest."""
        parts = *_PARTS, "context", *["sound"] * self._uses_audio

        def lacking(edit: EditedVideo) -> list[str]:
            return [part for part in parts if not self._cache.touch(self._key(edit, part))]

        def prepare(edit: EditedVideo) -> None:
            try:
                for part in lacking(edit):
                    self._load(edit, part)
            except MediaError as error:
                print(f"skipped {edit.name}: {error.cause}", file=sys.stderr)

        distribute("decoding", prepare, edits)
        return [edit for edit in edits if not lacking(edit)]

    def mark_frames(self, edit: EditedVideo, mark: int) -> Array:
        """Return the frames of one transition, as uint8 (16, side, side, RGB)."""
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
        stored = self._load(edit, "seen")
        sound = np.stack([NO_SOUND] * len(stored["shown"]))
        if self._uses_audio:
            sound = self._load(edit, "sound")["sound"].astype(np.float32)
        return Features(stored["measured"], stored["measured"][..., :0], stored["look"], sound)

    def edges_at_joins(self, edit: EditedVideo) -> list[tuple[Edge, Edge]]:
        """Return the outgoing and the incoming edge at each join."""
        seen, context = self._load(edit, "seen"), self._load(edit, "context")
        return edge_pairs(seen["measured"], seen["look"], context["seconds"], context["speech"])

    def _key(self, edit: EditedVideo, part: str) -> Key:
        times = [(mark.name == CUT, mark.start_s, mark.end_s) for mark in edit.marks]
        return _DECODED, part, edit.digest, times, part in _PARTS and self._sides

    def _load(self, edit: EditedVideo, part: str) -> Arrays:
        if saved := self._cache.load(self._key(edit, part)):
            return saved
        source = probe(edit.path, self._cache)
        if part == "sound":
            made = {part: shot_spectrograms(edit, source)}
        elif part == "context":
            made = {part: shot_context(edit, source)}
        else:
            made = dict(zip(_PARTS, decode_edit(edit, source, *self._sides), strict=True))
        for name, arrays in made.items():
            self._cache.save(self._key(edit, name), arrays)
        return made[part]
