import sys
from collections import Counter
from itertools import pairwise

import av
import numpy as np
import pytest

from core.media.samples import PHOTOS
from core.model.manifest import STARTER, read_manifest
from core.training.data.sample import draw_scripts
from db.assignments import assign_videos
from db.corpus import read_corpus
from db.people import add_person, list_people
from db.project import read_settings
from db.sample import add_sample
from db.store import Store
from db.videos import transitions_of
from tests.manual import documented
from vtrans4style.cli import main


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr("db.sample.available_photos", lambda: ["palace", "flower"])
    monkeypatch.setattr("db.sample.LABELLED", 1)
    monkeypatch.setattr("db.sample.UNLABELLED", 1)
    monkeypatch.setattr("core.training.data.sample._SIZE", (96, 54))


def test_transitions_follow_the_style_and_cuts_stay_within_a_scene():
    scripts = draw_scripts(list(PHOTOS), 200)
    for style, mix in read_manifest(STARTER).training["style_mixes"].items():
        used = Counter(join.name for each in scripts if each.style == style for join in each.joins)
        assert used.pop("cut") and used.keys() == mix.keys()
        assert {name: n / used.total() for name, n in used.items()} == pytest.approx(mix, abs=0.05)
    for script in scripts:
        for (a, b), join in zip(pairwise(script.takes), script.joins, strict=True):
            assert (join.name == "cut") == (a.photo == b.photo)


def test_an_empty_store_is_filled_once_and_without_torch(small, home, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert main(documented("vtrans4style data sample")) == 0
    assert "5 labelled as `generated sample`, 5 left to label" in capsys.readouterr().out
    assert main(["data", "sample"]) == 1
    assert "already has 10 videos" in capsys.readouterr().err

    with Store(home) as store:
        edits = read_corpus(store).edits
        with store.writing() as db:
            assert [(p.name, p.password_hash) for p in list_people(db)] == [
                ("generated sample", None)
            ]
            assert {m.origin for each in transitions_of(db).values() for m in each} == {"generated"}
            given = assign_videos(db, add_person(db, "Ann"), read_settings(db), qualifying=False)
    assert {video.standing for video in given} == {"unlabelled"}
    assert len({edit.style for edit in edits if edit.style}) == 5
    for edit in edits:
        with av.open(edit.path) as file:
            frames = [frame.to_ndarray(format="gray") for frame in file.decode(video=0)]
        change = np.abs(np.diff(np.float32(frames), axis=0)).mean((1, 2))
        assert len(edit.joins) == 6
        for cut in (mark for mark in edit.marks if mark.name == "cut"):
            frame = round(15 * cut.start_s)
            assert (cut.end_s, change[frame - 4 : frame + 3].argmax()) == (cut.start_s, 3)


def test_an_interrupted_run_leaves_the_store_empty(small, home, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr("db.sample.draw_scripts", lambda photos, _: draw_scripts(photos, 1)[:2])
    with Store(home) as store:
        with pytest.raises(KeyboardInterrupt):
            add_sample(store, interrupt)
        assert read_corpus(store).edits == ()
