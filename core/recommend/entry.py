"""Recommending in one call. The arguments and clips are checked before torch is loaded."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

from core.cache import Cache
from core.errors import InputError, unknown
from core.media.picture import Size
from core.model.manifest import STARTER, read_manifest
from core.parallel import Progress
from core.plan.format import SHAPES, choose_size
from core.plan.timeline import open_shots
from core.plan.values import Clip, Output, Plan, check_clip_count
from core.recommend.settings import Settings
from core.styles.shelf import find_style


def recommend(
    clips: Iterable[str | Path | Clip],
    style: str | Path | None = None,
    *,
    strength: float = Settings.strength,
    variety: float = Settings.variety,
    preset: str = Settings.preset,
    method: str = Settings.method,
    size: Size | None = None,
    shape: str | None = None,
    fps: float | Fraction | None = None,
    model: str | Path | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Choose a transition for each join of `clips`, which are in order.

    `style` is a name, or the path of a style file. The same input always gives the same plan.

    Raises:
        Error: if an argument, a clip or the model cannot be used.
    """
    if isinstance(clips, str | Path):
        clips = [clips]
    chosen = [clip if isinstance(clip, Clip) else Clip(Path(clip)) for clip in clips]
    check_clip_count(len(chosen))
    width, height = size or (None, None)
    output = Output(width, height, None if fps is None else Fraction(fps))
    if shape and (size or shape not in SHAPES):
        raise InputError(
            "give a size or a shape, not both" if size else unknown("shape", shape, SHAPES)
        )
    folder, cache = Path(model or STARTER), Cache.default()
    settings = Settings(find_style(style, read_manifest(folder)), strength, variety, preset, method)
    shots = open_shots(chosen, cache)
    if len(shots) < 2:
        raise InputError("a transition needs two clips; give at least two")
    output = Output(*choose_size(shots, output, SHAPES.get(shape or "")), output.fps)

    from core.features.extract import extract_all
    from core.model.bundle import load_model
    from core.recommend.recommender import recommend_for

    loaded = load_model(folder)
    features = extract_all(shots, loaded.senses, cache, progress)
    return recommend_for(chosen, shots, features, loaded, settings, output).timeline.plan
