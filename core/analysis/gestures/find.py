"""The public functions that find gestures and learn new ones."""

from collections.abc import Iterable
from pathlib import Path

from core.analysis.gestures.recogniser import BUILT_IN, NONE, Gesture
from core.analysis.gestures.skeleton import Skeleton, read_skeleton
from core.analysis.gestures.taught import (
    MAX_EXAMPLE_S,
    example_of,
    gesture_path,
    match,
    taught_gestures,
    to_json,
)
from core.common.arguments import public
from core.common.cache import Cache
from core.common.documents import at
from core.common.errors import InputError, MediaError, OutputError
from core.common.files import write_atomic
from core.common.names import clean_name
from core.common.parallel import Progress, split_progress
from core.edit.timeline import whole_video
from core.media.probe import probe
from core.media.source import Shot


@public
def gestures(video: str | Path, *, progress: Progress | None = None) -> list[Gesture]:
    """Find the built-in and taught gestures that the main person in a video makes.

    Args:
        video: The video file.
        progress: Called with the number of frames tracked and the number to track.

    Returns:
        The gestures, in order. The list is empty if nobody is in the video.

    Raises:
        Error: if the video cannot be used, or the pose estimator is not available.
    """
    return find_gestures(skeleton_of(Path(video), progress))


def skeleton_of(video: Path, progress: Progress | None = None) -> Skeleton:
    """Track the main person's joints through a whole video."""
    return read_skeleton(_whole(video), Cache.default(), progress)


def find_gestures(skeleton: Skeleton) -> list[Gesture]:
    """Find the taught and built-in gestures in a skeleton, in order.

    Where two overlap, a taught one wins, and then the more confident one.
    """
    if not skeleton.stretches():
        return []
    from core.analysis.gestures.recogniser import recognise

    taught = [each for pair in taught_gestures().items() for each in match(skeleton, *pair)]
    kept: list[Gesture] = []
    for group in (taught, recognise(skeleton)):
        for each in sorted(group, key=lambda gesture: -gesture.confidence):
            shared = (min(each.end_s, k.end_s) - max(each.start_s, k.start_s) for k in kept)
            if max(shared, default=0) < 0.25 * (each.end_s - each.start_s):
                kept.append(each)
    return sorted(kept, key=lambda gesture: gesture.start_s)


@public
def learn_gesture(
    name: str,
    videos: Iterable[str | Path],
    *,
    replace: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Learn a new gesture from example clips, and save it in the home folder.

    Args:
        name: The gesture's name, which must not be that of a built-in gesture.
        videos: Clips of at most 10 seconds that each show the gesture once.
        replace: Replace a taught gesture of the same name.
        progress: Called with the amount of work done and the total.

    Returns:
        The gesture's file, which can be shared.

    Raises:
        Error: if the name is taken, or a clip cannot be used or shows no clear arm movement.
    """
    path = gesture_path(clean_name(name, "gesture"))
    if path.stem in (*BUILT_IN, NONE):
        raise InputError(f"{path.stem} is a built-in gesture; choose another name")
    if path.exists() and not replace:
        raise OutputError(f"{path}: already exists; choose another name, or ask to replace it")
    shots = [_whole(Path(v)) for v in ([videos] if isinstance(videos, str | Path) else videos)]
    if not shots:
        raise InputError("give at least one clip of the gesture")
    for shot in (shot for shot in shots if shot.length > MAX_EXAMPLE_S):
        raise MediaError(shot.source.path, f"is past {MAX_EXAMPLE_S} s; trim it to the one move")
    examples = []
    for shot, part in zip(shots, split_progress(progress, [100] * len(shots)), strict=True):
        with at(str(shot.source.path)):
            examples.append(example_of(read_skeleton(shot, Cache.default(), part)))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, to_json(examples))
    return path


def _whole(video: Path) -> Shot:
    if (source := probe(video, Cache.default())).kind == "photo":
        raise MediaError(video, "is a photo, so nobody moves in it")
    return whole_video(source)
