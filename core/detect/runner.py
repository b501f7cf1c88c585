"""A detector as detecting uses it: arrays in and arrays out, whatever runs the networks."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from core.model.graphs import Step, graph, has_graphs
from core.model.manifest import SMALL_SIDE, STARTER, read_manifest

FILE = "detector.safetensors"


class Spotter(NamedTuple):
    """`core.detect.bundle.Detector` says what its two steps do."""

    identity: str  # of the weights
    side: int  # of the frames that `name` takes
    score: Step
    name: Step


def open_detector(folder: Path) -> Spotter:
    """A model folder's own, in torch, if it has one. Otherwise the starter's, from its graphs."""
    read_manifest(folder)
    folder = folder if (folder / FILE).exists() else STARTER
    identity = hashlib.sha256((folder / FILE).read_bytes()).hexdigest()
    if has_graphs(folder):
        return Spotter(identity, SMALL_SIDE, graph("score"), graph("name"))

    from core.detect.bundle import load_detector

    return load_detector(folder).spotter(identity)
