import json
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.edit.plan import Alternative
from core.edit.plan_file import plan_json, plan_schema
from core.edit.transitions.catalog import NAMES
from vtrans4style import (
    Clip,
    Effect,
    Error,
    Join,
    Music,
    Output,
    Plan,
    load_plan,
    recommend,
    save_plan,
)

MINIMAL = {"clips": [{"path": "a.mp4"}, {"path": "é/b.jpg"}], "transitions": [{"name": "mix"}]}
SCHEMA = Path(__file__).parents[2] / "docs/plan.schema.json"
FULL = Plan(
    [
        Clip("/a.mp4", 0, 2, 0.5, 1.5, [Effect("burst", 0, 1, 0.5, 0.2, "clap", [(0, 0.5, 1)])]),
        Clip("/é.jpg"),
    ],
    [Join("mix", 0.5, 1, True, ("dark",), (Alternative("mix", 0.75), Alternative("cube", 0.25)))],
    None,
    Output(64, 36, 29.97),
    Music("/song.mp3", True),
)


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
        ({"Version": 1}, "nearest is 'version'"),
        ({"clips": {"path": "a"}}, r"clips: expected a list in \[ \], not an object"),
        ({"clips": [{"path": None}]}, "the key 'path' is missing"),
        ({"clips": [{"path": 1}]}, r"clips\[0\]: path: expected text in quotes, not 1"),
        ({"clips": [{"path": "a", "end_s": True}]}, "end_s: expected a number .* not true"),
        ({"music": {"path": "a", "mute_clips": 1}}, "music: mute_clips: expected true or false"),
        ({"output": {"width": 64.5}}, "output: width: expected a whole number"),
        ({"\ud800": 1}, "unknown key"),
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


def test_a_plan_reads_alike_as_people_type_it(path):
    typed = {
        "$schema": "plan.schema.json",
        "version": "1",
        "clips": [{"path": "a.mp4", "start_s": None}, {"path": "é/b.jpg", "start_s": " 0 "}],
        "transitions": [{"name": " Mix "}],
        "output": None,
    }
    assert load(path, typed) == load(path, MINIMAL)


def test_a_file_name_that_is_not_unicode_survives_saving(path):
    save_plan(plan := Plan([Clip("/caf\udce9.mp4")]), path, force=True)
    assert load_plan(path) == plan


def test_each_clip_effect_and_transition_is_saved_on_its_own_line():
    assert plan_json(FULL, lambda path: path.name).splitlines() == [
        "{",
        '  "version": 1,',
        '  "style": null,',
        '  "output": {"width": 64, "height": 36, "fps": "30000/1001"},',
        '  "music": {"path": "song.mp3", "mute_clips": true},',
        '  "clips": [',
        '    {"path": "a.mp4", "start_s": 0, "end_s": 2, "picture_start_s": 0.5, '
        '"picture_end_s": 1.5, "effects": [',
        '        {"name": "burst", "start_s": 0, "end_s": 1, "peak_s": 0.5, "size": 0.2, '
        '"gesture": "clap", "path": [[0, 0.5, 1]]}',
        "      ]},",
        '    {"path": "é.jpg", "start_s": 0.0}',
        "  ],",
        '  "transitions": [',
        '    {"name": "mix", "duration_s": 0.5, "shortened_from_s": 1, "pinned": true, '
        '"measured": ["dark"], '
        '"alternatives": [{"name": "mix", "score": 0.75}, {"name": "cube", "score": 0.25}]}',
        "  ]",
        "}",
    ]


def test_the_published_schema_is_current():
    remedy = "run: python -m core.edit.plan_file > docs/plan.schema.json"
    assert json.loads(SCHEMA.read_text(encoding="utf-8")) == plan_schema(), remedy


def test_the_schema_describes_every_key():
    keys = []

    def collect(part):
        keys.extend(part.get("properties", {}).items())
        return part

    json.loads(json.dumps(plan_schema()), object_hook=collect)
    assert {"clips", "peak_s", "score", "mute_clips"} <= dict(keys).keys()
    assert [name for name, key in keys if not key.get("description")] == []


def test_saved_plans_fit_the_schema_and_mistakes_do_not(path, request):
    checker = pytest.importorskip("jsonschema").Draft202012Validator
    checker.check_schema(schema := json.loads(SCHEMA.read_text(encoding="utf-8")))
    for plan in (FULL, Plan([Clip("a.mp4")]), recommend(request.getfixturevalue("clips"), "vlog")):
        save_plan(plan, path, force=True)
        checker(schema).validate(json.loads(path.read_text(encoding="utf-8")))
    checker(schema).validate(MINIMAL)
    for change in ({"clip": []}, {"clips": [{}]}, {"transitions": [{"name": "pullin"}]}):
        assert not checker(schema).is_valid(MINIMAL | change)
