from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.analysis.detection.detect import Detection
from core.edit.timeline import build_timeline, open_timeline, shot_of
from core.media.source import Source
from core.recommend.restyle import abut_shots, fit_to_gaps, overlap_shots, split_into_shots
from core.render.segments import divide
from tests.footage import command, number_in, read_frames, read_sound, write_numbered
from vtrans4style import Clip, Error, Join, Plan, detect, load_plan, render, restyle


def test_a_restyled_video_keeps_its_length_and_sound(finished, tmp_path, cache):
    video, saved = tmp_path / "out.mp4", tmp_path / "plan.json"
    result = command("restyle", finished[0], "--style", "anime", "-o", video, "--plan", saved)
    assert result.returncode == 0, result.stderr
    before, after = read_frames(finished[0]), read_frames(video)
    assert len(after) == len(before)
    difference = (read_sound(video) - read_sound(finished[0])).reshape(-1, 960)
    assert difference[1:-1].std(axis=1).max() < 0.01  # of 0.14; the very ends are faded

    old, plan = open_timeline(finished[1], cache), load_plan(saved)
    for shot, clip in enumerate(plan.clips):
        head, tail = old.edges(shot)
        first, end = old.starts[shot] + head, old.starts[shot] + old.lengths[shot] - tail
        assert first <= round(30 * clip.picture_start_s) < round(30 * clip.picture_end_s) <= end
        middle = (first + end) // 2
        assert np.abs(np.int16(after[middle]) - before[middle]).mean() < 5  # encoded twice
    assert [each.name for each in detect(video)] == [join.name for join in plan.transitions]
    render(plan, tmp_path / "again.mp4")
    assert (tmp_path / "again.mp4").read_bytes() == video.read_bytes()


def test_tight_shots_close_up(finished, cache):
    kept, tight = (
        open_timeline(restyle(finished[0], "vlog", keep_length=keep), cache)
        for keep in (True, False)
    )
    assert tight.seconds < kept.seconds - 3
    assert not any(any(shot.hold) for shot in tight.shots)


def test_one_shot_cannot_be_restyled(clips):
    with pytest.raises(Error, match=r"clip1\.mp4: has no cut or transition"):
        restyle(clips[1], "vlog")


def test_pictures_ease_to_rest_inside_their_bounds(tmp_path):
    source = write_numbered(tmp_path / "a.mp4", 0, 90)
    render(Plan([Clip(source, 0, 3, 0.5, 2.5)]), tmp_path / "out.mp4")
    shown = [number_in(frame) for frame in read_frames(tmp_path / "out.mp4")]
    assert (shown[0], shown[-1]) == (15, 74)
    assert shown[23:67] == list(range(23, 67))
    assert set(np.diff(shown)) == {0, 1}
    assert len(set(shown[:23])) == 8


@given(
    parts=st.lists(
        st.tuples(st.integers(1, 90), st.sampled_from([0, 0, 3, 12, 45]), st.floats(0.2, 2)),
        min_size=1,
        max_size=12,
    ),
    fps=st.sampled_from([Fraction(24), Fraction(30000, 1001), Fraction(60)]),
)
def test_any_video_keeps_its_clock_and_loses_its_old_transitions(parts, fps):
    old, position = [], 30
    for length, overlap, _ in parts:
        old.append(range(position, position + overlap))
        position += overlap + length
    source = Source(Path("a.mp4"), "video", (320, 180), (position + 30) / fps, fps, "digest")
    found = [Detection("mix", float(r.start / fps), float(r.stop / fps), 1, "mix") for r in old]
    clips = split_into_shots(source.path, source, found)
    joins = [Join("cube", seconds) for *_, seconds in parts[: len(clips) - 1]]
    draft = build_timeline(Plan(clips, joins), [shot_of(clip, source) for clip in clips])
    timeline = overlap_shots(fit_to_gaps(draft))

    assert timeline.n_frames == position + 30
    assert all(timeline.continues_previous(shot) for shot in range(1, len(clips)))
    again = [(clip.start_s, clip.end_s) for clip in abut_shots(timeline).clips]
    assert np.allclose(again, [(clip.start_s, clip.end_s) for clip in clips], atol=1e-5)
    bounds = [0, *(end for frames in old for end in (frames.start, frames.stop)), position + 30]
    for shot, length in zip(timeline.shots, timeline.lengths, strict=True):
        times = (
            shot.picture_time(shot.start + (n + Fraction(49, 100)) / fps) for n in range(length)
        )
        shown = [int(time * fps) for time in times]
        assert shown == sorted(shown)
        assert any(a <= shown[0] and shown[-1] < b for a, b in list(pairwise(bounds))[::2])


@given(
    lengths=st.lists(st.integers(20, 200), min_size=3, max_size=5),
    gap=st.sampled_from([0, 3, 12, 45]),
    overlaps=st.lists(st.floats(0.1, 1), min_size=2, max_size=2),
    fps=st.sampled_from([Fraction(24), Fraction(30000, 1001)]),
)
def test_another_style_reuses_long_bodies_and_only_the_same_pictures(lengths, gap, overlaps, fps):
    *starts, end = (np.cumsum(np.add(lengths, gap)) - gap).tolist()
    source = Source(Path("a.mp4"), "video", (320, 180), end / fps, fps, "digest")
    found = [Detection("mix", float(n / fps), float((n + gap) / fps), 1, "mix") for n in starts]
    clips, seen, versions = split_into_shots(source.path, source, found), {}, []
    for seconds in overlaps:
        plan = Plan(clips, [Join("cube", seconds)] * (len(clips) - 1))
        timeline = overlap_shots(build_timeline(plan, [shot_of(clip, source) for clip in clips]))
        versions.append(segments := divide(timeline))
        assert [n for each in segments for n in each.frames] == list(range(timeline.n_frames))
        for each in segments:
            times = [timeline.time_in(s, n) for n in each.frames for s in timeline.showing(n)]
            assert seen.setdefault(each.content, times) == pytest.approx(times, abs=1e-4)
    if min(lengths) > 100:
        known = {each.content for each in versions[0]}
        fresh = sum(len(each.frames) for each in versions[1] if each.content not in known)
        assert fresh <= (len(clips) - 1) * (1.3 * gap + 2.3 * fps)


def test_clips_that_run_on_are_not_faded(tmp_path):
    source = write_numbered(tmp_path / "a.mp4", 0, 90, sound="0.3*sin(2000*t)")
    whole = Clip(source)
    clips = replace(whole, end_s=1), replace(whole, start_s=1, end_s=2.5), replace(whole, start_s=2)
    render(Plan(clips, [Join("cut"), Join("mix", 0.5)]), tmp_path / "out.mp4")
    difference = read_sound(tmp_path / "out.mp4")[:140_000] - read_sound(source)[:140_000]
    assert np.abs(difference[2000:]).max() < 0.02
