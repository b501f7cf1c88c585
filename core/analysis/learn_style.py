"""Learning a style from the transitions of finished videos."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median

from core.analysis.detection.detect import Detection, detect
from core.analysis.detection.naming import OTHER
from core.common.arguments import public
from core.common.cache import Cache
from core.common.errors import InputError, OutputError
from core.common.files import write_atomic
from core.common.parallel import Progress, split_progress
from core.edit.timeline import whole_video
from core.edit.transitions.catalog import CUT
from core.media.probe import probe
from core.model.manifest import STARTER, read_manifest
from core.model.styles import (
    _LONGEST_S,
    _SHORTEST_S,
    LearnedStyle,
    TransitionUsage,
    learned_paths,
    style_path,
)


@public
def learn_style(
    name: str,
    videos: Iterable[str | Path],
    *,
    replace: bool = False,
    model: str | Path | None = None,
    progress: Progress | None = None,
) -> Path:
    """Learn a style from the joins of finished videos, and save it in the home folder.

    Args:
        name: The style's name, which must not be that of one of the model's own styles.
        videos: The finished videos to learn from.
        replace: Replace a learned style of the same name.
        model: The folder of the model whose detector is used. Defaults to the starter model.
        progress: Called with the amount of work done and the total.

    Returns:
        The style's file, which can be shared.

    Raises:
        Error: if the name is taken, a video cannot be used, or none has a cut or a transition.
    """
    path = style_path(name)
    if path.stem in (style.name.lower() for style in read_manifest(Path(model or STARTER)).styles):
        raise InputError(f"{path.stem} is one of the model's own styles; choose another name")
    path = learned_paths().get(path.stem, path)
    if path.exists() and not replace:
        raise OutputError(f"{path}: already exists; choose another name, or ask to replace it")
    paths = [Path(videos)] if isinstance(videos, str | Path) else list(map(Path, videos))
    lengths = [round(whole_video(probe(video, Cache.default())).length * 10) for video in paths]
    joins = []
    for video, part in zip(paths, split_progress(progress, lengths), strict=True):
        joins += detect(video, model=model, progress=part)
    if not joins:
        named = ", ".join(map(str, paths))
        raise InputError(f"{named}: no cut or transition was found, so there is no style to learn")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, style_from_joins(name, joins).to_json())
    return path


def style_from_joins(name: str, joins: Sequence[Detection]) -> LearnedStyle:
    """Build a style from the count and median duration of each kind of join.

    An effect that is none of the 30 counts as a dissolve. Its nearest kind is often unlike it.
    """
    lengths: dict[str, list[float]] = {}
    for join in joins:
        kind = "mix" if join.name == OTHER else join.name
        lengths.setdefault(kind, []).append(join.end_s - join.start_s)
    mix = [
        TransitionUsage(
            kind,
            len(each),
            None if kind == CUT else round(min(_LONGEST_S, max(_SHORTEST_S, median(each))), 2),
        )
        for kind, each in lengths.items()
    ]
    return LearnedStyle(name, tuple(sorted(mix, key=lambda usage: (-usage.uses, usage.name))))
