"""State dicts as NumPy arrays, read from safetensors files."""

from collections.abc import Mapping
from pathlib import Path

import safetensors

from core.common.arrays import Array
from core.common.errors import ModelError

Weights = Mapping[str, Array]


def submodule(weights: Weights, name: str) -> Weights:
    """Return the state dict of the submodule called `name`."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): w for key, w in weights.items() if key.startswith(prefix)}


def only(weights: Weights, *names: str) -> Weights:
    """Return the weights of the submodules called `names`, under their full keys."""
    return {key: w for key, w in weights.items() if key.partition(".")[0] in names}


def read_weights(path: Path, kind: str, version: str | None) -> tuple[Weights, dict[str, str]]:
    """Return the weights and the metadata in the file of a `kind` of network, such as "scorer".

    Raises:
        ModelError: if the file is damaged, or its metadata gives another `version`.
    """
    try:
        with safetensors.safe_open(path, "np") as file:
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            metadata = file.metadata() or {}
    except (OSError, safetensors.SafetensorError) as error:
        raise ModelError(f"{path}: is damaged, or is not a {kind}") from error
    if (found := metadata.get("version")) != version:
        raise ModelError(f"{path}: has format version {found}; upgrade vtrans4style")
    return weights, metadata
