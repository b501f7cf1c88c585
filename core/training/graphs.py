"""Trace the starter's networks into its graphs: python -m core.starter.graphs

Run it after any change to the starter's weights or networks. A test fails until then.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx_ir.passes.common import LiftConstantsToInitializersPass
from onnxscript import optimizer
from torch import Tensor, nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.attention import SDPBackend, sdpa_kernel

from core.analysis.detection.detect import DETECTOR_WEIGHTS
from core.analysis.detection.frames import CHANNELS, SIDE
from core.common.arrays import Array
from core.model.features import appearance
from core.model.features.edges import N_FRAMES, Measures
from core.model.features.extract import NO_SOUND, Features
from core.model.inference import window
from core.model.manifest import STARTER, WEIGHTS
from core.model.runtime import graph_path
from core.networks.detector import load_detector
from core.networks.steps import steps_of
from core.networks.tensors import Function
from core.networks.vtrans4style import load_networks


def examples(seed: int = 0) -> Iterator[tuple[str, Function, Sequence[Array]]]:
    """Each graph's name, the function that it stands for, and random inputs for it."""
    model, detector, random = (
        load_networks(STARTER),
        load_detector(STARTER),
        np.random.default_rng(seed),
    )
    steps, size, backbone = steps_of(model), model.manifest.dimensions, model.clip_backbone

    def floats(*shape: int) -> Array:
        return random.standard_normal(shape, np.float32)

    def pixels(*shape: int) -> Array:
        return random.integers(256, size=shape, dtype=np.uint8)

    widths = len(Measures._fields), backbone.width, appearance.APPEARANCE_WIDTH
    clips = [Features._make([*(floats(2, n) for n in widths), NO_SOUND]) for _ in range(3 + seed)]
    inputs = window(clips, 0, size.max_clips)
    hidden, z = floats(2, 1, size.max_clips, size.width)
    place = np.eye(size.max_clips - 1, dtype=np.float32)[seed]
    join = z, floats(1, size.max_clips - 2, size.embedding), inputs[-1], place
    frames = N_FRAMES, backbone.side, backbone.side, 3
    yield "describe", steps.describe, [pixels(2, *frames)]
    yield "encode", steps.encode, inputs
    yield "decode", steps.decode, join
    yield "pull", steps.pull, [hidden, *floats(2, size.embedding), floats(1), *join]
    yield "retrieve", steps.retrieve, inputs
    yield "score", detector.score, [pixels(1, 40 + 7 * seed, CHANNELS, SIDE, SIDE)]
    yield "name", detector.name, [pixels(1, *frames)]


class _Module(nn.Module):
    def __init__(self, function: Function) -> None:
        super().__init__()
        self._function = function

    def forward(self, *tensors: Tensor) -> Sequence[Tensor]:
        return self._function(*tensors)


def _trace(name: str, function: Function, arrays: Sequence[Array]) -> onnx.ModelProto:
    tensors = tuple(map(torch.from_numpy, arrays))
    module: nn.Module = _Module(function)
    shapes = [({1: torch.export.Dim.DYNAMIC},)] if name == "score" else None  # any number of frames
    if not shapes:  # the exporter knows no backward operators, so they are broken down first
        with sdpa_kernel(SDPBackend.MATH):
            module = make_fx(module, dict(torch.export.default_decompositions()))(*tensors)
    names = [f"in{number}" for number in range(len(arrays))]
    program = torch.onnx.export(
        module.eval(),
        tensors,
        input_names=names,
        dynamic_shapes=shapes,
        verbose=False,
        optimize=False,
    )
    assert program
    # OpenCV lacks what this folds away. Weights are not transposed, so that they can be shared.
    optimizer.fold_constants(
        program.model, should_fold=lambda node: False if node.op_type == "Transpose" else None
    )
    optimizer.remove_unused_nodes(program.model)
    # OpenCV would read a constant list of integers as 32-bit.
    LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0)(program.model)
    traced: onnx.ModelProto = program.model_proto
    for number in np.flatnonzero([not array.size for array in arrays])[::-1]:
        del traced.graph.input[number]
    return traced


def _slim(traced: onnx.ModelProto) -> None:
    """Drop the notes on where it was traced, and point at the weights that lie beside it."""
    body, files = (
        traced.graph,
        {name: (STARTER / name).read_bytes() for name in (WEIGHTS, DETECTOR_WEIGHTS)},
    )
    del body.value_info[:]
    parts: list[Any] = [traced, body, *body.node, *body.input, *body.output, *body.initializer]
    for part in parts:
        del part.metadata_props[:]
    for tensor in (each for each in body.initializer if len(each.raw_data) > 1024):
        for name, data in files.items():
            if (offset := data.find(tensor.raw_data)) >= 0:
                onnx.external_data_helper.set_external_data(
                    tensor, name, offset, len(tensor.raw_data)
                )
                tensor.ClearField("raw_data")
                break


def main() -> None:
    torch.backends.mha.set_fastpath_enabled(False)  # a fused operator, which ONNX lacks
    for name, function, arrays in examples():
        _slim(traced := _trace(name, function, arrays))
        graph_path(name).write_bytes(traced.SerializeToString())


if __name__ == "__main__":
    main()
