"""A team's whole loop, in a browser."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from core.model.manifest import STARTER, read_manifest
from core.training.data.corpus import RECORD
from db import rulings
from db.corpus import trained_models
from db.store import Store
from db.videos import transitions_of
from tests.manual import documented
from tests.pages import Person
from tests.serving import chromium, running
from vtrans4style import Clip, Join, Plan, recommend, render

RETRO = "clock_wipe", "heart_1", "windmill"


@pytest.fixture
def videos(clips, tmp_path):
    paths = [tmp_path / f"<img src=x> {number}.mp4" for number in range(4)]
    for number, path in enumerate(paths):
        shots = [Clip(clip, 0, 1.6) for clip in clips[number : number + 4]]
        render(Plan(shots, [Join(name) for name in np.roll(RETRO, number).tolist()]), path)
    return paths


def test_a_team_labels_rules_trains_and_recommends_in_a_new_style(videos, clips, home):
    with (
        running(home, *documented("vtrans4style annotate")) as server,
        chromium() as browser,
        Store(home) as store,
    ):
        lead = Person(browser, server.output.readline().split()[-1], "lead")
        lead.sees("The store is empty")
        lead.click("Data and training", "tab")
        lead.page.locator("#new input[type=file]").set_input_files(videos)
        expect(lead.page.locator("#new .filename")).to_have_count(4)
        lead.click("Add the videos")
        lead.sees("4 added", 200)
        lead.click("Styles and settings", "tab")
        lead.page.get_by_label("Style's name").fill("Retro")
        lead.page.get_by_label("Definition").fill("Home video <b>wipes</b>")
        lead.click("Save the style")
        lead.sees("Home video <b>wipes</b>")
        lead.click("Videos and rulings", "tab")
        lead.click("All", "radio")
        lead.click("retro", "radio")
        lead.page.get_by_role("radio", name="Qualification").last.click()
        lead.page.get_by_label("Reason").fill("Note the wipes")
        lead.click("Save the ruling")
        lead.sees("ruled · retro")
        lead.click("Annotators", "tab")
        a, b = (lead.invite(browser, name) for name in ("annotator a", "annotator b"))

        for person in (a, b):
            person.sees("qualification round of 1")
            person.press("Enter")
            person.playing()
            person.press("6")
            person.sees(re.compile(r"Note the wipes.*You have passed", re.DOTALL))
            person.press("Enter")
        first = a.playing()
        a.press("1")
        assert a.playing() != first
        a.page.reload()
        a.playing()
        a.press("z")
        assert a.playing() == first
        a.page.locator("#marks button").first.click()
        a.page.get_by_label("This transition is").select_option("not a transition")
        a.page.context.set_offline(True)
        a.page.keyboard.press("6")
        a.sees("The server is not answering")
        a.page.close()
        a.page.context.set_offline(False)
        a.page = a.page.context.new_page()
        a.page.goto(server.url)
        for _ in range(2):
            assert a.playing() != first
            a.press("6")
        a.sees("All done")
        for _ in range(3):
            if disputed := b.playing() == first:
                b.page.keyboard.press("n")
                b.page.keyboard.type("1 <b>doubt</b>\n")
            b.press("3" if disputed else "6")
        b.sees("All done")

        lead.click("Videos and rulings", "tab")
        lead.click("To rule on", "radio")
        lead.sees("1 <b>doubt</b>")
        lead.click("retro", "radio")
        lead.click("Save the ruling")
        lead.sees("To rule on: 0")
        lead.click("Dashboard", "tab")
        expect(lead.page.locator("#summary b").first).to_have_text("4")
        expect(lead.page.locator("#people")).to_contain_text("annotator b3 votes")
        lead.click("Data and training", "tab")
        lead.click("Train a model on the labels")
        lead.sees(re.compile("Training: f"), 200)
        expect(lead.page.locator("#job")).to_contain_text("demo --model")
        assert not lead.errors + a.errors + b.errors
        with store.reading() as db:
            (model,) = trained_models(db, home)
            assert transitions_of(db, [first])[first][0].name == "none"
            kept = [event.style for event in rulings.history(db, first) if event.current]
            assert kept == ["retro", "nature", "retro"]

    used = [json.loads(line) for line in (model / RECORD).read_text().splitlines()]
    assert sorted(video["basis"] for video in used) == ["agreed", "agreed", "ruled", "ruled"]
    assert read_manifest(model).styles[-1].description == "Home video <b>wipes</b>"
    chosen = {join.name for join in recommend(clips[:4], "retro", model=model).transitions}
    assert chosen <= set(RETRO)
    varied = recommend(clips, "photos", variety=1, cuts=0, model=model)
    kept = {join.name for join in varied.transitions}
    assert len(kept & read_manifest(STARTER).training["style_mixes"]["photos"].keys()) >= 4
