"""Joins on real music: python -m benchmarks.quality.music FOOTAGE"""

import argparse
import tempfile
from pathlib import Path

import librosa
import numpy as np

from benchmarks.measure import table
from benchmarks.speed.inputs import Clips, Inputs
from core.cache import Cache
from core.media.sound import SAMPLE_RATE
from core.music.beats import find_pulse
from core.music.track import open_track
from core.plan.fitting import Room
from core.plan.timeline import open_shots
from core.plan.values import Clip, Music, Output
from core.recommend.tailoring import Tailoring
from core.render.soundtrack import mix


def joins(clip: Path, tracks: list[Path], cache: Cache) -> None:
    """The judge is librosa's onset detector, at its defaults, on the finished soundtrack."""
    clips, rows = [Clip(clip)] * 51, []
    shots = open_shots(clips, cache)
    for path in tracks:
        track = open_track(path, cache)
        tailoring = Tailoring(None, Music(path, mute_clips=True), track, find_pulse(track, cache))
        timeline = tailoring.rough_cut(clips, shots, list(map(Room.of, shots)), Output())
        sound = np.concatenate(list(mix(timeline)), axis=1).mean(0)
        onsets = librosa.onset.onset_detect(y=sound, sr=SAMPLE_RATE, units="time")
        middles = (np.array(timeline.starts[1:]) + np.array(timeline.overlaps) / 2) / float(
            timeline.fps
        )
        chance = np.random.default_rng(0).uniform(0, timeline.seconds, 2000)
        near = (np.abs(times[:, None] - onsets).min(1) <= 0.07 for times in (middles, chance))
        tempo = round(60 / tailoring.pulse.period) if tailoring.pulse else "none"
        rows.append([path.name, tempo, *(f"{each.mean():.0%}" for each in near)])
    table(["Track", "Tempo", "Of 50 joins, within 70 ms of an onset", "By chance"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="with the folders clips and music")
    footage = parser.parse_args().footage
    with tempfile.TemporaryDirectory() as name:
        (clip,) = Inputs(footage, "test", Path(name)).clips(Clips(1, 720))
        joins(clip, sorted(footage.glob("music/*")), Cache(Path(name) / "cache"))


if __name__ == "__main__":
    main()
