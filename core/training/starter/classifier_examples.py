"""Training examples for the detector's classifier.

They look like detected transitions: their boundaries are inexact, and many come from FFmpeg.
"""

import numpy as np

from core.analysis.detection.frames import SQUARE
from core.common.arrays import Array
from core.edit.transitions.catalog import NAMES, TRANSITIONS, progress
from core.media.picture import Picture
from core.model.features.edges import N_FRAMES, thumbnails
from core.training.starter.camera import Grade, film, random_move, random_size, read_scene
from core.training.starter.distractors import Random, add_occluder, log_uniform
from core.training.starter.footage import Footage
from core.training.starter.synthesis import compressed
from core.training.starter.xfade import EFFECTS, NEAREST_CLASS, xfade

_SCENES = 16


def render_classifier_examples(footage: Footage, random: Random, count: int, *, side: int) -> Array:
    """Render records of `frames` and `kind`: an index in NAMES, or len(NAMES) for none of them."""
    scenes = [read_scene(source, random, 1.5, 240) for source in footage.pick(random, _SCENES)]
    records = np.zeros(count, [("frames", "u1", (N_FRAMES, side, side, 3)), ("kind", "i8")])
    for index in range(count):
        n_frames = round(log_uniform(random, 6, 40))
        first, last = random.normal((0, n_frames - 1), 0.3 + 0.06 * n_frames)
        shown, order = np.unique(np.linspace(first, last, N_FRAMES).round(), return_inverse=True)
        size, sides = random_size(random, int(random.choice([64, 80]))), []
        for one, other in random.choice(len(scenes), (2, 2), replace=False):
            grade = Grade.random(random)
            shot = film(
                scenes[one], (shown - shown[0]) / 30, size, random_move(random), grade, random
            )
            busy = random.random() < 0.3
            sides.append(
                add_occluder(shot, grade.apply(scenes[other][0]), random, 0.45) if busy else shot
            )
        start, end = np.searchsorted(shown, (0, n_frames))
        inside = sides[0][start:end], sides[1][start:end]
        name, mixed = _draw(*inside, [progress(n, n_frames) for n in shown[start:end]], random)
        pictures = [*sides[0][:start], *mixed, *sides[1][end:]]
        if random.random() < 0.3:
            pictures = compressed(pictures, int(random.integers(16, 30)))
        frames = thumbnails([picture.resized(SQUARE) for picture in pictures], side)
        records[index] = frames[order], NAMES.index(name) if name else len(NAMES)
    return records


def _draw(
    outgoing: list[Picture], incoming: list[Picture], along: list[float], random: Random
) -> tuple[str | None, list[Picture]]:
    if random.random() < 0.4:
        effect = random.choice(EFFECTS["train"])
        return NEAREST_CLASS[effect], xfade(effect, outgoing, incoming)
    name = NAMES[random.integers(len(NAMES))]
    return name, list(map(TRANSITIONS[name].draw, outgoing, incoming, along))
