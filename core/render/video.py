"""Rendering a plan: encoding its segments, then muxing their packets into an MP4."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from core.common.arguments import public
from core.common.cache import Cache
from core.common.destinations import VIDEO, Destination
from core.common.errors import OutputError
from core.common.files import atomic_path
from core.common.parallel import Progress
from core.edit.output_format import limit_short_side
from core.edit.plan import Plan
from core.edit.timeline import Timeline, open_timeline
from core.media.sound import SAMPLE_RATE
from core.render import encoder, soundtrack
from core.render.copying import CopiedRange, find_copyable_ranges
from core.render.encoder import Encoding
from core.render.segments import Segment
from core.render.soundtrack import Soundtrack
from core.render.workers import Workers

Writer = Callable[[Path], AbstractContextManager[Path]]  # an atomic writer, such as `atomic_path`
_PREVIEW_SIDE = 360


@public
def render(
    plan: Plan,
    output: str | Path,
    *,
    preview: bool = False,
    copy: bool = False,
    force: bool = False,
    progress: Progress | None = None,
    cache: Cache | None = None,
) -> Plan:
    """Render a plan to an MP4 file.

    Args:
        plan: The edit to render.
        output: The file to write, ending in .mp4, .m4v or .mov. It is written atomically.
        preview: Render faster, with a short side of at most 360 pixels and the same timing.
        copy: Away from the joins, copy the packets of clips that already match the output instead
            of re-encoding them.
        force: Replace `output` even if it is not an earlier, unchanged render. An input file is
            never replaced.
        progress: Called often with the number of frames encoded and the number to encode. It may
            raise an exception to cancel the render.
        cache: Where to keep encoded segments for later renders. Defaults to the user's cache.

    Returns:
        The plan as rendered, with every default filled in and every length in whole frames.

    Raises:
        Error: if an argument is invalid, a clip or the music cannot be used, or the video cannot be
            written.
    """
    destination = Destination(Path(output), VIDEO, plan.files, force=force)
    timeline = open_timeline(plan, cache := cache or Cache.default())
    render_versions(
        {destination.path: timeline},
        cache,
        preview=preview,
        progress=progress,
        copy=copy,
        writer=lambda _: destination.writing(),
    )
    return timeline.plan


def render_versions(
    versions: Mapping[Path, Timeline],
    cache: Cache,
    *,
    preview: bool = False,
    progress: Progress | None = None,
    copy: bool = False,
    writer: Writer = atomic_path,
) -> None:
    """Render timelines that differ only in their transitions' names, each to its own path.

    They share their decoding and their soundtrack.
    """
    timelines = list(versions.values())
    encoding = choose_encoding(timelines[0], preview=preview)
    copied = (
        find_copyable_ranges(timelines[0]) if copy and encoding.size == timelines[0].size else []
    )
    workers = Workers(timelines, encoding, cache, [part.frames for part in copied])
    sound, sets = (
        Soundtrack(timelines[0], cache),
        encoder.parameter_sets(encoding) if copied else b"",
    )

    def pictures(segments: list[Segment]) -> Iterator["av.Packet[Any]"]:
        parts: list[CopiedRange | Segment] = [*copied, *segments]
        for part in sorted(parts, key=lambda each: each.frames.start):
            if isinstance(part, CopiedRange):
                yield from part.packets()
            else:
                yield from encoder.packets(workers.piece(part), part.frames.start, sets)

    try:
        workers.prepare(sound, progress or (lambda done, total: None))
        for output, segments in zip(versions, workers.segments, strict=True):
            write_mp4(output, encoding, pictures(segments), sound.packets(), writer)
    finally:
        cache.trim()


def choose_encoding(timeline: Timeline, *, preview: bool) -> Encoding:
    """Return the encoder settings for a full render, or for a smaller and faster preview."""
    if preview:
        return Encoding(
            limit_short_side(timeline.size, _PREVIEW_SIDE), timeline.fps, "superfast", 24
        )
    return Encoding(timeline.size, timeline.fps)


def write_mp4(
    path: Path,
    encoding: Encoding,
    pictures: Iterable["av.Packet[Any]"],
    sound: Iterable["av.Packet[Any]"] | None = None,
    writer: Writer = atomic_path,
) -> None:
    """Mux encoded video packets and optional audio packets into an MP4, atomically."""

    def stamped(
        packets: Iterable["av.Packet[Any]"], stream: Any, time_base: Fraction
    ) -> Iterator[tuple[float, "av.Packet[Any]"]]:
        for packet in packets:
            packet.stream, packet.time_base = stream, time_base
            yield (packet.dts or 0) * float(time_base), packet

    # Edit lists count in the movie's time scale, and the default milliseconds would round them.
    options = {"movflags": "+faststart", "movie_timescale": str(SAMPLE_RATE)}
    try:
        with writer(path) as scratch, av.open(f"file:{scratch}", "w", "mp4", options) as file:
            # These encoders get no frames. They supply the headers that the pieces share.
            video = file.add_stream(encoder.CODEC, encoding.fps)
            assert isinstance(video, av.VideoStream)
            encoding.configure(video.codec_context)
            tracks = [stamped(pictures, video, 1 / encoding.fps)]
            if sound is not None:
                audio = file.add_stream(soundtrack.CODEC, SAMPLE_RATE)
                assert isinstance(audio, av.AudioStream)
                soundtrack.configure(audio.codec_context)
                tracks.append(stamped(sound, audio, Fraction(1, SAMPLE_RATE)))
            for _, packet in heapq.merge(*tracks, key=lambda timed: timed[0]):
                file.mux_one(packet)
    except av.FFmpegError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror}") from error
