"""Ranking the true transitions under a researcher's own method."""

from collections.abc import Sequence

import numpy as np

from core.analysis.detection.naming import OTHER
from core.common.cache import Cache
from core.edit.plan import Clip
from core.edit.timeline import native_fps
from core.edit.transitions.catalog import CUT
from core.media.probe import probe
from core.media.source import to_seconds
from core.model.features.edges import Measures
from core.recommend.methods import JoinContext, Method, ask_method
from core.training.data.corpus import EditedVideo
from core.training.data.decoding import shot_frames
from core.training.data.examples import Windows
from core.training.data.frame_store import FrameStore
from core.training.evaluation.ranks import Ranked


def rank_own(
    name: str,
    method: Method,
    windows: Windows,
    store: FrameStore,
    classes: Sequence[str],
    *,
    forced: bool,
) -> Ranked:
    """Score the classes with a method, at the joins where `ranks.rank` scores a network.

    Classes that the method does not score share the last places, and a score for "cut" is not
    ranked. The method is given its own earlier choices, or the true ones if `forced`.
    """
    found = []
    for video, (edit, labels) in enumerate(zip(windows.edits, windows.classes, strict=True)):
        shots, measured = _shots(edit), store.plain_features(edit).measured
        earlier: list[str] = []
        for at, (mark, label) in enumerate(zip(edit.joins, labels, strict=True)):
            before, after = shots[at : at + 2]
            if label not in range(len(classes)) or not (before and after):
                earlier.append(CUT if mark.name == CUT else OTHER)
                continue
            tail, head = (
                Measures(*measured[at, 1].tolist()),
                Measures(*measured[at + 1, 0].tolist()),
            )
            join = JoinContext(before, after, tail, head, tuple(earlier), len(labels), edit.style)
            choice, scores = ask_method(name, method, join)
            found.append((video, label, [scores.get(kind, -np.inf) for kind in classes]))
            earlier.append(mark.name if forced else choice)
    return Ranked(*map(np.array, zip(*found, strict=True)))


def _shots(edit: EditedVideo) -> list[Clip | None]:
    """Return the part of each shot that shows no transition, or None if it has no such frame."""
    source = probe(edit.path, Cache.default())
    fps = native_fps(source)
    return [
        Clip(edit.path, to_seconds(each.start, fps), to_seconds(each.stop, fps)) if each else None
        for each in shot_frames(edit, source)
    ]
