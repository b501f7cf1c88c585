"""Nothing of a user's is destroyed or leaked, and a fault names its real cause."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest

from core.common.cache import Cache
from core.common.files import PARTIAL, record_folder
from core.media.probe import probe
from core.model.manifest import MANIFEST, STARTER
from db.corpus import read_corpus, record_model, trained_models
from db.store import Store
from tests.awkward_media import ffmpeg
from tests.footage import command, read_frames, read_sound, write_numbered
from vtrans4style import Clip, Error, Plan, export, render, save_plan
from vtrans4style.cli import main

STYLE = '{"name": "mine", "mix": [{"name": "cube", "uses": 1}]}'


@pytest.fixture
def folder(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, clip in zip(("a.mp4", "b.mp4", "c.mp4"), clips, strict=False):
        shutil.copy(clip, name)
    Path("style.json").write_text(STYLE)
    Path("mine.json").write_text('{"clips": [{"path": "a.mp4"}]}')
    return tmp_path


@pytest.mark.parametrize(
    ("line", "result"),
    [
        ("make b.mp4 c.mp4 -o out.mp4", "out.mp4"),
        ("make b.mp4 c.mp4 -o out.mp4 --plan out.json", "out.json"),
        ("recommend a.mp4 b.mp4 -o out.json", "out.json"),
        ("render mine.json -o out.mov", "out.mov"),
        ("export mine.json -o out.otio", "out.otio"),
        ("labels export out.csv", "out.csv"),
    ],
)
def test_only_an_empty_file_or_an_unchanged_result_is_replaced(line, result, folder, capsys):
    (path := folder / result).touch()
    path.chmod(0o600)
    assert [main(line.split()), main(line.split()), path.stat().st_mode & 0o777] == [0, 0, 0o600]
    written, times = path.read_bytes(), (path.stat().st_atime_ns, path.stat().st_mtime_ns)
    path.write_bytes(edited := written[:-1] + bytes([written[-1] ^ 1]))
    os.utime(path, ns=times)
    capsys.readouterr()
    assert (main(line.split()), path.read_bytes()) == (1, edited)
    (message,) = capsys.readouterr().err.splitlines()
    assert result in message and "--force" in message
    assert (main([*line.split(), "--force"]), path.read_bytes()) == (0, written)


@pytest.mark.parametrize(
    "line",
    [
        "make -o a.mp4 b.mp4 c.mp4",  # as `-o *.mp4` is expanded
        "restyle b.mp4 -o a.mp4",
        "recommend a.mp4 b.mp4 -o mine.json",
        "evaluate -o mine.html",
        "make a.mp4 b.mp4 -o a.mp4 --force",
        "recommend a.mp4 b.mp4 --style style.json -o style.json --force",
        "recommend a.mp4 b.mp4 --style kept -o HOME/styles/kept.json --force",
        "recommend a.mp4 b.mp4 --model model -o model/model.json --force",
        "make a.mp4 b.mp4 --model model -o out.mp4 --plan model/model.json --force",
        "evaluate --model model -o model/model.html --force",
    ],
)
def test_a_user_s_file_is_refused_before_any_work(line, folder, home, capsys):
    for inner, file in ((folder / "model", STARTER / MANIFEST), (home / "styles", "style.json")):
        inner.mkdir()
        shutil.copy(file, inner / ("kept.json" if inner.name == "styles" else MANIFEST))
    files = [path for path in (*folder.rglob("*"), *home.glob("styles/*")) if path.is_file()]
    before = list(map(Path.read_bytes, files))
    assert main(line.replace("HOME", str(home)).split()) == 1
    assert ("also an input" if "--force" in line else "already exists") in capsys.readouterr().err
    assert list(map(Path.read_bytes, files)) == before
    assert not (home / "cache").exists()


def test_a_result_is_replaced_only_by_its_own_kind_under_its_own_name(folder, capsys):
    assert main(["recommend", "a.mp4", "b.mp4", "-o", "plan.json"]) == 0
    shutil.copy("plan.json", "keep.json")
    assert main(["evaluate", "-o", "plan.html"]) == 1
    assert "plan.json: already exists" in capsys.readouterr().err
    assert main(["recommend", "b.mp4", "a.mp4", "-o", "keep.json"]) == 1
    (folder / "moved").mkdir()
    shutil.move("plan.json", "moved")
    assert main(["recommend", "b.mp4", "a.mp4", "-o", "moved/plan.json"]) == 0


@pytest.mark.parametrize(
    ("write", "name"), [(render, "x.mp4"), (save_plan, "x.json"), (export, "x.edl")]
)
def test_programs_follow_the_same_rule(write, name, folder):
    Path(name).write_text("mine")
    with pytest.raises(Error, match="already exists"):
        write(Plan([Clip("a.mp4")]), name)
    write(Plan([Clip("a.mp4")]), name, force=True)
    write(Plan([Clip("b.mp4")]), name)
    assert Path(name).stat().st_size > len("mine")


def test_a_file_that_appears_during_a_render_is_kept(folder):
    with pytest.raises(Error, match="already exists"):
        render(Plan([Clip("a.mp4")]), "x.mp4", progress=lambda *_: Path("x.mp4").write_text("mine"))
    assert Path("x.mp4").read_text() == "mine"


def test_what_a_killed_writer_left_is_cleared_but_not_what_a_live_one_is_writing(folder):
    script = (
        "from pathlib import Path; from core.common.files import atomic_path\n"
        "with atomic_path(Path('x.mp4')) as scratch:\n"
        "    scratch.write_text('half'); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as writer:
        writer.stdout.readline()
        render(Plan([Clip("a.mp4")]), "out.mp4")
        assert len(list(folder.glob(f"*{PARTIAL}"))) == 1
        writer.kill()
    render(Plan([Clip("a.mp4")]), "out.mp4")
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize("line", ["make a.mp4 b.mp4 -o out.mp4", "detect a.mp4"])
def test_a_full_disk_is_not_blamed_on_the_clip(line, folder, home):
    result = command(
        *line.split(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
    )
    assert result.returncode == 1
    assert result.stderr.startswith(f"vtrans4style: {home / 'cache'}: cannot be written")


def test_a_home_that_cannot_be_written_is_named(folder, monkeypatch):
    monkeypatch.setenv("VTRANS4STYLE_HOME", str(folder / "style.json"))
    with pytest.raises(Error, match=r"style\.json.cache: cannot be written.*VTRANS4STYLE_HOME"):
        render(Plan([Clip("a.mp4")]), "out.mp4")


def test_a_name_that_the_output_s_encoding_lacks_is_escaped(folder):
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = command("render", "mine.json", "-o", "日本.mp4", env=variables)
    assert (result.returncode, result.stdout) == (0, "\\u65e5\\u672c.mp4\n")


def stored(home):
    with Store(home) as store:
        return read_corpus(store).edits


def test_the_annotators_copy_has_the_pictures_and_sound_and_nothing_else(folder, home):
    Path("words.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nGPS 48.8584\n")
    tags = "-metadata", "title=Our street", "-metadata", "location=+48.8584+002.2945/"
    inputs = "-display_rotation", "90", "-ss", "0.5", "-i", "b.mp4", "-i", "words.srt"
    sei = "-bsf:v", "h264_metadata=sei_user_data=17ee8c60-f84d-11d9-8cd6-0800200c9a66+GPS 48.8584"
    sei += "-aspect", "4:3"
    ffmpeg(
        *inputs,
        "-c",
        "copy",
        "-c:s",
        "mov_text",
        *tags,
        *sei,
        "-metadata:s:v",
        "handler_name=Our street",
        "tagged.mp4",
    )
    assert main(["data", "add", "tagged.mp4"]) == 0
    copy = stored(home)[0].path
    assert not any(word in copy.read_bytes() for word in (b"Our street", b"48.8584", b"loci"))
    assert np.array_equal(read_frames(copy), read_frames("tagged.mp4"))
    assert np.array_equal(read_sound(copy), read_sound("tagged.mp4"))
    with av.open(str(copy)) as file:
        assert (len(file.streams), next(file.decode(video=0)).rotation) == (2, 90)
    assert probe(copy, Cache.default()).size == probe(folder / "tagged.mp4", Cache.default()).size
    ffmpeg("-xerror", "-i", copy, "-c", "copy", "again.ts")  # it needs well-formed packets
    assert len(read_frames("again.ts")) == 60


def test_a_file_that_changed_with_the_same_size_and_time_is_added(folder, home):
    raw = "-c:v", "rawvideo"
    path = write_numbered(folder / "edit.avi", 0, 10, options=raw)
    assert main(["data", "add", "edit.avi"]) == 0
    before = path.stat()
    write_numbered(path, 100, 10, options=raw)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert main(["data", "add", "edit.avi"]) == 0
    assert (path.stat().st_size, len(stored(home))) == (before.st_size, 2)


def test_a_backup_holds_all_that_cannot_be_made_again(folder, home, monkeypatch, capsys):
    kept = {
        home / "styles/mine.json": "styles/mine.json",
        home / "gestures/loop.json": "gestures/loop.json",
        home / "models/first" / MANIFEST: f"models/first/{MANIFEST}",
        folder / "first" / MANIFEST: f"models/first-2/{MANIFEST}",
        folder / "scorer/training.json": "scorers/scorer/training.json",
        folder / "pilot/key/key.json": "studies/pilot/key/key.json",
    }
    for path in kept:
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(str(path)))
    record_folder("scorers", folder / "scorer")
    record_folder("studies", folder / "pilot")
    with Store(home) as store, store.writing() as db:
        for model in (home / "models/first", folder / "deleted", folder / "first"):
            record_model(db, model, home)
    assert main(["backup", "saved"]) == 0
    assert "deleted: is no longer there" in capsys.readouterr().err
    moved = Path("saved").rename(folder / "moved")
    assert {path: (moved / place).read_text() for path, place in kept.items()} == {
        path: path.read_text() for path in kept
    }
    with Store(moved) as store, store.reading() as db:
        assert trained_models(db, moved) == [moved / "models/first-2", moved / "models/first"]
