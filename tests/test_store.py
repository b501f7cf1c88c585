"""Every test here runs on SQLite, and on the database in TEST_DATABASE if that is set."""

import os
import sqlite3
import threading
from collections import Counter

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import create_engine, func, select, text

from core.errors import InputError, OutputError, StoreError
from db import people, rulings, schema
from db.assignments import assigned, hand_out
from db.backup import back_up
from db.corpus import read_corpus
from db.label_files import export_labels, import_labels
from db.project import change_settings, define_style, read_settings
from db.qualification import read_round, retake
from db.standings import count_votes
from db.store import FILE, Store, migrate, revisions
from db.videos import correct, get_video, marks_of, name_video, set_doubts
from db.votes import Answer, cast, undo
from tests.labelling import fill

VLOG, INFLUENCER, NATURE = 1, 2, 3


@pytest.fixture(params=[None, *filter(None, [os.environ.get("TEST_DATABASE")])])
def store(request, home):
    if request.param:
        with (engine := create_engine(request.param)).begin() as db:
            schema.metadata.drop_all(db)
            db.execute(text("DROP TABLE IF EXISTS alembic_version"))
        engine.dispose()
    with Store(home, request.param) as store:
        fill(store, 12)
        yield store


@pytest.fixture
def db(store):
    with store.writing() as db:
        yield db


def team(db, count=3):
    return [people.add_person(db, f"annotator {n}", is_lead=not n) for n in range(count)]


def vote(db, person, video_id, style=None, kind="style"):
    key = f"{person.id} {video_id} {style} {kind}"
    cast(db, person, get_video(db, video_id), Answer(key, kind, style))
    return key


def offered(db, person, qualifying=False):
    return [video.id for video in hand_out(db, person, read_settings(db), qualifying=qualifying)]


def standing(db, video_id):
    video = get_video(db, video_id)
    return video.standing, video.style_id


def test_the_migrations_give_the_schema(db):
    assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


@pytest.mark.parametrize("revision", revisions())
def test_a_store_of_any_release_opens_whole(revision, home):
    with (engine := create_engine(f"sqlite:///{home / FILE}")).begin() as db:
        migrate(db, revision)
        db.execute(text("INSERT INTO styles (name, definition) VALUES ('old', 'Kept')"))
    engine.dispose()
    with Store(home) as store:
        assert read_corpus(store).definitions["old"] == "Kept"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "newer release"),
        ("DROP TABLE alembic_version", "another program"),
    ],
)
def test_a_strange_database_is_refused_untouched(change, message, home):
    Store(home).close()
    file = sqlite3.connect(home / FILE, isolation_level=None)
    file.executescript(f"{change}; PRAGMA journal_mode = DELETE")
    file.close()
    before = (home / FILE).read_bytes()
    with pytest.raises(StoreError, match=message):
        Store(home)
    assert (home / FILE).read_bytes() == before


@given(st.lists(st.sampled_from([None, 1, 2, 3])))
def test_a_label_has_more_votes_than_any_other_style(choices):
    counts, (_, style) = Counter(filter(None, choices)), count_votes(choices)
    winners = [each for each, n in counts.items() if n == max(counts.values())]
    assert style == (winners[0] if len(winners) == 1 else None)


def test_a_label_follows_votes_flags_and_rulings(db):
    lead, b, c = team(db)
    vote(db, lead, 1, VLOG)
    vote(db, b, 1, NATURE)
    assert standing(db, 1) == ("tied", None)
    vote(db, c, 1, NATURE)
    assert standing(db, 1) == ("majority", NATURE)
    people.change_person(db, c, retired=True, counted=False)
    assert standing(db, 1) == ("tied", None)
    vote(db, b, 1, kind="flag")
    assert standing(db, 1) == ("flagged", None)
    assert rulings.browse(db, "To rule on", "V0", 5)[0] == 1
    rulings.rule(db, lead, 1, rulings.VOTES)
    assert standing(db, 1) == ("agreed", VLOG)
    rulings.rule(db, lead, 1, "influencer")
    assert standing(db, 1) == ("ruled", INFLUENCER)
    assert rulings.browse(db, "To rule on", "", 5)[0] == 0
    assert [event.current for event in rulings.history(db, 1)] == [1, 0, 1, 1, 0, 1]


def test_an_answer_sent_again_is_stored_once_even_after_its_undo(db):
    person = team(db, 1)[0]
    key = vote(db, person, first := offered(db, person)[0], VLOG)
    vote(db, person, first, VLOG)
    assert first not in offered(db, person)
    undo(db, person, assigned(db, person, first), key)
    vote(db, person, first, VLOG)
    assert (standing(db, first), offered(db, person)[0]) == (("unlabelled", None), first)
    assert len(rulings.history(db, first)) == 1


def test_each_video_gets_the_votes_wanted_from_people_at_work_together(store):
    with store.writing() as db:
        everyone = team(db, 6)

    def work(person):
        while True:
            with store.writing() as db:
                if not (waiting := offered(db, person)):
                    return
            with store.writing() as db:
                vote(db, person, waiting[0], VLOG)

    threads = [threading.Thread(target=work, args=[person]) for person in everyone]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    with store.reading() as db:
        assert Counter(db.scalars(select(schema.votes.c.video_id))) == dict.fromkeys(
            range(1, 13), 3
        )


def test_videos_that_are_skipped_or_abandoned_go_to_others(db):
    a, b, c = team(db)
    change_settings(db, votes_wanted=1)
    held = offered(db, a)
    assert not set(held) & set(offered(db, b))
    vote(db, a, held[0], kind="skip")
    db.execute(schema.assignments.update().filter_by(annotator_id=a.id).values(expires=0))
    assert offered(db, c) == held


def test_doubtful_videos_come_first_only_when_asked_for(db):
    a, b = team(db, 2)
    digests = db.scalars(select(schema.videos.c.digest).order_by("id")).all()
    set_doubts(db, {digest: 1 / number for number, digest in enumerate(digests, 1)})
    assert offered(db, a) != [1, 2, 3]
    people.release(db, a)
    change_settings(db, doubt_first=True)
    assert offered(db, b) == [1, 2, 3]


def test_everyone_meets_the_gold_and_nobody_else_the_qualification(db):
    lead, *others = team(db, 3)
    change_settings(db, votes_wanted=1)
    rulings.rule(db, lead, 1, "vlog", purpose="gold")
    rulings.rule(db, lead, 2, "vlog", purpose="qualification")
    for person in others:
        seen = []
        while waiting := offered(db, person):
            seen.append(waiting[0])
            vote(db, person, waiting[0], NATURE)
        assert (1 in seen, 2 in seen) == (True, False)


def test_the_qualification_round_can_be_failed_and_retaken(db):
    lead, person = team(db, 2)
    rulings.rule(db, lead, 1, "vlog", purpose="qualification")
    assert offered(db, person, qualifying=True) == [1]
    vote(db, person, 1, NATURE)
    assert read_round(db, person, 70).state == "failed"
    with pytest.raises(InputError, match="final"):
        vote(db, person, 1, VLOG)
    retake(db, person)
    assert offered(db, person, qualifying=True) == [1]
    vote(db, person, 1, VLOG)
    assert read_round(db, person, 70).state == "passed"


def test_flags_neither_pass_the_round_nor_remove_it_and_earlier_voters_are_exempt(db):
    lead, old, new, newer = team(db, 4)
    vote(db, old, 1, NATURE)
    for video_id in (1, 2):
        rulings.rule(db, lead, video_id, "vlog", purpose="qualification")
    vote(db, new, 1, VLOG)
    vote(db, new, 2, kind="flag")
    vote(db, newer, 1, kind="flag")
    states = [read_round(db, person, 70).state for person in people.everyone(db)[1:]]
    assert states == ["passed", "under way", "under way"]


def test_only_a_ruling_or_an_undo_withdraws_a_flag(db, tmp_path):
    person = team(db, 1)[0]
    undo(db, person, get_video(db, 2), vote(db, person, 2, kind="flag"))
    vote(db, person, 1, kind="flag")
    (file := tmp_path / "labels.csv").write_text("video,annotator,style\nv0.mp4,annotator 0,vlog")
    import_labels(db, file)
    assert [standing(db, n)[0] for n in (1, 2)] == ["flagged", "unlabelled"]
    rulings.rule(db, person, 3, "anime")
    export_labels(db, file, full=True, force=True)
    assert "v2.mp4,,,,,,ruled,anime," in file.read_text("utf-8-sig").splitlines()


def test_corrections_are_set_aside_with_their_author(db):
    (person,), mark = team(db, 1), marks_of(db, [1])[1][0]
    correct(db, "one", person.id, 1, mark.id, "none")
    people.change_person(db, person, counted=False)
    assert marks_of(db, [1])[1][0] == mark


def test_training_gets_corrections_and_lasting_sides_but_no_flagged_video(store):
    with store.writing() as db:
        a, b = team(db, 2)
        false, wrong = marks_of(db, [1])[1]
        correct(db, "one", a.id, 1, false.id, "none")
        correct(db, "two", a.id, 1, wrong.id, "left")
        assert {mark.origin for mark in marks_of(db, [1])[1]} == {"corrected"}
        vote(db, a, 1, define_style(db, "Retro", "Old"))
        vote(db, b, 2, kind="flag")
    first = {edit.name: edit for edit in read_corpus(store).edits}
    assert "v1.mp4" not in first
    edit = first["v0.mp4"]
    assert (edit.style, edit.side, edit.marks) == ("retro", "train", (("left", 3, 3.6),))
    assert {edit.side for edit in first.values()} == {"train", "validation", "test"}
    with store.writing() as db:
        for video_id in range(3, 13):
            vote(db, a, video_id, NATURE)
    assert [e.side for e in read_corpus(store).edits] == [e.side for e in first.values()]


def test_a_backup_is_a_home_of_its_own_and_waits_for_nobody(store, tmp_path):
    (store.media / "none.mp4").write_bytes(b"video")
    with store.writing() as db:
        vote(db, team(db, 1)[0], 1, VLOG)
    with store.writing() as db:
        vote(db, people.everyone(db)[0], 2, VLOG)  # not yet committed
        assert back_up(store, tmp_path / "copy") == []
    with Store(tmp_path / "copy") as copy, copy.reading() as db:
        assert [standing(db, n)[0] for n in (1, 2)] == ["agreed", "unlabelled"]
        assert (copy.media / "none.mp4").read_bytes() == b"video"
    with pytest.raises(OutputError, match="never overwritten"):
        back_up(store, tmp_path / "copy")


CLEAN = "video,annotator,style\nv0.mp4,Zoë,vlog\nv1.mp4,Zoë,nature\nv0.mp4,b,anime\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace(",", ";").replace("\n", "\r\n;;\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        f"\ufeff{CLEAN}".encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        f"sep=,\nLabels\n\n{CLEAN.replace(',', ' , ').replace('v', 'V')}{CLEAN}".encode(),
        CLEAN.replace("v0.mp4", "C:\\clips\\v0.mp4").replace("v1.mp4", "v1").encode(),
        CLEAN.replace("ë", "e\u0308").replace("\n", ",\r").encode(),
    ],
)
def test_labels_load_alike_however_they_were_saved(data, db, tmp_path):
    (file := tmp_path / "labels.csv").write_bytes(data)
    assert import_labels(db, file) == (3, 0, 0)
    assert import_labels(db, file) == (0, 0, 3)
    export_labels(db, file, force=True)
    assert sorted(file.read_text("utf-8-sig").split()) == sorted(CLEAN.split())
    assert 1 not in offered(db, people.find_person(db, "ZOË"))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("v2.mp4,a,vlgo", "row 5: unknown style 'vlgo'; the nearest is 'vlog'"),
        ("v99.mp4,a,vlog", "row 5: the store has no video"),
        ("footage/v2.mp4,a,vlog\nday2/v2.mp4,b,anime", "row 6: the store has one video for both"),
        ("day1/v2.mp4,a,vlog\nday2/v2.mp4,b,anime", "row 6: the store has one video for both"),
        ("v2.mp4,,vlog", "row 5: the annotator is empty"),
        ("v0.mp4,zoë,anime", "row 5: .* another style in row 2"),
        ("7.1E+18,a,vlog", "row 5: a spreadsheet has rounded"),
        ('v2.mp4,a,"vlog\nv3.mp4,a,vlog', "row 5: a quote is not closed"),
        ("v2.mp4,a,b,vlog", "row 5: has more cells"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(row, message, store, tmp_path):
    (file := tmp_path / "labels.csv").write_text(CLEAN + row, encoding="utf-8")
    with pytest.raises(InputError, match=message), store.writing() as db:
        import_labels(db, file)
    with store.reading() as db:
        assert db.scalar(select(func.count()).select_from(schema.votes)) == 0
        assert people.everyone(db) == []


def test_an_export_holds_no_formula_and_loads_again_even_with_names_in_common(db, tmp_path):
    name_video(db, 2, "/elsewhere/v0.mp4", "")
    for name in ("=1+1", "'@sum", "-2"):
        vote(db, people.add_person(db, name), 1, VLOG)
    export_labels(db, file := tmp_path / "labels.csv")
    rows = [line.split(",") for line in file.read_text("utf-8-sig").splitlines()[1:]]
    assert {row[1] for row in rows} == {"'=1+1", "''@sum", "'-2"}
    assert import_labels(db, file) == (0, 0, 3)
    file.write_text("video,annotator,style\nelsewhere/v0.mp4,a,anime")
    assert (import_labels(db, file), standing(db, 2)[0]) == ((1, 0, 0), "agreed")
    file.write_text("video,annotator,style\nv0.mp4,a,anime")
    with pytest.raises(InputError, match="2 videos are called"):
        import_labels(db, file)
