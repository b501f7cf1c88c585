"""Extracting a shot's features, which are cached by its content and the model's weights."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from core.common.arrays import Array
from core.common.cache import Cache, Producer
from core.common.parallel import Progress, thread_map
from core.media.sound import SAMPLE_RATE, SoundReader
from core.media.sound_filter import mel_power
from core.media.source import Shot
from core.model.features.appearance import appearance_features
from core.model.features.edges import Edges, Measures, measure, read_edges, thumbnails
from core.model.runtime import Graph

_FEATURES = Producer("features", 2)

NO_SOUND = np.zeros((2, 0, 0), np.float32)

MEL_BANDS, MEL_STEPS = 48, 24
_WINDOW, _HOP = 4096, 1920  # samples
_SAMPLES = _WINDOW + (MEL_STEPS - 1) * _HOP  # about a second, as in AutoTransition
SPECTROGRAM_S = Fraction(_SAMPLES, SAMPLE_RATE)
_HERTZ = 40, 12_000


class FeatureExtractor(NamedTuple):
    """The parts of a model that feature extraction needs."""

    identity: str  # of the model's weights
    uses_audio: bool
    backbone: Graph


class Features(NamedTuple):
    """The features of a shot's two edges. On the first axis, the head comes before the tail."""

    measured: Array  # float32 (2, len(Measures))
    learned: Array  # float32 (2, backbone width)
    look: Array  # float32 (2, APPEARANCE_WIDTH)
    sound: Array  # float32 (2, bands, steps), or NO_SOUND

    @property
    def head(self) -> Measures:
        return Measures(*self.measured[0].tolist())

    @property
    def tail(self) -> Measures:
        return Measures(*self.measured[1].tolist())


def measure_edges(edges: Edges, side: int) -> tuple[Array, Array, Array]:
    """Return the measures, appearance features and backbone input of a shot's edges."""
    return (
        np.array([measure(edge) for edge in edges], np.float32),
        np.stack([appearance_features(edge) for edge in edges]),
        np.stack([thumbnails(edge, side) for edge in edges]),
    )


def extract_features(shot: Shot, extractor: FeatureExtractor, cache: Cache) -> Features:
    """Return a shot's features, from the cache if possible."""
    shot = shot.without_holds()

    def read() -> dict[str, Array]:
        side = extractor.backbone.side
        measured, looks, frames = measure_edges(read_edges(shot, side), side)
        if shot.source.kind == "photo":  # its slow zoom is ours, and no camera move to continue
            measured[:, : Measures._fields.index("zoom") + 1] = 0
        sound = edge_spectrograms(shot) if extractor.uses_audio else NO_SOUND
        return Features(measured, extractor.backbone.map(frames), looks, sound)._asdict()

    key = _FEATURES, shot.key, shot.length, extractor.identity, extractor.uses_audio
    return Features(**cache.remember(key, read))


def extract_all_features(
    shots: Sequence[Shot],
    extractor: FeatureExtractor,
    cache: Cache,
    progress: Progress | None = None,
) -> list[Features]:
    """Extract the features of several shots in parallel, keeping their order."""
    features = []
    for each in thread_map(lambda shot: extract_features(shot, extractor, cache), shots):
        features.append(each)
        if progress:
            progress(len(features), len(shots))
    return features


def edge_spectrograms(shot: Shot) -> Array:
    """Return the log-mel spectrograms of a shot's head and tail.

    The result is float32 (2, MEL_BANDS, MEL_STEPS), from about 0 for silence to 1 for full scale.
    """
    length = min(shot.length, SPECTROGRAM_S)
    edges = []
    for start in (shot.start, shot.start + shot.length - length):
        reader = SoundReader(replace(shot, start=start, length=length))
        samples = reader.read(max(1, int(length * SAMPLE_RATE))).mean(0)
        edges.append(log_mel(np.pad(samples, (0, _SAMPLES - len(samples)), "symmetric")))
    return np.stack(edges)


def log_mel(samples: Array) -> Array:
    """Return the log-mel spectrogram of mono samples, scaled to about 0..1."""
    power = mel_power(np.nan_to_num(samples), SAMPLE_RATE, _WINDOW, _HOP, MEL_BANDS, _HERTZ)
    return np.asarray(np.log10(1 + 1e7 * power) / 7, np.float32)
