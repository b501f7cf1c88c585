import csv
import json
import shutil
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import av
import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from scipy import stats

from annotate.study_server import build_app
from core.common.errors import Error
from core.study.analysis import ALL, Answer, Rater, analyse
from core.study.blinded import (
    KEY,
    STUDY_FILE,
    BlindedStudy,
    Trial,
    balanced_orders,
    load_study,
    read_study_file,
)
from core.study.create import create_study
from core.study.design import CONDITIONS, load_design
from core.study.footage import open_set, reference_material
from db import schema
from db.store import Store
from db.studies import enrol, find_rater, store_answer
from tests.footage import number_in, read_frames, read_sound, write_numbered
from tests.manual import documented
from tests.serving import chromium, running
from vtrans4style import load_plan, render
from vtrans4style.cli import main


def write_study(folder, clips, *lines, plan=""):
    names = json.dumps([str(clip) for clip in clips])
    (folder / "study.toml").write_text("\n".join([*lines, "[[sets]]", f"clips = {names}", plan]))
    return folder / "study.toml"


@pytest.fixture(scope="module")
def favourite(tmp_path_factory):
    """Every condition, on clips whose frames are numbered."""
    folder = tmp_path_factory.mktemp("favourite")
    clips = [
        write_numbered(folder / f"{n}.mp4", 100 * n, 45, sound=f"0.2*sin({n + 1}*900*t)")
        for n in range(4)
    ]
    joins = [{"name": "star_1", "duration_s": 1}, {"name": "cut"}, {"name": "open"}]
    plan = {"clips": [{"path": clip.name} for clip in clips], "transitions": joins}
    (folder / "mine.json").write_text(json.dumps(plan))
    conditions = [name for name in CONDITIONS if name != "steered"]
    lines = 'design = "favourite"', 'styles = ["Anime"]', f"conditions = {conditions}"
    file = write_study(
        folder, clips, *lines, 'references.anime = ["0.mp4"]', plan='plan = "mine.json"'
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VTRANS4STYLE_HOME", str(folder / "home"))
        return folder / "out", *create_study(file, folder / "out")


def test_versions_differ_only_in_their_transitions(favourite, tmp_path):
    folder, _, key = favourite
    videos = {each["condition"]: folder / each["video"] for each in key["versions"]}
    frames = {name: read_frames(path) for name, path in videos.items()}
    alone = [*range(30), *range(45, 60), *range(75, 90), *range(105, 135)]
    for name, path in videos.items():
        assert len(frames[name]) == 135
        assert all(np.array_equal(frames[name][n], frames["cuts"][n]) for n in alone)
        assert np.array_equal(read_sound(path), read_sound(videos["cuts"]))
        with av.open(str(path)) as file:
            assert not any(
                word in f"{path.name} {file.metadata}" for word in (*CONDITIONS, "anime")
            )
    assert len({path.stat().st_mtime for path in videos.values()}) == 1
    numbers = list(map(number_in, frames["cuts"]))
    assert numbers[35:39] == [35, 36, 107, 108]
    render(load_plan(folder / "key/plans" / f"{videos['cuts'].stem}.json"), tmp_path / "again.mp4")
    assert list(map(number_in, read_frames(tmp_path / "again.mp4"))) == numbers
    public = (folder / STUDY_FILE).read_text() + (folder / "manifest.csv").read_text("utf-8-sig")
    assert not any(word in public for word in (*CONDITIONS, "anime"))


def test_the_same_file_gives_the_same_study_and_a_rerun_makes_only_what_is_missing(
    favourite, tmp_path
):
    folder, sheet, _ = favourite
    copy = shutil.copytree(folder, tmp_path / "copy")
    lost, beside = (copy / name for name in sheet.trials[0].options[:2])
    kept = copy / sheet.trials[0].references[0]
    for path in (lost, copy / STUDY_FILE):
        path.unlink()
    for path in (kept, beside):
        path.write_bytes(b"left alone")
    assert create_study(folder.parent / "study.toml", copy)[0] == sheet == load_study(copy)
    assert kept.read_bytes() == b"left alone"
    assert len(read_frames(lost)) == len(read_frames(beside)) == 135  # a set is made as one
    assert (copy / KEY).read_text() == (folder / KEY).read_text()
    (copy / STUDY_FILE).write_text(
        (copy / STUDY_FILE).read_text().replace(sheet.title, "As stored")
    )
    assert create_study(folder.parent / "study.toml", copy)[0].title == "As stored"
    with pytest.raises(Error, match="holds another study"):
        create_study(
            write_study(tmp_path, folder.parent.glob("*.mp4"), 'conditions = ["cuts", "random"]'),
            copy,
        )


def test_an_identical_pair_is_reported_and_not_shown(clips, tmp_path, capsys):
    plan = {"clips": [{"path": str(clip)} for clip in clips[:2]], "transitions": [{"name": "cut"}]}
    (tmp_path / "mine.json").write_text(json.dumps(plan))
    file = write_study(
        tmp_path, clips[:2], 'conditions = ["cuts", "person", "random"]', plan='plan = "mine.json"'
    )
    assert main(["study", "create", str(file), "-o", str(tmp_path / "out")]) == 0
    assert "set 1: not shown, since cuts and person came out" in capsys.readouterr().err
    assert len(load_study(tmp_path / "out").trials) == 1
    lines = 'design = "favourite"', 'conditions = ["cuts", "random", "person"]'
    file = write_study(tmp_path, clips[:2], *lines, plan='plan = "mine.json"')
    with pytest.raises(Error, match="in set 1, cuts and person chose the same"):
        create_study(file, tmp_path / "none")


def test_a_favourite_study_uses_its_styles(clips, tmp_path):
    file = write_study(tmp_path, clips[:2], 'design = "favourite"', 'styles = ["vlog"]')
    assert load_design(file).conditions == ("autotransition", "random", "refined")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('style = ["vlog"]', "nearest is 'styles'"),
        ('styles = ["vlgo"]', "nearest is 'vlog'"),
        ("seed = 1", "needs at least one style"),
        ('conditions = ["cuts", "person"]', "needs a plan"),
        ('conditions = ["cuts", "Cuts"]', "listed twice"),
        ('styles = ["vlog"]\nreferences.vlog = ["absent.mp4"]', "no such file"),
        ('title = "C:\\clips"', "line 1.*with / and not"),
        ('reference_clips = ["D:\\trip\\new.mp4"]', "not a file name.*with / and not"),
        pytest.param(f"seed = {'9' * 5000}", "thousands of digits", id="long seed"),
        pytest.param(f"seed = 0x{'f' * 5000}", "seed: expected a number", id="long hex seed"),
    ],
)
def test_a_bad_study_is_named_and_leaves_nothing(line, message, clips, tmp_path):
    with pytest.raises(Error, match=message):
        create_study(write_study(tmp_path, clips[:2], line), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_study_reads_alike_as_windows_saves_it(clips, tmp_path):
    file = write_study(tmp_path, clips[:2], 'styles = ["vlog"]', 'title = "Étude"')
    text, clean = file.read_text(), load_design(file)
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        file.write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert load_design(file) == clean


def imagined(n_trials, n_options=2):
    """A sheet and its key. The first option of each trial is `refined`."""
    trials = [
        Trial(f"t{n}", tuple(f"{n} {k}" for k in range(n_options)), 1) for n in range(n_trials)
    ]
    extras = Trial("practice", ("a", "b"), 1), Trial("check", ("yes", "no"), 1)
    conditions = ["refined", "unsteered", "random", "cuts"][:n_options]
    about = {
        t.id: {
            "style": ("vlog", "anime")[n % 2],
            "options": dict(zip(t.options, conditions, strict=True)),
        }
        for n, t in enumerate(trials)
    }
    key = {"check": "yes", "conditions": conditions, "trials": about}
    return BlindedStudy("", "pairs", "", "", "", "", n_trials, *extras, tuple(trials)), key


@given(st.integers(2, 7), st.integers(2, 4))
def test_order_and_sides_are_counterbalanced(n_trials, n_options):
    sheet, _ = imagined(n_trials, n_options)
    slots = len(balanced_orders(n_trials)) * len(balanced_orders(n_options))
    seen = [[i for i in sheet.items(slot) if i.trial in sheet.trials] for slot in range(slots)]
    places = Counter(
        (at, *placed)
        for items in seen
        for at, i in enumerate(items)
        for placed in enumerate(i.shown)
    )
    follows = Counter((a.trial, b.trial) for items in seen for a, b in pairwise(items))
    assert (len(places), len(set(places.values()))) == ((n_trials * n_options) ** 2, 1)
    assert (len(follows), len(set(follows.values()))) == (n_trials * (n_trials - 1), 1)


def test_raters_who_see_only_some_trials_cover_them_evenly():
    sheet = replace(imagined(100)[0], trials_per_rater=10)
    seen = Counter(
        item.shown for slot in range(40) for item in sheet.items(slot) if item.trial in sheet.trials
    )
    assert (len(seen), set(seen.values())) == (200, {2})


def simulate(sheet, count, preference, random):
    """Raters differ widely in taste, so their answers are far from independent."""
    raters = []
    for slot, taste in enumerate(random.beta(3 * preference, 3 * (1 - preference), count)):
        answers = []
        for trial, shown in sheet.items(slot):
            choice = trial.options[trial.id != "check" and int(random.random() > taste)]
            answers.append(Answer(trial.id, shown, shown.index(choice), (), 5, 1, 999))
        raters.append(Rater(str(slot), slot, 0, answers))
    return raters


def test_a_planted_preference_is_recovered_and_a_missing_one_is_seldom_found():
    (sheet, key), random = imagined(8), np.random.default_rng(0)

    def pooled(count, preference):
        rows = analyse(simulate(sheet, count, preference, random), sheet, key)["preferences"]
        return next(row for row in rows if row["style"] == ALL)

    planted = [pooled(100, 0.7) for _ in range(40)]
    assert np.mean([row["share"] for row in planted]) == pytest.approx(0.7, abs=0.015)
    assert sum(low < 0.7 < high for low, high in (row["interval"] for row in planted)) >= 35
    assert all(row["p"] < 0.05 for row in planted)
    assert 0.025 < np.mean([pooled(25, 0.5)["p"] < 0.05 for _ in range(400)]) < 0.08


def test_unanimous_raters_get_an_interval_that_is_neither_empty_nor_the_whole_scale():
    sheet, key = imagined(2)
    raters = [
        rater._replace(answers=[answer._replace(ratings=(5, 5)) for answer in rater.answers])
        for rater in simulate(sheet, 8, 0.5, np.random.default_rng(0))
    ]
    rating = analyse(raters, sheet, key)["ratings"][-1]
    least_share = stats.binomtest(8, 8).proportion_ci().low  # of raters who would give 5
    assert rating["interval"] == pytest.approx([1 + 4 * least_share, 5])


def test_raters_are_excluded_with_a_reason():
    sheet, key = imagined(2)
    good, unfinished, hasty, careless = simulate(sheet, 4, 0.5, np.random.default_rng(0))
    careless.answers[2] = careless.answers[2]._replace(choice=1 - careless.answers[2].choice)
    raters = (
        good,
        unfinished._replace(answers=unfinished.answers[:3]),
        hasty._replace(at=998),
        careless,
    )
    results = analyse(raters, sheet, key)
    assert [each["reason"].split()[0] for each in results["exclusions"]] == [
        "did",
        "finished",
        "failed",
    ]
    assert {row["raters"] for row in results["preferences"]} == {1}


def test_a_rater_reaches_only_the_study_and_answers_each_item_once(favourite, home, capsys):
    folder, sheet, _ = favourite
    with Store(home) as store:
        client = TestClient(build_app(folder, sheet, store))
        paths = (
            KEY,
            STUDY_FILE,
            "videos/key.json",
            "videos/..%2Fkey%2Fkey.json",
            "login",
            "lead/",
            "desk",
        )
        assert {client.get(f"/{path}").status_code for path in paths} == {404}

        def step(event):
            return client.post("/step", json={"participant": "=1+1", "events": [event]})

        answer = {"choice": 0, "seconds": 1, "deciding_s": 1}
        assert step(answer | {"position": 0}).json() == {}  # there is no consent yet
        state = step({"consent": True}).json()
        assert step(answer | {"position": 0}).status_code == 422  # with no ratings
        while "code" not in state:
            item = state["items"][0]
            ratings = [4] * len(item["options"]) * item["rated"]
            sent = answer | {"position": state["position"], "ratings": ratings}
            state = step(sent).json()
            assert step(sent).json() == state
    assert main(["study", "report", str(folder), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["raters"] == {"began": 1, "included": 0}
    rows = list(csv.DictReader((folder / "report/answers.csv").read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["participant"]) == (2 + 6 + 2, "'=1+1")


def test_a_rater_takes_the_default_study_on_a_phone(clips, tmp_path, home, capsys):
    lines = 'styles = ["anime"]', f"reference_clips = {[str(clip) for clip in clips[4:6]]}"
    file = write_study(tmp_path, clips[:2], *lines, 'consent = "Agree <b>first</b>"')
    sheet, key = create_study(file, folder := tmp_path / "out")
    styled = next(each["video"] for each in key["versions"] if each["condition"] == "refined")
    serve = documented("vtrans4style study serve out", {"out": folder})
    with running(home, *serve) as server, chromium() as browser:
        phone = {"viewport": {"width": 375, "height": 700}, "is_mobile": True, "has_touch": True}
        page = browser.new_context(**phone).new_page()
        page.goto(f"{server.url}?PROLIFIC_PID=5f3a&STUDY_ID=1")
        expect(page.get_by_text("Agree <b>first</b>")).to_be_visible()
        page.get_by_role("button", name="I agree").tap()
        for position, (trial, shown) in enumerate(sheet.items(0)):
            expect(page.locator("#place")).to_have_text(
                f"{position} of 2" if position else "Practice"
            )
            if position == 1:
                page.reload()
            expect(page.locator("video")).to_have_count(2 + len(trial.references))
            assert ("examples" in page.inner_text("#question")) == (trial != sheet.check)
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
            for frame in page.locator(".frame").all():
                expect(page.get_by_label("I choose video A")).to_be_disabled()
                frame.get_by_role("button").tap()
                expect(frame).to_contain_class("watched")
            wanted = [video in (styled, key["check"]) for video in shown]
            page.get_by_label(f"I choose video {'AB'[wanted[1]]}").tap()
            page.get_by_role("button", name="Next").tap()
        expect(page.locator("#end code")).to_have_text(sheet.completion_code)
        assert (
            page.get_by_role("link").get_attribute("href").endswith(f"cc={sheet.completion_code}")
        )
        assert main([*documented("vtrans4style study report out", {"out": folder}), "--json"]) == 0
        page.goto((folder / "report/report.html").as_uri())
        expect(page.locator(".barlayer").first).to_be_visible()
        expect(page.get_by_text("unsteered: the model's choice")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        expect(page.locator("[data-title^=Share]")).to_have_count(0)
    results = json.loads(capsys.readouterr().out)
    assert (results["exclusions"], results["generated_references"]) == ([], ["anime"])
    assert [(row["condition"], row["share"]) for row in results["preferences"]] == [
        ("refined", 1)
    ] * 2
    main(documented("vtrans4style study exclude out 5f3a --reason tester", {"out": folder}))
    assert main(["study", "report", str(folder), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["exclusions"] == [
        {"participant": "5f3a", "reason": "excluded by the researcher: tester"}
    ]


def test_a_rater_is_excluded_by_the_start_of_their_id_and_undo_says_what_remains(
    study, tmp_path, home, capsys
):
    study = shutil.copytree(study, tmp_path / "copy")
    sheet, right = load_study(study), read_study_file(study, KEY)["check"]
    with Store(home) as store, store.writing() as db:
        for participant in ("5f3a77", "5f3b", "5f3b00"):
            enrol(db, sheet.id, participant)
        db.execute(schema.raters.update().values(at=0))  # so that nobody seems hasty
        for trial, shown in sheet.items(0):
            choice = shown.index(right) if right in shown else 0
            given = {"trial": trial.id, "shown": shown, "choice": choice, "ratings": []}
            store_answer(db, find_rater(db, sheet.id, "5f3a77"), **given, seconds=9, deciding_s=1)
    for words, status, message in (
        ("5f3 --reason tester", 1, "3 raters' ids start with '5f3': 5f3a77, 5f3b, 5f3b00"),
        ("5f4 --reason tester", 1, "no rater's id starts with '5f4'"),
        ("5f3a --undo", 1, "5f3a77: is not excluded"),
        ("5f3a --reason tester", 0, "5f3a77: is excluded"),
        ("5f3a --undo", 0, "5f3a77: is no longer excluded"),
        ("5f3b --undo", 1, "5f3b: is excluded by a rule (did not finish)"),
        ("5f3b --reason tester", 0, "5f3b: is excluded"),
        ("5f3b --undo", 0, "5f3b: is still excluded, now by a rule (did not finish)"),
    ):
        assert main(["study", "exclude", str(study), *words.split()]) == status
        assert message in capsys.readouterr().err
    assert main(["study", "report", str(study)]) == 0
    page = (study / "report/report.html").read_text("utf-8")
    assert all(each in page for each in ("5f3a77", "5f3b00"))


def test_a_pilot_has_its_own_answers_and_new_words_render_nothing(study, tmp_path, home, capsys):
    file = tmp_path / "study.toml"
    file.write_text((study.parent / "study.toml").read_text())
    pilot, _ = create_study(file, folder := tmp_path / "pilot")
    with Store(home) as store:
        client = TestClient(build_app(folder, pilot, store))
        client.post("/step", json={"participant": "idle", "events": [{"consent": True}]})
    assert [main(["study", "report", str(each)]) for each in (study, folder)] == [1, 0]
    assert "idle,0,did not finish" in (folder / "report/answers.csv").read_text("utf-8-sig")
    videos = {path: path.stat().st_ino for path in folder.glob("*/*.mp4")}
    file.write_text(f'consent = "Approved"\ncompletion_code = "C0DE"\n{file.read_text()}')
    create_study(file, folder)
    assert load_study(folder) == replace(pilot, consent="Approved", completion_code="C0DE")
    assert {path: path.stat().st_ino for path in folder.glob("*/*.mp4")} == videos


def test_long_references_count_in_the_time_and_bring_a_second_check(clips, tmp_path):
    write_numbered(tmp_path / "long.mp4", 0, 240, options=("-vf", "setpts=30*PTS", "-r", "1"))
    file = write_study(tmp_path, clips[:2], 'styles = ["anime"]', 'references.anime = ["long.mp4"]')
    sheet, _ = create_study(file, folder := tmp_path / "out")
    with Store(tmp_path) as store:
        assert "about 5 minutes" in TestClient(build_app(folder, sheet, store)).get("/").text
    assert [item.trial for item in sheet.items(0)].count(sheet.check) == 2


@pytest.mark.parametrize("seed", range(4))
def test_no_generated_reference_repeats_a_set(seed, clips, tmp_path, cache):
    second = f"[[sets]]\nclips = {json.dumps([str(clip) for clip in clips[3:6]])}"
    lines = 'styles = ["vlog"]', f"seed = {seed}"
    design = load_design(write_study(tmp_path, clips[:3], *lines, plan=second))
    sets = [open_set(*each, design, cache) for each in zip(design.names, design.sets, strict=True)]
    for reference in reference_material(sets[0], sets, design, cache):
        shown = [clip.path for clip in reference.timing.plan.clips]
        assert shown != clips[3:6] and sorted(shown) == clips[3:6]
