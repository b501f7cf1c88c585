"""The public `recommend` function, which checks its arguments and clips before any slow work."""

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
from core.recommend.settings import Settings, Steering
from core.recommend.timing import Timing, best_trim_ranges, check_length, with_music_features


@public
def recommend(
    clips: Iterable[str | Path | Clip],
    style: str | Path | Iterable[float] | None = None,
    *,
    strength: float = Settings.strength,
    variety: float = Settings.variety,
    cuts: float | None = None,
    preset: str | Steering = Settings.preset,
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
    """Choose a transition for each join between clips. The same input always gives the same plan.

    Args:
        clips: At least two videos or photos, in order. Give a `Clip` to use only part of a file.
        style: The name of a style, the path of a style file, a blend such as "vlog:2,nature:1", or
            a vector in the model's embedding space. With None, the model is not steered.
        strength: How much the style counts against what suits the footage, from 0 to 10.
        variety: How many kinds of transition are used, from 0 (two) through 0.5 (three) to 1 (no
            repeat in seven).
        cuts: The share of the joins that are plain cuts, from 0 to 1. By default, as the style and
            the footage call for.
        preset: "default", "paper" for the paper's much slower 5,000 steps of steering, which
            ignores `variety`, or a `Steering` of your own.
        method: "vtrans4style", or "autotransition" for the baseline, which takes no style.
        size: The video's (width, height), in even numbers of pixels. Defaults to that of the clips.
        shape: "16:9", "9:16" or "1:1", at the clips' resolution. It cannot be given with `size`.
        fps: The frame rate, such as 30 or "30000/1001". Defaults to that of the clips.
        length_s: The video's length in seconds, reached by keeping the best moment of each clip. By
            default, the clips are kept whole.
        scorer: The folder of a scorer from `vtrans4style train-scorer`, which picks the moments for
            `length_s`. Defaults to the built-in scorer.
        music: A track to lay under the edit. If it has a clear beat, the joins move onto beats.
        gesture_effects: Draw an effect on each gesture that a person makes.
        gesture_joins: Let a gesture at the end of a clip choose the transition after it.
        model: The folder of a trained model. Defaults to the starter model.
        progress: Called with the amount of work done and the total. Each slow stage counts from the
            start again.

    Returns:
        A plan that can be edited, saved, rendered or exported.

    Raises:
        Error: if an argument, a clip, the music or the model cannot be used.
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
    chosen_style = find_style(style, read_manifest(folder))
    settings = Settings(chosen_style, strength, variety, preset, method, cuts)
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

        analysed = apply_gestures(chosen, shots, untrimmed, cache, progress)
        chosen = [each.clip for each in analysed] if gesture_effects else chosen
        pins = {n: each.join for n, each in enumerate(analysed[:-1]) if gesture_joins and each.join}
    found = recommend_for(chosen, shots, features, loaded, settings, output, cache, pins)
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
