"""Beats and joins on real music: python -m benchmarks.quality.music TRACKS BEATS

TRACKS holds GTZAN's files, such as blues.00002.wav, and BEATS the beats that people marked in
them, such as gtzan_blues_00002.beats. Tracks 0 and 1 of each genre are for tuning.
"""

import argparse
import tempfile
from fractions import Fraction
from pathlib import Path

import librosa
import numpy as np

from benchmarks.measure import table
from core.analysis.beats import BeatGrid, track_beats
from core.common.arrays import Array
from core.common.cache import Cache
from core.edit.plan import Clip, Output
from core.edit.timeline import TrimRange
from core.media.music import Track, open_track
from core.media.source import Shot, Source
from core.recommend.timing import Timing

_NEAR_S = 0.07
_NUMBERS = {"tuning": "01", "test": "234"}


def is_near(times: Array, marked: Array) -> Array:
    return np.asarray(np.abs(times[:, None] - marked).min(1, initial=np.inf) <= _NEAR_S)


def f_measure(found: Array, marked: Array) -> float:
    hits = min(is_near(found, marked).sum(), is_near(marked, found).sum())
    return float(2 * hits / (len(found) + len(marked)))


def joins_on_beats(beat_grid: BeatGrid | None, marked: Array) -> float:
    """The share of the joins of ten 3 s clips whose middles are on a marked beat."""
    source = Source(Path(), "video", (64, 64), Fraction(3), Fraction(30))
    shots = [Shot(source, Fraction(0), source.duration)] * 10
    trim_ranges = list(map(TrimRange.of, shots))
    edit = Timing(beat_grid=beat_grid).rough_cut(
        [Clip(Path())] * len(shots), shots, trim_ranges, Output()
    )
    middles = (np.array(edit.starts[1:]) + np.array(edit.overlaps) / 2) / float(edit.fps)
    return float(is_near(middles, marked).mean())


def librosa_beats(track: Track) -> BeatGrid:
    samples, rate = librosa.load(track.source.path)
    tempo, beats = librosa.beat.beat_track(y=samples, sr=rate, units="time")
    return BeatGrid(tuple(beats), 60 / float(np.ravel(tempo)[0]), float(track.source.duration))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", type=Path)
    parser.add_argument("beats", type=Path)
    parser.add_argument("--side", choices=_NUMBERS, default="test")
    options = parser.parse_args()
    scores: dict[str, list[tuple[float, float, bool]]] = {"vtrans4style": [], "librosa": []}
    with tempfile.TemporaryDirectory() as name:
        cache = Cache(Path(name))
        for path in sorted(options.tracks.rglob(f"*.0000[{_NUMBERS[options.side]}].wav")):
            file = options.beats / f"gtzan_{path.stem.replace('.', '_')}.beats"
            marked, track = np.loadtxt(file, usecols=0), open_track(path, cache)
            beat_grids = track_beats(track, cache), librosa_beats(track)
            for rows, beat_grid in zip(scores.values(), beat_grids, strict=True):
                found = np.array(beat_grid.beats if beat_grid else [])
                rows.append(
                    (f_measure(found, marked), joins_on_beats(beat_grid, marked), not beat_grid)
                )
    table(
        ["Tracker", "Tracks", "F", "Joins on a marked beat", "Said to have no beat"],
        [
            [name, len(rows), f"{f:.2f}", f"{on:.0%}", round(none * len(rows))]
            for name, rows in scores.items()
            for f, on, none in [np.mean(rows, axis=0)]
        ],
    )


if __name__ == "__main__":
    main()
