import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

from core.edit.transitions.catalog import NAMES
from tests.footage import COMMAND, command, read_frames, write_moving
from vtrans4style.cli import main


def write_plan(path, clips, **output):
    joins = [{"name": "blur"}] * (len(clips) - 1)
    plan = {"output": output, "clips": [{"path": str(c)} for c in clips], "transitions": joins}
    path.write_text(json.dumps(plan))
    return path


def test_make_renders_what_its_plan_says(clips, tmp_path):
    video, plan = tmp_path / "out.mp4", tmp_path / "plan.json"
    result = command("make", *clips[:3], "--style", "vlog", "-o", video, "--plan", plan)
    assert (result.returncode, result.stdout) == (0, f"{video}\n")
    assert "both shots pan left" in result.stderr
    overlap = sum(join["duration_s"] for join in json.loads(plan.read_text())["transitions"])
    assert len(read_frames(video)) == round(30 * (6 - overlap))
    assert f"The edit lasts {6 - overlap:.2f} s, at 320x180 and 30 frames" in result.stderr
    assert main(["render", str(plan), "-o", str(tmp_path / "again.mp4")]) == 0
    assert (tmp_path / "again.mp4").read_bytes() == video.read_bytes()


def test_recommend_prints_only_the_plan(clips, capfd):
    assert main(["recommend", *map(str, clips[:2]), "--size", "640x360", "--fps", "29.97"]) == 0
    output = json.loads(capfd.readouterr().out)["output"]
    assert output == {"width": 640, "height": 360, "fps": "30000/1001"}


def test_lists(capsys):
    main(["transitions"])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == [*NAMES, "cut"]
    main(["styles"])
    assert len(capsys.readouterr().out.splitlines()) == 5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("make a.mp4 missing.mp4 -o out.mp4", "missing.mp4: no such file"),
        ("make a.mp4 text.mp4 -o out.mp4", "text.mp4: is not a video"),
        ("make a.mp4 -o out.mp4", "two clips"),
        ("make a.mp4 a.mp4 -o a.mp4", "is also an input"),
        ("make a.mp4 a.mp4 -o out.gif", "must end in .mp4"),
        ("make a.mp4 a.mp4 -o no/out.mp4", "does not exist"),
        ("make a.mp4 a.mp4 -o out.mp4 --style natrue", "'nature'"),
        ("make a.mp4 a.mp4 -o out.mp4 --fps fast", "--fps"),
        ("render text.mp4 -o out.mp4", "text.mp4: is not valid JSON"),
        ("export none.json -o out.otio", "none.json: cannot be read"),
        ("build-starter none -o model", "none: is not a folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(
    words, message, clips, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clips[0], "a.mp4")
    (tmp_path / "text.mp4").write_text("some words")
    assert main(words.split()) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.mp4", "text.mp4"]


def test_rendering_loads_neither_torch_nor_gradio(clips, tmp_path):
    plan = write_plan(tmp_path / "plan.json", clips[:2])
    script = "import sys, vtrans4style.cli as c; assert not c.main(); print(*sys.modules)"
    words = [sys.executable, "-c", script, "render", plan, "-o", tmp_path / "out.mp4"]
    modules = subprocess.run(words, capture_output=True, text=True, check=True).stdout.split()
    assert "av" in modules
    assert not {"torch", "gradio"} & set(modules)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_render_leaves_the_old_video(number, tmp_path, home):
    clips = [write_moving(tmp_path / "a.mp4", 0, "left", seconds=3)] * 2
    plan = write_plan(tmp_path / "plan.json", clips, width=3840, height=2160)
    (video := tmp_path / "out.mp4").write_text("an earlier result")
    process = subprocess.Popen(
        [*COMMAND, "render", plan, "-o", video, "--force"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert b"Rendering" in process.stderr.read(10)
    time.sleep(0.2)
    process.send_signal(number)
    assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert video.read_text() == "an earlier result"
    assert not [*tmp_path.glob(".*"), *home.rglob("*.partial")]
