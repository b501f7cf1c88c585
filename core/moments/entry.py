"""Moments in one call. The files are checked before torch is loaded."""

from collections.abc import Sequence
from pathlib import Path

from core.arguments import public
from core.cache import Cache
from core.detect.runner import open_detector
from core.errors import InputError, MediaError
from core.media.probe import probe
from core.media.source import Shot
from core.model.manifest import STARTER
from core.moments.scores import Moment, Scores
from core.parallel import Progress, in_parts
from core.plan.fitting import Room, share_out
from core.plan.timeline import whole_video

_USUAL_OVERLAP_S = 0.7


@public
def moments(
    video: str | Path,
    *,
    seconds: float = 3,
    scorer: str | Path | None = None,
    model: str | Path | None = None,
    progress: Progress | None = None,
) -> list[Moment]:
    """A clip's stretches of `seconds`, best first. None spans a cut or overlaps another.

    Raises:
        Error: if the clip cannot be used, or the scorer's model cannot be had.
    """
    if not 0.1 <= seconds <= 3600:
        raise InputError(f"a moment lasts from 0.1 to 3600 s, not {seconds:g}")
    if (source := probe(Path(video), Cache.default())).kind == "photo":
        raise MediaError(source.path, "is a photo, so all its moments are alike")
    (scores,) = score_shots([whole_video(source)], scorer, model, progress)
    assert scores
    return scores.ranked(seconds)


def score_shots(
    shots: Sequence[Shot],
    scorer: str | Path | None,
    model: str | Path | None,
    progress: Progress | None,
) -> list[Scores | None]:
    """None for a photo. `scorer` is the folder of one that was trained on videos."""
    from core.memorability.vivit import load_scorer
    from core.moments.photo_scorer import PhotoScorer
    from core.moments.watching import Scorer, score_shot

    chosen: Scorer = load_scorer(Path(scorer)) if scorer else PhotoScorer()
    detector, cache = open_detector(Path(model or STARTER)), Cache.default()
    parts = in_parts(progress, [round(10 * shot.length) for shot in shots])
    return [
        None if shot.source.kind == "photo" else score_shot(shot, chosen, detector, cache, part)
        for shot, part in zip(shots, parts, strict=True)
    ]


def best_rooms(
    shots: Sequence[Shot], scores: Sequence[Scores | None], length_s: float
) -> list[Room]:
    """Around each clip's best moment, given its share of the length."""
    whole = list(map(Room.of, shots))
    most = [s.longest_s if s else r.last - r.first for s, r in zip(scores, whole, strict=True)]
    shares = share_out(length_s + _USUAL_OVERLAP_S * (len(shots) - 1), most)
    return [s.best(n) if s else room for s, n, room in zip(scores, shares, whole, strict=True)]
