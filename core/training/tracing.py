"""Tracing one step of a torch network into an ONNX graph that holds no weights."""

import logging
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import onnx
import torch
from torch import Tensor, nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.attention import SDPBackend, sdpa_kernel

from core.common.arrays import Array
from core.common.errors import ModelError
from core.model.runtime import WEIGHT_NAMES, Graph

_OPSET, _IR_VERSION = 18, 10  # old enough for the oldest ONNX Runtime that we support


class Step(NamedTuple):
    """A graph, and the torch code that it is traced from."""

    graph: Graph
    network: nn.Module  # its state dict has the names of the graph's weights
    function: Callable[..., Tensor | Sequence[Tensor]]
    inputs: Sequence[Array]  # examples, whose shapes the graph keeps
    free_axis: int | None = None  # of the first input, which may then have any length
    takes_gradient: bool = False


class _Function(nn.Module):
    def __init__(self, function: Callable[..., Any], network: nn.Module | None = None) -> None:
        super().__init__()
        self.function = function
        self.network = network

    def forward(self, *tensors: Tensor) -> Any:
        return self.function(*tensors)


def trace(step: Step) -> bytes:
    """Return the ONNX file for a step.

    The weights are traced as inputs, so that the exporter cannot fold any into a constant, and then
    become external data whose location is their name.
    """
    state = {k: v for k, v in step.network.state_dict().items() if k in step.graph.weights}
    count, bound = len(step.inputs), _Function(step.function, step.network)

    def with_weights(*tensors: Tensor) -> Any:
        weights = {f"network.{k}": v for k, v in zip(state, tensors[count:], strict=True)}
        return torch.func.functional_call(bound, weights, tensors[:count])

    tensors = *map(torch.tensor, step.inputs), *(each.contiguous() for each in state.values())
    module: nn.Module = _Function(with_weights)
    shapes = None
    if step.free_axis is not None:
        shapes = [({step.free_axis: torch.export.Dim.DYNAMIC}, *[None] * (len(tensors) - 1))]
    with _exporting(step):
        if step.takes_gradient:  # the exporter knows no backward operators, so break them down
            module = make_fx(module, dict(torch.export.default_decompositions()))(*tensors)
        program = torch.onnx.export(
            module.eval(),
            tensors,
            input_names=[*map(str, range(count)), *state],
            dynamic_shapes=shapes,
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program
    model: onnx.ModelProto = program.model_proto
    _externalise(model.graph, state)
    _strip_notes(model)
    model.ir_version = _IR_VERSION
    model.metadata_props.add(key=WEIGHT_NAMES, value=" ".join(state))
    return bytes(model.SerializeToString())


@contextmanager
def _exporting(step: Step) -> Iterator[None]:
    """Turn off fused attention, which ONNX lacks, and the exporter's remarks on its own parts."""
    was_fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    logging.disable(logging.WARNING)
    try:
        with sdpa_kernel(SDPBackend.MATH), warnings.catch_warnings(action="ignore"):
            yield
    except torch.onnx.OnnxExporterError as error:
        name = getattr(step.network, "name", type(step.network).__name__)
        raise ModelError(f"{name} cannot be converted to ONNX; choose another backbone") from error
    finally:
        logging.disable(logging.NOTSET)
        torch.backends.mha.set_fastpath_enabled(was_fused)


def _externalise(graph: onnx.GraphProto, weights: Collection[str]) -> None:
    """Turn the inputs that are weights into external data, and drop other inputs that are unused.

    An unused weight also stays an input. Otherwise ONNX Runtime would drop it, and then refuse it.
    """
    used = {name for node in graph.node for name in node.input}
    for value in list(graph.input):
        if value.name in weights:
            kind = value.type.tensor_type
            tensor = graph.initializer.add(name=value.name, data_type=kind.elem_type)
            tensor.dims.extend(each.dim_value for each in kind.shape.dim)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value=value.name)
        if (value.name in weights) == (value.name in used):
            graph.input.remove(value)


def _strip_notes(model: onnx.ModelProto) -> None:
    """Remove the exporter's stack traces, which are large and hold local paths."""
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]
