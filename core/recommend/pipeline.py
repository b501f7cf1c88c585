"""Recommending in one call. The arguments and clips are checked before any long work."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

from core.analysis.beats import track_beats
from core.analysis.moments.find import score_shots
from core.common.arguments import public
from core.common.arrays import Size
from core.common.cache import Cache
from core.common.documents import at
from core.common.errors import InputError, unknown
from core.common.parallel import Progress
from core.edit.output_format import SHAPES, choose_size
from core.edit.plan import Clip, Music, Output, Plan, check_clip_count
from core.edit.plan_file import read_rate
from core.edit.timeline import TrimRange, open_shots
from core.media.music import open_track
from core.model.features.extract import extract_all_features
from core.model.inference import open_model
from core.model.manifest import STARTER, read_manifest
from core.model.styles import find_style
from core.recommend.joins import recommend_for
from core.recommend.settings import Settings
from core.recommend.timing import Timing, best_trim_ranges, check_length, with_music_features


@public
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
    fps: float | Fraction | str | None = None,
    length_s: float | None = None,
    scorer: str | Path | None = None,
    music: str | Path | Music | None = None,
    gesture_effects: bool = False,
    gesture_joins: bool = False,
    model: str | Path | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Choose a transition for each join of `clips`, which are in order.

    `style` is a name, or the path of a style file. The same input always gives the same plan.
    `length_s` keeps the best moment of each clip, and `music` moves the joins onto its beats.

    Raises:
        Error: if an argument, a clip or the model cannot be used.
    """
    if isinstance(clips, str | Path):
        clips = [clips]
    chosen = [clip if isinstance(clip, Clip) else Clip(Path(clip)) for clip in clips]
    check_clip_count(len(chosen))
    width, height = size or (None, None)
    with at("fps"):
        rate = None if fps is None else read_rate(str(fps))
    output = Output(width, height, rate)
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
    timing = _timing(length_s, music, len(shots), cache)
    trim_ranges, untrimmed = list(map(TrimRange.of, shots)), shots
    if length_s is not None:
        trim_ranges = best_trim_ranges(
            shots, score_shots(shots, scorer, folder, progress), length_s
        )
    loaded, rough = open_model(folder), timing.rough_cut(chosen, shots, trim_ranges, output)
    if timing.trims:
        chosen, shots, output = list(rough.plan.clips), list(rough.shots), rough.plan.output
    is_slow = length_s or gesture_effects or gesture_joins  # and so has the progress to itself
    features = extract_all_features(shots, loaded.extractor, cache, None if is_slow else progress)
    if loaded.extractor.uses_audio:
        features = with_music_features(features, rough)
    pins = {}
    if gesture_effects or gesture_joins:
        from core.recommend.gesture_effects import apply_gestures

        staged = apply_gestures(chosen, shots, untrimmed, cache, progress)
        chosen = [each.clip for each in staged] if gesture_effects else chosen
        pins = {n: each.join for n, each in enumerate(staged[:-1]) if gesture_joins and each.join}
    found = recommend_for(chosen, shots, features, loaded, settings, output, pins)
    return timing.apply(found.timeline, trim_ranges).plan


def _timing(
    length_s: float | None, music: str | Path | Music | None, n_clips: int, cache: Cache
) -> Timing:
    if length_s is not None:
        check_length(length_s, n_clips)
    if music is None:
        return Timing(length_s)
    music = music if isinstance(music, Music) else Music(Path(music))
    track = open_track(music.path, cache)
    return Timing(length_s, music, track, track_beats(track, cache))
