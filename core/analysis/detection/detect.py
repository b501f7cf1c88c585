"""Detecting and classifying the cuts and transitions of a finished video."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.analysis.detection.frames import FrameObserver, ScoredFrame, read_frames, score_frames
from core.analysis.detection.naming import name_transition
from core.analysis.detection.spans import Span, find_spans, split_stream
from core.common.arguments import public
from core.common.cache import Cache, Producer
from core.common.errors import ModelError
from core.common.files import file_digest
from core.common.parallel import Progress
from core.edit.timeline import native_fps, whole_video
from core.edit.transitions.catalog import CUT
from core.media.probe import probe
from core.media.source import Shot, Source, to_seconds
from core.model.features.edges import N_FRAMES, thumbnails
from core.model.inference import read_model
from core.model.manifest import STARTER, read_manifest
from core.model.runtime import Graph, require_graphs
from core.model.weights import only, read_weights

_JOINS = Producer("joins", 2)

DETECTOR_WEIGHTS, DETECTOR_VERSION = "detector.safetensors", "1"


@dataclass(frozen=True)
class Detection:
    """A cut or transition that was found in a video.

    Attributes:
        name: The name of a transition, "cut", or "other" if none of the 30 is a close match.
        start_s: The time of its first frame, in seconds.
        end_s: The time of the next shot's first frame. For a cut, it equals `start_s`.
        confidence: The confidence that there is a join here, from 0 to 1.
        nearest: The most similar of the 30 transitions, however poor the match, or "cut".
    """

    name: str
    start_s: float
    end_s: float
    confidence: float
    nearest: str

    def frames(self, fps: Fraction) -> range:
        """Return the frame numbers that it covers at `fps`. The range is empty for a cut."""
        return range(round(self.start_s * fps), round(self.end_s * fps))


class Detector(NamedTuple):
    """A detector that is ready to run. `core.networks.detector` defines its steps."""

    identity: str  # of the weights
    backbone: Graph  # from the frames of a transition to the features that `name` takes
    score: Graph
    name: Graph


def open_detector(folder: Path) -> Detector:
    """Open the detector of the model in `folder`, or the starter's if it has none of its own.

    Raises:
        Error: if the model or its detector cannot be used.
    """
    read_manifest(folder)
    folder = folder if (folder / DETECTOR_WEIGHTS).exists() else STARTER
    detector, trained_on = read_detector(folder)
    require_graphs((detector.backbone, detector.score, detector.name), folder)
    if not trained_on.endswith(f":{detector.backbone.weights_sha256}"):
        raise ModelError(
            f"{folder / DETECTOR_WEIGHTS}: belongs to another model; remove it, or build it again"
        )
    return detector


def read_detector(folder: Path) -> tuple[Detector, str]:
    """Read a detector whose graphs may not be traced yet, and name the backbone that it needs."""
    weights, metadata = read_weights(
        path := folder / DETECTOR_WEIGHTS, "detector", DETECTOR_VERSION
    )
    detector = Detector(
        identity=file_digest(path),
        backbone=read_model(folder).graphs.mln_backbone,
        score=Graph("score_boundaries", only(weights, "scorer"), None, folder, heavy=True),
        name=Graph("name_transition", only(weights, "namer"), None, folder),
    )
    return detector, metadata.get("backbone", "")


@public
def detect(
    video: str | Path, *, model: str | Path | None = None, progress: Progress | None = None
) -> list[Detection]:
    """Find the cuts and transitions of a finished video.

    Args:
        video: The video file.
        model: The folder of a model. The starter model's detector is used by default, and if this
            model has none.
        progress: Called with the number of frames read and the number to read.

    Returns:
        The cuts and transitions, in order. The list is empty if the video is one shot.

    Raises:
        Error: if the video or the model cannot be used.
    """
    cache = Cache.default()
    source = whole_video(probe(Path(video), cache)).source
    return find_joins(source, open_detector(Path(model or STARTER)), cache, progress)


def find_joins(
    source: Source, detector: Detector, cache: Cache, progress: Progress | None = None
) -> list[Detection]:
    """Detect the joins of a whole video. The result is cached."""

    def scan() -> object:
        return list(map(astuple, scan_joins(whole_video(source), detector, progress)))

    found = cache.remember_json((_JOINS, source.digest, detector.identity), scan)
    return [Detection(*fields) for fields in found]


def scan_joins(
    shot: Shot, detector: Detector, progress: Progress | None, observer: FrameObserver | None = None
) -> list[Detection]:
    """Detect the joins in `shot`, with times from its start. `observer` is given every frame."""
    fps = native_fps(shot.source)
    scored = score_frames(read_frames(shot, fps, progress, observer), detector.score)
    return [
        _to_detection(frames, span, fps, detector)
        for frames in split_stream(scored)
        for span in find_spans(frames)
    ]


def _to_detection(
    frames: Sequence[ScoredFrame], span: Span, fps: Fraction, detector: Detector
) -> Detection:
    confidence = round(span.confidence, 3)
    if span.start == span.end:
        time = to_seconds(frames[span.start].sample.jump, fps)
        return Detection(CUT, time, time, confidence, CUT)
    samples = [frame.sample for frame in frames[span.start - 1 : span.end + 1]]
    start_s, end_s = (to_seconds(n, fps) for n in (samples[0].number + 1, samples[-1].number))
    pictures = [sample.picture for sample in samples]
    inside = np.linspace(1, len(pictures) - 2, N_FRAMES).round().astype(int).tolist()
    pixels = thumbnails([pictures[at] for at in inside], detector.backbone.side)
    (probabilities,) = detector.name(*detector.backbone(pixels[None]))
    named = name_transition(pictures, probabilities, confidence)
    return Detection(named.name, start_s, end_s, confidence, named.nearest)
