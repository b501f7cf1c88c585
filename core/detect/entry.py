"""Detecting in one call. The file is checked before torch is loaded."""

from pathlib import Path

from core.cache import Cache
from core.detect.findings import Detection
from core.media.probe import probe
from core.model.manifest import STARTER, read_manifest
from core.parallel import Progress
from core.plan.timeline import whole_video


def detect(
    video: str | Path, *, model: str | Path | None = None, progress: Progress | None = None
) -> list[Detection]:
    """The cuts and transitions of a finished video, in order.

    Raises:
        Error: if the video or the model cannot be used.
    """
    folder, cache = Path(model or STARTER), Cache.default()
    read_manifest(folder)
    source = whole_video(probe(Path(video), cache)).source

    from core.detect.bundle import load_detector
    from core.detect.finder import find_joins

    return find_joins(source, load_detector(folder), cache, progress)
