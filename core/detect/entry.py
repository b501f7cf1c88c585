"""Detecting in one call."""

from pathlib import Path

from core.arguments import public
from core.cache import Cache
from core.detect.finder import find_joins
from core.detect.findings import Detection
from core.detect.runner import open_detector
from core.media.probe import probe
from core.model.manifest import STARTER
from core.parallel import Progress
from core.plan.timeline import whole_video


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
