"""The files of a saved model: `model.json`, which describes it, and its weights."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from core.common.errors import ModelError, unknown
from core.edit.transitions.catalog import NAMES

FORMAT_VERSION = 2
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
STARTER = Path(__file__).parent / "bundled"


@dataclass(frozen=True)
class Dimensions:
    """The sizes of a transformer. The names of graph files depend on this class's repr."""

    embedding: int = 64
    width: int = 96
    heads: int = 4
    layers: int = 2
    feedforward: int = 256
    max_clips: int = 8  # in one window; longer edits are read in overlapping windows


@dataclass(frozen=True)
class Style:
    """A style that is built into a model."""

    name: str
    description: str
    pace: float  # multiplies each transition's usual length
    cut_bias: float = 0  # is added to the logit of a cut


@dataclass(frozen=True)
class Manifest:
    """The contents of `model.json`."""

    summary: str  # what the model learned from, in words that the apps show
    backbone: str
    dimensions: Dimensions
    classes: tuple[str, ...]
    styles: tuple[Style, ...]
    training: dict[str, Any] = field(default_factory=dict)
    weights_sha256: str = ""
    senses: tuple[str, ...] = ()  # input modalities beside the measures: "look", "sound"
    shot_backbone: str | None = None  # the one that reads clips, if it is not the MLN's
    autotransition: Dimensions | None = None  # if the model holds that recommender too
    decides_cuts: bool = False  # if it has no cut classifier, the starter's is used
    backbone_only: bool = False  # as in the papers, the recommenders read no measures and no look

    @property
    def uses_audio(self) -> bool:
        return "sound" in self.senses

    def to_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION, **asdict(self)}, indent=2) + "\n"


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest of the model in `folder`. Raises ModelError if there is no usable one."""
    path = folder / MANIFEST
    try:
        text = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise ModelError(f"{folder}: is not a model folder: it has no {MANIFEST}") from None
    try:
        saved = json.loads(text)
        if (version := saved.pop("version")) != FORMAT_VERSION:
            remedy = "upgrade vtrans4style" if version > FORMAT_VERSION else "train it again"
            raise ModelError(f"{path}: has format version {version}; {remedy} to use it")
        saved["dimensions"] = Dimensions(**saved["dimensions"])
        saved["classes"] = tuple(saved["classes"])
        saved["styles"] = tuple(Style(**style) for style in saved["styles"])
        saved["senses"] = tuple(saved["senses"])
        if saved["autotransition"]:
            saved["autotransition"] = Dimensions(**saved["autotransition"])
        return Manifest(**saved)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ModelError(f"{path}: is damaged ({error!r})") from error


def read_model_files(folder: Path) -> tuple[Manifest, bytes]:
    """Read a model's manifest and its safetensors file, and check that they belong together."""
    manifest = read_manifest(folder)
    for name in manifest.classes:
        if name not in NAMES:
            raise ModelError(f"{folder / MANIFEST}: {unknown('transition', str(name), NAMES)}")
    path = folder / WEIGHTS
    if not path.is_file():
        raise ModelError(f"{path}: no such file")
    weights = path.read_bytes()
    if hashlib.sha256(weights).hexdigest() != manifest.weights_sha256:
        raise ModelError(f"{path}: is damaged, or belongs to another model than its {MANIFEST}")
    return manifest, weights
