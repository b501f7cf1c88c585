"""Decoding a video's frames by time."""

from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import chain

import av
import av.filter
import cv2
from av.video.reformatter import VideoReformatter

from core.common.arrays import Array, Size
from core.common.errors import MediaError
from core.media.colour import is_native, planes, to_picture
from core.media.container import open_container
from core.media.packets import is_too_damaged
from core.media.picture import Picture, fill, fitted_size
from core.media.source import Source, warn_once

TimedFrame = tuple[Fraction, av.VideoFrame]


def last_keyframe(source: Source, time: Fraction) -> Fraction:
    """Return the time of the keyframe from which decoding must start in order to show `time`."""
    index = bisect_right(source.keyframes, (time + source.origin) / source.time_base) - 1
    return source.keyframes[index] * source.time_base - source.origin if index > 0 else Fraction(0)


class VideoReader:
    """A random-access video decoder that is fastest when read forwards.

    It seeks when time goes backwards, or when seeking is quicker than decoding.
    """

    def __init__(self, source: Source, size: Size, threads: int, rough: bool) -> None:
        self._rough = rough
        self._source = source
        self._size = size
        self._threads = threads
        self._scaler = VideoReformatter()
        self._frames: Generator[TimedFrame, None, None] | None = None
        self._current: TimedFrame | None = None
        self._next: TimedFrame | None = None
        self._picture: Picture | None = None
        self._wanted = Fraction(0)
        self._warned = False
        self._failed: set[tuple[int | None, int | None]] = set()  # see `_skip_packet`

    def at(self, time: Fraction) -> Picture:
        """Return the picture on screen at `time`, in seconds."""
        went_back, self._wanted = time < self._wanted, time
        try:
            if (
                self._frames is None
                or went_back
                or (self._next and last_keyframe(self._source, time) > self._next[0])
            ):
                self.close()
                self._frames = self._decode_from(last_keyframe(self._source, time))
                self._next = next(self._frames, None)
            while self._next and (self._next[0] <= time or self._current is None):
                self._current, self._next = self._next, next(self._frames, None)
                self._picture = None
            if self._current is None:
                raise MediaError(self._source.path, f"is damaged near {float(time):.1f} s")
            self._picture = self._picture or self._convert(self._current[1])
        except av.FFmpegError as error:
            cause = f"cannot be decoded near {float(time):.1f} s ({error.strerror})"
            raise MediaError(self._source.path, cause) from error
        return self._picture

    def close(self) -> None:
        if self._frames:
            self._frames.close()
        self._frames = self._current = self._next = self._picture = None

    def _decode_from(self, keyframe: Fraction) -> Generator[TimedFrame, None, None]:
        # Formats with no index can seek past the target, so retry from further back.
        for lead in (0, 1, 4, 16, keyframe):
            frames = self._decode(keyframe - lead, keyframe)
            first = next(frames, None)
            if keyframe <= lead or (first and first[0] <= keyframe):
                timed = chain([first] if first else [], frames)
                filters = _filters(self._source)
                yield from _filtered(timed, filters) if filters else timed
                return

    def _decode(self, target: Fraction, keyframe: Fraction) -> Iterator[TimedFrame]:
        source = self._source
        with open_container(source.path) as container:
            stream = container.streams[source.video_stream]
            assert isinstance(stream, av.VideoStream)
            decoder = _decoder(stream, self._threads)
            if target > 0:
                container.seek(int((target + source.origin) / source.time_base), stream=stream)
            started, count, time = target <= 0, 0, keyframe
            lost, group = set(source.lost), None
            for packet in container.demux(stream):
                if source.keyframes and packet.pts is not None:
                    due = packet.pts * source.time_base - source.origin
                    started = started or (packet.is_keyframe and due >= keyframe)
                    # A frame that is already past is only worth decoding if others refer to it.
                    past = (
                        due + 3 / source.fps < min(self._wanted, source.duration)
                        and not source.interlaced
                    )
                    decoder.skip_frame = "NONREF" if past and source.steady else "DEFAULT"
                if not started:
                    continue
                group = packet.pos if packet.is_keyframe else group
                try:
                    frames = [] if packet.pos in lost else decoder.decode(packet)
                except av.InvalidDataError:
                    self._skip_packet(group, packet.pos, time)
                    frames, count = [], count + 1
                for frame in frames:
                    if not source.keyframes:
                        time = count / source.fps
                    elif frame.pts is None:
                        time += 1 / source.fps
                    else:
                        time = frame.pts * source.time_base - source.origin
                    count += 1
                    if time >= keyframe:
                        if frame.is_corrupt:
                            self._warn_of_damage(time)
                        yield time, frame

    def _skip_packet(self, group: int | None, offset: int | None, time: Fraction) -> None:
        """Skip a packet that fails to decode, or raise MediaError if too many have failed.

        The previous picture is held in its place. A packet is identified by its byte offset and
        that of its keyframe. One bad keyframe can break its whole group of pictures, so the worst
        group is not counted.
        """
        source = self._source
        self._failed.add((group, offset))
        worst = max(Counter(group for group, _ in self._failed).values())
        if is_too_damaged(len(self._failed) - worst, float(source.duration * source.fps)):
            raise MediaError(
                source.path, f"is damaged: many frames near {float(time):.1f} s cannot be read"
            )
        self._warn_of_damage(time)

    def _warn_of_damage(self, time: Fraction) -> None:
        if not (self._warned or self._source.lost):  # probing has already reported those
            self._warned = True
            warn_once(
                self._source.path,
                f"is damaged near {float(time):.1f} s; what can be read of it is used",
            )

    def _convert(self, frame: av.VideoFrame) -> Picture:
        # Screen and call recordings change size part-way, so each frame is fitted afresh.
        transposed = self._source.orientation[0]
        shape = float(frame.width * self._source.pixel_aspect), float(frame.height)
        size = fitted_size(shape[::-1] if transposed else shape, self._size)
        size = size[::-1] if transposed else size
        if self._rough and frame.width >= 2 * size[0] and is_native(frame):
            picture = planes(frame).resized(size)
        else:
            picture = to_picture(frame, size, self._scaler)
        return fill(picture.map(self._orient), self._size)

    def _orient(self, plane: Array) -> Array:
        transposed, flip_x, flip_y = self._source.orientation
        if transposed:
            plane = cv2.transpose(plane)
        if flip_x or flip_y:
            plane = cv2.flip(plane, -1 if flip_x and flip_y else int(flip_x))
        return plane


def _decoder(stream: av.VideoStream, threads: int) -> av.VideoCodecContext:
    decoder = stream.codec_context
    if {key.lower(): value for key, value in stream.metadata.items()}.get("alpha_mode") == "1":
        # Only libvpx reads WebM's transparency.
        name = "libvpx" if decoder.name == "vp8" else "libvpx-vp9"
        libvpx = av.CodecContext.create(name, "r")
        assert isinstance(libvpx, av.VideoCodecContext)
        libvpx.colorspace, libvpx.color_range = decoder.colorspace, decoder.color_range
        decoder = libvpx
    decoder.thread_type = "AUTO"
    decoder.thread_count = threads
    return decoder


def _filters(source: Source) -> list[tuple[str, str]]:
    filters = [("bwdif", "mode=send_frame:deint=interlaced")] * source.interlaced
    if source.crop:
        filters.append(("crop", "x={}:y={}:w={}:h={}:exact=1".format(*source.crop)))
    return filters


def _filtered(frames: Iterator[TimedFrame], filters: list[tuple[str, str]]) -> Iterator[TimedFrame]:
    graph = None
    times: deque[Fraction] = deque()
    for timed in chain(frames, [None]):
        if timed:
            times.append(timed[0])
            if graph is None:
                graph = av.filter.Graph()
                graph.link_nodes(
                    graph.add_buffer(
                        width=timed[1].width,
                        height=timed[1].height,
                        format=timed[1].format,
                        time_base=Fraction(1, 1000),
                    ),
                    *(graph.add(*each) for each in filters),
                    graph.add("buffersink"),
                ).configure()
        if graph is None:
            return
        graph.vpush(timed[1] if timed else None)
        while times:
            try:
                frame = graph.vpull()
            except (av.BlockingIOError, av.EOFError):
                break
            yield times.popleft(), frame
