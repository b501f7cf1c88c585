"""The project's exceptions. Their messages are written to be shown to users unchanged."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class Error(Exception):
    """Base class of every error that vtrans4style raises for bad input or a failed operation.

    `str(error)` is a message that can be shown to a user unchanged.
    """


class MediaError(Error):
    """A video, photo or music file cannot be used.

    Attributes:
        path: The file.
        cause: What is wrong with it.
    """

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class InputError(Error):
    """A plan, a style or an option is not valid."""


class ModelError(Error):
    """A model cannot be loaded or built, or lacks what was asked of it."""


class DownloadError(Error):
    """Weights or sample photos cannot be downloaded."""


class OutputError(Error):
    """A result cannot be written where it was asked for."""


class StoreError(Error):
    """The store cannot be opened, read or written."""


def unknown(kind: str, word: str, valid: Iterable[str]) -> str:
    """Return a message that `word` is not a known `kind`, suggesting the closest valid one."""
    nearest = get_close_matches(word.lower(), list(valid), n=1, cutoff=0)
    hint = f"; the nearest is {nearest[0]!r}" if nearest else ""
    return f"unknown {kind} {word!r}{hint}"
