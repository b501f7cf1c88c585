"""Running any network in ONNX Runtime, without torch.

A graph holds a network's operations and none of its weights, which it names as a state dict does.
So weights are stored once, in safetensors, and all models of one architecture share their graphs.
`core.training.graphs` traces the graphs from the torch modules, so no logic is written twice.
"""

import hashlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from core.common.arrays import Array
from core.common.errors import ModelError
from core.common.extras import require_training
from core.common.files import home
from core.common.parallel import cores
from core.model.weights import Weights

GRAPHS = "graphs"  # the folder of graphs, in this package, in a model and in the home folder
SHIPPED_GRAPHS = Path(__file__).parent / GRAPHS
WEIGHT_NAMES = "weights"  # the metadata key that lists a graph's weights, in state-dict order

_VERSION = 1  # raise it when a step's inputs, outputs or operations change


class Graph:
    """One step of a network, as a function from arrays to arrays. Threads may share it.

    Args:
        step: The name of the computation, which starts the name of the graph's file.
        weights: The weights of all the modules that it runs.
        settings: Anything else that distinguishes architectures whose weights have equal shapes.
        folder: The folder of the model that it belongs to, which may hold the graph.
        heavy: Whether to use every core. A small graph is quicker on one.
    """

    def __init__(
        self,
        step: str,
        weights: Weights,
        settings: object = None,
        folder: Path | None = None,
        *,
        heavy: bool = False,
    ) -> None:
        shapes = sorted((name, each.shape) for name, each in weights.items())
        digest = hashlib.sha256(repr((_VERSION, settings, shapes)).encode()).hexdigest()
        self.file_name = f"{step}-{digest[:12]}.onnx"
        self.weights = weights
        self._folder, self._heavy = folder, heavy
        self._lock = threading.Lock()
        self._session: Any = None

    def find(self) -> Path | None:
        """Return the graph's file: a shipped one, the model's own, or one converted earlier."""
        folders = SHIPPED_GRAPHS, self._folder and self._folder / GRAPHS, home() / GRAPHS
        paths = (folder / self.file_name for folder in folders if folder)
        return next(filter(Path.is_file, paths), None)

    def __call__(self, *arrays: Array) -> list[Array]:
        session = self._loaded()
        # A graph has no input for an array that it does not use. The rest are named by position.
        inputs = {each.name: arrays[int(each.name)] for each in session.get_inputs()}
        return list(session.run(None, inputs))

    def map(self, batch: Array) -> Array:
        """Run a graph that takes a batch of one on each item of `batch`."""
        return np.concatenate([self(item[None])[0] for item in batch])

    @property
    def side(self) -> int:
        """The side in pixels of the frames that it takes, as (..., side, side, RGB)."""
        return int(self._loaded().get_inputs()[0].shape[-2])

    @property
    def weights_sha256(self) -> str:
        """The digest of the weights' bytes, in the order of torch's state dict."""
        names = self._loaded().get_modelmeta().custom_metadata_map[WEIGHT_NAMES].split()
        return hashlib.sha256(b"".join(self.weights[name].tobytes() for name in names)).hexdigest()

    def _loaded(self) -> Any:
        with self._lock:
            if not self._session:
                if not (path := self.find()):
                    raise ModelError(f"the graph {self.file_name} is missing; install again")
                self._session = _load(path, self.weights, cores() if self._heavy else 1)
            return self._session


def _load(path: Path, weights: Weights, threads: int) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports its use to its makers
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # decoders need cores
    options.enable_mem_pattern = False  # it holds 80 MB more, and saves no time
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in weights.values()]
    options.add_external_initializers(list(weights), values)
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base class
        raise ModelError(f"{path}: is damaged; delete it, and it is made again") from error


def require_graphs(graphs: Iterable[Graph], folder: Path) -> None:
    """Convert the networks in `folder` to graphs in the home folder, if any of `graphs` is missing.

    That happens once, for a model that was saved without graphs and whose architecture is not
    shipped. It takes torch, which another process loads so that this one stays small.
    """
    if all(graph.find() for graph in graphs):
        return
    require_training(f"{folder}: has no graphs for its networks, and converting them once")
    print(f"Converting {folder} for ONNX Runtime. This is done once.", file=sys.stderr)
    command = sys.executable, "-m", "core.training.graphs", folder.resolve(), home() / GRAPHS
    root = Path(__file__).parents[2]  # so that no `core` in the user's folder is imported
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ModelError(done.stderr.strip().rpartition("\n")[2] or f"{folder}: was not converted")
