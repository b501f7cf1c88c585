"""Laying a track under the clips' own sound."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from core.media.picture import Array
from core.media.sound import SAMPLE_RATE
from core.music.track import Track

_FADE_S, _FADE_SHARE = 2, 0.25  # at the end; the second is the most of a short video that it takes
_DECLICK = SAMPLE_RATE // 200
_HOP = SAMPLE_RATE // 50
_QUIET_DB, _LOUD_DB, _DUCK_DB = -42, -28, -12  # the clips' levels, and what the track gives way by
_ATTACK_S, _RELEASE_S = 0.04, 0.5


def lay_under(blocks: Iterable[Array], track: Track, count: int) -> Iterator[Array]:
    """`blocks` are (2, samples), and `count` samples in all."""
    loop, ducking, position = _Loop(track), _Ducking(), 0
    fade = min(_FADE_S * SAMPLE_RATE, _FADE_SHARE * count)
    for block in blocks:
        left = count - position - np.arange(block.shape[1])
        position += block.shape[1]
        gain = (
            track.gain * ducking.gains(block) * np.sin(np.pi / 2 * np.minimum(1, left / fade)) ** 2
        )
        yield block + gain * loop.read(block.shape[1])


class _Loop:
    def __init__(self, track: Track) -> None:
        self._track = track
        self._left = 0

    def read(self, count: int) -> Array:
        parts = []
        while count:
            if not self._left:
                self._reader, self._left = self._track.reader(), self._track.n_samples
            size = min(count, self._left)
            to_end = self._left - np.arange(size)
            parts.append(np.nan_to_num(self._reader.read(size)) * np.minimum(1, to_end / _DECLICK))
            count, self._left = count - size, self._left - size
        return np.concatenate(parts, axis=1)


class _Ducking:
    def __init__(self) -> None:
        self._decibels = 0.0

    def gains(self, block: Array) -> Array:
        ends, levels = [0], [self._decibels]
        for part in np.array_split(block, -(-block.shape[1] // _HOP), axis=1):
            heard = 10 * math.log10(float(np.mean(part**2)) + 1e-12)
            wanted = float(np.interp(heard, (_QUIET_DB, _LOUD_DB), (0, _DUCK_DB)))
            lag = SAMPLE_RATE * (_ATTACK_S if wanted < self._decibels else _RELEASE_S)
            self._decibels = wanted + (self._decibels - wanted) * math.exp(-part.shape[1] / lag)
            ends.append(ends[-1] + part.shape[1])
            levels.append(self._decibels)
        return np.asarray(10 ** (np.interp(np.arange(ends[-1]), ends, levels) / 20))
