"""Spectrograms on the mel scale."""

from functools import cache

import numpy as np

from core.media.picture import Array


def mel_power(
    samples: Array, rate: int, window: int, hop: int, bands: int, hertz: tuple[int, int]
) -> Array:
    """Power as (bands, steps), in which a full-scale tone is about 1."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, window)[::hop]
    power = np.abs(np.fft.rfft(frames * np.hanning(window)) * 4 / window) ** 2
    return np.asarray(_filters(rate, window, bands, hertz) @ power.T)


@cache
def _filters(rate: int, window: int, bands: int, hertz: tuple[int, int]) -> Array:
    ends = np.log1p(np.array(hertz) / 700)
    corners = 700 * np.expm1(np.linspace(ends[0], ends[1], bands + 2))
    bins = np.fft.rfftfreq(window, 1 / rate)
    return np.stack([np.interp(bins, corners[at : at + 3], (0, 1, 0)) for at in range(bands)])
