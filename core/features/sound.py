"""The sound at a shot's edges, as log-mel spectrograms."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np

from core.media.picture import Array
from core.media.sound import SAMPLE_RATE, SoundReader
from core.media.source import Shot

BANDS, STEPS = 48, 24
_WINDOW, _HOP = 4096, 1920  # samples
_SAMPLES = _WINDOW + (STEPS - 1) * _HOP  # about a second, as AutoTransition hears
HEARD_S = Fraction(_SAMPLES, SAMPLE_RATE)
_LOWEST_HZ, _HIGHEST_HZ = 40, 12_000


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
    frames = np.lib.stride_tricks.sliding_window_view(np.nan_to_num(samples), _WINDOW)[::_HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW)) * 4 / _WINDOW) ** 2
    return np.asarray(np.log10(1 + 1e7 * _filters() @ power.T) / 7, np.float32)


@cache
def _filters() -> Array:
    ends = np.log1p(np.array([_LOWEST_HZ, _HIGHEST_HZ]) / 700)
    corners = 700 * np.expm1(np.linspace(ends[0], ends[1], BANDS + 2))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)
    return np.stack([np.interp(hertz, corners[at : at + 3], (0, 1, 0)) for at in range(BANDS)])
