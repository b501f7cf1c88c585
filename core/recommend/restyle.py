"""Replacing the transitions of a finished video."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from core.analysis.detection.detect import Detection, detect
from core.analysis.detection.naming import OTHER, SURE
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
_USUAL_MOST_S = 1.2
_SHORTEST_S = 0.14  # any less looks like a fault, so it becomes a cut


@public
def restyle(
    video: str | Path,
    style: str | Path | None = None,
    *,
    strength: float = Settings.strength,
    variety: float = Settings.variety,
    cuts: float | None = None,
    keep_length: bool = True,
    model: str | Path | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Split a finished video into its shots, and recommend new transitions between them.

    Args:
        video: The finished video.
        style: The name of a style, or the path of a style file. With None, the model is not
            steered.
        strength: How much the style counts against what suits the footage, from 0 to 10.
        variety: How much repeats are avoided, from 0 (two kinds) to 1 (none within
            seven joins).
        cuts: The share of the joins that are plain cuts, as for `recommend`.
        keep_length: Keep the video's length, and leave its sound untouched. Otherwise the shots
            close up, and their sound is crossfaded.
        model: The folder of a trained model. Defaults to the starter model.
        progress: Called with the number of frames searched for joins and the number to search.

    Returns:
        A plan whose clips are the video's shots, without the frames of the old transitions.

    Raises:
        Error: if an argument, the video or the model cannot be used, or the video is one shot.
    """
    path, cache = Path(video), Cache.default()
    # Bad options are refused before the video is decoded.
    Settings(find_style(style, read_manifest(Path(model or STARTER))), strength, variety, cuts=cuts)
    joins = detect(path, model=model, progress=progress)
    clips = split_into_shots(path, probe(path, cache), joins)
    if not keep_length:
        clips = list(map(trim_to_pictures, clips))
    plan = recommend(clips, style, strength=strength, variety=variety, cuts=cuts, model=model)
    return overlap_shots(fit_to_gaps(open_timeline(plan, cache))).plan


def split_into_shots(name: Path, source: Source, joins: Sequence[Detection]) -> list[Clip]:
    """Return a video's shots as clips with the path `name`, with no gaps between them."""
    fps = native_fps(source)
    count = round(source.duration * fps)
    pictures, first = [], 0
    for join in joins:
        frames = join.frames(fps)
        if _is_doubtful(join):  # its pictures may be a shot's own, so they are kept
            continue
        margin = round(_MARGIN * len(frames) + _MARGIN_S * fps) if frames else 1
        pictures.append(range(first, frames.start - margin))
        first = frames.stop + margin
    pictures = [frames for frames in (*pictures, range(first, count)) if frames]
    if len(pictures) < 2:
        raise MediaError(source.path, "has no cut or transition, so there is nothing to restyle")
    boundaries = [(a.stop + b.start) // 2 for a, b in pairwise(pictures)]
    seconds = partial(to_seconds, fps=fps)
    return [
        Clip(name, seconds(start), seconds(end), seconds(shown.start), seconds(shown.stop))
        for start, end, shown in zip([0, *boundaries], [*boundaries, count], pictures, strict=True)
    ]


def _is_doubtful(join: Detection) -> bool:
    """Return whether a finding may well be a movement within one shot.

    That takes two of three signs: a low confidence, no name, and a length unusual for a transition.
    """
    signs = join.confidence < SURE, join.name == OTHER, join.end_s - join.start_s > _USUAL_MOST_S
    return sum(signs) >= 2


def fit_to_gaps(timeline: Timeline) -> Timeline:
    """Fit the recommended lengths to the old transitions and to the shortest shots."""
    clips, joins = timeline.plan.clips, []
    for before, join, after in zip(clips, timeline.plan.transitions, clips[1:], strict=False):
        if join.duration_s and not join.pinned:
            if join.shortened_from_s and join.duration_s < _SHORTEST_S:
                join = Join(
                    CUT, None, join.shortened_from_s, False, join.measured, join.alternatives
                )
            elif _are_adjacent(before, after):
                gap = trim_to_pictures(after).start_s - (trim_to_pictures(before).end_s or 0)
                least = to_seconds(
                    round(min(_COVER * gap, _LONGEST_S) * timeline.fps), timeline.fps
                )
                join = replace(join, duration_s=max(join.duration_s or 0, least))
        joins.append(join)
    return build_timeline(replace(timeline.plan, transitions=tuple(joins)), timeline.shots)


def overlap_shots(timeline: Timeline) -> Timeline:
    """Extend clips that are adjacent in their file by the length of the transition between them."""
    clips, fps = list(timeline.plan.clips), timeline.fps
    for at, overlap in enumerate(timeline.overlaps):
        before, after = clips[at : at + 2]
        if _are_adjacent(*timeline.plan.clips[at : at + 2]):
            middle = round(after.start_s * fps)
            clips[at] = replace(before, end_s=to_seconds(middle + overlap - overlap // 2, fps))
            clips[at + 1] = replace(after, start_s=to_seconds(middle - overlap // 2, fps))
    shots = [shot_of(clip, shot.source) for clip, shot in zip(clips, timeline.shots, strict=True)]
    return build_timeline(replace(timeline.plan, clips=tuple(clips)), shots)


def abut_shots(timeline: Timeline) -> Plan:
    """Undo `overlap_shots`, so that a saved plan's transitions can be changed again."""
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


def _are_adjacent(before: Clip, after: Clip) -> bool:
    """Return whether two clips are adjacent shots of one video, as from `split_into_shots`."""
    shots = before.path == after.path and None not in (before.picture_end_s, after.picture_start_s)
    return shots and abs((before.end_s or 0) - after.start_s) < 1e-4
