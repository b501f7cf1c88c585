"""Writing the graphs that ONNX Runtime runs.

python -m core.training.graphs                 traces all the shipped graphs again
python -m core.training.graphs FOLDER OUTPUT   converts a model or scorer that has none
"""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.analysis.detection.detect import DETECTOR_WEIGHTS, read_detector
from core.analysis.detection.frames import CHANNELS, SIDE
from core.analysis.gestures.features import ARM_FEATURES, WINDOW
from core.analysis.gestures.recogniser import BUILT_IN, RECOGNISER_WEIGHTS, recogniser_graph
from core.analysis.moments.memorability import (
    PHOTO_BACKBONE,
    SCORER_WEIGHTS,
    PhotoScorer,
    VideoScorer,
    photo_encoder,
)
from core.analysis.speech import BANDS, SPEECH_WEIGHTS, speech_graph
from core.common.arrays import Array
from core.common.errors import Error
from core.common.files import home, write_atomic
from core.model.features.appearance import APPEARANCE_WIDTH
from core.model.features.edges import N_FRAMES, Measures
from core.model.features.extract import MEL_BANDS, MEL_STEPS, NO_SOUND, Features
from core.model.features.joins import CUT_INPUT_WIDTH
from core.model.inference import read_model, window
from core.model.manifest import MANIFEST, STARTER, read_manifest
from core.model.runtime import GRAPHS, SHIPPED_GRAPHS
from core.networks.detector import load_detector
from core.networks.loading import load_arrays
from core.networks.photo_encoder import PhotoEncoder
from core.networks.speech import SpeechDetector
from core.networks.ts_lstm import IntensiveTSLSTM
from core.networks.vivit import ViViT, load_scorer, save_scorer
from core.networks.vtrans4style import VTrans4Style, load_networks, save_model
from core.training.tracing import Step, trace

# What `train` gives a model by default, and with --sound. These open without graphs of their own.
_TRAINED_MODALITIES = ("look",), ("look", "sound")


class _RandomInputs:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._random = np.random.default_rng(seed)

    def floats(self, *shape: int) -> Array:
        return self._random.standard_normal(shape, np.float32)

    def pixels(self, *shape: int) -> Array:
        return self._random.integers(256, size=shape, dtype=np.uint8)

    def segment(self, side: int) -> Array:
        return self.pixels(1, N_FRAMES, side, side, 3)


def save_graphs(folder: Path, output: Path | None = None) -> None:
    """Write every graph that the model or scorer in `folder` needs, by default into that folder."""
    output = output or folder / GRAPHS
    output.mkdir(parents=True, exist_ok=True)
    for step in steps_in(folder):
        known = step.graph.find()
        write_atomic(output / step.graph.file_name, known.read_bytes() if known else trace(step))


def trace_in_advance(model: VTrans4Style) -> None:
    """Put the graphs for a model's architecture in the home folder, for `save_graphs` to find."""
    with tempfile.TemporaryDirectory() as scratch:
        save_model(model, Path(scratch))
        save_graphs(Path(scratch), home() / GRAPHS)


def steps_in(folder: Path, seed: int = 0) -> Iterator[Step]:
    """Yield the steps of the model, detector or scorer in `folder`, each with random inputs."""
    random = _RandomInputs(seed)
    if (folder / MANIFEST).exists():
        yield from _model_steps(folder, random)
    if (folder / DETECTOR_WEIGHTS).exists():
        (graphs, _), detector = read_detector(folder), load_detector(folder)
        cues = random.pixels(1, 40 + 7 * seed, CHANNELS, SIDE, SIDE)
        yield Step(graphs.score, detector, detector.score, [cues], free_axis=1)
        yield Step(
            graphs.name, detector, detector.name, [random.floats(1, detector.backbone.width)]
        )
    if (folder / SCORER_WEIGHTS).exists():
        scorer = load_scorer(folder)
        yield Step(VideoScorer(folder).graph, scorer, scorer, [random.segment(scorer.side)])


def _model_steps(folder: Path, random: _RandomInputs) -> Iterator[Step]:
    model, graphs = load_networks(folder), read_model(folder).graphs
    mln, size, floats = model.mln, model.manifest.dimensions, random.floats

    def clips(max_clips: int) -> list[Array]:
        widths = len(Measures._fields), model.clip_backbone.width, APPEARANCE_WIDTH
        sound = floats(2, MEL_BANDS, MEL_STEPS) if model.manifest.uses_audio else NO_SOUND
        count = min(3 + random.seed, max_clips)
        each = [Features._make([*(floats(2, n) for n in widths), sound]) for _ in range(count)]
        return window(each, 0, max_clips)

    backbones = {graphs.mln_backbone: mln.backbone, graphs.clip_backbone: model.clip_backbone}
    for graph, backbone in backbones.items():
        yield Step(graph, backbone, backbone, [random.segment(backbone.side)])
    yield Step(graphs.project, mln, mln.unit_vector, [floats(1, mln.backbone.width)])
    yield Step(graphs.encode, model, model.encode, inputs := clips(size.max_clips))
    hidden, z = floats(2, 1, size.max_clips, size.width)
    place = np.eye(size.max_clips - 1, dtype=np.float32)[random.seed]
    join = z, floats(1, size.max_clips - 2, size.embedding), inputs[-1], place
    yield Step(graphs.decode, model, model.decode, join)
    steering = hidden, *floats(2, size.embedding), floats(2), *join
    yield Step(graphs.style_gradient, model, model.style_gradient, steering, takes_gradient=True)
    if graphs.retrieve and (baseline := model.manifest.autotransition):
        yield Step(graphs.retrieve, model, model.retrieve, clips(baseline.max_clips))
    if cuts := model.cuts:
        joins = floats(3 + random.seed, CUT_INPUT_WIDTH)
        yield Step(graphs.cut_logits, cuts, cuts, [joins], free_axis=0)


def shipped_steps(seed: int = 0) -> Iterator[Step]:
    """Yield the steps of the starter, of the usual trained models, and of the other networks."""
    yield from steps_in(STARTER, seed)
    with tempfile.TemporaryDirectory() as scratch:
        for modalities in _TRAINED_MODALITIES:
            manifest = replace(read_manifest(STARTER), senses=modalities)
            save_model(VTrans4Style(manifest), folder := Path(scratch, "-".join(modalities)))
            yield from steps_in(folder, seed)
        save_scorer(ViViT(), Path(scratch), {})
        yield from steps_in(Path(scratch), seed)
    random = _RandomInputs(seed)
    lstm = IntensiveTSLSTM(ARM_FEATURES, 1 + len(BUILT_IN)).eval().requires_grad_(False)
    load_arrays(lstm, recogniser_graph().weights, RECOGNISER_WEIGHTS)
    yield Step(recogniser_graph(), lstm, lstm, [random.floats(1, WINDOW, ARM_FEATURES)])
    encoder, side = PhotoEncoder().eval().requires_grad_(False), PhotoScorer.side
    load_arrays(encoder, photo_encoder().weights, Path(PHOTO_BACKBONE))
    yield Step(photo_encoder(), encoder, encoder, [random.pixels(1, side, side, 3)])
    speech = SpeechDetector().eval().requires_grad_(False)
    load_arrays(speech, speech_graph().weights, SPEECH_WEIGHTS)
    yield Step(speech_graph(), speech, speech, [random.floats(1, 76, BANDS)], free_axis=1)


def _replace_shipped(steps: Iterable[Step]) -> None:
    distinct = {step.graph.file_name: step for step in steps}
    traced = {name: trace(step) for name, step in distinct.items()}
    shutil.rmtree(SHIPPED_GRAPHS, ignore_errors=True)
    SHIPPED_GRAPHS.mkdir()
    for name, graph in traced.items():
        (SHIPPED_GRAPHS / name).write_bytes(graph)


if __name__ == "__main__":
    try:
        if sys.argv[1:]:
            save_graphs(*map(Path, sys.argv[1:]))
        else:
            _replace_shipped(shipped_steps())
    except Error as error:
        sys.exit(str(error))
