"""The apps as real processes, and the demo's page in a real browser."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from typing import IO, NamedTuple

from playwright.sync_api import expect, sync_playwright

from tests.programs import free_port


class Server(NamedTuple):
    url: str
    pid: int
    output: IO[str]


def demo(home, *options, **limits):
    variables = {f"VTRANS4STYLE_DEMO_{name.upper()}": str(value) for name, value in limits.items()}
    return running(home, "demo", "--no-browser", *options, **variables)


@contextmanager
def running(home, *words, port=None, **variables):
    port = port or free_port()
    process = subprocess.Popen(
        [sys.executable, "-m", "vtrans4style", *words, f"--port={port}"],
        env={**os.environ, "VTRANS4STYLE_HOME": str(home), **variables},
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        address = re.search(r"http://\S+/", process.stdout.readline())
        assert address, "the server did not start"
        yield Server(address[0], process.pid, process.stdout)
    finally:
        process.send_signal(signal.SIGTERM)
        try:
            process.communicate(timeout=30)
        finally:
            process.kill()


@contextmanager
def chromium():
    """The system's, since Playwright's own build may lack H.264."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = os.environ.get("CHROMIUM") or next(filter(None, found), None)
    assert path, "the browser tests need Chromium or Chrome on PATH, or its path in CHROMIUM"
    expect.set_options(timeout=30_000)
    camera = "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *camera])


class Editor:
    """A visitor's page."""

    def __init__(self, browser, url, **options):
        self.page = browser.new_context(**options).new_page()
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(url)
        self.clips = self.page.locator(".clip span")
        self.joins = self.page.locator(".join b")
        self.notices = self.page.locator(".notices li")
        expect(self.clips.first).to_be_visible()

    @contextmanager
    def answered(self):
        """Wait until the server has answered what the block does."""
        plan = self.page.locator("[data-turn]")
        turn = plan.get_attribute("data-turn")
        yield
        self.page.wait_for_function(
            "turn => document.querySelector('[data-turn]').dataset.turn != turn",
            arg=turn,
            timeout=30_000,
        )

    def add(self, *files, action="add"):
        with self.answered():
            self.page.set_input_files(f"input[data-action={action}]", files)

    def press(self, name):
        with self.answered():
            self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, option):
        with self.answered():
            self.page.locator("#controls").get_by_text(option, exact=True).click()

    def select(self, kind, number):
        with self.answered():
            self.page.locator(f".{kind}").nth(number).click()

    def type(self, label, value):
        with self.answered():
            self.page.get_by_label(label, exact=True).fill(str(value))
            self.page.keyboard.press("Enter")

    def playing(self, selector):
        """Wait until a video that shows the present edit has moved, and describe it."""
        script = """selector => {
            const video = document.querySelector(`.screen:not(.outdated) ${selector}`);
            video?.scrollIntoView({block: "nearest"});  // out of sight, it would not start
            return video?.currentTime > 0 && video.currentSrc == video.src
                && {seconds: video.duration, size: [video.videoWidth, video.videoHeight]};
        }"""
        return self.page.wait_for_function(script, arg=selector, timeout=120_000).json_value()

    def download(self, name, path):
        with self.page.expect_download(timeout=120_000) as started:
            self.page.get_by_role("link", name=name).click(timeout=120_000)
        started.value.save_as(path)
        self.downloaded = started.value.suggested_filename
        return path

    def close(self):
        self.page.context.close()


def saved_figure(page, selector):
    """Press a Plotly figure's download button, check that it saves SVG, and return the name."""
    with page.expect_download() as started:
        page.locator(f"{selector} .modebar-btn").click()
    assert started.value.path().read_bytes().startswith(b"<svg")
    return started.value.suggested_filename
