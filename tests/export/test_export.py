import re
from fractions import Fraction

import numpy as np
import opentimelineio as otio
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from moviepy import ColorClip, VideoFileClip
from PIL import Image

from core.edit.timeline import open_timeline
from core.edit.transitions.catalog import NAMES
from tests.footage import number_in, numbered, read_frames, read_sound, write_numbered
from vtrans4style import Clip, Error, Join, Output, Plan, export, join_moviepy, render, to_moviepy


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    Image.fromarray(numbered(900)).save(folder / "photo.png")
    return [
        write_numbered(folder / "one & <two>.mp4", 0, 90, sound="0.3*sin(2000*t)"),
        write_numbered(folder / "line\n002 break é.mp4", 100, 90, sound="0.3*sin(3000*t)"),
        write_numbered(folder / "silent.mp4", 200, 90),
        folder / "photo.png",
    ]


def read_back(path, fps):
    return otio.adapters.read_from_file(
        str(path), **({"rate": float(fps)} if path.suffix == ".edl" else {})
    )


def played(track):
    """For each clip, the frames of the video that it is seen in, and its own first frame."""
    spans = []
    for clip in track.find_clips():
        before, after = track.neighbors_of(clip)
        early = before.in_offset.value if isinstance(before, otio.schema.Transition) else 0
        late = after.out_offset.value if isinstance(after, otio.schema.Transition) else 0
        place = clip.range_in_parent()
        span = place.start_time.value - early, place.end_time_exclusive().value + late
        spans.append(tuple(map(round, (*span, clip.source_range.start_time.value - early))))
    return spans


@pytest.mark.parametrize("suffix", [".otio", ".xml", ".edl"])
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    data=st.data(),
    fps=st.sampled_from([24, 25, 30, 60, Fraction(30000, 1001), Fraction(24000, 1001)]),
)
def test_timing_and_names_survive(suffix, files, tmp_path, cache, data, fps):
    paths = data.draw(st.lists(st.sampled_from(files), min_size=1, max_size=5))
    clips = [Clip(path, data.draw(st.floats(0, 1)), data.draw(st.floats(1.5, 3))) for path in paths]
    kinds = st.sampled_from(["cut", "pull_in", "mix", "circle_1"])
    joins = [Join(data.draw(kinds), data.draw(st.floats(0.12, 2))) for _ in paths[1:]]
    plan = Plan(clips, joins, output=Output(fps=Fraction(fps)))
    export(plan, path := tmp_path / f"edit{suffix}")
    timeline, edit = open_timeline(plan, cache), read_back(path, fps)

    expected = [
        (start, start + length, round(shot.start * timeline.fps))
        for start, length, shot in zip(
            timeline.starts, timeline.lengths, timeline.shots, strict=True
        )
    ]
    [video] = edit.video_tracks()
    assert played(video) == expected
    assert edit.duration().rate == pytest.approx(float(fps))
    marked = [marker.name.lower() for clip in video.find_clips() for marker in clip.markers]
    assert marked == [join.name for join in joins if join.name != "cut"]
    if suffix != ".edl":
        heard = [span for span, path in zip(expected, paths, strict=True) if path in files[:2]]
        assert [span for track in edit.audio_tracks() for span in played(track)] == heard
        assert [c.media_reference.target_url for c in video.find_clips()] == [
            p.as_uri() for p in paths
        ]


def test_an_edl_marks_the_middle_of_each_transition_in_the_finished_video(files, tmp_path):
    export(
        Plan([Clip(files[0], 1), Clip(files[1]), Clip(files[2])], [Join("cube", 1)] * 2),
        tmp_path / "a.edl",
    )
    assert re.findall(r"LOC: (\S+)", (tmp_path / "a.edl").read_text()) == [
        "00:00:01:15",
        "00:00:03:15",
    ]


def test_hidden_pictures_are_not_exported(files, tmp_path):
    export(Plan([Clip(files[0], 0, 3, 0.5, 2.5)]), tmp_path / "a.otio")
    assert played(read_back(tmp_path / "a.otio", 30).tracks[0]) == [(0, 60, 15)]


def test_a_rate_with_no_timecode_is_refused(files, tmp_path):
    plan = Plan([Clip(files[0])], output=Output(fps=Fraction(15)))
    with pytest.raises(Error, match="no timecode for 15"):
        export(plan, tmp_path / "edit.edl")
    export(plan, tmp_path / "edit.otio")
    assert [path.name for path in tmp_path.iterdir()] == ["edit.otio"]


@pytest.mark.parametrize("fps", [Fraction(30), Fraction(30000, 1001)])
def test_a_moviepy_clip_is_the_rendered_video(fps, files, tmp_path):
    plan = Plan(
        [Clip(files[0], 0.5, 2), Clip(files[1], 0, 1.3)], [Join("cube", 0.5)], None, Output(fps=fps)
    )
    render(plan, tmp_path / "ours.mp4")
    with to_moviepy(plan) as clip:
        frames, ours = list(clip.iter_frames()), read_frames(tmp_path / "ours.mp4")
        assert len(frames) == len(ours)
        assert np.abs(np.int16(frames) - ours).mean((1, 2, 3)).max() < 4
        assert number_in(clip.get_frame(0.1)) == number_in(ours[int(0.1 * fps)])
        sound = clip.audio.get_frame(np.arange(100_000) / 48000)[:, 0]
        assert np.abs(sound - read_sound(tmp_path / "ours.mp4")[:100_000]).mean() < 0.005
        clip.write_videofile(
            str(tmp_path / "theirs.mp4"), temp_audiofile_path=str(tmp_path), logger=None
        )
    assert read_sound(tmp_path / "theirs.mp4").std() > 0.15


@pytest.mark.parametrize("name", NAMES)
def test_any_transition_joins_two_moviepy_clips(name):
    red, blue = (
        ColorClip((65, 37), (200, 30, 30), duration=2),
        ColorClip((40, 70), (30, 30, 200), duration=1.5),
    )
    joined = join_moviepy(red, blue, name, 1)
    before, middle, after = (np.int16(joined.get_frame(time)) for time in (0.9, 1.5, 2.1))
    assert joined.duration == 2.5
    assert before.shape == middle.shape == after.shape == (37, 65, 3)
    assert np.abs(after[18, 32] - (30, 30, 200)).max() < 4
    assert min(np.abs(middle - end).mean() for end in (before, after)) > 3


def test_joined_moviepy_clips_crossfade_their_sound(files, tmp_path):
    with VideoFileClip(files[0]) as clip, VideoFileClip(files[2]) as silent:
        joined = join_moviepy(clip, silent, "mix", 1)
        joined.write_videofile(
            str(tmp_path / "a.mp4"), temp_audiofile_path=str(tmp_path), logger=None
        )
        assert number_in(joined.get_frame(4)) == 260
        with pytest.raises(Error, match="at least"):
            join_moviepy(clip, silent, "mix", 4)
    sound = read_sound(tmp_path / "a.mp4")
    alone, fading, after = (sound[int(t * 44100) :][:2000].std() for t in (1, 2.5, 3.3))
    assert fading / alone == pytest.approx(0.7, abs=0.1)
    assert after < 0.001


def test_a_moviepy_clip_s_mask_shows_black():
    from moviepy import ColorClip

    clear = ColorClip((32, 32), (200, 0, 200), duration=1).with_opacity(0)
    joined = join_moviepy(clear, clear, "mix", 0.4)
    assert max(joined.get_frame(time).max() for time in (0.2, 0.8, 1.4)) <= 1
