"""Probing a video by scanning its packets, since headers are often missing or wrong."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from core.common.errors import MediaError
from core.common.limits import MAX_VIDEO_PIXELS
from core.media.container import container_crop, ends_in_mid_part, is_fragmented, open_container
from core.media.packets import PacketSummary, is_too_damaged, read_packets
from core.media.sound_tracks import with_sound
from core.media.source import Source, nearest_rate

_CLOCK_JUMP_S = 10  # FFmpeg's own threshold for a break in a broadcast stream's clock
_DECLARES_LENGTH = ("matroska,webm", "flv", "asf", "mxf")
_STILLS_RATIO = 10  # a track with this many times fewer frames than another is not the video
_NARRATION_S = 1.95  # 2 s less packet rounding; a shorter overhang is only a recorder stopping late


def probe_video(path: Path) -> Source:
    """Describe a video file. Raises MediaError if it is damaged or unsupported."""
    try:
        container = open_container(path)
    except av.FFmpegError as error:
        with path.open("rb") as file:
            head = file.read(12)
        if head[4:8] == b"ftyp" or head[:4] == b"\x1aE\xdf\xa3" or head[8:] == b"AVI ":
            raise MediaError(path, "is truncated or damaged: its index is missing") from error
        raise MediaError(path, "is not a video or image in a known format") from error
    try:
        with container:
            return _probe(path, container)
    except av.FFmpegError as error:
        raise MediaError(path, f"is truncated or damaged ({error.strerror})") from error


def _probe(path: Path, container: InputContainer) -> Source:
    candidates = _video_streams(path, container)
    summaries = read_packets(container)
    _check_size(path, stream := _main_video(candidates, summaries))
    packets, interrupted = (
        summaries[stream.index],
        _was_interrupted(path, container, stream, summaries),
    )
    lost = (*packets.lost, *([] if packets.truncated_at is None else [packets.truncated_at]))
    if is_too_damaged(len(packets.lost), packets.count):
        count = f"{len(packets.lost)} of its {packets.count} frames"
        raise MediaError(path, f"is damaged: {count} cannot be read")
    frames, starts_damaged = _first_frames(path, stream.index, lost)
    if not frames:
        raise MediaError(path, "is truncated or damaged: no frame can be decoded")

    first, time_base = frames[0], _exact(stream.time_base) or Fraction(1)
    timed = first.pts is not None and _has_usable_timestamps(container, stream, packets)
    fps = _typical_rate(stream, packets.pts if timed else packets.dts)
    # A broadcast starts at its first decodable frame. Other files keep the time of lost frames.
    keeps_start = timed and starts_damaged and Flags.ts_discont not in Flags(container.format.flags)
    origin = (min(packets.pts) if keeps_start else first.pts or 0) * time_base
    if timed:
        end, held = packets.last
        duration = end * time_base + (held * time_base or 1 / fps) - origin
    else:
        duration = packets.count / fps
    interlaced = any(frame.interlaced_frame for frame in frames)
    if interlaced and fps > 45:  # camcorders store each field as a packet
        fps /= 2

    pixel_aspect = _exact(stream.sample_aspect_ratio) or Fraction(1)
    orientation = _orientation(first)
    crop = container_crop(path, stream, (first.width, first.height))
    width, height = crop[2:] if crop else (first.width, first.height)
    size = round(width * pixel_aspect), height
    source = Source(
        path,
        "video",
        size[::-1] if orientation[0] else size,
        duration,
        fps,
        video_stream=stream.index,
        origin=origin,
        keyframes=tuple(sorted(packets.keyframes)) if timed else (),
        steady=packets.longest_gap * time_base * fps <= 2,
        time_base=time_base,
        pixel_aspect=pixel_aspect,
        orientation=orientation,
        interlaced=interlaced,
        crop=crop or (),
        lost=lost,
    )
    source = with_sound(source, container)
    source = _extend_to_sound(source, [summaries[index] for index in source.audio_streams])
    faults = _damage_warnings(source, stream, packets, interrupted=interrupted)
    return replace(source, notes=(*source.notes, *faults))


def _video_streams(path: Path, container: InputContainer) -> list[av.VideoStream]:
    streams = [s for s in container.streams.video if Disposition.attached_pic not in s.disposition]
    if not streams:
        raise MediaError(path, "has no video" + (", only sound" if container.streams.audio else ""))
    streams = [s for s in streams if s.codec_context is not None]
    if not streams:
        raise MediaError(path, "its video codec is not supported; convert it to H.264")
    _check_size(path, min(streams, key=_pixels))
    return streams


def _pixels(stream: av.VideoStream) -> int:
    return stream.cctx.width * stream.cctx.height


def _check_size(path: Path, stream: av.VideoStream) -> None:
    if _pixels(stream) > MAX_VIDEO_PIXELS:
        raise MediaError(path, f"is {stream.cctx.width}x{stream.cctx.height}, past the limit of 8K")


def _main_video(streams: list[av.VideoStream], packets: dict[int, PacketSummary]) -> av.VideoStream:
    """Choose the video stream, skipping tracks of a few stills such as motion photos have."""
    most = max(packets[stream.index].count for stream in streams)
    moving = [s for s in streams if packets[s.index].count * _STILLS_RATIO >= most]
    return max(moving, key=lambda s: (Disposition.default in s.disposition, _pixels(s)))


def _was_interrupted(
    path: Path,
    container: InputContainer,
    stream: av.VideoStream,
    summaries: dict[int, PacketSummary],
) -> bool:
    """Return whether the file is a recording that was interrupted before it was finalised.

    Raises:
        MediaError: if it was finalised, but this copy is truncated.
    """
    name = container.format.name
    is_mp4 = name.startswith("mov")
    if is_mp4 and is_fragmented(path):
        return ends_in_mid_part(path, name) or _index_overruns(path, stream)
    if _is_truncated(path, container, stream, summaries):
        raise MediaError(path, "is truncated: it ends before the length that it declares")
    if is_mp4 or (name in _DECLARES_LENGTH and container.duration):
        return False
    return ends_in_mid_part(path, name) or any(
        each.truncated_at is not None for each in summaries.values()
    )


def _index_overruns(path: Path, stream: av.VideoStream) -> bool:
    """Return whether the index points past the end of the file."""
    entries = stream.index_entries
    return bool(len(entries)) and entries[-1].pos + entries[-1].size > path.stat().st_size


def _is_truncated(
    path: Path,
    container: InputContainer,
    stream: av.VideoStream,
    summaries: dict[int, PacketSummary],
) -> bool:
    packets = summaries[stream.index]
    if container.format.name == "avi":  # its header counts ticks of the time base
        return max(packets.dts, default=0) + 3 * packets.longest_gap < stream.frames
    if container.format.name in _DECLARES_LENGTH:
        slack_s = max(0.25, 2 * packets.longest_gap * float(stream.time_base or 0))
        end_s = max(0, *(each.end_s for each in summaries.values()))
        return end_s + slack_s < (container.duration or 0) / av.time_base
    return _index_overruns(path, stream)


def _first_frames(
    path: Path, index: int, lost: tuple[int, ...]
) -> tuple[list[av.VideoFrame], bool]:
    """Decode up to two frames, and return them with whether an earlier packet was unreadable."""
    frames: list[Any] = []
    failed = False
    with open_container(path) as container:
        for packet in container.demux(container.streams[index]):
            try:
                frames += [] if packet.pos in lost else packet.decode()
                failed |= packet.pos in lost
            except av.InvalidDataError:
                failed = True
            if len(frames) >= 2:
                break
    return frames[:2], failed


def _extend_to_sound(source: Source, sounds: list[PacketSummary]) -> Source:
    """Extend a source to cover sound that runs well beyond its pictures.

    Screen recorders write no frames while the screen is still.
    """
    before = after = 0.0
    for sound in sounds:
        if source.keyframes:
            before = max(before, source.origin - sound.start_s)
            after = max(after, sound.end_s - source.origin - source.duration)
        else:
            after = max(after, sound.total_s - source.duration)
    lead, tail = (
        round(seconds * source.fps) / source.fps if seconds >= _NARRATION_S else Fraction(0)
        for seconds in (before, after)
    )
    if not lead + tail:
        return source
    origin, duration = source.origin - lead, lead + source.duration + tail
    return replace(source, origin=origin, duration=duration, steady=False, held=True)


def _damage_warnings(
    source: Source, stream: av.VideoStream, packets: PacketSummary, *, interrupted: bool
) -> Iterator[str]:
    """Yield warnings about unreadable frames and an interrupted recording."""
    if packets.lost:
        times = (
            max(Fraction(0), pts * source.time_base - source.origin)
            for pts in packets.lost.values()
        )
        first, *more = dict.fromkeys(f"{float(time):.1f} s" for time in sorted(times))
        where = f"from {first} to {more[-1]}" if more else f"at {first}"
        count = "a frame" if len(packets.lost) == 1 else f"{len(packets.lost)} frames"
        outcome = "the picture before is held"
        # The index can mark an unreadable packet as a keyframe, on which later frames depend.
        if any(entry.is_keyframe and entry.pos in packets.lost for entry in stream.index_entries):
            later = (key for key in source.keyframes if key > max(packets.lost.values()))
            end = next((key * source.time_base - source.origin for key in later), source.duration)
            outcome = f"the picture is held or spoiled until {float(end):.1f} s"
        yield f"has {count} that cannot be read, {where}; {outcome}"
    if interrupted:
        yield f"stops suddenly at {float(source.duration):.1f} s; whatever came later is missing"


def _has_usable_timestamps(
    container: InputContainer, stream: av.VideoStream, packets: PacketSummary
) -> bool:
    flags = Flags(container.format.flags)
    if not packets.keyframes or Flags.no_timestamps in flags:
        return False
    if container.format.name == "avi":  # it stores no presentation times for reordered frames
        return not stream.codec_context.has_b_frames
    if container.format.name == "mpeg" and np.unique(np.diff(sorted(packets.pts))).size > 1:
        return False  # it stamps only some frames, and the times guessed for the rest can slip
    if Flags.ts_discont in flags:  # recordings joined end to end restart their clocks
        steps = np.diff(packets.dts) * float(stream.time_base or 0)
        return bool(((steps > -0.2) & (steps < _CLOCK_JUMP_S)).all())
    return True


def _typical_rate(stream: av.VideoStream, times: list[int]) -> Fraction:
    """Estimate the frame rate from the typical interval between timestamps."""
    steps = np.diff(np.unique(times))
    if not steps.size or not stream.time_base:
        return _exact(stream.guessed_rate) or Fraction(30)
    median = np.sort(steps)[steps.size // 2]
    steps = steps[np.abs(steps - median) <= median / 2]
    measured = Fraction(steps.size, int(steps.sum())) / stream.time_base
    if steps.min() == steps.max() and measured.denominator in (1, 2, 1001):
        return measured
    # Rounded timestamps cannot tell 29.97 from 30, but the header can.
    declared = _exact(stream.average_rate)
    return nearest_rate(declared if declared and abs(declared / measured - 1) < 0.005 else measured)


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Read the display matrix, which front cameras also use to mirror the picture."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


def _exact(ratio: av.AVRational | None) -> Fraction:
    """Convert one of FFmpeg's ratios, which may be unset or infinite. Those become 0."""
    return Fraction(ratio.num, ratio.den) if ratio else Fraction(0)
