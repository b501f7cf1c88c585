"""Plans and transitions as MoviePy clips, drawn by the renderer's own code."""

import math
import tempfile
import threading
from functools import cache

import cv2
import numpy as np

from core.common.arguments import public
from core.common.arrays import Array, Size
from core.common.cache import Cache
from core.common.errors import InputError
from core.common.extras import install_command
from core.edit.plan import Join, Plan
from core.edit.timeline import Timeline, open_timeline, requested_seconds
from core.edit.transitions.catalog import TRANSITIONS
from core.media.picture import Picture, fill, fitted_size
from core.media.sound import SAMPLE_RATE
from core.render.compositor import Compositor
from core.render.soundtrack import mix

try:
    from moviepy import AudioClip, CompositeAudioClip, VideoClip
except ModuleNotFoundError as error:
    raise ImportError(
        f"this needs MoviePy. Install it with: {install_command('moviepy')}"
    ) from error


@public
def to_moviepy(plan: Plan) -> VideoClip:
    """Convert a plan to a MoviePy clip.

    Args:
        plan: The edit to convert.

    Returns:
        A clip with the plan's video and sound. Frames are drawn when MoviePy asks for them. Close
            it to release the source files.

    Raises:
        Error: if `plan` is not a Plan, or one of its clips or its music cannot be used.
    """
    timeline = open_timeline(plan, Cache.default())
    compositor, lock = Compositor(timeline, timeline.size), threading.Lock()

    def frame(time: float) -> Array:
        number = min(timeline.n_frames - 1, max(0, math.floor(time * timeline.fps + 1e-5)))
        with lock:
            return compositor.picture(number).to_rgb()

    # MoviePy rounds duration * fps down, so a slightly low float would lose a frame.
    clip = VideoClip(frame, duration=timeline.seconds + 1e-9).with_fps(float(timeline.fps))
    clip.audio = _soundtrack(timeline)
    clip.close = compositor.close
    return clip


def _soundtrack(timeline: Timeline) -> AudioClip:
    @cache
    def samples() -> Array:
        """Mix the sound on first use into a mapped file, since MoviePy may ask for any part."""
        with tempfile.TemporaryFile() as file:
            for block in mix(timeline):
                file.write(block.T.astype(np.float32).tobytes())
            file.flush()
            return np.memmap(file, np.float32, "r").reshape(-1, 2)

    def sound(times: Array) -> Array:
        positions = np.asarray(times) * SAMPLE_RATE
        index = np.floor(positions).astype(int)
        before, after = (samples().take(index + step, axis=0, mode="clip") for step in (0, 1))
        interpolated: Array = before + (after - before) * (positions - index)[..., None]
        return interpolated

    clip = AudioClip(duration=timeline.seconds, fps=SAMPLE_RATE)
    clip.frame_function, clip.nchannels = sound, 2
    return clip


@public
def join_moviepy(
    first: VideoClip, second: VideoClip, name: str, duration_s: float | None = None
) -> VideoClip:
    """Join two MoviePy clips with a transition, crossfading their sound.

    Args:
        first: The outgoing clip, which sets the size of the result.
        second: The incoming clip. If its aspect ratio differs, it is shown on a blurred fill.
        name: The name of a transition, or "cut".
        duration_s: How long the clips overlap, in seconds. Defaults to the transition's own
            duration. A cut has no overlap.

    Returns:
        A clip as long as the two together, less their overlap. Masked areas are black.

    Raises:
        InputError: if the name is unknown, the duration is invalid, or a clip is shorter than the
            transition or has no duration.
    """
    overlap = requested_seconds(Join(name, duration_s))
    for clip in (first, second):
        if clip.duration is None or clip.duration < overlap:
            raise InputError(f"each clip needs a duration of at least the {overlap:g} s of {name}")
    start, (width, height) = first.duration - overlap, first.size
    size = width + width % 2, height + height % 2

    def frame(time: float) -> Array:
        if time < start:
            return _over_black(first, time)
        incoming = _over_black(second, time - start)
        if time >= first.duration and incoming.shape[:2] == (height, width):
            return incoming
        picture = _picture(incoming, size)
        if time < first.duration:
            outgoing = _picture(_over_black(first, time), size)
            picture = TRANSITIONS[name].draw(outgoing, picture, (time - start) / overlap)
        return picture.to_rgb()[:height, :width]

    joined = VideoClip(frame, duration=start + second.duration)
    joined.fps = max(getattr(clip, "fps", None) or 0 for clip in (first, second)) or None
    sounds = []
    if first.audio:
        sounds.append(_faded(first.audio, first.duration, overlap))
    if second.audio:
        sounds.append(_faded(second.audio, 0, overlap).with_start(start))
    if sounds:
        joined.audio = CompositeAudioClip(sounds).with_duration(joined.duration)
    return joined


def _over_black(clip: VideoClip, time: float) -> Array:
    rgb = np.asarray(clip.get_frame(time))
    return (
        rgb if clip.mask is None else (rgb * clip.mask.get_frame(time)[..., None]).astype(rgb.dtype)
    )


def _picture(rgb: Array, size: Size) -> Picture:
    rgb = rgb.clip(0, 255).astype(np.uint8)
    rgb = cv2.copyMakeBorder(rgb, 0, len(rgb) % 2, 0, rgb.shape[1] % 2, cv2.BORDER_REPLICATE)
    picture = Picture.from_rgb(rgb)
    return fill(picture.resized(fitted_size(picture.size, size)), size)


def _faded(sound: AudioClip, silent_at: float, seconds: float) -> AudioClip:
    """Apply the renderer's equal-power fade, lasting `seconds` and silent at `silent_at`."""

    def gain(times: Array) -> Array:
        along = np.minimum(1, np.abs(np.asarray(times) - silent_at) / seconds)
        return np.asarray(np.sin(np.pi / 2 * along))[..., None]

    return sound.transform(lambda get, times: get(times) * gain(times)) if seconds else sound
