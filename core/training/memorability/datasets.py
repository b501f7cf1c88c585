"""Reading the Memento10k and VideoMem datasets, in the formats that public code reads."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from core.common.arrays import Array
from core.common.cache import Cache, Producer
from core.common.documents import at, number, read_json, text
from core.common.errors import InputError
from core.common.limits import MAX_TABLE_BYTES
from core.common.tables import read_table
from core.edit.timeline import whole_video
from core.media.probe import probe
from core.media.reader import ShotReader
from core.model.features.edges import EDGE_FPS, N_FRAMES, edge_size, thumbnails
from core.networks.vivit import ViViT
from core.training.data.decoding import pack, unpack

_SEGMENTS = Producer("memorability segments", 1)

_VIDEOMEM_SCORE = "short-term_memorability"

TRAITS = "sharpness", "contrast", "dynamism"
_MAX_SEGMENTS = 6  # segments of one video


class ScoredVideo(NamedTuple):
    path: Path
    score: float


def read_scores(file: Path, videos: Path) -> list[ScoredVideo]:
    """Read Memento10k's JSON, skipping videos with no score, or VideoMem's CSV."""
    if not videos.is_dir():
        raise InputError(f"{videos}: is not a folder")
    scored = []
    with at(str(file)):
        for place, name, score in (
            _memento(file) if file.suffix.lower() == ".json" else _videomem(file)
        ):
            with at(place):
                scored.append(ScoredVideo(videos / text(name), number(score)))
        if not scored:
            raise InputError("holds no scored video")
    return scored


def _memento(file: Path) -> list[tuple[str, Any, Any]]:
    listed = read_json(file, "file of scores", MAX_TABLE_BYTES)
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise InputError("is not in Memento10k's format: a list with filename and mem_score")
    rows = (
        (f"[{n}]", each.get("filename"), each.get("mem_score")) for n, each in enumerate(listed)
    )
    return [row for row in rows if row[2] is not None]


def _videomem(file: Path) -> list[tuple[str, Any, Any]]:
    rows = read_table(file, ["video", _VIDEOMEM_SCORE])
    # Scores are below 1, so a comma can only be a decimal point.
    return [(f"row {n}", row["video"], row[_VIDEOMEM_SCORE].replace(",", ".")) for n, row in rows]


def read_responses(file: Path) -> dict[str, list[float]]:
    """Read the times at which viewers recognised each video, by file name."""
    times = defaultdict(list)
    with at(str(file)):
        for row_number, row in read_table(file, ["video", "seconds"]):
            with at(f"row {row_number}"):
                times[row["video"]].append(number(row["seconds"].replace(",", ".")))
    return dict(times)


class Segments(NamedTuple):
    """The segments that were sampled from one video."""

    frames: Array  # uint8 (segments, 16, side, side, RGB)
    middles: Array  # in seconds
    traits: Array  # the video's TRAITS


def read_segments(path: Path, cache: Cache) -> Segments:
    """Decode up to six evenly spaced segments of a video, and measure its TRAITS."""
    shot = whole_video(probe(path, cache))

    def read() -> dict[str, Array]:
        last = max(0, int(shot.length * EDGE_FPS) - N_FRAMES)
        starts = (
            np.linspace(0, last, min(_MAX_SEGMENTS, 1 + round(last / N_FRAMES))).round().astype(int)
        )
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

    saved = cache.remember((_SEGMENTS, shot.key), read)
    frames = np.stack([unpack(saved, number) for number in range(len(saved["middles"]))])
    return Segments(frames, saved["middles"], saved["traits"])
