"""Voice activity detection: how likely it is that someone is speaking in a shot."""

import math
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np

from core.common.arrays import Array
from core.media.sound import SAMPLE_RATE, SoundReader
from core.media.sound_filter import mel_power
from core.media.source import Shot
from core.model.runtime import Graph
from core.model.weights import read_weights

SPEECH_WEIGHTS = Path(__file__).parent / "bundled" / "speech.safetensors"
WEIGHTS_VERSION = "1"

STEP_S = Fraction(1, 25)  # the time that one probability covers
EDGE_S = Fraction(3, 2)
BANDS = 64
FRAMES_PER_STEP = 2  # of the spectrogram

_WINDOW_S = Fraction(32, 1000)
_HERTZ = 60, 7000
_FLOOR = 1e-11  # mel power; about that of the rounding noise in 16-bit sound
_SILENT = 1e-4  # a peak of -80 dBFS
_WORD_STEPS = 10  # speech must last about this long to count in full


@cache
def speech_graph() -> Graph:
    """Return the detector, from log-mel frames (1, frames, BANDS) to logits (1, steps)."""
    weights, _ = read_weights(SPEECH_WEIGHTS, "speech detector", WEIGHTS_VERSION)
    return Graph("detect_speech", weights)


def speech_at_edges(shot: Shot) -> tuple[float, float]:
    """Return the probabilities of speech within the first and the last EDGE_S of a shot.

    Only those parts are decoded. A photo or a silent clip gives 0.0, and loads no network.

    Raises:
        MediaError: if the sound cannot be decoded.
    """
    if not shot.source.audio_streams or shot.length <= 0:
        return 0.0, 0.0
    first = speech_probability(_mono(shot, shot.start))
    if shot.length <= EDGE_S:
        return first, first
    return first, speech_probability(_mono(shot, shot.start + shot.length - EDGE_S))


def speech_probability(samples: Array) -> float:
    """Return the probability of speech anywhere in mono samples at SAMPLE_RATE.

    This is the highest mean of the steps' probabilities over a word's length. Unlike the maximum,
    it ignores a stray step, and changes gradually as a word is trimmed away.
    """
    if np.abs(samples).max(initial=0) < _SILENT:
        return 0.0
    (logits,) = speech_graph()(log_power(spectrogram(samples, SAMPLE_RATE))[None])
    steps = (1 + np.tanh(logits[0] / 2)) / 2  # a sigmoid with no overflow
    words = np.lib.stride_tricks.sliding_window_view(steps, min(_WORD_STEPS, len(steps)))
    return float(words.mean(1).max())


def spectrogram(samples: Array, rate: int) -> Array:
    """Return the mel power of mono samples as float32 (frames, BANDS), padded to whole steps.

    Windows are set in seconds, so every `rate` that is a multiple of 500 gives the same features.
    """
    window, step = int(_WINDOW_S * rate), int(STEP_S * rate)
    hop = step // FRAMES_PER_STEP
    margin = (window - hop) // 2
    padded = np.pad(samples, (margin, margin + -len(samples) % step), "reflect")
    return np.ascontiguousarray(mel_power(padded, rate, window, hop, BANDS, _HERTZ).T, np.float32)


def log_power(power: Array) -> Array:
    """Convert mel power to the network's input, in bels."""
    return np.asarray(np.log10(power + _FLOOR), np.float32)


def _mono(shot: Shot, start: Fraction) -> Array:
    """Decode EDGE_S of a shot's sound, or all of a shorter shot's, from `start` in its source."""
    edge = Shot(shot.source, start, min(shot.length, EDGE_S))
    stereo = SoundReader(edge).read(math.ceil(edge.length * SAMPLE_RATE))
    # Floating-point sound can hold NaN or huge values, which would spread to every step.
    return np.asarray(np.nan_to_num(stereo, copy=False).clip(-100, 100).mean(0))
