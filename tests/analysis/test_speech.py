import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from core.analysis import speech
from core.analysis.speech import SPEECH_WEIGHTS, speech_at_edges, speech_graph
from core.common.errors import InputError
from core.media.probe import probe
from core.media.sound import SAMPLE_RATE, SoundReader
from core.media.source import Shot, Source
from core.model.runtime import Graph
from core.model.weights import read_weights
from core.training.speech import build_speech_detector
from tests.awkward_media import ffmpeg
from tests.footage import write_clicks, write_numbered, write_sound, write_speech
from tests.manual import ROOT

CHORD = "0.02*(sin(2*PI*220*t)+sin(2*PI*277*t)+sin(2*PI*330*t))*exp(-3*mod(t,0.5))"


@pytest.fixture
def shot_with(tmp_path, cache):
    def make(sound, seconds=4, name="clip.mp4", **options):
        source = probe(
            write_numbered(tmp_path / name, 0, 10 * seconds, 10, sound=sound, **options), cache
        )
        return Shot(source, Fraction(0), source.duration)

    return make


@pytest.mark.parametrize(
    ("spans", "wanted"),
    [([(0, 5)], (1, 1)), ([(0, 2)], (1, 0)), ([(3, 5)], (0, 1)), ([(1.7, 3.3)], (0, 0))],
)
def test_each_edge_is_judged_by_its_own_sound(spans, wanted, shot_with, tmp_path):
    found = speech_at_edges(shot_with(write_speech(tmp_path / "voice.wav", 5, spans), 5))
    assert found == pytest.approx(wanted, abs=0.2)
    assert [type(each) for each in found] == [float, float]


def test_the_edges_are_those_of_the_trimmed_shot(shot_with, tmp_path):
    source = shot_with(write_speech(tmp_path / "voice.wav", 8, [(2, 4), (6.2, 8)]), 8).source
    assert speech_at_edges(Shot(source, Fraction(2), Fraction(4))) == pytest.approx((1, 0), abs=0.2)


@pytest.mark.parametrize(("seed", "peak"), [(1, 0.9), (2, 0.1), (3, 0.005)])
def test_speech_is_found_at_any_level(seed, peak, shot_with, tmp_path):
    voice = write_speech(tmp_path / "voice.wav", 4, seed=seed, peak=peak)
    assert min(speech_at_edges(shot_with(voice))) > 0.8


@pytest.mark.parametrize("background", [CHORD, "0.04*(random(0)-0.5)"])
def test_speech_is_found_over_other_sound(background, shot_with, tmp_path):
    voice, other = (
        write_speech(tmp_path / "a.wav", 4),
        write_sound(tmp_path / "b.wav", background, 4),
    )
    ffmpeg("-i", voice, "-i", other, "-filter_complex", "amix", both := tmp_path / "both.wav")
    assert min(speech_at_edges(shot_with(both))) > 0.7


@pytest.mark.parametrize(
    "sound",
    [
        "0.2*sin(1800*t)",
        "0.5*sin(2*PI*120*t)",
        "0.3*sin(2*PI*440*t)*lt(mod(t,0.25),0.15)",
        "0.3*sin(2*PI*(200+300*t)*t)",
        "0.6*sin(6000*t)*exp(-90*mod(t,0.4))",
        "random(0)-0.5",
        "(random(0)-0.5)*lt(mod(t,0.3),0.15)",
        CHORD,
    ],
)
def test_tones_clicks_and_noise_are_not_speech(sound, shot_with):
    assert max(speech_at_edges(shot_with(sound))) < 0.2


def test_a_trim_or_another_codec_changes_little(shot_with, tmp_path):
    shot = shot_with(voice := write_speech(tmp_path / "voice.wav", 4))
    trimmed = Shot(shot.source, Fraction(1, 10), shot.length - Fraction(2, 10))
    coded = shot_with(voice, name="opus.mkv", options=("-c:a", "libopus", "-b:a", "24k"))
    for other in trimmed, coded:
        assert speech_at_edges(other) == pytest.approx(speech_at_edges(shot), abs=0.05)


def test_a_shot_may_be_very_short(shot_with, tmp_path):
    source = shot_with(write_speech(tmp_path / "voice.wav", 4)).source
    for samples in 0, 1, 500, 1920, 1921, 9000, 48000:
        first, last = speech_at_edges(Shot(source, Fraction(1), Fraction(samples, SAMPLE_RATE)))
        assert 0 <= first == last <= 1
    assert first > 0.8


def test_invalid_samples_still_give_probabilities(shot_with):
    sound = "if(lt(t,0.1),0/0,if(gt(t,3.9),1e30,0.1*sin(1800*t)))"
    shot = shot_with(sound, name="float.mov", options=("-c:a", "pcm_f32le"))
    assert all(0 <= each < 0.5 for each in speech_at_edges(shot))


def test_photos_and_silence_load_no_network(shot_with, monkeypatch):
    monkeypatch.delattr(speech, "speech_graph")
    photo = Shot(Source(Path("photo.jpg"), "photo", (64, 64)), Fraction(0), Fraction(3))
    for shot in photo, shot_with(None, name="mute.mp4"), shot_with("0"):
        assert speech_at_edges(shot) == (0.0, 0.0)


def test_only_the_edges_are_read(shot_with, monkeypatch):
    shot, read, counts = shot_with(CHORD, 20), SoundReader.read, []
    monkeypatch.setattr(SoundReader, "read", lambda self, n: counts.append(n) or read(self, n))
    speech_at_edges(shot)
    assert sum(counts) == 3 * SAMPLE_RATE


def test_it_is_small_and_imports_nothing_heavy():
    assert SPEECH_WEIGHTS.stat().st_size < 300_000
    code = (
        "import sys, numpy, core.analysis.speech as s; s.speech_probability(numpy.ones(9000));"
        "assert not {'torch', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_training_writes_weights_that_the_shipped_graph_runs(tmp_path):
    for folder in (voices := tmp_path / "voices"), (other := tmp_path / "other"):
        folder.mkdir()
    write_speech(voices / "voice.wav", 4)
    output = tmp_path / "speech.safetensors"
    with pytest.raises(InputError, match="other: holds no sound"):
        build_speech_detector([voices], [other], output, 20)
    write_clicks(other / "clicks.wav", 120, 4)
    build_speech_detector([voices], [other], output, 20)
    weights, _ = read_weights(output, "speech detector", speech.WEIGHTS_VERSION)
    graph = Graph("detect_speech", weights)
    assert graph.file_name == speech_graph().file_name
    assert np.isfinite(graph(np.zeros((1, 20, speech.BANDS), np.float32))[0]).all()
