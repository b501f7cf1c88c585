"""The people who use the private apps, each with a page in Chromium."""

from playwright.sync_api import expect

from tests.labelling import PASSWORD


class Person:
    """An annotator or a lead, who has just followed their invitation."""

    def __init__(self, browser, link, name=None):
        options = {"viewport": {"width": 1300, "height": 900}, "ignore_https_errors": True}
        self.page = page = browser.new_context(**options).new_page()
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error))
        page.goto(link)
        if name:
            page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        self.click("Start")

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def sees(self, text, seconds=30):
        found = self.page.get_by_text(text).filter(visible=True).first
        expect(found).to_be_visible(timeout=1000 * seconds)

    def playing(self):
        """The id of the video on screen, once it moves."""
        script = """() => {
            const video = document.querySelector("video.shown");
            return video?.currentTime > 0 && Number(video.src.split("/").pop());
        }"""
        return self.page.wait_for_function(script).json_value()

    def press(self, key):
        self.page.keyboard.press(key)
        self.sees("All saved")

    def invite(self, browser, name):
        self.page.get_by_label("New annotator's name").fill(name)
        self.click("Add the annotator")
        self.sees(f"Send this link to {name}")
        return Person(browser, self.page.locator("#invitation pre").inner_text())


class Rater:
    """On a phone."""

    def __init__(self, browser, link):
        phone = {"viewport": {"width": 375, "height": 700}, "is_mobile": True, "has_touch": True}
        self.page = browser.new_context(**phone).new_page()
        self.page.goto(link)

    def tap(self, name):
        self.page.get_by_role("button", name=name).tap()

    def is_at(self, place):
        expect(self.page.locator("#place")).to_have_text(place)

    def watch(self):
        expect(self.page.locator("#options video")).to_have_count(2)
        for frame in self.page.locator(".frame").all():
            if "watched" not in frame.get_attribute("class"):
                frame.get_by_role("button").tap()
                frame.locator("video").evaluate("video => { video.playbackRate = 8; }")
                expect(frame).to_contain_class("watched")

    def option(self, letter):
        return self.page.get_by_label(f"I choose video {letter}")

    def answer(self, letter):
        self.watch()
        self.option(letter).tap()
        self.tap("Next")
