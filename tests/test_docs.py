"""The examples in the docs are run, and their links followed."""

import ast
import json
import re
import shlex
import shutil
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

from core.common.cache import Cache
from core.edit.transitions.catalog import TRANSITIONS
from core.model.styles import parse_style
from tests.footage import scenery, write_sound
from tests.manual import COMMANDS, PAGES, ROOT
from tests.planted import fill_test_split
from vtrans4style import Clip, Plan, load_plan, render, save_plan
from vtrans4style.cli import build_parser, main

NAMED = {"csv": "labels.csv", "toml": "study.toml"}  # as the commands after them expect


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, clips, finished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for source, name in ((clips[1], "a.mp4"), (clips[4], "b.mov")):
        shutil.copy(source, name)
    render(finished[1], "trip.mp4", cache=Cache(finished[0].parent / "cache"))
    Image.fromarray(scenery(9, (320, 180))).save("c.jpg")
    write_sound(Path("song.mp3"), "0.5*sin(6000*t)*exp(-90*mod(t,0.5))", 8)
    save_plan(Plan([Clip("a.mp4")]), "plan.json")
    if "v.evaluate(" in text(page):
        fill_test_split(tmp_path)
    names = {}  # a page's Python examples build on one another
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text(page), re.DOTALL):
        if language == "sh":
            for program, *words in (shlex.split(line, comments=True) for line in code.splitlines()):
                assert (program, main(words)) == ("vtrans4style", 0)
        elif (
            language == "python" and "gradio_client" not in code
        ):  # the demo's tests make that call
            exec(code, names)
        elif language in NAMED:
            Path(NAMED[language]).write_text(code)
        elif language == "json" and '"clips"' in code:
            Path("plan.json").write_text(code)
            render(load_plan("plan.json"), "out.mp4")
        elif language == "json":
            parse_style(json.loads(code))
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / file if file else page
        assert target.is_file()
        if heading:
            titles = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert heading in [title.lower().replace("`", "").replace(" ", "-") for title in titles]


def test_every_other_command_of_ours_is_run_by_a_test():
    files = map(text, ROOT.glob("tests/**/test_*.py"))
    nodes = (node for file in files for node in ast.walk(ast.parse(file)))
    quoted = {node.value for node in nodes if isinstance(node, ast.Constant)}
    ours = {
        line
        for line in COMMANDS
        if re.match("vtrans4style|torchrun|python -m benchmarks.speed", line)
    }
    assert ours - quoted == set()


def test_every_command_and_transition_is_listed():
    for name in re.findall(r"^    (\w[\w-]+)", build_parser().format_help(), re.MULTILINE):
        assert f"`{name}" in text(ROOT / "docs/commands.md")
    for each in TRANSITIONS.values():
        row = f"| `{each.name}` | {each.duration_s} | {each.description} |"
        assert row in text(ROOT / "docs/transitions.md")


def test_the_space_asks_for_a_gradio_that_the_product_accepts():
    front = dict(
        re.findall(r'^(\w+): "?(.*?)"?$', text(ROOT / "README.md").split("---")[1], re.MULTILINE)
    )
    assert front["sdk_version"] in pinned()["gradio"]
    assert (front["sdk"], (ROOT / front["app_file"]).is_file()) == ("gradio", True)


def pinned():
    """The versions of each package in requirements.txt. They may differ with Python's."""
    versions = defaultdict(list)
    for line in re.findall(r"^\w.*", text(ROOT / "requirements.txt"), re.MULTILINE):
        (pin,) = (each := Requirement(line)).specifier
        assert pin.operator == "=="
        versions[canonicalize_name(each.name)].append(pin.version)
    return versions


def test_requirements_pin_what_the_project_declares():
    project, versions = tomllib.loads(text(ROOT / "pyproject.toml"))["project"], pinned()
    extras = project["optional-dependencies"]
    for each in map(
        Requirement,
        project["dependencies"] + extras["train"] + extras["backbones"] + extras["moviepy"],
    ):
        if each.name != "vtrans4style":
            found = versions[canonicalize_name(each.name)]
            assert found and all(version in each.specifier for version in found), each
