"""Shots for judging a model: held-out footage, as it is and filmed again with a known move."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.common.cache import Cache
from core.edit.plan import Clip
from core.edit.timeline import open_shots
from core.model.features.edges import EDGE_FPS
from core.model.features.extract import Features, extract_all_features
from core.model.inference import Model
from core.render.encoder import Encoding
from core.render.previews import write_pictures
from core.training.starter.camera import DIRECTIONS, Grade, film, random_size, read_scene
from core.training.starter.footage import Footage

_SECONDS = 2
_SPEEDS = 2, 12  # in multiples of the least that a viewer notices


class Sample(NamedTuple):
    features: Features
    move: str | None  # the one that was planted, if any


def real_samples(footage: Footage, model: Model, cache: Cache) -> list[Sample]:
    clips = [Clip(source.path) for source in footage.sources]
    return [Sample(features, None) for features in _features(clips, model, cache)]


def moving_samples(
    footage: Footage, model: Model, cache: Cache, folder: Path, per_move: int
) -> list[Sample]:
    """Each is a still from the footage under a steady move, saved as a video and read back.

    A still has no motion of its own, so the true move is known without measuring it.
    """
    random = np.random.default_rng(0)
    moves = [move for move in DIRECTIONS for _ in range(per_move)]
    times = np.arange(int(_SECONDS * EDGE_FPS)) / float(EDGE_FPS)
    clips = []
    for number, (move, source) in enumerate(
        zip(moves, footage.pick(random, len(moves)), strict=True)
    ):
        still, size = read_scene(source, random, 0.05, 720)[:1], random_size(random, 360)
        speed = np.array(DIRECTIONS[move]) * math.exp(random.uniform(*np.log(_SPEEDS)))
        clips.append(Clip(folder / f"{number}.mp4"))
        pictures = film(still, times, size, speed, Grade(), random)
        write_pictures(pictures, Encoding(size, EDGE_FPS, crf=23), clips[-1].path)
    return list(map(Sample, _features(clips, model, cache), moves))


def _features(clips: list[Clip], model: Model, cache: Cache) -> list[Features]:
    return extract_all_features(open_shots(clips, cache), model.extractor, cache)
