"""The annotator's page and the lead's console, in Chromium."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from db import people, rulings, schema
from db.store import Store
from db.styles import define_style, retire_style
from db.videos import get_video, record_origin, transitions_of
from db.votes import Answer, cast
from tests.labelling import NATURE, VLOG, fill_playable, invitation, standing, vote
from tests.pages import Person
from tests.programs import tls_proxy
from tests.serving import running


@pytest.fixture
def store(home, finished):
    with Store(home) as store:
        fill_playable(store, 60, finished[0])
        yield store


def answers(store):
    with store.reading() as db:
        return db.execute(select(*schema.votes.c["video_id", "kind"]).filter_by(current=True)).all()


def at_work(browser, server, store, name):
    person = Person(browser, server.url + invitation(store, name))
    person.click("Start (Enter)")
    return person


def test_only_what_is_meant_for_a_video_labels_it(browser, store, home):
    with running(home, "annotate") as server:
        a, b = (at_work(browser, server, store, name) for name in "ab")
        first = a.playing()
        for name in ("cube", "white_flash"):
            a.page.locator("#marks button").first.press("Enter")
            a.page.keyboard.type(name)
            a.press("Enter")
            with store.reading() as db:
                assert transitions_of(db, [first])[first][0].name == name
        a.page.locator("#marks button").first.focus()
        a.page.keyboard.type("cube")
        a.press("Enter")
        with store.reading() as db:
            assert transitions_of(db, [first])[first][0].name == "cube"
        assert (answers(store), a.playing()) == ([], first)
        a.page.locator("#styles button").first.dblclick()
        a.sees("1 done")
        a.sees("All saved")
        assert answers(store) == [(first, "style")]

        assert b.playing() == first
        b.press("f")
        expect(a.page.locator("#undo")).to_be_disabled()
        second = a.playing()
        a.press("z")
        assert a.playing() == b.playing() == second
        b.press("f")
        a.sees("That video has been withdrawn")
        expect(a.page.locator("video.shown")).to_have_count(0)
        a.press("1")
        a.press("Enter")
        assert a.playing() not in (first, second)
        assert len(answers(store)) == 3

        third = a.playing()
        a.page.context.set_offline(True)
        with store.writing() as db:
            retire_style(db, "nature")
        a.page.keyboard.press("3")
        a.page.context.set_offline(False)
        a.sees("The style that you chose has been retired")
        a.press("Enter")
        assert (a.playing(), len(answers(store))) == (third, 3)
        for person in (a, b):
            expect(person.page.locator("#styles button")).to_have_count(4, timeout=10_000)

        a.page.set_viewport_size({"width": 375, "height": 500})
        a.page.locator("#styles button").last.click()
        assert a.playing() != third
        expect(a.page.locator("video.shown")).to_be_in_viewport(ratio=0.99)

        a.page.goto(f"{server.url}lead/")
        a.sees("This page is for leads")
        assert not a.errors + b.errors


def test_the_lead_tidies_up_and_carries_on_after_a_restart(browser, store, home, tmp_path):
    with store.writing() as db:
        ann, typo = people.add_person(db, "Ann"), define_style(db, "vlgo", "A slip")
        cast(db, ann, get_video(db, 1), Answer("first", "style", typo, "Is this an advert?"))
        vote(db, ann, 2, VLOG)
        vote(db, ann, 2, NATURE)
        retire_style(db, "photos")
        rulings.rule(db, people.add_person(db, "Bob"), 9, "vlog", purpose="qualification")
        record_origin(db, 60, "/copies/Café.mp4", "")
    (file := tmp_path / "labels.csv").write_text(
        "video,annotator,style\nv1.mp4,Ann,vlog\nv2.mp4,Anne,anime"
    )
    with running(home, "annotate") as server:
        lead = Person(browser, server.url + invitation(store, "lead", is_lead=True))
        lead.click("Styles and settings", "tab")
        lead.sees("A slip")
        lead.page.get_by_label("Style to change").click()
        lead.click("vlgo", "option")
        lead.page.get_by_label("New name").fill("vlog")
        lead.click("Merge it")
        lead.sees("Its votes (1) and rulings (0) go to vlog. This cannot be undone.")
        with store.reading() as db:
            assert standing(db, 1) == ("one vote", typo)
        lead.click("Merge for good")
        lead.sees("Merged for good: vlgo into vlog.")
        lead.page.get_by_label("Style's name").fill("photos")
        lead.click("Save the style")
        lead.sees("photos is offered again")
        lead.click("Annotators", "tab")
        expect(lead.page.get_by_role("row", name="Bob")).to_contain_text("not begun")
        lead.click("Videos and rulings", "tab")
        lead.click("With notes", "radio")
        lead.sees("v0.mp4 · one vote · vlog · “Is this an advert?”")
        lead.click("All", "radio")
        lead.sees("All: 60, of which 1 to 50")
        lead.click("Data and training", "tab")
        lead.page.locator("#labels input[type=file]").set_input_files(file)
        expect(lead.page.locator("#labels .filename")).to_have_count(1)
    with running(home, "annotate", port=urlsplit(server.url).port):
        lead.click("Import the labels")
        lead.sees("labels.csv is no longer on the server")
        lead.page.locator("#labels").get_by_label("Clear").click()
        lead.page.locator("#labels input[type=file]").set_input_files(file)
        expect(lead.page.locator("#labels .filename")).to_have_count(1)
        lead.click("Import the labels")
        lead.sees("Anne (did you mean Ann?)")
        lead.sees("Ann on v1.mp4: nature becomes vlog")
        lead.click("Confirm the import")
        lead.sees("tick the box")
        assert len(answers(store)) == 2
        lead.page.get_by_label("Bring back").check()
        lead.click("Confirm the import")
        lead.sees("Votes: 1 added, 1 changed")
        with store.reading() as db:
            assert standing(db, 2) == ("one vote", VLOG)
        lead.click("Videos and rulings", "tab")
        lead.click("Next 50")
        lead.sees("All: 60, of which 51 to 60")
        lead.page.get_by_label("Name contains").fill("cafe")
        lead.page.keyboard.press("Enter")
        lead.sees("All: 1")
        expect(lead.page.locator("#case")).to_contain_text("Café.mp4")
    assert not lead.errors


@pytest.mark.parametrize("path", ["/", "/team/labels/"])
def test_the_console_works_behind_a_tls_proxy(path, browser, store, home, clips):
    with running(home, "annotate") as server, tls_proxy(server.url, path) as url:
        lead = Person(browser, url + invitation(store, "lead", is_lead=True))
        lead.sees("of 60 videos have a label")
        assert [cookie["secure"] for cookie in lead.page.context.cookies()] == [True]
        lead.click("Annotators", "tab")
        annotator = lead.invite(browser, "a")
        annotator.click("Start (Enter)")
        annotator.playing()
        annotator.press("1")
        assert (annotator.page.url, len(answers(store))) == (url, 1)
        lead.click("Videos and rulings", "tab")
        lead.click("All", "radio")
        lead.page.wait_for_function("document.querySelector('#case video')?.duration > 0")
        lead.click("Data and training", "tab")
        with lead.page.expect_download() as started:
            lead.click("the votes for a style", "link")
        assert ",a,vlog" in started.value.path().read_text("utf-8-sig")
        lead.page.locator("#new input[type=file]").set_input_files([clips[0], __file__])
        expect(lead.page.locator("#new .filename")).to_have_count(2)
        lead.click("Add the videos")
        lead.sees("1 added", 200)
        assert "\nskipped test_labelling_pages.py: " in lead.page.inner_text("#job")
        lead.click("Log out")
        expect(lead.page).to_have_url(f"{url}login")
        assert not lead.errors + annotator.errors
