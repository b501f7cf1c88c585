from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.analysis.beats import BeatGrid, track_beats
from core.common.errors import Error, InputError
from core.edit.timeline import TrimRange, build_timeline, open_timeline
from core.media.music import open_track
from core.media.source import Shot, Source
from core.model.features.extract import extract_all_features
from core.model.inference import open_model
from core.model.manifest import STARTER
from core.recommend.timing import fit_timeline, off_beat, with_music_features
from core.render.soundtrack import mix
from tests.footage import decibels, read_sound, write_clicks, write_numbered, write_sound
from vtrans4style import Clip, Join, Music, Output, Plan, export, load_plan, recommend, render
from vtrans4style.cli import main


def middles(timeline):
    pairs = zip(timeline.starts[1:], timeline.overlaps, strict=True)
    return np.array(
        [float((start + Fraction(overlap, 2)) / timeline.fps) for start, overlap in pairs]
    )


@pytest.mark.parametrize(("tempo", "name"), [(97, "beat.mp3"), (55, "beat.m4a")])
def test_fifty_joins_fall_on_the_clicks_that_are_heard(tempo, name, clips, tmp_path, cache):
    """The track is far shorter than the edit, and no whole number of beats long."""
    music = Music(write_clicks(tmp_path / name, tempo, 11.3), mute_clips=True)
    timeline = open_timeline(recommend((clips * 7)[:51], fps=29.97, music=music), cache)
    sound = np.abs(np.concatenate(list(mix(timeline)), axis=1)[0])
    loud = np.flatnonzero(sound > 0.3 * sound.max())
    clicks = loud[np.r_[True, np.diff(loud) > 4800]] / 48000
    errors = np.abs(middles(timeline)[:-2, None] - clicks).min(1)  # the last are in the fade
    assert errors.max() < 0.04
    beats = np.array(list(filter(None, timeline.overlaps))) / float(timeline.fps) * tempo / 60
    # A plain or a dotted note, at any octave of the tempo.
    octaves = np.log2(beats[:, None] / (1, 1.5))
    assert np.median(np.abs(octaves - octaves.round()).min(1)) < 0.1


@pytest.mark.parametrize("expression", ["random(0)-0.5", "0.3*sin(1400*t)+0.2*sin(2100*t)*sin(t)"])
def test_a_track_with_no_beat_leaves_the_timing_alone(expression, clips, tmp_path, cache):
    path = write_sound(tmp_path / "drone.wav", expression, 12)
    assert track_beats(open_track(path, cache), cache) is None
    assert replace(recommend(clips[:3], music=path), music=None) == recommend(clips[:3])


def test_music_is_levelled_ducked_looped_and_faded(tmp_path):
    voice = write_numbered(
        tmp_path / "voice.mp4", 0, 270, sound="0.2*sin(2*PI*300*t)*between(t,2,3)"
    )
    levels = []
    for amplitude in (0.02, 0.9):
        track = write_sound(tmp_path / f"{amplitude}.flac", f"{amplitude}*sin(2*PI*1000*t)", 4)
        render(plan := Plan([Clip(voice)], music=Music(track)), tmp_path / "out.mp4")
        levels.append(decibels(sound := read_sound(tmp_path / "out.mp4"), 0.5, 1.5, 1000))
    assert levels == pytest.approx([-18, -18], abs=1)
    assert decibels(sound, 2.4, 2.9, 1000) == pytest.approx(levels[1] - 12, abs=1)
    assert decibels(sound, 2.4, 2.9, 300) == pytest.approx(-14, abs=1)
    assert decibels(sound, 5.5, 6.5, 1000) == pytest.approx(levels[1], abs=1)
    assert decibels(sound, 8.9, 9, 1000) < -50
    render(replace(plan, music=Music(track, mute_clips=True)), tmp_path / "out.mp4")
    assert decibels(read_sound(tmp_path / "out.mp4"), 2.4, 2.9, 300) < -60
    for suffix in (".otio", ".xml", ".edl"):
        export(plan, tmp_path / f"edit{suffix}")
    laid = otio.adapters.read_from_file(str(tmp_path / "edit.otio")).tracks[-1]
    assert [clip.duration().to_seconds() for clip in laid] == [4, 4, 1]


def test_the_command_saves_the_music_in_the_plan_and_refuses_what_is_not_music(clips, tmp_path):
    track, plan = write_clicks(tmp_path / "beat.ogg", 120, 9), tmp_path / "plan.json"
    assert (
        main(["recommend", *map(str, clips[:2]), f"--music={track}", "--mute", f"-o={plan}"]) == 0
    )
    assert load_plan(plan).music == Music(track, mute_clips=True)
    silent = write_numbered(tmp_path / "silent.mp4", 0, 30)
    for path, message in (
        (plan, "not music"),
        (silent, "no sound"),
        (write_sound(tmp_path / "0.wav", "0", 2), "silent"),
    ):
        with pytest.raises(Error, match=message):
            recommend(clips[:2], music=path)


def test_a_model_with_ears_hears_the_track_at_each_join(clips, tmp_path, cache):
    track = write_sound(tmp_path / "rising.wav", "0.3*sin(2*PI*if(lt(t,1.75),200,4000)*t)", 9)
    timeline = open_timeline(
        Plan(list(map(Clip, clips[:2])), [Join("mix", 0.5)], music=Music(track)), cache
    )
    before, after = with_music_features(
        extract_all_features(timeline.shots, open_model(STARTER).extractor, cache), timeline
    )
    assert before.sound[1].mean(1).argmax() < 6 < 25 < after.sound[0].mean(1).argmax()


def test_a_rest_in_the_music_neither_stretches_a_photo_nor_cuts_a_clip_short():
    sources = [
        Source(Path(), kind, (64, 64), Fraction(n), Fraction(30))
        for kind, n in (("photo", 0), ("video", 6))
    ]
    shots = [Shot(source, Fraction(0), source.duration or Fraction(3)) for source in sources * 2]
    timeline = build_timeline(Plan([Clip(Path())] * 4, [Join("mix", 0.5)] * 3), shots)
    beat_grid = BeatGrid((0.5, 3.5, *np.arange(20, 30, 0.5)), 0.5, 30)
    fitted = fit_timeline(timeline, list(map(TrimRange.of, shots)), None, beat_grid)
    assert np.abs(np.subtract(fitted.lengths, timeline.lengths)).max() <= 30
    assert off_beat(fitted, beat_grid) == [1, 2]


@given(
    st.lists(st.floats(0.8, 12), min_size=2, max_size=9),
    st.floats(0.3, 1),
    st.none() | st.floats(0.2, 1),
    st.booleans(),
)
def test_a_fitted_edit_has_its_length_and_stays_in_its_rooms(seconds, period, share, on_beat):
    shots = [
        Shot(
            Source(Path(), "video", (64, 64), Fraction(20), Fraction(30)), Fraction(1), Fraction(s)
        )
        for s in seconds
    ]
    plan = Plan(
        [Clip(Path(), 1)] * len(shots), [Join("mix")] * (len(shots) - 1), None, Output(fps=30)
    )
    timeline, trim_ranges = build_timeline(plan, shots), [TrimRange(1, 1 + s, 3) for s in seconds]
    length = share and max(0.5 * len(shots), share * (timeline.seconds - 0.3))
    beat_grid = BeatGrid(tuple(np.arange(100) * period), period, 100 * period) if on_beat else None
    fitted = fit_timeline(timeline, trim_ranges, length, beat_grid)
    assert not length or fitted.n_frames == round(30 * length)
    for shot, room in zip(fitted.shots, trim_ranges, strict=True):
        assert room.first <= shot.start < shot.start + shot.length <= room.last + 0.034
    if beat_grid and not length and min(seconds) > 2.5:
        assert np.abs((middles(fitted) + period / 2) % period - period / 2).max() < 0.02
    with pytest.raises(InputError, match="at most"):
        fit_timeline(timeline, trim_ranges, sum(seconds) + 1, beat_grid)
