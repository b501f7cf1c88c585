"""Learning a style in one call."""

from collections.abc import Iterable
from pathlib import Path

from core.arguments import public
from core.cache import Cache
from core.detect.entry import detect
from core.errors import InputError, OutputError
from core.files import write_whole
from core.media.probe import probe
from core.model.manifest import STARTER, read_manifest
from core.parallel import Progress, in_parts
from core.plan.timeline import whole_video
from core.styles.learned import learn
from core.styles.shelf import learned_paths, style_path


@public
def learn_style(
    name: str,
    videos: Iterable[str | Path],
    *,
    replace: bool = False,
    model: str | Path | None = None,
    progress: Progress | None = None,
) -> Path:
    """Make a named style from the joins of finished videos. Returns its file, which can be shared.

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
    for video, part in zip(paths, in_parts(progress, lengths), strict=True):
        joins += detect(video, model=model, progress=part)
    if not joins:
        named = ", ".join(map(str, paths))
        raise InputError(f"{named}: no cut or transition was found, so there is no style to learn")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, learn(name, joins).to_json())
    return path
