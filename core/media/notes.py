"""Telling the user about a file that can be used, but not quite as it is."""

import logging
from functools import lru_cache
from pathlib import Path

from core.errors import MediaError

LOG = logging.getLogger("vtrans4style")  # with no handler, Python prints to standard error


@lru_cache(maxsize=10_000)
def note(path: Path, text: str) -> None:
    """Log a warning, once. Its `msg` is a MediaError, from which an app can take the path."""
    LOG.warning(MediaError(path, text))
