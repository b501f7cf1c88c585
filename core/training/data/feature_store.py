"""A corpus as a model reads it. All is kept on disk, so memory does not grow with its size."""

import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from core.common.arrays import Array
from core.common.cache import Cache, Key, Producer
from core.common.errors import MediaError
from core.common.files import home
from core.edit.transitions.catalog import CUT
from core.media.probe import probe
from core.model.features.edges import N_FRAMES
from core.model.features.extract import NO_SOUND, Features
from core.networks.vtrans4style import VTrans4Style
from core.training.data.corpus import EditedVideo
from core.training.data.decoding import Arrays, decode_edit, shot_spectrograms, unpack
from core.training.loop import Run

_DECODED = Producer("decoded training video", 1)
_FEATURES = Producer("training features", 1)

_PARTS = "marks", "edges", "seen"
_IDLE_S = 30 * 86400
_HELD = 256  # videos whose features are kept in memory


def feature_cache() -> Cache:
    """It has no cap, since an entry that is dropped would be decoded again in every epoch."""
    return Cache(home() / "features", sys.maxsize, _IDLE_S)


class FeatureStore:
    """`decode` and `describe` do the slow work in advance. Anything missing is made on demand."""

    def __init__(self, model: VTrans4Style) -> None:
        self._model = model
        self._sides = model.mln.backbone.side, model.clip_backbone.side
        self._cache = feature_cache()
        self.features = lru_cache(_HELD)(self._features)

    def decode(self, edits: Sequence[EditedVideo], run: Run) -> list[EditedVideo]:
        """Returns those that can be read, and names the others."""
        parts = (*_PARTS, "sound") if self._model.manifest.hears else _PARTS

        def lacking(edit: EditedVideo) -> list[str]:
            return [part for part in parts if not self._cache.touch(self._key(edit, part))]

        def prepare(edit: EditedVideo) -> None:
            try:
                for part in lacking(edit):
                    self._load(edit, part)
            except MediaError as error:
                print(f"skipped {edit.name}: {error.cause}", file=sys.stderr)

        run.share("decoding", prepare, edits)
        return [edit for edit in edits if not lacking(edit)]

    def describe(self, edits: Sequence[EditedVideo], run: Run) -> None:
        """Call it once the backbone that reads shots has been trained."""
        run.share("describing", self.features, edits)

    def mark_frames(self, edit: EditedVideo, mark: int) -> Array:
        return unpack(self._load(edit, "marks"), mark)

    def edge_frames(self, edit: EditedVideo, shots: Iterable[int]) -> Array:
        """uint8 (shots, head and tail, 16, side, side, RGB)."""
        saved = self._load(edit, "edges")
        frames = np.stack([unpack(saved, shot) for shot in shots])
        return frames.reshape(len(frames), 2, N_FRAMES, *frames.shape[-3:])

    def shown(self, edit: EditedVideo) -> Array:
        """Whether each shot has a frame of its own."""
        return self._load(edit, "seen")["shown"]

    def plain_features(self, edit: EditedVideo) -> Features:
        """Those of every shot, stacked, with nothing from the backbone."""
        seen = self._load(edit, "seen")
        sound = np.stack([NO_SOUND] * len(seen["shown"]))
        if self._model.manifest.hears:
            sound = self._load(edit, "sound")["sound"].astype(np.float32)
        return Features(seen["measured"], seen["measured"][..., :0], seen["look"], sound)

    def _features(self, edit: EditedVideo) -> Features:
        backbone = self._model.clip_backbone

        def describe() -> Arrays:
            features = self.plain_features(edit)
            shots = np.array_split(range(len(features.look)), -(-len(features.look) // 8))
            frames = (np.concatenate(self.edge_frames(edit, part)) for part in shots)
            learned = np.concatenate(list(map(backbone.describe, frames)))
            return features._replace(learned=learned.reshape(-1, 2, backbone.width))._asdict()

        key = _FEATURES, self._key(edit, "features"), backbone.identity, self._model.manifest.hears
        return Features(**self._cache.remember(key, describe))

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
