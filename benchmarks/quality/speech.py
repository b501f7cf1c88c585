"""Speech detection: python -m benchmarks.quality.speech LIBRISPEECH TEN ESC50 GTZAN

LIBRISPEECH holds a folder for each speaker of LibriSpeech's test-other, TEN is the `testset` folder
of TEN VAD, ESC50 is a checkout of ESC-50, and GTZAN holds files such as blues.00002.wav.
"""

import argparse
import csv
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from benchmarks.measure import FFMPEG, table
from core.analysis.speech import EDGE_S, speech_at_edges, speech_probability
from core.common.arrays import Array
from core.common.cache import Cache
from core.media.probe import probe
from core.media.sound import SAMPLE_RATE
from core.media.source import Shot

_WINDOW = int(EDGE_S * SAMPLE_RATE)
_ESC_GROUPS = "Animals", "Nature and water", "People, not speaking", "Indoors", "Streets, engines"

Sets = dict[str, list[Array]]  # windows of EDGE_S, under the name of their row


def read(path: Path) -> Array:
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(path) as container:
        frames = [each for frame in container.decode(audio=0) for each in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def cut(samples: Array) -> list[Array]:
    return list(samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW))


def windows(paths: Iterable[Path]) -> list[Array]:
    """Cut files into windows, leaving out the digital silence that pads some."""
    return [each for path in paths for each in cut(read(path)) if each.std() > 1e-4]


def marked_speech(paths: Iterable[Path]) -> Iterator[Array]:
    """Yield the windows of TEN VAD's files in which at least 0.5 s is marked as speech."""
    for path in paths:
        samples, fields = read(path), path.with_suffix(".scv").read_text().split(",")[1:]
        marks = np.zeros_like(samples)
        for start, end, label in np.array(fields, float).reshape(-1, 3):
            marks[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)] = label
        for window, marked in zip(cut(samples), cut(marks), strict=True):
            if marked.sum() >= SAMPLE_RATE / 2:
                yield window


def mixed(speech: list[Array], other: list[Array], ratio_db: float) -> list[Array]:
    """Add a random window of `other` to each of `speech`, `ratio_db` below it."""
    picks = (other[index] for index in np.random.default_rng(0).permutation(len(other)))
    gain = 10 ** (-ratio_db / 20)
    return [a + b * (gain * a.std() / b.std()) for a, b in zip(speech, picks, strict=False)]


def read_split(options: argparse.Namespace, *, tuning: bool) -> tuple[Sets, Sets]:
    """Return the windows with speech and those without. The first 30% or so are for tuning."""

    def part(paths: Iterable[Path]) -> list[Path]:
        first = round(0.3 * len(ordered := sorted(paths)))
        return ordered[:first] if tuning else ordered[first:]

    rows = list(csv.DictReader((options.esc50 / "meta/esc50.csv").read_text().splitlines()))
    trained = {row["src_file"] for row in rows if row["esc10"] == "True"}
    rows = [r for r in rows if r["src_file"] not in trained and (r["fold"] == "1") == tuning]
    other = {
        name: windows(
            options.esc50 / "audio" / row["filename"]
            for row in rows
            if int(row["target"]) // 10 == group
        )
        for group, name in enumerate(_ESC_GROUPS)
    }
    tracks = sorted(options.gtzan.rglob(f"*.0000[{'0-2' if tuning else '3-9'}].wav"))
    for name, genres in (
        ("Classical and jazz", ("classical", "jazz")),
        ("Songs", ("blues", "country", "disco", "metal", "pop", "reggae", "rock")),
        ("Hip-hop", ("hiphop",)),
    ):
        other[name] = windows(path for path in tracks if path.name.startswith(genres))
    speakers = part(path for path in options.librispeech.iterdir() if path.is_dir())
    books = windows(path for speaker in speakers for path in sorted(speaker.rglob("*.flac")))
    music = other["Songs"] + other["Classical and jazz"]
    speech = {
        "TEN VAD's recordings": list(marked_speech(part(options.ten.glob("*.wav")))),
        "LibriSpeech": books,
        "The same, 30 dB quieter": [each * 10**-1.5 for each in books],
    }
    for name, sound in ("music", music), ("street noise", other["Streets, engines"]):
        speech[f"10 dB above {name}"] = mixed(books, sound, 10)
        speech[f"As loud as {name}"] = mixed(books, sound, 0)
    return speech, other


def levels(sounds: Iterable[Array]) -> Array:
    return np.array([20 * np.log10(each.std()) for each in sounds])


def best_threshold(speech: Sets, other: Sets) -> int:
    """Return the level in dBFS that gives the most hits less false alarms."""
    yes, no = (np.concatenate([*map(levels, sets.values())]) for sets in (speech, other))
    return max(range(-70, -10), key=lambda db: np.mean(yes > db) - np.mean(no > db))


def print_rates(heading: list[str], sets: Sets, threshold_db: int) -> None:
    rows = []
    for name, sounds in sets.items():
        found = np.mean([speech_probability(each) > 0.5 for each in sounds])
        loud = np.mean(levels(sounds) > threshold_db)
        rows.append([name, len(sounds), f"{found:.1%}", f"{loud:.1%}"])
    table([*heading, f"Louder than {threshold_db} dBFS"], rows)


def write_clip(path: Path, samples: Array, *codec: str) -> Path:
    sound = "-f", "f32le", "-ar", str(SAMPLE_RATE), "-i", "-"
    picture = "-f", "lavfi", "-i", f"color=s=64x64:d={len(samples) / SAMPLE_RATE}"
    command = FFMPEG, "-v", "error", "-y", *sound, *picture, *codec, str(path)
    subprocess.run(command, input=samples.astype(np.float32).tobytes(), check=True)
    return path


def print_stability(sets: Sets, folder: Path) -> None:
    """Print how a trim and lossy coding change `speech_at_edges`, and how long it takes."""
    cache, trim, random = Cache(folder / "cache"), Fraction(1, 10), np.random.default_rng(0)
    results, seconds = [], []
    for sounds in sets.values():
        for index in random.choice(len(sounds) - 2, 10, replace=False):
            samples = np.concatenate(sounds[index : index + 3])
            exact = probe(write_clip(folder / "exact.mov", samples, "-c:a", "pcm_f32le"), cache)
            whole = speech_at_edges(Shot(exact, Fraction(0), exact.duration))
            trimmed = speech_at_edges(Shot(exact, trim, exact.duration - 2 * trim))
            lossy = probe(write_clip(folder / "lossy.mp4", samples, "-b:a", "64k"), cache)
            marks = [time.perf_counter()]
            coded = speech_at_edges(Shot(lossy, Fraction(0), exact.duration))
            marks.append(time.perf_counter())
            speech_probability(samples[:_WINDOW]), speech_probability(samples[-_WINDOW:])
            seconds.append(np.diff([*marks, time.perf_counter()]))
            results.append((whole, trimmed, coded))
    before, *changed = np.concatenate(results, axis=1)
    rows = [
        [name, len(after), f"{np.abs(after - before).mean():.3f}", f"{flips.mean():.1%}"]
        for name, after in zip(("Trimmed by 0.1 s", "AAC at 64 kb/s"), changed, strict=True)
        for flips in [(after > 0.5) != (before > 0.5)]
    ]
    table(["Change", "Edges", "Mean change in probability", "Answers changed"], rows)
    with_decoding, alone = 1000 * np.median(seconds, axis=0)
    print(f"\nA clip takes {alone:.1f} ms, or {with_decoding:.1f} ms with decoding (medians).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "librispeech", "ten", "esc50", "gtzan":
        parser.add_argument(name, type=Path)
    parser.add_argument("--split", choices=("tuning", "test"), default="test")
    options = parser.parse_args()
    speech, other = read_split(options, tuning=True)
    threshold_db = best_threshold(speech, other)
    if options.split == "test":
        speech, other = read_split(options, tuning=False)
    print_rates(["Speech", "Windows", "Hits"], speech, threshold_db)
    print_rates(["No speech", "Windows", "False alarms"], other, threshold_db)
    with tempfile.TemporaryDirectory() as name:
        print_stability(speech | other, Path(name))


if __name__ == "__main__":
    main()
