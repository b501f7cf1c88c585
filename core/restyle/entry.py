"""Restyling in one call."""

from pathlib import Path

from core.arguments import public
from core.cache import Cache
from core.detect.entry import detect
from core.media.probe import probe
from core.model.manifest import STARTER, read_manifest
from core.parallel import Progress
from core.plan.timeline import lay_out
from core.plan.values import Plan
from core.recommend.entry import recommend
from core.recommend.settings import Settings
from core.restyle.shots import split, suit_gaps, tight, unbroken
from core.styles.shelf import find_style


@public
def restyle(
    video: str | Path,
    style: str | Path | None = None,
    *,
    strength: float = Settings.strength,
    variety: float = Settings.variety,
    keep_length: bool = True,
    model: str | Path | None = None,
    progress: Progress | None = None,
) -> Plan:
    """A plan that joins a finished video's shots anew, without its old transitions.

    With `keep_length`, the video lasts as long as it did and its sound runs on untouched.
    Otherwise the shots close up, and their sound is crossfaded.

    Raises:
        Error: if an argument, the video or the model cannot be used, or the video is one shot.
    """
    path, cache = Path(video), Cache.default()
    # Bad options are refused before the video is watched.
    Settings(find_style(style, read_manifest(Path(model or STARTER))), strength, variety)
    joins = detect(path, model=model, progress=progress)
    clips = split(path, probe(path, cache), joins)
    if not keep_length:
        clips = list(map(tight, clips))
    plan = recommend(clips, style, strength=strength, variety=variety, model=model)
    return unbroken(suit_gaps(lay_out(plan, cache))).plan
