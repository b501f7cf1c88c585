"""Where a track's beats are, if it has a clear one."""

from typing import Any, NamedTuple

import numpy as np

from core.cache import Cache
from core.media.picture import Array
from core.media.sound import SAMPLE_RATE
from core.music.track import Track

_THIN = 3  # samples averaged into one
_RATE, _HOP, _WINDOW = SAMPLE_RATE // _THIN, 160, 512
_FRAMES_S = _RATE / _HOP
_RANGE_DB = 55  # below the loudest; a held tone ripples further down
_RISE_DB = 0.5  # the least that a beat stands out by, over all pitches
_CLEAR = 0.3  # the least self-similarity of the onsets, a beat or a bar later
_HEARD = 0.25  # of a strong beat's onset; a weaker one is a rest, or a gap between slow beats
_FEWEST = 4


class Pulse(NamedTuple):
    """Times are in seconds."""

    beats: tuple[float, ...]
    period: float
    repeats_after: float

    def until(self, seconds: float) -> Array:
        """The beats of the looped track, to some time past `seconds`."""
        loops = np.arange(seconds // self.repeats_after + 2) * self.repeats_after
        return np.asarray(loops[:, None] + self.beats).ravel()


def find_pulse(track: Track, cache: Cache) -> Pulse | None:
    saved = cache.remember(("beats", track.source.digest), lambda: _track(track))
    if len(saved["beats"]) < _FEWEST:
        return None
    return Pulse(
        tuple(saved["beats"].tolist()), float(saved["period"]), float(track.source.duration)
    )


def _track(track: Track) -> dict[str, Array]:
    import librosa

    def thinned(block: Array) -> Array:
        mono = block.mean(0)[: block.shape[1] // _THIN * _THIN]
        return np.asarray(mono.reshape(-1, _THIN).mean(1))

    samples = np.concatenate([np.zeros(_WINDOW, "f4"), *map(thinned, track.blocks())])
    frames: Any = {"sr": _RATE, "hop_length": _HOP}
    power = librosa.feature.melspectrogram(y=samples, n_fft=_WINDOW, n_mels=64, **frames)
    levels = librosa.power_to_db(power, top_db=_RANGE_DB)
    onsets = librosa.onset.onset_strength(S=levels, n_fft=_WINDOW, **frames)
    tempo, beats = librosa.beat.beat_track(onset_envelope=onsets, trim=False, **frames)
    period = 60 / float(np.ravel(tempo)[0] or 120)
    if len(beats) < _FEWEST or clarity(onsets, period) < _CLEAR:
        return {"beats": np.empty(0), "period": np.array(period)}
    rises = np.maximum(onsets - np.median(onsets), 0)
    near = (beats[:, None] + np.arange(-3, 4)).clip(0, len(onsets) - 1)
    peaks = near[np.arange(len(near)), rises[near].argmax(1)]
    heard = peaks[rises[peaks] > max(_RISE_DB, _HEARD * np.percentile(rises[peaks], 75))]
    times = np.maximum(heard / _FRAMES_S - _WINDOW / _RATE, 0)
    return {"beats": times, "period": np.array(period)}


def clarity(onsets: Array, period: float) -> float:
    """How alike the onsets are one to four beats apart. In 8 s parts, since tempo drifts."""
    slow = np.convolve(onsets, np.full(51, 1 / 51))[25 : 25 + len(onsets)]
    smooth = np.convolve(onsets - slow, np.hanning(7), "same")[50:]
    lags = np.concatenate([np.arange(-3, 4) + round(n * period * _FRAMES_S) for n in (1, 2, 3, 4)])
    found = []
    for part in np.array_split(smooth, max(1, round(len(smooth) / _FRAMES_S / 8))):
        alike = [part[:-lag] @ part[lag:] for lag in lags if 0 < lag < len(part)]
        found.append(max(alike, default=0) / (part @ part + 1e-3 * len(part)))
    return float(np.median(found))
