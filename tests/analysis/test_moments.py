import json
import os
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise

import cv2
import numpy as np
import pytest

from core.analysis.moments import memorability
from core.common.errors import Error
from core.edit.timeline import open_timeline
from core.media.picture import Picture
from core.render.encoder import Encoding
from core.render.previews import write_pictures
from tests.footage import read_frames, scenery, write_video
from tests.hub import from_hub
from tests.manual import documented
from vtrans4style import load_plan, moments, recommend
from vtrans4style.cli import main


@pytest.fixture
def hub():
    from_hub(memorability.PHOTO_BACKBONE)


def spoiled(fault, picture, random):
    if fault == "blurred":
        return cv2.GaussianBlur(picture, (0, 0), 4)
    if fault == "shaky":
        return np.roll(picture, random.integers(-5, 6, 2), (0, 1))
    return picture // 5 if fault == "dark" else picture


@pytest.mark.parametrize("fault", ["blurred", "dark", "shaky"])
def test_the_one_sound_stretch_wins(fault, hub, tmp_path):
    picture, random = scenery(1, (320, 180)), np.random.default_rng(0)
    frames = [spoiled(not 60 <= n < 105 and fault, picture, random) for n in range(135)]
    best, second, *_ = moments(write_video(tmp_path / "clip.mp4", frames), seconds=1)
    assert 1.9 < best.start_s < best.end_s < 3.6
    assert second.score < 0.9 * best.score


def test_no_moment_spans_a_join_and_an_edit_has_the_length_asked_for(
    hub, finished, clips, cache, capsys, tmp_path
):
    timeline = open_timeline(finished[1], cache)
    joins = np.array(
        [(s + o / 2) / 30 for s, o in zip(timeline.starts[1:], timeline.overlaps, strict=True)]
    )
    assert main(documented("vtrans4style moments a.mp4 --json", {"a.mp4": finished[0]})) == 0
    found = json.loads(capsys.readouterr().out)
    assert all(a["score"] >= b["score"] for a, b in pairwise(found))
    line = "vtrans4style make a.mp4 b.mov c.jpg --length 12 -o tight.mp4"
    mine = {"a.mp4": finished[0], "b.mov": clips[0], "c.jpg": clips[1], "12": 3.3}
    words = documented(line, mine | {"tight.mp4": (tight := tmp_path / "tight.mp4")})
    assert main([*words, "--style=vlog", "--plan", str(tmp_path / "plan.json")]) == 0
    assert len(read_frames(tight)) == 99
    plan = load_plan(tmp_path / "plan.json")
    for each in (*found, vars(plan.clips[0])):
        assert not ((each["start_s"] + 0.02 < joins) & (joins < each["end_s"] - 0.02)).any()
    with pytest.raises(Error, match="at most"):
        recommend(clips[:2], length_s=60)


def test_with_no_network_the_missing_model_is_named(clips, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = sys.executable, "-m", "vtrans4style", "moments", clips[0]
    done = subprocess.run(command, env=offline, text=True, capture_output=True)
    assert done.returncode == 1
    assert f"needs the model {memorability.PHOTO_BACKBONE}" in done.stderr


def write_scored(path, score, random):
    """In one of its three segments, a disc whose size is the score."""
    backdrop, shown = scenery(int(random.integers(999)), (64, 64)) // 2, random.integers(3)
    marked = cv2.circle(backdrop.copy(), (32, 32), round(6 + 24 * score), (255, 255, 255), -1)
    pictures = [Picture.from_rgb(marked if n // 4 == shown else backdrop) for n in range(12)]
    write_pictures(pictures, Encoding((64, 64), Fraction(5)), path)
    return 0.8 * shown + 0.4


def test_the_five_set_ups_learn_a_planted_signal_within_and_across_datasets(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    scores = random.random(75).round(3).tolist()
    times = [write_scored(tmp_path / f"{n}.mp4", score, random) for n, score in enumerate(scores)]
    memento = [{"filename": f"{n}.mp4", "mem_score": scores[n]} for n in range(60)]
    (tmp_path / "memento_train_data.json").write_text(
        json.dumps([*memento, {"filename": "unscored.mp4"}])
    )
    rows = "".join(f"{n}.mp4,{scores[n]},9\n" for n in range(60, 75))
    (tmp_path / "ground-truth_dev-set.csv").write_text(
        f"video,short-term_memorability,other\n{rows}"
    )
    rows = "".join(f"{n}.mp4,{times[n] + 0.5}\n" for n in range(0, 60, 2))
    (tmp_path / "responses.csv").write_text(f"video,seconds\n{rows}")
    monkeypatch.chdir(tmp_path)
    line = (
        "vtrans4style train-scorer --train memento_train_data.json memento/videos "
        "--test ground-truth_dev-set.csv videomem/sources -o scorer"
    )
    words = documented(line, {"memento/videos": ".", "videomem/sources": "."})
    assert main([*words, "--responses=responses.csv", "--epochs=14"]) == 0
    assert main(documented("vtrans4style moments a.mp4 --scorer scorer", {"a.mp4": "0.mp4"})) == 0
    table = json.loads((tmp_path / "scorer/training.json").read_text())["spearman"]
    assert len(table) == 5
    assert min(row[side] for row in table.values() for side in ("within", "across")) > 0.7, table
