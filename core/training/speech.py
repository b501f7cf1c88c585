"""Training the speech detector.

python -m core.training.speech --speech FOLDER... --other FOLDER... -o speech.safetensors

The speech must be clean, since its loudness gives the labels, and the other sound must hold none.
Every folder of a kind is used equally, whatever its size.
"""

import argparse
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np
import safetensors.torch
import torch
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.signal import fftconvolve
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from core.analysis.speech import (
    BANDS,
    FRAMES_PER_STEP,
    STEP_S,
    WEIGHTS_VERSION,
    log_power,
    spectrogram,
)
from core.common.arrays import Array
from core.common.destinations import Destination, Kind
from core.common.errors import Error, InputError, MediaError
from core.media.container import open_container
from core.media.sound import decode_audio
from core.networks.speech import SpeechDetector
from core.training.loop import Run, work_folder
from core.training.presets import Schedule

_RATE = 16000
_SUFFIXES = ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".wav"
_FRAME_RATE = int(FRAMES_PER_STEP / STEP_S)
_EXCERPT_S = 8
_PAUSE_FRAMES = 15  # a shorter pause counts as speech
_CROP_STEPS = 10, 25, 38, 38, 38, 50, 75, 75  # mostly near the length of a shot's edge
_SCHEDULE = Schedule(10, 48, 6e-3)


def build_speech_detector(
    speech: Sequence[Path],
    other: Sequence[Path],
    output: Path,
    count: int = 120_000,
    *,
    force: bool = False,
    progress: bool = False,
) -> None:
    """Train the detector on `count` mixtures of the sound in two lists of folders, and save it.

    Raises:
        InputError: if a folder holds no sound.
        MediaError: if a file cannot be decoded.
    """
    destination = Destination(output, Kind("speech detector", (".safetensors",)), force=force)
    mixer = _Mixer(speech, other, seconds=count / 12)
    run = Run(work_folder((speech, other, count)), progress=progress)
    torch.manual_seed(0)
    network = SpeechDetector().to(device := run.accelerator.device)

    def loss(rows: Tensor) -> Tensor:
        # Seeded from torch, so that every epoch has new mixtures and a resumed run has the same.
        random = np.random.default_rng([int(torch.randint(2**31, ())), int(rows[0])])
        inputs, labels = (torch.from_numpy(x).to(device) for x in mixer.batch(len(rows), random))
        return binary_cross_entropy_with_logits(network(inputs), 0.005 + 0.99 * labels)

    run.fit("speech", network, _SCHEDULE, (loss, max(2, count // _SCHEDULE.epochs)))
    state = network.cpu().state_dict()
    destination.write(safetensors.torch.save(state, {"version": WEIGHTS_VERSION}))
    shutil.rmtree(run.folder)


class _Mixer:
    """A source of training examples, mixed from long spectrograms of speech and of other sound.

    Mixing mel power is many times cheaper than mixing samples, so no example is used twice.
    """

    def __init__(self, speech: Sequence[Path], other: Sequence[Path], seconds: float) -> None:
        random, seconds = np.random.default_rng(0), max(seconds, 30)
        spoken = [
            _utterance(samples, random)
            for folder in speech
            for samples in _excerpts(folder, seconds / len(speech), random)
        ]
        self._speech, self._labels = map(np.concatenate, zip(*spoken, strict=True))
        rest = [
            _other_sound(samples, random)
            for folder in other
            for samples in _excerpts(folder, seconds / len(other), random)
        ]
        rest += [_other_sound(_synthetic(random), random) for _ in range(int(seconds / 30))]
        self._other = np.concatenate([rest[index] for index in random.permutation(len(rest))])

    def batch(self, size: int, random: Generator) -> tuple[Array, Array]:
        """Return log-mel frames (size, frames, BANDS) and the share of speech (size, steps)."""
        frames = np.arange(random.choice(_CROP_STEPS) * FRAMES_PER_STEP)

        def crops(sound: Array) -> Array:
            return random.integers(len(sound) - len(frames), size=(size, 1)) + frames

        def gains(least_db: float, most_db: float, share: float = 1) -> Array:
            linear = 10 ** (random.uniform(least_db, most_db, (size, 1, 1)) / 10)
            return np.asarray(linear * (random.random((size, 1, 1)) < share), np.float32)

        rows, speaks = crops(self._speech), gains(0, 0, share=0.5)
        voice = self._speech[rows] * (speaks * _equaliser(size, random))
        other = self._other[crops(self._other)]
        other += self._other[crops(self._other)] * gains(-25, 0, share=0.4)
        level = np.where(random.random((size, 1, 1)) < 0.7, gains(-18, 3), gains(-60, -18))
        other *= np.where(speaks, level, 1) * _equaliser(size, random)
        # Two sounds in one band partly add and partly cancel, as their phases fall.
        phase = random.random(voice.shape, np.float32) * 2 - 1
        mixed = (voice + other + 1.4 * phase * np.sqrt(voice * other)) * _band_limit(size, random)
        labels = (self._labels[rows] * speaks[:, 0]).reshape(size, -1, FRAMES_PER_STEP).mean(2)
        return log_power(mixed * gains(-65, -5)), labels


def _equaliser(size: int, random: Generator) -> Array:
    """Return smooth random power gains, as (size, 1, BANDS)."""
    shapes = np.cos(np.arange(1, 7)[:, None] * np.linspace(0, np.pi, BANDS))
    bels = random.normal(0, 0.4 / np.arange(1, 7), (size, 1, 6)) @ shapes
    return np.asarray(10**bels, np.float32)


def _band_limit(size: int, random: Generator) -> Array:
    """Return power gains (size, 1, BANDS) that cut the bass or treble of some, as telephones do."""
    shape, band = (size, 1, 1), np.arange(BANDS)
    low = random.uniform(0, 10, shape) * (random.random(shape) < 0.3)
    high = BANDS - random.uniform(0, 22, shape) * (random.random(shape) < 0.3)
    outside = np.maximum(low - band, 0) + np.maximum(band - high, 0)
    return np.asarray(10 ** -np.minimum(outside * random.uniform(0.1, 1, shape), 8), np.float32)


def _utterance(samples: Array, random: Generator) -> tuple[Array, Array]:
    """Return the mel power of varied speech with a pause after it, and a label for each frame."""
    samples = np.pad(samples, (0, int(random.exponential(0.3) * _RATE)))
    rate = _played_rate(0.85, 1.2, random)
    power = spectrogram(samples, rate)
    level = power[:, 3:].sum(1)  # without hum and rumble
    loud, quiet = np.percentile(level[level > 0] if level.any() else level, (95, 5))
    active = level > np.clip(4 * quiet, loud / 1000, loud / 50)
    labels = minimum_filter1d(maximum_filter1d(active, _PAUSE_FRAMES + 2), _PAUSE_FRAMES)
    if random.random() < 0.45:
        power = spectrogram(_in_room(samples, random), rate)
    return _normalised(power), labels.astype(np.float32)


def _other_sound(samples: Array, random: Generator) -> Array:
    """Return the mel power of a varied sound. A short one may be repeated, like a dog's bark."""
    if len(samples) < 2 * _RATE:
        samples = np.pad(samples, (0, int(random.exponential(0.3) * _RATE)))
        samples = np.tile(samples, random.integers(1, 3))
    if random.random() < 0.3:
        samples = _in_room(samples, random)
    return _normalised(spectrogram(samples, _played_rate(0.65, 1.45, random)))


def _played_rate(slowest: float, fastest: float, random: Generator) -> int:
    """Return a false sample rate, which changes a sound's speed and pitch with no resampling."""
    return 500 * round(_RATE * random.uniform(slowest, fastest) / 500)


def _normalised(power: Array) -> Array:
    """Scale mel power so that it totals 1 in an average frame of the louder half."""
    level = power.sum(1)
    return np.asarray(power / (level[level >= np.median(level)].mean() + 1e-12), np.float32)


def _in_room(samples: Array, random: Generator) -> Array:
    """Add reverberation: noise that falls by 60 dB in up to 0.9 s."""
    length = int(random.uniform(0.15, 0.9) * _RATE)
    response = random.standard_normal(length) * np.logspace(0, -3, length)
    response *= 10 ** random.uniform(-0.8, 0.3) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(fftconvolve(samples, response.astype(np.float32))[: len(samples)])


def _synthetic(random: Generator) -> Array:
    """Return 3 s of a tone, a siren, a tune or noise, which may be gated or struck like a click."""
    time = np.arange(3 * _RATE) / _RATE
    cycles = time * np.exp(random.uniform(-0.7, 2.3))
    if random.random() < 0.3:
        spectrum = np.fft.rfft(random.standard_normal(len(time)))
        sound = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** random.uniform(0, 1))
    else:
        notes = random.integers(-6, 7, 32)[cycles.astype(int)] / 12
        wobble = random.uniform(0, 0.5) * np.sin(random.uniform(0.5, 9) * time)
        octaves = (0 * time, notes, wobble)[random.integers(3)]
        hertz = np.exp(random.uniform(4, 8)) * 2**octaves
        phase, slope = 2 * np.pi * np.cumsum(hertz / _RATE), random.uniform(0.5, 2)
        harmonics = np.arange(1, 1 + np.clip(_RATE / 2 // hertz.max(), 1, random.choice((1, 20))))
        sound = harmonics**-slope @ np.sin(np.outer(harmonics, phase).astype(np.float32))
    gated, struck = cycles % 1 < random.uniform(0.1, 0.9), np.exp(random.uniform(1, 6))
    envelope = (1, gated, np.exp(-struck * (cycles % 1)))[random.integers(3)]
    return np.asarray(sound * envelope, np.float32)


def _excerpts(folder: Path, seconds: float, random: Generator) -> Iterator[Array]:
    """Yield random excerpts of the files under `folder`, until they come to `seconds`."""
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES)
    if not (
        sounds := [each for each in map(_read, files) if len(each) > _RATE / 10 and each.any()]
    ):
        raise InputError(f"{folder}: holds no sound; give a folder of {', '.join(_SUFFIXES)} files")
    weights = np.sqrt([len(each) for each in sounds])
    while seconds > 0:
        sound = sounds[random.choice(len(sounds), p=weights / weights.sum())]
        start = random.integers(max(1, len(sound) - _EXCERPT_S * _RATE))
        yield (excerpt := sound[start : start + _EXCERPT_S * _RATE])
        seconds -= len(excerpt) / _RATE


def _read(path: Path) -> Array:
    """Decode a file to mono samples at _RATE."""
    resampler, blocks = av.AudioResampler("flt", "mono", _RATE), [np.zeros(0, np.float32)]
    try:
        with open_container(path) as container:
            for frame in decode_audio(container, container.streams.audio[0]):
                blocks += [each.to_ndarray()[0] for each in resampler.resample(frame)]
    except (av.FFmpegError, IndexError) as error:
        raise MediaError(path, "has no sound that can be read; remove it") from error
    return np.nan_to_num(np.concatenate(blocks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, nargs="+", required=True, metavar="FOLDER")
    parser.add_argument("--other", type=Path, nargs="+", required=True, metavar="FOLDER")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--count", type=int, default=120_000, help="the mixtures to train on")
    parser.add_argument("--force", action="store_true", help="replace an existing file")
    try:
        build_speech_detector(**vars(parser.parse_args()), progress=True)
    except Error as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
