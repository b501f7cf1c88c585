"""Held-out footage, filmed again with a known camera move."""

import math
from pathlib import Path

import numpy as np

from core.edit.plan import Clip
from core.model.features.edges import EDGE_FPS
from core.render.encoder import Encoding
from core.render.previews import write_pictures
from core.training.starter.camera import DIRECTIONS, Grade, film, random_size, read_scene
from core.training.starter.footage import Footage

_SECONDS = 2
_SPEEDS = 2, 12  # in multiples of the least that a viewer notices


def moving_clips(footage: Footage, folder: Path, per_move: int) -> dict[Clip, str]:
    """Film stills from the footage under steady moves, and return each clip with its move.

    A still has no motion of its own, so the true move is known without measuring it.
    """
    moves = [move for move in DIRECTIONS for _ in range(per_move)]
    times, clips = np.arange(int(_SECONDS * EDGE_FPS)) / float(EDGE_FPS), {}
    for number, move in enumerate(moves):
        clips[Clip(path := folder / f"{number}.mp4")] = move
        if not path.exists():
            random = np.random.default_rng(number)
            still = read_scene(footage.pick(random, 1)[0], random, 0.05, 720)[:1]
            size = random_size(random, 360)
            speed = np.array(DIRECTIONS[move]) * math.exp(random.uniform(*np.log(_SPEEDS)))
            pictures = film(still, times, size, speed, Grade(), random)
            write_pictures(pictures, Encoding(size, EDGE_FPS, crf=23), path)
    return clips
