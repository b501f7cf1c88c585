import json
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.edit.plan import Alternative
from core.edit.transitions.catalog import NAMES
from vtrans4style import Clip, Error, Join, Output, Plan, load_plan, save_plan

MINIMAL = {"clips": [{"path": "a.mp4"}, {"path": "é/b.jpg"}], "transitions": [{"name": "mix"}]}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("plans") / "plan.json"


def load(path, document):
    path.write_text(document if isinstance(document, str) else json.dumps(document))
    return load_plan(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_minimal_plan_finds_its_clips_beside_it(path, encoding):
    path.write_text(json.dumps(MINIMAL, ensure_ascii=False, indent=1), encoding, newline="\r\n")
    clips = [Clip(path.parent / "a.mp4"), Clip(path.parent / "é/b.jpg")]
    assert load_plan(path) == Plan(clips, [Join("mix")])


@pytest.mark.parametrize("written", ["30000/1001", 29.97, "29.97", 30000 / 1001])
def test_broadcast_rates_are_exact(path, written):
    assert load(path, {**MINIMAL, "output": {"fps": written}}).output.fps == Fraction(30000, 1001)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transition": []}, "unknown key 'transition'; the nearest is 'transitions'"),
        ({"transitions": [{"name": "pullin"}]}, r"transitions\[0\]: .*nearest is 'pull_in'"),
        ({"transitions": [{"name": "mix", "duration": 1}]}, "nearest is 'duration_s'"),
        ({"transitions": [{"name": "mix", "duration_s": "0,5"}]}, "duration_s: expected a number"),
        ({"transitions": [{"name": "mix", "duration_s": -1}]}, "duration_s must be from 0"),
        ({"transitions": [{"name": "mix", "duration_s": 0}]}, "needs a duration_s above 0"),
        ({"transitions": ["mix"]}, 'expected an object such as {"name"'),
        ({"transitions": []}, "1 in all, not 0"),
        ({"clips": [{"path": "a"}, {"end_s": 2}]}, r"clips\[1\]: the key 'path' is missing"),
        ({"clips": [{"path": "a", "start_s": 2, "end_s": 1}]}, "must follow the start"),
        ({"clips": [{"path": "a", "end_s": float("nan")}]}, "expected a number"),
        ({"clips": [{"path": "a"}] * 1001}, "past the limit of 1000"),
        ({"output": {"width": 641}}, "even number"),
        ({"output": {"fps": "30/0"}}, "divides by zero"),
        ({"version": 2, "music": "x"}, "reads version 1, not 2"),
    ],
)
def test_a_mistake_is_named_with_its_place(path, change, message):
    with pytest.raises(Error, match=f"plan.json: .*{message}"):
        load(path, {**MINIMAL, **change})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"clips": [,]}', "line 2"),
        ('{"clips": [], "clips": []}', "twice"),
        ("[" * 10**5, "plan"),
    ],
    ids=["syntax", "repeat", "depth"],
)
def test_broken_json_is_named(path, text, message):
    with pytest.raises(Error, match=message):
        load(path, text)


seconds = st.floats(0.01, 100)
names = st.text(st.characters(exclude_characters="\0/", exclude_categories=["Cs"]), max_size=9)
clips = st.builds(
    lambda name, start, length: Clip(Path(f"/media/x{name}"), start, length and start + length),
    names,
    seconds,
    st.none() | seconds,
)
joins = st.builds(
    Join,
    st.sampled_from([*NAMES, "cut"]),
    st.none() | seconds,
    st.none() | seconds,
    st.booleans(),
    st.tuples(names),
    st.tuples(st.builds(Alternative, st.sampled_from(NAMES), st.floats(0, 1))),
)
rates = st.sampled_from([None, Fraction(25), Fraction(25, 2), Fraction(60000, 1001)])


@given(clips, st.lists(st.tuples(clips, joins), max_size=3), st.none() | names, rates)
def test_any_plan_survives_saving(path, first, rest, style, fps):
    plan = Plan([first, *(c for c, _ in rest)], [j for _, j in rest], style, Output(64, None, fps))
    save_plan(plan, path, force=True)
    assert load_plan(path) == plan


keys = st.sampled_from(["path", "name", "fps", "width", "start_s", "duration_s", "alternatives"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("mix"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


@given(st.sampled_from(["version", "style", "output", "clips", "transitions"]), values)
def test_any_json_gives_a_plan_or_a_refusal(path, key, value):
    with suppress(Error):
        assert isinstance(load(path, {**MINIMAL, key: value}), Plan)


def test_a_folder_with_its_plan_can_move(tmp_path):
    (tmp_path / "old").mkdir()
    save_plan(Plan([Clip(tmp_path / "old/~a.mp4")]), tmp_path / "old/plan.json")
    (tmp_path / "old").rename(tmp_path / "new")
    assert load_plan(tmp_path / "new/plan.json").clips[0].path == tmp_path / "new/~a.mp4"


@pytest.mark.parametrize("path", [r"C:\clips\a.mp4", r"C:\users\a.mp4", r"D:\trip\beach.mp4"])
def test_a_windows_path_with_single_backslashes_is_explained(path, tmp_path):
    (file := tmp_path / "plan.json").write_text(f'{{"clips": [{{"path": "{path}"}}]}}')
    with pytest.raises(Error, match="write a Windows path with / and not"):
        load_plan(file)


def test_a_file_that_really_has_a_tab_in_its_name_is_found(tmp_path):
    (clip := tmp_path / "a\tb.mp4").touch()
    save_plan(Plan([Clip(clip)]), tmp_path / "plan.json")
    assert load_plan(tmp_path / "plan.json").clips[0].path == clip
