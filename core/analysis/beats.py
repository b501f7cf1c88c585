"""Beat tracking for music."""

from typing import NamedTuple

import numpy as np

from core.common.arrays import Array
from core.common.cache import Cache, Producer
from core.media.music import Track
from core.media.sound import SAMPLE_RATE
from core.media.sound_filter import mel_power

_BEATS = Producer("beats", 1)

_DECIMATION = 3  # samples averaged into one
_RATE, _HOP, _WINDOW = SAMPLE_RATE // _DECIMATION, 160, 512
_FRAMES_S = _RATE / _HOP
_BANDS, _HERTZ = 64, (0, _RATE // 2)
_SLOWEST, _USUAL_TEMPO, _FASTEST = 45, 120, 220  # beats a minute
_TIGHTNESS = 100  # the penalty for straying from the tempo
_PART_S = 8
_RANGE_DB = 55  # below the loudest; a held tone ripples further down
_RISE_DB = 0.5  # the least that a beat stands out by, over all pitches
_MIN_CLARITY = 0.3  # the least self-similarity of the onsets, a beat or a bar later
_MIN_ONSET_SHARE = (
    0.1  # of a strong beat's onset; a weaker one is a rest, or a gap between slow beats
)
_MIN_BEATS = 4


class BeatGrid(NamedTuple):
    """The beats of a track that loops. Times are in seconds."""

    beats: tuple[float, ...]
    period: float
    repeats_after: float

    def until(self, seconds: float) -> Array:
        """Return the beat times of the looped track, up to some time past `seconds`."""
        loops = np.arange(seconds // self.repeats_after + 2) * self.repeats_after
        return np.asarray(loops[:, None] + self.beats).ravel()


def track_beats(track: Track, cache: Cache) -> BeatGrid | None:
    """Find a track's beats, or return None if it has no clear beat. The result is cached."""
    saved = cache.remember((_BEATS, track.source.digest), lambda: _track(track))
    if len(saved["beats"]) < _MIN_BEATS:
        return None
    return BeatGrid(
        tuple(saved["beats"].tolist()), float(saved["period"]), float(track.source.duration)
    )


def _track(track: Track) -> dict[str, Array]:
    """Track beats by dynamic programming (Ellis, Journal of New Music Research, 2007)."""
    onsets = _onset_strength(track)
    step = _beat_period(onsets)
    beats, period = _best_path(onsets, step), step / _FRAMES_S
    if len(beats) < _MIN_BEATS or clarity(onsets, period) < _MIN_CLARITY:
        return {"beats": np.empty(0), "period": np.array(period)}
    rises = np.maximum(onsets - np.median(onsets), 0)
    near = (beats[:, None] + np.arange(-3, 4)).clip(0, len(onsets) - 1)
    peaks = near[np.arange(len(near)), rises[near].argmax(1)]
    audible = peaks[
        rises[peaks] > max(_RISE_DB, _MIN_ONSET_SHARE * np.percentile(rises[peaks], 75))
    ]
    return {"beats": audible / _FRAMES_S, "period": np.array(period)}


def _onset_strength(track: Track) -> Array:
    """Return the mean rise in decibels over all mel bands. Step n is n hops into the track."""
    rest, spectra = np.zeros(_WINDOW, "f4"), []
    for block in track.blocks():
        mono = (
            block.mean(0)[: block.shape[1] // _DECIMATION * _DECIMATION]
            .reshape(-1, _DECIMATION)
            .mean(1)
        )
        if len(samples := np.concatenate([rest, mono])) >= _WINDOW:
            spectra.append(mel_power(samples, _RATE, _WINDOW, _HOP, _BANDS, _HERTZ).astype("f4"))
            rest = samples[spectra[-1].shape[1] * _HOP :]
    levels = 10 * np.log10(np.concatenate(spectra, axis=1) + 1e-20)
    levels = np.maximum(levels, levels.max() - _RANGE_DB)
    return np.asarray(np.maximum(np.diff(levels), 0).mean(0))


def _beat_period(onsets: Array) -> float:
    """Return the lag, in steps, at which the onsets repeat most, favouring common tempos."""
    size = round(_PART_S * _FRAMES_S)
    smooth = np.pad(_accents(onsets), size // 2)
    parts = np.lib.stride_tricks.sliding_window_view(smooth, size)[:: size // 4]
    correlations = np.fft.irfft(np.abs(np.fft.rfft(parts, 2 * size)) ** 2)[:, :size]
    correlations = (correlations / (correlations[:, :1] + 1e-3 * size)).mean(0)
    lags = np.arange(60 * _FRAMES_S / _FASTEST, 60 * _FRAMES_S / _SLOWEST, 0.25)
    repeats = sum(np.interp(n * lags, np.arange(size), correlations) for n in (1, 2, 3, 4))
    prior = np.exp(-0.5 * np.log2(lags / _FRAMES_S * _USUAL_TEMPO / 60) ** 2)
    return float(lags[np.argmax(repeats * prior)])


def _best_path(onsets: Array, period: float) -> Array:
    """Return the steps with the strongest onsets that stay about `period` apart."""
    gaps = np.arange(round(period / 2), round(2 * period))
    costs = _TIGHTNESS * np.log(gaps / period) ** 2
    accents, lead = _accents(onsets), gaps[-1]
    totals = np.r_[np.zeros(lead), accents / (accents.std() + 1e-9)]
    previous = np.zeros(len(totals), int)
    for first in range(lead, len(totals), gaps[0]):  # no step of a run can follow another of it
        steps = np.arange(first, min(first + int(gaps[0]), len(totals)))
        options = totals[steps[:, None] - gaps] - costs
        totals[steps] += options.max(1)
        previous[steps] = steps - gaps[options.argmax(1)]
    path = [len(totals) - 1 - int(totals[::-1][: round(period)].argmax())]
    while path[-1] >= lead:
        path.append(previous[path[-1]])
    return np.array([step - lead for step in path[-2::-1]], int)


def _accents(onsets: Array) -> Array:
    """Subtract the onsets' local mean, and smooth them to allow for a human player's timing."""
    slow = np.convolve(onsets, np.full(51, 1 / 51))[25 : 25 + len(onsets)]
    return np.convolve(onsets - slow, np.hanning(7), "same")


def clarity(onsets: Array, period: float) -> float:
    """Return the onsets' highest autocorrelation at one to four beats apart.

    It is the median over parts of the track, because tempo drifts.
    """
    smooth = _accents(onsets)[50:]
    lags = np.concatenate([np.arange(-3, 4) + round(n * period * _FRAMES_S) for n in (1, 2, 3, 4)])
    found = []
    for part in np.array_split(smooth, max(1, round(len(smooth) / _FRAMES_S / _PART_S))):
        correlations = [part[:-lag] @ part[lag:] for lag in lags if 0 < lag < len(part)]
        found.append(max(correlations, default=0) / (part @ part + 1e-3 * len(part)))
    return float(np.median(found))
