"""A disk cache of the features of edited videos, for a model that is being trained."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from core.common.cache import Producer
from core.model.features.extract import Features
from core.networks.vtrans4style import VTrans4Style
from core.training.data.corpus import EditedVideo
from core.training.data.decoding import Arrays
from core.training.data.frame_store import Distribute, FrameStore

_FEATURES = Producer("training features", 1)
_MAX_IN_MEMORY = 256  # videos whose features are kept in memory


class FeatureStore(FrameStore):
    """A frame store that also caches the backbone's features of the shots' edges."""

    def __init__(self, model: VTrans4Style) -> None:
        super().__init__(
            model.mln.backbone.side, model.clip_backbone.side, model.manifest.uses_audio
        )
        self._model = model
        self.features = lru_cache(_MAX_IN_MEMORY)(self._features)

    def extract(self, edits: Sequence[EditedVideo], distribute: Distribute) -> None:
        """Compute every video's features. Call it once the backbone has been trained."""
        distribute("extracting features", self.features, edits)

    def _features(self, edit: EditedVideo) -> Features:
        backbone = self._model.clip_backbone

        def embed() -> Arrays:
            features = self.plain_features(edit)
            shots = np.array_split(range(len(features.look)), -(-len(features.look) // 8))
            frames = (np.concatenate(self.edge_frames(edit, part)) for part in shots)
            learned = np.concatenate(list(map(backbone.embed_frames, frames)))
            return features._replace(learned=learned.reshape(-1, 2, backbone.width))._asdict()

        key = _FEATURES, self._key(edit, "features"), backbone.identity, self._uses_audio
        return Features(**self._cache.remember(key, embed))
