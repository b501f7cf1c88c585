"""A scored video's segments, decoded once into the feature cache."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from core.cache import Cache
from core.corpus.decoding import pack, unpack
from core.features.edges import EDGE_FPS, N_FRAMES, edge_size, thumbnails
from core.media.picture import Array
from core.media.probe import probe
from core.media.reader import ShotReader
from core.memorability.vivit import ViViT
from core.plan.timeline import whole_video

TRAITS = "sharpness", "contrast", "dynamism"
_MOST = 6  # segments of one video


class Segments(NamedTuple):
    frames: Array  # uint8 (segments, 16, side, side, RGB)
    middles: Array  # in seconds
    traits: Array  # the video's TRAITS


def read_segments(path: Path, cache: Cache) -> Segments:
    shot = whole_video(probe(path, cache))

    def read() -> dict[str, Array]:
        last = max(0, int(shot.length * EDGE_FPS) - N_FRAMES)
        starts = np.linspace(0, last, min(_MOST, 1 + round(last / N_FRAMES))).round().astype(int)
        with closing(ShotReader(shot, edge_size(shot.source.size), EDGE_FPS)) as reader:
            parts = [[reader.frame(n) for n in range(s, s + N_FRAMES)] for s in starts.tolist()]
        lumas = np.array([[picture.y for picture in part[::5]] for part in parts], np.float32)
        sharpness = np.mean([cv2.Laplacian(luma, cv2.CV_32F).var() for luma in lumas[:, 1]])
        return pack([thumbnails(part, ViViT.side) for part in parts]) | {
            "middles": (starts + N_FRAMES / 2) / float(EDGE_FPS),
            "traits": np.array(
                [sharpness, lumas.std((2, 3)).mean(), abs(np.diff(lumas, 1, 1)).mean()]
            ),
        }

    saved = cache.remember(("segments", shot.key), read)
    frames = np.stack([unpack(saved, number) for number in range(len(saved["middles"]))])
    return Segments(frames, saved["middles"], saved["traits"])
