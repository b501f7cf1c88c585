"""Style conditioning by activation maximisation on z (the paper's Sec. 5.3)."""

from collections.abc import Sequence

import numpy as np

from core.media.picture import Array
from core.model.runner import Runner
from core.recommend.settings import Preset


def steer(
    model: Runner,
    hidden: Array,
    z: Array,
    join: Sequence[Array],
    so_far: Array,
    style: Array,
    preset: Preset,
    strength: float,
) -> Array:
    """A copy of z, moved so that the next join brings the video closer to `style`.

    `hidden` is h_tfe, and `join` what the decoder takes beside z. `so_far` sums the embeddings of
    the joins that are decided. Unlike in Eq. 7, those are constants, so that choices already made
    cannot be bent, and the optimisation comes before the choice, so the first join is styled too.
    """
    # One join is a smaller part of a longer history; this weight keeps its pull the same.
    weight = np.array([1 + np.linalg.norm(so_far) if preset.normalised else strength], np.float32)
    for _ in range(preset.steps):
        (step,) = model.steps.pull(hidden, so_far.astype(np.float32), style, weight, z, *join)
        if preset.normalised:
            step = strength * step / (np.linalg.norm(step) + 1e-9)
        z = z - preset.learning_rate * step
    return z
