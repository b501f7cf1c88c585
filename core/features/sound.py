"""The sound at a shot's edges, as log-mel spectrograms."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from core.media.mel import mel_power
from core.media.picture import Array
from core.media.sound import SAMPLE_RATE, SoundReader
from core.media.source import Shot

BANDS, STEPS = 48, 24
_WINDOW, _HOP = 4096, 1920  # samples
_SAMPLES = _WINDOW + (STEPS - 1) * _HOP  # about a second, as AutoTransition hears
HEARD_S = Fraction(_SAMPLES, SAMPLE_RATE)
_HERTZ = 40, 12_000


def hear_edges(shot: Shot) -> Array:
    """float32 (head and tail, BANDS, STEPS), from about 0 for silence to 1 for full scale."""
    length = min(shot.length, HEARD_S)
    edges = []
    for start in (shot.start, shot.start + shot.length - length):
        reader = SoundReader(replace(shot, start=start, length=length))
        samples = reader.read(max(1, int(length * SAMPLE_RATE))).mean(0)
        edges.append(log_mel(np.pad(samples, (0, _SAMPLES - len(samples)), "symmetric")))
    return np.stack(edges)


def log_mel(samples: Array) -> Array:
    power = mel_power(np.nan_to_num(samples), SAMPLE_RATE, _WINDOW, _HOP, BANDS, _HERTZ)
    return np.asarray(np.log10(1 + 1e7 * power) / 7, np.float32)
