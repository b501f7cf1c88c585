import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.recommend.cuts import choose_cuts
from core.recommend.palette import Evidence, refine_palette
from core.recommend.settings import Settings
from core.recommend.target import Target
from tests.footage import ffmpeg, scenery, write_speech, write_video
from vtrans4style import Clip, load_plan, recommend
from vtrans4style.cli import main

STYLES = None, "vlog", "influencer", "nature", "photos", "anime"
PLAIN = Target(None, np.zeros(30), np.ones(30))


def cuts(plan):
    return [join.name == "cut" for join in plan.transitions]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Three still scenes of 6 s, unlike in colour and light."""
    folder = tmp_path_factory.mktemp("scenes")
    tints = (1, 0.6, 0.3), (0.2, 0.3, 0.5), (0.6, 1, 0.7)
    return [
        write_video(folder / f"{n}.mp4", [np.uint8(scenery(n, (320, 180)) * tint)] * 60, fps=10)
        for n, tint in enumerate(tints)
    ]


@pytest.mark.parametrize("style", STYLES)
def test_a_scene_is_cut_within_and_left_by_a_transition(style, scenes):
    clips = [Clip(scene, start, start + 2.5) for scene in scenes for start in (0, 3)]
    assert cuts(plan := recommend(clips, style)) == [True, False, True, False, True]
    assert plan.transitions[0].alternatives[0].name == "cut"
    assert ["the shots look like one scene" in j.measured for j in plan.transitions] == cuts(plan)


@pytest.mark.parametrize("style", STYLES)
def test_very_short_shots_are_cut(style, scenes):
    plan = recommend([Clip(scene, 0, 0.6) for scene in scenes], style)
    assert cuts(plan) == [True, True]
    assert "a shot is very short" in plan.transitions[0].measured


def test_speech_is_cut_across(scenes, tmp_path):
    voice = write_speech(tmp_path / "voice.wav", 6)
    talking = [tmp_path / scene.name for scene in scenes[:2]]
    for scene, path in zip(scenes, talking, strict=False):
        ffmpeg("-i", scene, "-i", voice, "-c:v", "copy", "-shortest", path)
    for style in STYLES:
        assert cuts(plan := recommend([*talking, scenes[2]], style)) == [True, False]
    assert "someone speaks across the join" in plan.transitions[0].measured


def test_a_share_of_cuts_overrides_the_footage_but_heeds_it(scenes, tmp_path):
    clips = [Clip(scene, start, start + 2.5) for scene in scenes for start in (0, 3)]
    found = [cuts(recommend(clips, "vlog", cuts=share)) for share in (0, 0.6, 1)]
    assert found == [[False] * 5, [True, False, True, False, True], [True] * 5]
    assert main(["recommend", *map(str, scenes), "--cuts=1", "-o", str(tmp_path / "a.json")]) == 0
    assert cuts(load_plan(tmp_path / "a.json")) == [True, True]


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=40), st.floats(0, 1))
def test_the_share_of_cuts_is_met_to_the_join(logits, share):
    chosen = choose_cuts(np.array(logits), PLAIN, 1, share, {})
    assert abs(len(chosen) - share * len(logits)) <= 0.5 + 1e-9


@given(st.integers(0, 999), st.integers(2, 30), st.sampled_from([0, 0.5, 1]))
def test_any_evidence_gives_a_small_palette_and_no_barred_class(seed, count, variety):
    random = np.random.default_rng(seed)
    allowed = np.ones((count, 30), bool)
    allowed[:, random.integers(30, size=3)] = False
    log_odds = 3 * random.standard_normal((count, 30)) - 30 * ~allowed
    evidence = Evidence(log_odds, allowed, {0: None}, {})
    first, *chosen = refine_palette(evidence, Settings(variety=variety), PLAIN, np.eye(30))
    assert first is None and allowed[range(1, count), chosen].all()
    if variety == 1:
        assert all(len(set(span := chosen[at : at + 7])) == len(span) for at in range(count))
    else:
        assert len(set(chosen)) <= 2 + 2 * variety
