from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.edit.output_format import SHAPES, choose_rate, choose_size
from core.edit.timeline import build_timeline
from core.media.source import Shot, Source
from core.render.segments import divide
from vtrans4style import Clip, Join, Output, Plan

rates = st.sampled_from([Fraction(1), Fraction(25), Fraction(30000, 1001), Fraction(60)])
joins = st.builds(Join, st.sampled_from(["mix", "left", "cut"]), st.floats(0.001, 4))
edits = st.lists(st.tuples(st.floats(0.001, 20), joins), min_size=1, max_size=12)


def shot(seconds, size=(1280, 720), fps=30, name="a"):
    kind = "video" if fps else "photo"
    source = Source(Path(name), kind, size, Fraction(100 if fps else 0), Fraction(fps), name)
    return Shot(source, Fraction(0), Fraction(str(seconds)))


def timeline_of(edit, fps):
    shots = [shot(seconds, name=str(number)) for number, (seconds, _) in enumerate(edit)]
    clips = [Clip(each.source.path, 0, float(each.length)) for each in shots]
    return build_timeline(
        Plan(clips, [join for _, join in edit[1:]], output=Output(fps=fps)), shots
    )


@given(edits, rates)
def test_transitions_fit_and_the_completed_plan_is_final(edit, fps):
    timeline = timeline_of(edit, fps)
    for number, length in enumerate(timeline.lengths):
        assert sum(timeline.edges(number)) <= length > 0
    plan = timeline.plan
    seconds = sum(c.end_s for c in plan.clips) - sum(j.duration_s for j in plan.transitions)
    assert seconds * fps == pytest.approx(timeline.n_frames, abs=0.01)
    for (_, asked), join in zip(edit[1:], plan.transitions, strict=True):
        if asked.name != "cut" and join.duration_s < asked.duration_s - 1 / fps:
            assert join.shortened_from_s == asked.duration_s
    again = list(zip((c.end_s for c in plan.clips), (None, *plan.transitions), strict=True))
    assert timeline_of(again, fps).plan == plan


@given(st.floats(2, 9), st.floats(0.1, 0.9), st.sampled_from([24, 25, Fraction(30000, 1001)]))
def test_rounding_does_not_add_up_over_a_hundred_clips(clip_s, overlap_s, fps):
    timeline = timeline_of([(clip_s, Join("mix", overlap_s))] * 100, fps)
    assert abs(timeline.n_frames - (100 * clip_s - 99 * overlap_s) * fps) <= 1.02


@given(edits, rates)
def test_segments_tile_the_video_and_never_split_a_transition(edit, fps):
    timeline = timeline_of(edit, fps)
    segments = divide(timeline)
    assert [n for segment in segments for n in segment.frames] == list(range(timeline.n_frames))
    for start, overlap in zip(timeline.starts[1:], timeline.overlaps, strict=True):
        assert not any(start < segment.frames[0] < start + overlap for segment in segments)


@given(edits, rates, joins)
def test_segments_with_equal_content_show_the_same_frames(edit, fps, other):
    def shown(timeline, frame):
        shots = timeline.showing(frame)
        blend = [(timeline.plan.transitions[i].name, timeline.overlaps[i]) for i in shots[:-1]]
        return [(i, frame - timeline.starts[i]) for i in shots], blend

    seen = {}
    for version in (edit, [(seconds, other) for seconds, _ in edit]):
        timeline = timeline_of(version, fps)
        for segment in divide(timeline):
            frames = [shown(timeline, frame) for frame in segment.frames]
            assert seen.setdefault(segment.content, frames) == frames


def test_starts_on_either_side_of_a_frame_share_no_segment():
    def contents(start):
        trimmed = replace(shot(3), start=Fraction(start))
        return {each.content for each in divide(build_timeline(Plan([Clip(Path("a"))]), [trimmed]))}

    assert not contents("0.01696") & contents("0.01704")
    assert contents("0.033333") == contents("1/30")


def test_a_longer_transition_keeps_the_bodies():
    before, after = (divide(timeline_of([(5, Join("mix", s))] * 4, 30)) for s in (0.3, 0.9))
    known = {segment.content for segment in before}
    assert [len(segment.frames) for segment in after if segment.content not in known] == [33] * 3


@pytest.mark.parametrize(
    ("shots", "size", "fps"),
    [
        ([shot(2, (720, 1280), 60), shot(3), shot(3, (1920, 1080))], (1920, 1080), 30),
        ([shot(9, (720, 1280), 25), shot(3)], (720, 1280), 25),
        ([shot(3, (4032, 3024), 0)] * 2, (1440, 1080), 30),
        ([shot(3, (191, 107), 240)], (192, 108), 60),
        ([shot(3, fps=Fraction(120000, 1001))], (1280, 720), Fraction(60000, 1001)),
        ([shot(9, fps=2), shot(1, fps=24)], (1280, 720), 24),
    ],
)
def test_the_output_follows_what_is_on_screen_longest(shots, size, fps):
    assert (choose_size(shots, Output()), choose_rate(shots, Output())) == (size, fps)


def test_a_shape_or_one_side_completes_the_size():
    assert choose_size([shot(3)], Output(), SHAPES["9:16"]) == (720, 1280)
    assert choose_size([shot(3)], Output(height=360)) == (640, 360)
    assert choose_size([replace(shot(3), length=1)], Output(width=320)) == (320, 180)
