"""Small videos whose every frame and sound is known, and ways to read a result back."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from tests.awkward_media import ffmpeg, raw_input

SIZE = 160, 96
BITS = 10
VOWELS = np.array(  # the formants of a, e, i, o and u, in hertz
    [
        (730, 1100, 2450, 3400),
        (530, 1850, 2500, 3500),
        (300, 2250, 3000, 3600),
        (550, 850, 2400, 3300),
        (320, 900, 2250, 3300),
    ]
)


def numbered(number, size=SIZE):
    """A grey frame that spells `number` in black and white stripes."""
    bits = (number >> np.arange(BITS)) & 1
    stripes = cv2.resize(np.uint8([bits * 200 + 25]), size, interpolation=cv2.INTER_NEAREST)
    return np.dstack([stripes] * 3)


def number_in(rgb):
    """The number that a frame spells, or None if it is a blend of two."""
    levels = rgb[rgb.shape[0] // 2, (np.arange(BITS) * 2 + 1) * rgb.shape[1] // (2 * BITS), 1]
    if (np.abs(np.abs(levels - 125.0) - 100) > 10).any():
        return None
    return int((levels > 125) @ (1 << np.arange(BITS)))


def write_video(path, frames, fps=30, *, sound=None, options=("-crf", "16")):
    """`sound` is a sound file's Path, or an expression of the time t for FFmpeg's aevalsrc."""
    frames = np.stack(frames)
    seconds = float(len(frames) / Fraction(fps))
    if isinstance(sound, Path):
        audio = ["-t", str(seconds), "-i", sound]
    else:
        audio = ["-f", "lavfi", "-i", f"aevalsrc='{sound}':s=48000:d={seconds}"] if sound else []
    video = "-pix_fmt", "yuv420p", *options
    ffmpeg(*raw_input(frames, Fraction(fps)), *audio, *video, path, stdin=frames.tobytes())
    return path


def write_numbered(path, first, count, fps=30, size=SIZE, **options):
    return write_video(path, [numbered(first + n, size) for n in range(count)], fps, **options)


def scenery(seed, size=(640, 480)):
    """A colourful picture with detail at several scales."""
    random = np.random.default_rng(seed)
    layers = [
        weight * cv2.resize(random.random((n, n, 3)) - 0.5, size, interpolation=cv2.INTER_CUBIC)
        for n, weight in ((4, 150), (16, 80), (70, 70))
    ]
    return np.clip(sum(layers) + random.uniform(100, 150), 0, 255).astype(np.uint8)


def write_moving(path, seed, move=None, seconds=2, size=(320, 180), **options):
    """Scenery that moves left, right, up, down, in or out on screen."""
    right = {"left": -1, "right": 1}.get(move, 0)
    down = {"up": -1, "down": 1}.get(move, 0)
    zoom = {"in": 1, "out": -1}.get(move, 0)
    picture, frames = scenery(seed), []
    for time in np.arange(round(30 * seconds)) / 30 - seconds / 2:
        scale = np.exp(0.1 * zoom * time)
        shift = (np.array([right, down]) * 0.12 * time + 0.5) * size - scale * np.array([320, 240])
        frames.append(cv2.warpAffine(picture, np.c_[scale * np.eye(2), shift], size))
    return write_video(path, frames, **options)


def write_sound(path, expression, seconds):
    ffmpeg("-f", "lavfi", "-i", f"aevalsrc='{expression}':s=44100:d={seconds}", path)
    return path


def write_clicks(path, tempo, seconds):
    return write_sound(path, f"0.6*sin(6000*t)*exp(-90*mod(t-0.2+60,60/{tempo}))", seconds)


def write_speech(path, seconds, spans=None, *, seed=0, peak=0.3):
    """Write a synthetic voice that babbles throughout, or in `spans` of (start, end) seconds.

    For a clip in which someone speaks, pass the result to `write_moving` as its `sound`.
    """
    random, rate = np.random.default_rng(seed), 16000
    time = np.arange(round(seconds * rate)) / rate
    count = int(7 * seconds) + 2
    starts = np.r_[0, np.cumsum(random.uniform(0.15, 0.28, count - 1))]  # of the syllables
    along = np.interp(time, starts, np.arange(count))
    pitch = np.interp(time, starts, random.uniform(100, 150, count))
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    vowels = VOWELS[np.cumsum(random.integers(1, len(VOWELS), count)) % len(VOWELS)]
    formants = np.array([np.interp(along, np.arange(count) + 0.4, each) for each in vowels.T])
    voice = np.zeros_like(time)
    for harmonic in range(1, 36):
        ratios = harmonic * pitch / formants
        gain = np.prod(1 / np.hypot(1 - ratios**2, ratios * 90 / formants), axis=0)
        voice += gain / harmonic * np.sin(harmonic * phase)
    voice *= np.interp(along % 1, (0, 0.12, 0.55, 0.8), (0, 1, 0.7, 0)) / voice.std()
    hiss = np.diff(random.standard_normal(len(time) + 2), 2)
    hiss *= np.interp(along % 2, (0.7, 0.85, 1), (0, 0.05, 0))  # an "s" after every other vowel
    sound = (voice + hiss) * peak / np.abs(voice + hiss).max()
    if spans is not None:
        sound *= sum((start <= time) & (time < end) for start, end in spans)
    ffmpeg("-f", "f64le", "-ar", str(rate), "-i", "-", "-ar", "48000", path, stdin=sound.tobytes())
    return path


def read_frames(path):
    with av.open(f"file:{path}") as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]


def read_sound(path):
    """The left channel, at 48 kHz."""
    with av.open(f"file:{path}") as file:
        return np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])


def decibels(sound, start, end, hertz):
    part = sound[round(48000 * start) : round(48000 * end)]
    wave = np.exp(2j * np.pi * hertz * np.arange(len(part)) / 48000)
    return 20 * np.log10(2 * abs(np.mean(part * wave)) + 1e-9)


COMMAND = sys.executable, "-m", "vtrans4style"


def command(*arguments, **options):
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=200, **options)
