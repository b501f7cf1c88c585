"""One annotated field is all that a key of a file needs."""

import json
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import pytest

from core.analysis.gestures.taught import gesture_path, taught_gestures
from core.common.errors import InputError
from core.common.formats import Format, Word
from core.study.blinded import STUDY_FILE, load_study


@dataclass(frozen=True)
class Sample:
    gain_db: Annotated[float, "Louder by this much."] = 0.0
    corner: tuple[float, int] | None = None
    files: Mapping[Word, Path] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


FORMAT = Format(Sample, 1)


def test_a_field_is_read_written_and_described():
    sample = FORMAT.parse({"gain_db": "-3", "corner": [0.5, 2.0], "files": {"A": "a.mp4"}})
    assert sample == Sample(-3, (0.5, 2), {"a": Path("a.mp4")})
    assert FORMAT.parse(json.loads(FORMAT.to_json(sample))) == sample
    described = {"description": "Louder by this much.", "type": "number", "default": 0}
    assert FORMAT.json_schema()["properties"]["gain_db"] == described


def test_a_key_at_its_default_is_not_written():
    assert json.loads(FORMAT.to_json(Sample())) == {"version": 1}


def test_folding_lines_changes_no_text():
    notes = "a,\n  b", "}\n]", '"notes": [\n]', "a\u2028 b"
    text = Format(Sample, 1, inline=("notes",)).to_json(Sample(notes=notes))
    assert FORMAT.parse(json.loads(text)).notes == notes


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], 'expected an object such as {"gain_db": ...}, not a list'),
        ({"corner": [1]}, "corner: has too few items"),
        ({"corner": [1, 2, 3]}, "corner: .* at most 2 items"),
        ({"corner": [1, 2.5]}, r"corner\[1\]: expected a whole number, not 2.5"),
        ({"files": []}, "files: expected an object such as .*, not a list"),
        ({"files": {"a": " "}}, "files: a: ' ' is not a file name"),
    ],
)
def test_a_mistake_is_named_with_its_place(document, message):
    with pytest.raises(InputError, match=f"^{message}"):
        FORMAT.parse(document)


def test_a_damaged_gesture_is_named(home):
    (path := gesture_path("loop")).parent.mkdir(parents=True)
    path.write_text('{"examples": [{"seconds": 1, "arms": [0]}]}')
    with pytest.raises(InputError, match=r"loop.json: examples\[0\]: is damaged"):
        taught_gestures()


def test_a_damaged_study_is_named(tmp_path):
    (tmp_path / STUDY_FILE).write_text('{"version": 2}')
    with pytest.raises(InputError, match=r"study\.json: is damaged: the key 'id' is missing"):
        load_study(tmp_path)


@pytest.mark.parametrize(
    ("code", "loaded"),
    [
        ("import vtrans4style.cli as c; c.build_parser().format_help()", []),
        ("v.save_plan(v.Plan([v.Clip('a.mp4')]), 'new.json')", []),
        ("v.load_plan('plan.json')", ["pydantic_core"]),
    ],
    ids=["help", "save", "load"],
)
def test_only_reading_imports_pydantic_and_then_only_its_core(code, loaded, tmp_path):
    (tmp_path / "plan.json").write_text('{"clips": [{"path": "a.mp4"}]}')
    script = f"import sys, vtrans4style as v; {code}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert [name for name in ("pydantic", "pydantic_core") if name in modules.split()] == loaded
