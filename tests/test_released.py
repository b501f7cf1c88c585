"""What users stored with an earlier release opens whole in this one."""

import hashlib
import json
import sqlite3
import tarfile
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from sqlalchemy import select

from core.analysis.gestures.find import find_gestures
from core.analysis.moments.memorability import VideoScorer
from core.model.styles import load_style
from core.networks.detector import load_detector
from core.networks.vtrans4style import load_networks
from core.study.blinded import load_study
from core.study.design import load_design
from db import people
from db.corpus import read_corpus
from db.schema import videos, votes
from db.store import FILE, MIGRATIONS, Store
from tests.analysis.test_gestures import circle
from tests.awkward_media import ffmpeg
from tests.footage import read_frames
from tests.labelling import PASSWORD
from vtrans4style import Effect, Music, Output, load_plan, recommend, render, save_plan
from vtrans4style.cli import main

RELEASED_MIGRATIONS = {
    "0001_labelling.py": "5012620e17f5b711",
    "0002_studies.py": "0576bd2f51f7e445",
}


@pytest.fixture
def old(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parent / "released/045dfdf.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("VTRANS4STYLE_HOME", str(tmp_path / "home"))
    return tmp_path


def clips_of(old):
    return sorted(old.glob("edit/*.mp4"))


@pytest.mark.parametrize("name", RELEASED_MIGRATIONS)
def test_no_released_migration_has_been_edited(name):
    text = (MIGRATIONS / "versions" / name).read_text(encoding="utf-8")
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == RELEASED_MIGRATIONS[name]


def test_a_store_keeps_every_row(old):
    def rows(columns):
        with closing(sqlite3.connect(old / "home" / FILE)) as file:
            if not columns:
                query = "SELECT m.name, group_concat(c.name) FROM sqlite_master m, "
                query += "pragma_table_info(m.name) c WHERE m.name != 'alembic_version' "
                query += "AND c.name NOT IN ('standing', 'n_votes') GROUP BY 1"  # these are derived
                columns |= dict(file.execute(query))
            return {t: set(file.execute(f"SELECT {c} FROM {t}")) for t, c in columns.items()}

    before = rows(columns := {})
    Store.default().close()
    assert [len(before[t]) for t in ("votes", "rulings", "corrections")] == [17, 4, 1]
    assert rows(columns) == before


def test_a_store_s_test_answers_are_told_from_its_votes(old):
    with Store.default() as store, store.reading() as db:
        assert db.scalars(select(votes.c.id).filter_by(in_round=True)).all() == [15]
        found = {row.name: (row.standing, row.n_votes) for row in db.execute(select(videos))}
    assert [found[f"v{n}.mp4"] for n in (1, 4, 8)] == [
        ("ruled", 2),
        ("one vote", 2),  # the other is Unsure
        ("one vote", 1),
    ]


def test_a_store_gives_its_labels_and_lets_its_lead_in(old):
    with Store.default() as store:
        edits = {edit.name: edit for edit in read_corpus(store).edits}
        with store.reading() as db:
            assert people.verify_password(people.person_named(db, "lead"), PASSWORD)
    assert {name: edit.style for name, edit in edits.items()} == {
        "v1.mp4": "vlog",
        "v2.mp4": "nature",
        "v3.mp4": "nature",
        "v4.mp4": "retro",
        "v7.mp4": "anime",
        "v8.mp4": "influencer",
    }
    assert [mark.name for mark in edits["v2.mp4"].marks] == ["blur", "mix"]
    assert len(read_frames(edits["v2.mp4"].path)) == 105


def test_a_store_s_videos_lose_their_title_and_position_and_no_picture(old):
    copies = sorted(old.glob("home/media/*"))
    frames = list(map(read_frames, copies))
    assert all(b"Our street" in path.read_bytes() for path in copies)
    Store.default().close()
    for path, before in zip(copies, frames, strict=True):
        assert not any(word in path.read_bytes() for word in (b"Our street", b"loci"))
        ffmpeg("-xerror", "-i", path, "-c", "copy", old / "again.ts")  # for well-formed packets
        assert np.array_equal(read_frames(old / "again.ts"), before)


def test_a_plan(old):
    plan = load_plan(old / "edit/plan.json")
    path = (0.2, 0.3, 0.7), (0.6, 0.5, 0.4)
    assert plan.clips[0].effects == (Effect("burst", 0.2, 0.8, 0.3, 0.2, "clap", path),)
    assert plan.music == Music(old / "edit/song.mp3", mute_clips=True)
    assert plan.output == Output(96, 54, Fraction(30000, 1001))
    save_plan(render(plan, old / "out.mp4"), old / "edit/again.json")
    assert len(read_frames(old / "out.mp4")) == 84
    saved, again = (json.loads((old / f"edit/{n}.json").read_text()) for n in ("plan", "again"))
    assert again == saved


def test_a_style(old):
    mix = load_style(old / "home/styles/travel.json").mix
    assert mix == (("mix", 2, 0.62), ("cube", 1, 0.63), ("cut", 1, None))
    chosen = {join.name for join in recommend(clips_of(old), "travel").transitions}
    assert chosen <= {"mix", "cube", "cut"}


def test_a_study_and_its_answers(old, capsys):
    assert load_design(old / "edit/study.toml").conditions == ("random", "cuts")
    sheet = load_study(old / "study")
    assert (sheet.title, sheet.completion_code) == ("A first study", "DONE1234")
    assert main(["study", "report", str(old / "study"), "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    assert results["raters"] == {"began": 4, "included": 3}
    assert results["exclusions"] == [{"participant": "rater-3", "reason": "did not finish"}]
    assert [(row["condition"], row["share"]) for row in results["preferences"]] == [
        ("random", pytest.approx(2 / 3))
    ]


def test_a_trained_model_and_its_detector(old):
    folder = old / "home/models/first"
    model, detector = load_networks(folder), load_detector(folder).own_parts()
    for network, name in ((model, "weights"), (detector, "detector")):
        saved, loaded = (
            safetensors.torch.load_file(folder / f"{name}.safetensors"),
            network.state_dict(),
        )
        assert all(torch.equal(loaded[key], value) for key, value in saved.items())
    styles = [style.name for style in model.manifest.styles]
    assert styles == ["vlog", "anime", "nature", "retro", "influencer"]
    for asked in ({"style": "retro"}, {"method": "autotransition"}):
        assert len(recommend(clips_of(old), model=folder, **asked).transitions) == 2


def test_a_taught_gesture(old):
    assert [found.name for found in find_gestures(circle(26, False))] == ["loop"]


def test_a_scorer(old):
    greys = np.stack([np.full((16, 64, 64, 3), level, np.uint8) for level in (30, 220)])
    assert VideoScorer(old / "scorer").score(greys) == pytest.approx([-0.4891, 0.3925], abs=1e-3)
