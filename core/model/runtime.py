"""The starter's networks as ONNX graphs, which OpenCV runs.

Loading torch takes longer than all the rest of a recommendation, and most of its memory.
`core.training.graphs` traces these from the networks themselves, so no logic is written twice.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2

from core.common.arrays import Array
from core.model.manifest import STARTER

# A function of a network, from arrays to arrays. Threads may share it.
Step = Callable[..., Sequence[Array]]


def has_graphs(folder: Path) -> bool:
    """OpenCV takes a path as bytes, which on Windows cannot spell every name."""
    return folder == STARTER and str(folder).isascii()


def graph_path(name: str) -> Path:
    return STARTER / f"{name}.onnx"


@cache
def graph(name: str) -> Step:
    """It is read when it is first used."""
    lock, network = threading.Lock(), None

    def run(*arrays: Array) -> Sequence[Array]:
        nonlocal network
        with lock:
            network = network or cv2.dnn.readNetFromONNX(str(graph_path(name)))
            for number, array in enumerate(arrays):
                if array.size:
                    blob = cv2.Mat(array.copy(), wrap_channels=False)  # type: ignore[no-untyped-call]
                    network.setInput(blob, f"in{number}")
            return [each.copy() for each in network.forward(network.getUnconnectedOutLayersNames())]

    return run
