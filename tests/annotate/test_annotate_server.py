import math
import re
import shutil
import tempfile

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from annotate.access import COOKIE
from annotate.lead import agreement, dashboard
from annotate.lead.jobs import Jobs
from annotate.server import build_app, scratch_folder
from core.media.probe import probe
from core.render.previews import plays_in_browsers
from db import people, rulings
from db.corpus import read_corpus
from db.intake import add_videos
from db.store import FILE, Store
from tests.awkward_media import ffmpeg
from tests.labelling import PASSWORD, VLOG, Annotator, fill, login_token, vote


@pytest.fixture
def store(home):
    with Store(home) as store:
        yield store


@pytest.fixture
def connect(store, tmp_path, monkeypatch):
    """Makes a client that is logged in under a name, or not at all."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", "")
    fill(store, 5)
    (store.media / "none.mp4").write_bytes(b"pictures")
    app = build_app(store, Jobs(tmp_path / "log"), tmp_path)

    def connect(name=None, **options):
        cookies = {COOKIE: login_token(store, name, **options)} if name else {}
        return TestClient(app, cookies=cookies, follow_redirects=False)

    return connect


def test_nothing_is_served_without_the_right_login(connect, store):
    stranger, annotator, lead = connect(), connect("a"), connect("lead", is_lead=True)
    files = [f"/lead/gradio_api/file={store.folder / name}" for name in (FILE, "media/none.mp4")]
    for path in ("/videos/1", "/lead/config", "/lead/gradio_api/info", "/docs", *files):
        assert stranger.get(path).status_code == 401
        assert annotator.get(path).status_code == (404 if "videos" in path else 403)
    for path in ("/lead/gradio_api/queue/join", "/lead/gradio_api/upload"):
        assert [c.post(path, json={}).status_code for c in (stranger, annotator)] == [401, 403]
    assert stranger.post("/desk", json={}).status_code == 401
    assert stranger.get("/").headers["location"] == "./login"
    assert [lead.get(path).status_code for path in ("/lead/config", *files)] == [200, 403, 403]
    assert annotator.get(f"/videos/{Annotator(annotator).waiting[0]}").content == b"pictures"
    for headers in ({"Origin": "http://testserver:1"}, {"Sec-Fetch-Site": "same-site"}):
        assert annotator.post("/desk", json={}, headers=headers).status_code == 403
    with store.writing() as db:
        people.change_person(db, people.find_person(db, "a"), retired=True)
    assert annotator.post("/desk", json={}).status_code == 401


def test_an_invitation_works_once_and_guessing_is_stopped(connect, store):
    with store.writing() as db:
        link = "/join/" + people.issue_token(db, people.INVITATION, people.add_person(db, "<b>a"))
    client = connect()
    assert "&lt;b&gt;a" in client.get(link).text
    assert client.post("/login", data={"name": "<b>a", "password": ""}).status_code == 401
    assert client.post(link, data={"password": "short"}).status_code == 422
    assert (
        "httponly" in client.post(link, data={"password": PASSWORD}).headers["set-cookie"].lower()
    )
    assert connect().post(link, data={"password": PASSWORD * 2}).status_code == 404
    assert client.get("/").status_code == 200
    assert (client.post("/logout").status_code, client.get("/").status_code) == (303, 303)
    assert client.post("/login", data={"name": " <B>A", "password": PASSWORD}).status_code == 303
    codes = [client.post("/login", data={"name": "<b>a"}).status_code for _ in range(11)]
    assert codes == [401] * 10 + [429]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in store.folder.glob("store*"))


def test_the_desk_hides_what_would_sway_a_vote_and_takes_only_assigned_videos(connect, store):
    first = Annotator(connect("a"))
    event = first.answer(3, note="a private note")
    second = Annotator(connect("b"))
    assert event["video"] in second.waiting
    assert not re.search(r"private|\.mp4|gold|doubt|standing|votes", str(second.state["tasks"]))
    second.answer(1, video=({1, 2, 3, 4, 5} - set(second.waiting)).pop())
    assert second.state["refused"] == ["that video was not assigned to you"]
    assert second.client.post("/desk", json={"person": 1}).status_code == 401  # the first's page
    second.answer(99)
    assert (second.state["refused"], second.state["done"]) == (["there is no such style"], 0)
    second.answer(kind="flag", video=event["video"])
    assert first.client.get(f"/videos/{event['video']}").status_code == 404
    with store.reading() as db:
        assert [video.standing for video in rulings.browse(db, "To rule on", "", 9)[1]] == [
            "flagged"
        ]


def test_alpha_matches_the_published_example():
    """Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability", example C."""
    coders = "123321412...", "1233224125.3", ".3332342251.", "12332441251."
    rows = [(unit, int(v)) for coder in coders for unit, v in enumerate(coder) if v != "."]
    counts = agreement.vote_counts(
        pd.DataFrame(rows, columns=["video_id", "style_id"]), range(1, 6)
    )[0]
    assert agreement.krippendorff_alpha(counts) == pytest.approx(0.743, abs=5e-4)
    assert math.isnan(agreement.krippendorff_alpha(np.array([[2, 0], [0, 1]])))


def test_a_restart_clears_a_killed_servers_uploads_but_not_a_neighbours(
    store, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch_folder(store, "here") as killed, scratch_folder(store, "there") as neighbour:
        (killed / "upload.mp4").touch()
        with scratch_folder(store, "here") as fresh:
            assert set(tmp_path.iterdir()) == {neighbour, fresh}
    assert not any(tmp_path.iterdir())


def test_the_dashboard_shows_who_agrees(connect, store):
    assert "n/a" in dashboard.build(store).summary
    with store.writing() as db:
        rulings.rule(db, people.add_person(db, "lead"), 1, "vlog", purpose="gold")
    for name, style in (("a", 1), ("b", 1), ("<i>c", 3)):
        annotator = Annotator(connect(name))
        while annotator.waiting:
            annotator.answer(style, seconds=2)
    shown = dashboard.build(store)
    rest, gold = shown.people.data
    assert rest.y == tuple(f"{name}<br>5 votes, 2.0 s each" for name in ("&lt;i&gt;c", "a", "b"))
    assert (rest.x, gold.x) == ((0, 0.5, 0.5), (0, 1, 1))
    assert list(shown.confusion.data[0].z[0]) == [0.5, 0, 0.5, 0, 0]
    assert dict(zip(shown.uses.data[0].y, shown.uses.data[0].z, strict=True))["cube"][0] == 0.5
    assert sum(shown.pace.data[0].y) == 15


def test_the_dashboard_s_counts_of_votes_agree(connect, store):
    for name in "ab":
        annotator = Annotator(connect(name))
        annotator.answer(1)
        annotator.answer(kind="unsure")
    with store.writing() as db:
        people.change_person(db, people.find_person(db, "b"), counted=False)
        vote(db, people.add_person(db, "c"), 1, VLOG)  # with no time, as if imported
    shown = dashboard.build(store)
    assert "<b>3</b><span>votes (1 of them Unsure), and 12 more wanted" in shown.summary
    assert sum(shown.pace.data[0].y) == 2
    assert shown.pace.layout.xaxis.title.text == "Imported votes (1) are not shown"
    assert shown.people.data[0].y == (
        "a<br>2 votes, 0.0 s each",
        "b (set aside)<br>2 votes, 0.0 s each",
        "c<br>1 vote",
    )


def test_making_a_round_changes_no_figure_and_set_aside_votes_sway_nobody(connect, store):
    for name, styles in (("a", "11233"), ("b", "11234"), ("c", "22222")):
        annotator = Annotator(connect(name))
        while annotator.waiting:
            annotator.answer(int(styles[annotator.waiting[0] - 1]), seconds=2)
    with store.writing() as db:
        people.change_person(db, people.find_person(db, "c"), retired=True, counted=False)
        lead = people.add_person(db, "lead", is_lead=True)

    def figures():
        shown = dashboard.build(store)
        return re.findall(r"<b>(.*?)</b>", shown.summary)[1:3], shown.people.data[0].x

    assert figures() == (["10", "0.74"], (0.8, 0.8, 0.2))
    with store.writing() as db:
        for video_id in (1, 2, 3):
            rulings.rule(db, lead, video_id, "vlog", purpose="qualification")
    newcomer = Annotator(connect("d"))
    for _ in range(3):
        newcomer.answer(1)
    assert newcomer.state["round"]["state"] == "passed"
    assert figures() == (["10", "0.74"], (0.8, 0.8, 0.2))


def test_adding_skips_copies_names_bad_files_and_outlives_the_originals(
    store, finished, tmp_path, cache
):
    (folder := tmp_path / "footage" / "inner").mkdir(parents=True)
    for name in ("a.mp4", "copy.mp4"):
        shutil.copy(finished[0], folder / name)
    ffmpeg("-i", finished[0], "-t", 4, "-c:v", "mpeg4", "-q:v", 3, folder / "old.avi")
    (folder / "notes.txt").write_text("not a video")
    tally = add_videos(store, [folder.parent], None)
    assert (tally.added, tally.known, [f.path.name for f in tally.faults]) == (2, 1, ["notes.txt"])
    assert add_videos(store, [folder], None).known == 3
    shutil.rmtree(folder)
    edits = sorted(read_corpus(store).edits, key=lambda edit: edit.name)
    assert [len(edit.marks) for edit in edits] == [7, 2]
    assert all(plays_in_browsers(probe(edit.path, cache)) for edit in edits)
