"""The authored styles of `styles.toml`."""

import tomllib
from pathlib import Path

import numpy as np

from core.errors import ModelError, unknown
from core.media.picture import Array
from core.model.manifest import Style
from core.transitions.catalog import NAMES

_FILE = Path(__file__).with_suffix(".toml")


def authored_styles() -> dict[Style, Array]:
    """Each style with its share of every transition, in the catalog's order."""
    styles = {}
    for name, entry in tomllib.loads(_FILE.read_text(encoding="utf-8")).items():
        for stranger in entry["mix"].keys() - set(NAMES):
            raise ModelError(f"{_FILE}: {unknown('transition', stranger, NAMES)}")
        weights = np.array([entry["mix"].get(kind, 0) for kind in NAMES])
        styles[Style(name, entry["description"], entry["pace"])] = weights / weights.sum()
    return styles
