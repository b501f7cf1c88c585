"""The limits on what one visitor, and all visitors together, may ask of the demo."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from core.common.errors import Error


class Refusal(Error):
    """A refused request: it is over a limit, or names something that is not the visitor's."""


@dataclass(frozen=True)
class Limits:
    """The demo's limits, each of which the host can set."""

    file_mb: float = 500
    clips: float = 40
    shots: float = 200  # of a video to restyle, and clips of a plan
    minutes: float = 10  # of all the clips together
    side: float = 1080  # the short side of the video; larger footage is scaled down
    queue: float = 16  # renders of each kind, running or waiting
    keep_minutes: float = 60  # since a visitor was last active
    disk_gb: float = 20

    @classmethod
    def from_environment(cls) -> "Limits":
        """Read each limit from its VTRANS4STYLE_DEMO_* variable, if that is set."""
        given: dict[str, Any] = {}
        for field in fields(cls):
            variable = f"VTRANS4STYLE_DEMO_{field.name.upper()}"
            if text := os.environ.get(variable):
                given[field.name] = _positive(variable, text)
        return cls(**given)

    @property
    def file_bytes(self) -> int:
        return int(self.file_mb * 10**6)


def _positive(variable: str, text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise Error(f"{variable} must be a number above 0, not {text!r}")
