"""Every test that takes a store runs on SQLite and on PostgreSQL."""

import sqlite3
import threading
from collections import Counter

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import create_engine, select, text

from core.common.errors import InputError, OutputError, StoreError
from db import people, rulings, schema
from db.assignments import assigned_video
from db.backup import back_up
from db.consensus import count_votes
from db.corpus import read_corpus
from db.label_export import export_labels
from db.label_import import import_labels
from db.overview import all_votes
from db.project import change_settings
from db.qualification import read_round, retake
from db.store import FILE, Store, migrate, revisions
from db.styles import (
    define_style,
    list_styles,
    merge_style,
    merged_styles,
    rename_style,
    retire_style,
    style_ids_by_name,
)
from db.videos import (
    correct_transition,
    get_video,
    record_origin,
    set_uncertainties,
    transitions_of,
)
from db.votes import Answer, cast, undo
from tests.labelling import INFLUENCER, NATURE, VLOG, offered, standing, team, vote


def test_the_migrations_give_the_schema(db):
    assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


@pytest.mark.parametrize("revision", revisions())
def test_a_store_of_any_release_opens_whole(revision, database_url, home):
    with (engine := create_engine(database_url or f"sqlite:///{home / FILE}")).begin() as db:
        migrate(db, revision)
        db.execute(text("INSERT INTO styles (name, definition) VALUES ('old', 'Kept')"))
    engine.dispose()
    with Store(home, database_url) as store:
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
    assert standing(db, 1) == ("one vote", VLOG)
    rulings.rule(db, lead, 1, "influencer")
    assert standing(db, 1) == ("ruled", INFLUENCER)
    assert rulings.browse(db, "To rule on", "", 5)[0] == 0
    assert [event.current for event in rulings.history(db, 1)] == [1, 0, 1, 1, 0, 1]


def test_an_answer_sent_again_is_stored_once_even_after_its_undo(db):
    person = team(db, 1)[0]
    key = vote(db, person, first := offered(db, person)[0], VLOG)
    vote(db, person, first, VLOG)
    assert first not in offered(db, person)
    undo(db, person, assigned_video(db, person, first), key)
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
    set_uncertainties(db, {digest: 1 / number for number, digest in enumerate(digests, 1)})
    assert offered(db, a) != [1, 2, 3]
    people.release_assignments(db, a)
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
    states = [read_round(db, person, 70).state for person in people.list_people(db)[1:]]
    assert states == ["exempt", "under way", "under way"]


def test_a_skipped_or_flagged_test_is_not_wrong_and_comes_back(db):
    lead, person = team(db, 2)
    for video_id in (1, 2, 3):
        rulings.rule(db, lead, video_id, "vlog", purpose="qualification")
    assert offered(db, person, qualifying=True) == [1, 2, 3]
    vote(db, person, 1, kind="skip")
    vote(db, person, 2, kind="flag")
    vote(db, person, 3, VLOG)
    assert offered(db, person, qualifying=True) == [1]
    vote(db, person, 1, VLOG)
    assert read_round(db, person, 100)[:2] == ("under way", 3)
    rulings.rule(db, lead, 2, "vlog", purpose="qualification")
    assert offered(db, person, qualifying=True) == [2]
    vote(db, person, 2, VLOG)
    assert read_round(db, person, 100).state == "passed"


def test_tests_are_no_votes_and_a_retake_withdraws_no_vote(db):
    def counted():
        exported = export_labels(db)[0].splitlines()[1:]
        assert len(all_votes(db)[1]) == len(exported) == get_video(db, 1).n_votes
        return exported

    lead, veteran, newcomer = team(db)
    vote(db, veteran, 1, NATURE)
    rulings.rule(db, lead, 1, "vlog", purpose="qualification")
    retake(db, people.person_named(db, veteran.name))
    for person in (veteran, newcomer):
        assert offered(db, person, qualifying=True) == [1]
        vote(db, person, 1, VLOG)
    assert counted() == ["v0.mp4,annotator 1,nature"]
    retake(db, veteran)
    rulings.rule(db, lead, 1, rulings.VOTES)
    assert (counted(), standing(db, 1)) == (["v0.mp4,annotator 1,nature"], ("one vote", NATURE))


def test_one_vote_and_one_unsure_are_not_agreement(db):
    a, b, c = team(db)
    vote(db, a, 1, VLOG)
    vote(db, b, 1, kind="unsure")
    assert standing(db, 1) == ("one vote", VLOG)
    vote(db, c, 1, VLOG)
    assert standing(db, 1) == ("agreed", VLOG)


def test_a_mistyped_style_is_renamed_merged_or_retired(db):
    a, b, c = team(db)
    typo, other = define_style(db, "vlgo", ""), define_style(db, "retor", "")
    vote(db, a, 1, VLOG)
    vote(db, b, 1, typo)
    with pytest.raises(InputError, match="merge vlgo into it"):
        rename_style(db, "vlgo", "vlog")
    merge_style(db, "vlgo", "vlog")
    vote(db, c, 1, typo)  # from a page that was open meanwhile
    assert (standing(db, 1), get_video(db, 1).n_votes) == (("agreed", VLOG), 3)
    vote(db, a, held := offered(db, a)[0], other)
    rename_style(db, "retor", "retro")
    assert f"v{held - 1}.mp4,annotator 0,retro" in export_labels(db)[0]
    retire_style(db, "retro")
    assert not {"retro", "vlgo"} & {style.name for style in list_styles(db)}
    assert (standing(db, held), "retro" in export_labels(db)[0]) == (("unlabelled", None), False)
    define_style(db, "retro", "")
    assert standing(db, held) == ("one vote", other)


@pytest.mark.parametrize("qualifying", [False, True])
def test_a_vote_for_a_style_just_retired_is_asked_again_and_keeps_its_note(qualifying, db):
    lead, person = team(db, 2)
    rulings.rule(db, lead, 1, "vlog", purpose="qualification")
    first = offered(db, person, qualifying)[0]
    retire_style(db, "nature")
    assert not cast(db, person, get_video(db, first), Answer("key", "style", NATURE, "Trees"))
    assert offered(db, person, qualifying)[0] == first
    assert rulings.history(db, first)[-1].note == "Trees"
    vote(db, person, first, VLOG)
    assert first not in offered(db, person, qualifying)


def test_a_retired_style_comes_back_whole_and_a_merged_one_stays_merged(db):
    person, before = team(db, 1)[0], list_styles(db)
    vote(db, person, first := offered(db, person)[0], define_style(db, "natur", "A slip"))
    assert merge_style(db, "natur", "nature") == (1, 0)
    assert retire_style(db, "nature") == 1
    assert first in offered(db, person)
    assert [style.name for style in list_styles(db, retired=True)] == ["nature"]
    assert (merged_styles(db), "natur" in style_ids_by_name(db)) == ({"natur": "nature"}, False)
    define_style(db, "nature", "")
    assert (list_styles(db), style_ids_by_name(db)["natur"]) == (before, NATURE)
    assert first not in offered(db, person)


def test_videos_are_found_by_any_name_by_their_notes_and_page_by_page(db):
    record_origin(db, 5, "/copies/Café été.mp4", "")
    assert [row.id for row in rulings.browse(db, "All", "CAFE ete", 5)[1]] == [5]
    assert rulings.browse(db, "All", "%", 5)[0] == 0
    cast(db, team(db, 1)[0], get_video(db, 7), Answer("key", "style", VLOG, "Is it an advert?"))
    assert [row.note for row in rulings.browse(db, rulings.NOTES, "", 5)[1]] == ["Is it an advert?"]
    pages = [rulings.browse(db, "All", "", 5, skip)[1] for skip in (0, 5, 10)]
    assert sorted(row.id for page in pages for row in page) == list(range(1, 13))


def test_only_a_ruling_or_an_undo_withdraws_a_flag(db, tmp_path):
    person = team(db, 1)[0]
    undo(db, person, get_video(db, 2), vote(db, person, 2, kind="flag"))
    vote(db, person, 1, kind="flag")
    (file := tmp_path / "labels.csv").write_text("video,annotator,style\nv0.mp4,annotator 0,vlog")
    import_labels(db, file)
    assert [standing(db, n)[0] for n in (1, 2)] == ["flagged", "unlabelled"]
    rulings.rule(db, person, 3, "anime")
    assert "v2.mp4,,,,,,ruled,anime,," in export_labels(db, full=True)[0].splitlines()


def test_corrections_are_set_aside_with_their_author(db):
    (person,), mark = team(db, 1), transitions_of(db, [1])[1][0]
    correct_transition(db, "one", person.id, 1, mark.id, "none")
    people.change_person(db, person, counted=False)
    assert transitions_of(db, [1])[1][0] == mark


def test_training_gets_corrections_and_lasting_sides_but_no_flagged_video(store):
    with store.writing() as db:
        a, b = team(db, 2)
        false, wrong = transitions_of(db, [1])[1]
        correct_transition(db, "one", a.id, 1, false.id, "none")
        correct_transition(db, "two", a.id, 1, wrong.id, "left")
        assert {mark.origin for mark in transitions_of(db, [1])[1]} == {"corrected"}
        vote(db, a, 1, define_style(db, "Retro", "Old"))
        vote(db, b, 2, kind="flag")
    first = {edit.name: edit for edit in read_corpus(store).edits}
    assert "v1.mp4" not in first
    edit = first["v0.mp4"]
    assert (edit.style, edit.split, edit.marks) == ("retro", "train", (("left", 3, 3.6),))
    assert {edit.split for edit in first.values()} == {"train", "validation", "test"}
    with store.writing() as db:
        for video_id in range(3, 13):
            vote(db, a, video_id, NATURE)
    assert [e.split for e in read_corpus(store).edits] == [e.split for e in first.values()]


def test_a_backup_is_a_home_of_its_own_and_waits_for_nobody(store, tmp_path):
    (store.media / "none.mp4").write_bytes(b"video")
    with store.writing() as db:
        vote(db, team(db, 1)[0], 1, VLOG)
    with store.writing() as db:
        vote(db, people.list_people(db)[0], 2, VLOG)  # not yet committed
        assert back_up(store, tmp_path / "copy") == []
    with Store(tmp_path / "copy") as copy, copy.reading() as db:
        assert [standing(db, n)[0] for n in (1, 2)] == ["one vote", "unlabelled"]
        assert (copy.media / "none.mp4").read_bytes() == b"video"
    with pytest.raises(OutputError, match="never overwritten"):
        back_up(store, tmp_path / "copy")
