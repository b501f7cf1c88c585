"""Restyling in one call."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from core.analysis.detection.detect import Detection, detect
from core.common.arguments import public
from core.common.cache import Cache
from core.common.errors import MediaError
from core.common.parallel import Progress
from core.edit.plan import Clip, Join, Plan, trim_to_pictures
from core.edit.timeline import Timeline, build_timeline, native_fps, open_timeline, shot_of
from core.edit.transitions.catalog import CUT
from core.media.probe import probe
from core.media.source import Source, to_seconds
from core.model.manifest import STARTER, read_manifest
from core.model.styles import find_style
from core.recommend.pipeline import recommend
from core.recommend.settings import Settings

_MARGIN = 0.15  # of a transition's length, since its faint first and last frames can be missed
_MARGIN_S = 0.06
_COVER = 0.6  # a new transition lasts at least this share of the gap, so that no shot seems to stop
_LONGEST_S = 1.5
_SHORTEST_S = 0.14  # any less looks like a fault, so it becomes a cut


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
    clips = split_into_shots(path, probe(path, cache), joins)
    if not keep_length:
        clips = list(map(trim_to_pictures, clips))
    plan = recommend(clips, style, strength=strength, variety=variety, model=model)
    return overlap_shots(fit_to_gaps(open_timeline(plan, cache))).plan


def split_into_shots(name: Path, source: Source, joins: Sequence[Detection]) -> list[Clip]:
    """The shots of a video, as clips called `name` that follow each other without a gap."""
    fps = native_fps(source)
    count = round(source.duration * fps)
    pictures, first = [], 0
    for join in joins:
        frames = join.frames(fps)
        margin = round(_MARGIN * len(frames) + _MARGIN_S * fps) if frames else 1
        pictures.append(range(first, frames.start - margin))
        first = frames.stop + margin
    pictures = [frames for frames in (*pictures, range(first, count)) if frames]
    if len(pictures) < 2:
        raise MediaError(source.path, "has no cut or transition, so there is nothing to restyle")
    meets = [(a.stop + b.start) // 2 for a, b in pairwise(pictures)]
    seconds = partial(to_seconds, fps=fps)
    return [
        Clip(name, seconds(start), seconds(end), seconds(shown.start), seconds(shown.stop))
        for start, end, shown in zip([0, *meets], [*meets, count], pictures, strict=True)
    ]


def fit_to_gaps(timeline: Timeline) -> Timeline:
    """Fit the recommended lengths to the old transitions and to the shortest shots."""
    clips, joins = timeline.plan.clips, []
    for before, join, after in zip(clips, timeline.plan.transitions, clips[1:], strict=False):
        if join.duration_s and not join.pinned:
            if join.shortened_from_s and join.duration_s < _SHORTEST_S:
                join = Join(
                    CUT, None, join.shortened_from_s, False, join.measured, join.alternatives
                )
            elif _meet(before, after):
                gap = trim_to_pictures(after).start_s - (trim_to_pictures(before).end_s or 0)
                least = to_seconds(
                    round(min(_COVER * gap, _LONGEST_S) * timeline.fps), timeline.fps
                )
                join = replace(join, duration_s=max(join.duration_s or 0, least))
        joins.append(join)
    return build_timeline(replace(timeline.plan, transitions=tuple(joins)), timeline.shots)


def overlap_shots(timeline: Timeline) -> Timeline:
    """Where two clips meet in their file, lengthen them by as much as their transition takes."""
    clips, fps = list(timeline.plan.clips), timeline.fps
    for at, overlap in enumerate(timeline.overlaps):
        before, after = clips[at : at + 2]
        if _meet(*timeline.plan.clips[at : at + 2]):
            middle = round(after.start_s * fps)
            clips[at] = replace(before, end_s=to_seconds(middle + overlap - overlap // 2, fps))
            clips[at + 1] = replace(after, start_s=to_seconds(middle - overlap // 2, fps))
    shots = [shot_of(clip, shot.source) for clip, shot in zip(clips, timeline.shots, strict=True)]
    return build_timeline(replace(timeline.plan, clips=tuple(clips)), shots)


def abut_shots(timeline: Timeline) -> Plan:
    """The opposite of `unbroken`, so that a saved plan's transitions can be changed again."""
    clips, fps = list(timeline.plan.clips), timeline.fps
    for at, overlap in enumerate(timeline.overlaps):
        before, after = clips[at : at + 2]
        if timeline.continues_previous(at + 1) and None not in (
            before.picture_end_s,
            after.picture_start_s,
        ):
            middle = to_seconds(round(after.start_s * fps) + overlap // 2, fps)
            clips[at : at + 2] = replace(before, end_s=middle), replace(after, start_s=middle)
    return replace(timeline.plan, clips=tuple(clips))


def _meet(before: Clip, after: Clip) -> bool:
    """Whether they are neighbouring shots of one video, as `split` made them."""
    shots = before.path == after.path and None not in (before.picture_end_s, after.picture_start_s)
    return shots and abs((before.end_s or 0) - after.start_s) < 1e-4
