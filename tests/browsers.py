"""Firefox and WebKit as the system has them, which Playwright cannot drive."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from marionette_driver.marionette import Marionette
from selenium import webdriver

from tests.programs import free_port, listening, program, until

_USABLE = """
const element = document.querySelector(arguments[0]);
if (!element?.getClientRects().length || element.matches(":disabled")) return null;
element.scrollIntoView({block: "center"});
return element;
"""


class Page:
    """Both drivers speak WebDriver, and differ only in how they open an address."""

    def __init__(self, driver, go):
        self.go, self.run = go, driver.execute_script
        self._driver = driver

    def find(self, selector):
        """Wait until an element is shown and enabled."""
        script = _USABLE.replace("arguments[0]", repr(selector))
        return until(lambda: self._driver.execute_script(script))

    def sees(self, text):
        until(lambda: text in self.run("return document.body?.innerText ?? ''"))


@contextmanager
def firefox():
    binary, port = program("firefox-esr", "firefox"), free_port()
    with tempfile.TemporaryDirectory() as profile:
        Path(profile, "user.js").write_text(f'user_pref("marionette.port", {port});')
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with listening(port, binary, "--headless", "--marionette", "--profile", profile, **quiet):
            driver = Marionette("127.0.0.1", port)
            driver.start_session({"acceptInsecureCerts": True})
            try:
                yield Page(driver, driver.navigate)
            finally:
                driver.delete_session()


@contextmanager
def webkit():
    binary, port = program("WebKitWebDriver"), free_port()
    with subprocess.Popen([program("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE) as screen:
        try:
            env = os.environ | {"DISPLAY": f":{int(screen.stdout.readline())}"}
            with listening(port, binary, f"--port={port}", env=env):
                options = webdriver.WebKitGTKOptions()
                options.accept_insecure_certs = True
                with webdriver.Remote(f"http://127.0.0.1:{port}", options=options) as driver:
                    yield Page(driver, driver.get)
        finally:
            screen.terminate()
