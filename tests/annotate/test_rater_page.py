"""A rater's page when things go wrong, in Chromium."""

import os
import signal
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from core.study.blinded import load_study
from db.store import Store
from db.studies import read_answers
from tests.pages import Rater
from tests.serving import running
from vtrans4style.cli import main


def choices(home, study):
    """Each rater's stored answers."""
    with Store(home) as store, store.reading() as db:
        raters = read_answers(db, load_study(study).id)
    return [[answer.choice for answer in given] for _, given in raters]


def test_the_answer_that_was_sent_is_the_one_stored_whatever_happens(browser, study, home):
    with running(home, "study", "serve", study) as server:
        rater = Rater(browser, server.url)
        rater.tap("I agree")
        rater.watch()
        rater.option("B").tap()
        rater.page.reload()
        expect(rater.option("B")).to_be_checked()
        expect(rater.page.locator(".watched")).to_have_count(2)
    rater.tap("Next")
    expect(rater.page.locator("#trouble")).to_be_in_viewport()
    expect(rater.option("A")).to_be_disabled()
    context = rater.page.context
    rater.page.close()
    with running(home, "study", "serve", study, port=urlsplit(server.url).port) as server:
        rater.page = context.new_page()
        rater.page.goto(server.url)
        rater.is_at("1 of 2")
        rater.watch()
        os.kill(server.pid, signal.SIGSTOP)
        try:
            rater.answer("A")
            expect(rater.page.locator("#trouble")).to_be_in_viewport()
        finally:
            os.kill(server.pid, signal.SIGCONT)
        rater.is_at("2 of 2")
        expect(rater.page.locator("#trouble")).to_be_hidden()
    assert choices(home, study) == [[1, 0]]


@pytest.mark.parametrize(
    ("reply", "message"), [({"status": 502}, "did not load"), ({"body": "spoiled"}, "cannot play")]
)
def test_a_video_that_fails_says_so_and_can_be_tried_again(reply, message, browser, study, home):
    with running(home, "study", "serve", study) as server:
        rater = Rater(browser, server.url)
        video = "**/" + load_study(study).practice.options[0].split("/")[1]
        rater.page.route(video, lambda route: route.fulfill(**reply))
        rater.tap("I agree")
        expect(rater.page.get_by_role("alert")).to_contain_text(message)
        rater.page.unroute(video)
        rater.tap("Try again")
        rater.answer("A")
        rater.is_at("1 of 2")


def test_previews_and_refusals_are_not_counted(browser, study, home, capsys):
    queries = (
        "preview",
        "PROLIFIC_PID={{%PROLIFIC_PID%}}",
        "PROLIFIC_PID=5f3a&SESSION_ID=0a1b2c3d4e5",
    )
    with running(home, "study", "serve", study) as server:
        for query in queries:
            rater = Rater(browser, f"{server.url}?{query}")
            expect(rater.page.get_by_text("This is a preview")).to_be_visible()
            rater.tap("I agree")
            rater.is_at("Practice")
        rater = Rater(browser, f"{server.url}?PROLIFIC_PID=5f3a&SESSION_ID={'6' * 24}")
        rater.tap("I do not agree")
        expect(rater.page.get_by_text("Cancel participation")).to_be_visible()
        expect(rater.page.get_by_text("This is a preview")).to_be_hidden()
    assert main(["study", "report", str(study)]) == 1
    assert "3 previews are not counted" in capsys.readouterr().err
