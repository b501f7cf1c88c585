"""Finding the cuts and transitions of a finished video, and naming each."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.analysis.detection.frames import FrameObserver, ScoredFrame, read_frames, score_frames
from core.analysis.detection.spans import Span, find_spans, split_stream
from core.common.arguments import public
from core.common.cache import Cache, Producer
from core.common.errors import ModelError
from core.common.files import file_digest
from core.common.parallel import Progress
from core.edit.timeline import native_fps, whole_video
from core.edit.transitions.catalog import CUT, NAMES
from core.media.probe import probe
from core.media.source import Shot, Source, to_seconds
from core.model.features.edges import N_FRAMES, thumbnails
from core.model.inference import read_model
from core.model.manifest import STARTER, read_manifest
from core.model.runtime import Graph, require_graphs
from core.model.weights import only, read_weights

_JOINS = Producer("joins", 1)

OTHER = "other"

DETECTOR_WEIGHTS, DETECTOR_VERSION = "detector.safetensors", "1"

_NEAR = 0.5  # probability


@dataclass(frozen=True)
class Detection:
    """`start_s` is the time of its first frame, and `end_s` that of the next shot's first.

    For a cut they are equal.
    """

    name: str  # a transition, "cut", or "other" if none of the 30 is near
    start_s: float
    end_s: float
    confidence: float  # that there is a join here, from 0 to 1
    nearest: str  # the most similar kind, however far it is

    def frames(self, fps: Fraction) -> range:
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
        score=Graph("score_boundaries", only(weights, "scorer"), None, folder),
        name=Graph("name_transition", only(weights, "namer"), None, folder),
    )
    return detector, metadata.get("backbone", "")


@public
def detect(
    video: str | Path, *, model: str | Path | None = None, progress: Progress | None = None
) -> list[Detection]:
    """The cuts and transitions of a finished video, in order.

    Raises:
        Error: if the video or the model cannot be used.
    """
    cache = Cache.default()
    source = whole_video(probe(Path(video), cache)).source
    return find_joins(source, open_detector(Path(model or STARTER)), cache, progress)


def find_joins(
    source: Source, detector: Detector, cache: Cache, progress: Progress | None = None
) -> list[Detection]:
    def scan() -> object:
        return list(map(astuple, scan_joins(whole_video(source), detector, progress)))

    found = cache.remember_json((_JOINS, source.digest, detector.identity), scan)
    return [Detection(*fields) for fields in found]


def scan_joins(
    shot: Shot, detector: Detector, progress: Progress | None, watcher: FrameObserver | None = None
) -> list[Detection]:
    """Their times count from the start of `shot`."""
    fps = native_fps(shot.source)
    return [
        _describe(frames, span, fps, detector)
        for frames in split_stream(
            score_frames(read_frames(shot, fps, progress, watcher), detector.score)
        )
        for span in find_spans(frames)
    ]


def _describe(
    frames: Sequence[ScoredFrame], span: Span, fps: Fraction, detector: Detector
) -> Detection:
    if span.start == span.end:
        first = end = frames[span.start].look.jump
        name = nearest = CUT
    else:
        first, end = frames[span.start - 1].look.number + 1, frames[span.end].look.number
        name, nearest = _name(frames[span.start : span.end], detector)
    start_s, end_s = (to_seconds(number, fps) for number in (first, end))
    return Detection(name, start_s, end_s, round(span.confidence, 3), nearest)


def _name(frames: Sequence[ScoredFrame], detector: Detector) -> tuple[str, str]:
    """Its name, which may be OTHER, and the nearest of our kinds."""
    places = np.linspace(0, len(frames) - 1, N_FRAMES).round().astype(int)
    pixels = thumbnails([frames[at].look.picture for at in places], detector.backbone.side)
    (odds,) = detector.name(*detector.backbone(pixels[None]))
    nearest = int(odds[: len(NAMES)].argmax())
    return NAMES[nearest] if odds[nearest] >= _NEAR else OTHER, NAMES[nearest]
