"""Long work for the lead: a command in a process of its own, so that labelling stays quick."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from core.common.errors import InputError

_STEP = "{desc}: {percentage:.0f}% after {elapsed}"  # in place of a bar for a terminal
_TAIL = 20_000  # bytes of the log that are shown


class Jobs:
    """One at a time."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._title = ""
        self._stopped = False  # on Windows, its exit status would not say so

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def check_idle(self) -> None:
        if self.running:
            raise InputError(f"{self._title} is still under way; wait for it, or stop it")

    def start(self, title: str, *arguments: str | Path) -> None:
        with self._lock:
            self.check_idle()
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    [sys.executable, "-m", "vtrans4style", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=os.environ | {"TQDM_BAR_FORMAT": _STEP, "PYTHONIOENCODING": "utf-8"},
                )
            self._title, self._stopped = title, False
            with suppress(AttributeError, OSError):  # not every system has it
                os.setpriority(os.PRIO_PROCESS, self._process.pid, 10)

    def stop(self) -> None:
        if self._process and self.running:
            self._stopped = True
            self._process.terminate()
            self._process.wait()

    def status(self) -> tuple[str, str]:
        """A heading, and the log as a terminal would show it."""
        if not self._process:
            return "", ""
        code = self._process.poll()
        state = {None: "under way", 0: "finished"}.get(
            code, "stopped" if self._stopped else "failed"
        )
        text = self._log.read_bytes()[-_TAIL:].decode(errors="replace")
        lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
        return f"{self._title}: {state}", "\n".join(filter(str.strip, lines))
