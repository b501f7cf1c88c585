import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.edit.transitions.catalog import NAMES
from core.model.manifest import STARTER
from core.model.styles import LearnedStyle, TransitionUsage, load_style, parse_style
from core.networks.vtrans4style import load_networks, save_model
from tests.footage import command, write_moving
from vtrans4style import Clip, Error, Join, Plan, learn_style, recommend, render, restyle


def names(plan):
    return [join.name for join in plan.transitions]


def write_style(path, **uses):
    mix = [{"name": name, "uses": count} for name, count in uses.items()]
    path.write_text(json.dumps({"name": "mine", "mix": mix}))
    return path


def test_a_learned_style_works_wherever_a_built_in_one_does(finished, clips, home):
    result = command("learn-style", "My Trip", finished[0])
    assert result.stdout == f"{home / 'styles' / 'my trip.json'}\n"
    style = load_style(home / "styles" / "my trip.json")
    assert {h.name: h.uses for h in style.mix} == {
        "cube": 2,
        "mix": 2,
        "cut": 1,
        "circle_1": 1,
        "black_fade": 1,
    }
    assert "my trip" in command("styles").stdout
    for plan in (recommend(clips[::-1], "my trip"), restyle(finished[0], "MY TRIP")):
        assert plan.style == "my trip"
        assert names(plan).count("cut") == 1
        assert set(names(plan)) <= {habit.name for habit in style.mix}
        assert all(
            j.duration_s == pytest.approx(0.6, abs=0.15)
            for j in plan.transitions
            if j.name != "cut"
        )


def test_a_style_file_can_be_shared_and_outlives_its_model(finished, clips, tmp_path, monkeypatch):
    shared = shutil.copy(learn_style("trip", [finished[0]]), tmp_path / "shared.json")
    monkeypatch.setenv("VTRANS4STYLE_HOME", str(tmp_path / "elsewhere"))
    other = load_networks(STARTER)
    other.class_embeddings.copy_(other.class_embeddings.roll(7, 1))  # another embedding space
    save_model(other, tmp_path / "model")
    chosen = names(recommend(clips, shared, model=tmp_path / "model"))
    assert set(chosen) <= {"cube", "mix", "cut", "circle_1", "black_fade"}


def test_a_reference_of_only_cuts_gives_only_cuts(clips, tmp_path):
    render(Plan([Clip(clip) for clip in clips[:3]], [Join("cut")] * 2), tmp_path / "cuts.mp4")
    learn_style("plain", tmp_path / "cuts.mp4")
    assert names(recommend(clips, "plain")) == ["cut"] * 7
    assert names(recommend(clips, "plain", strength=0)) == names(recommend(clips)) != ["cut"] * 7


def test_a_style_of_one_transition_repeats_it_but_never_against_a_move(clips, tmp_path):
    assert names(recommend(clips, write_style(tmp_path / "a.json", blinds=1))) == ["blinds"] * 7
    leftward = [write_moving(tmp_path / f"{seed}.mp4", seed, "left") for seed in (1, 2)]
    assert names(recommend(leftward, write_style(tmp_path / "b.json", right=1))) != ["right"]


def test_the_share_of_cuts_is_kept_and_spread_out(clips, tmp_path):
    chosen = names(
        recommend([*clips * 3, clips[0]], write_style(tmp_path / "a.json", cut=3, mix=1))
    )
    assert [chosen[at : at + 4].count("mix") for at in range(0, 24, 4)] == [1] * 6


def test_nothing_is_overwritten_or_learned_from_nothing(finished, clips, home):
    with pytest.raises(Error, match="no style to learn"):
        learn_style("still", [clips[0]])
    for name, message in (("Vlog", "model's own"), ("../up", "40 letters"), ("", "40 letters")):
        with pytest.raises(Error, match=message):
            learn_style(name, [finished[0]])
    assert not (home / "styles").exists()
    path = learn_style("trip", [finished[0]])
    with pytest.raises(Error, match="already exists"):
        learn_style("Trip", [finished[0]])
    learn_style("trip", [finished[0]] * 2, replace=True)
    assert sum(habit.uses for habit in load_style(path).mix) == 14


@given(
    st.dictionaries(
        st.sampled_from(NAMES), st.tuples(st.integers(1, 99), st.floats(0.05, 10)), min_size=1
    )
)
def test_a_style_survives_its_file(mix):
    style = LearnedStyle("été 2", tuple(TransitionUsage(name, *rest) for name, rest in mix.items()))
    assert parse_style(json.loads(style.to_json())) == style
    assert replace(style, name=" E\u0301TÉ 2") == style


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "reads version 1, not 2"),
        ({"mix": []}, "at least one"),
        ({"mix": [{"name": "cub", "uses": 1}]}, "nearest is 'cube'"),
        ({"mix": [{"name": "mix", "uses": 0}]}, "above 0"),
        ({"mix": [{"name": "mix", "uses": 1, "duration_s": 500}]}, "must last"),
        ({"mix": [{"name": "mix", "use": 1}]}, "nearest is 'uses'"),
    ],
)
def test_a_bad_style_file_is_named(change, message, tmp_path):
    (path := tmp_path / "bad.json").write_text(
        json.dumps({"name": "a", "mix": [{"name": "mix", "uses": 1}]} | change)
    )
    with pytest.raises(Error, match=f"bad.json: .*{message}"):
        load_style(path)


def test_a_models_own_style_is_refused_even_if_a_file_has_its_name_in_capitals(home):
    (home / "styles").mkdir()
    write_style(home / "styles" / "Vlog.json", mix=1)
    with pytest.raises(Error, match="one of the model's own styles"):
        learn_style("vlog", [], replace=True)
