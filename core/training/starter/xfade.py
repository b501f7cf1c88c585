"""FFmpeg's xfade transitions, which keep the detector from overfitting to our own."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

import av
import av.filter

from core.media.colour import planes
from core.media.picture import Picture

_WAYS = "left", "right", "up", "down"
_CORNERS = "tl", "tr", "bl", "br"
_BANDS = "hl", "hr", "vu", "vd"

# The effects that are trained on, each with the kind of ours that it looks like.
NEAREST_CLASS: dict[str, str | None] = {
    **dict.fromkeys(("fade", "fadefast", "fadeslow"), "mix"),
    "fadeblack": "black_fade",
    "fadewhite": "white_flash",
    "radial": "clock_wipe",
    "circleopen": "circle_1",
    "circleclose": "circle_2",
    "zoomin": "pull_in",
    "hblur": "blur",
    "vertopen": "open",
    "horzopen": "open",
    "squeezeh": "squeeze",
    "squeezev": "squeeze",
    **{f"{band}slice": "blinds" for band in _BANDS},
    **{f"{kind}{way}": "gradient_wipe" for kind in ("smooth", "wipe") for way in _WAYS},
    **{f"{kind}{way}": way for kind in ("slide", "cover") for way in ("left", "right", "down")},
    **dict.fromkeys(("slideup", "coverup", "vertclose", "horzclose")),
    "dissolve": "mix",
}
# Whole families are kept out of training, to judge how an effect that is new is handled.
EFFECTS = {
    "train": tuple(NEAREST_CLASS),
    "validation": (*(f"wipe{corner}" for corner in _CORNERS), "circlecrop"),
    "test": (
        *(f"diag{corner}" for corner in _CORNERS),
        *(f"{band}wind" for band in _BANDS),
        *(f"reveal{way}" for way in _WAYS),
        *("pixelize", "distance", "rectcrop", "fadegrays"),
    ),
}


def xfade(effect: str, outgoing: Sequence[Picture], incoming: Sequence[Picture]) -> list[Picture]:
    """Render an xfade effect with as many pictures as each input, leaving out the unmixed ends."""
    size, count, tick = outgoing[0].size, len(outgoing), Fraction(1, 25)
    graph = av.filter.Graph()
    graph.threads = 1
    layout = f"video_size={size[0]}x{size[1]}:pix_fmt=yuv420p:time_base={tick}:frame_rate=25"
    inputs = [graph.add("buffer", layout) for _ in range(2)]
    mixer = graph.add("xfade", f"transition={effect}:duration={float((count + 1) * tick)}")
    sink = graph.add("buffersink")
    for pad, source in enumerate(inputs):
        source.link_to(mixer, 0, pad)
    graph.link_nodes(mixer, graph.add("format", "yuv420p"), sink).configure()
    for source, pictures in zip(inputs, (outgoing, incoming), strict=True):
        for number, picture in enumerate([pictures[0], *pictures, pictures[-1]]):
            frame = av.VideoFrame(*size, "yuv420p")
            planes(frame).paste(picture)
            frame.pts, frame.time_base = number, tick
            source.push(frame)
        source.push(None)
    mixed = []
    with suppress(av.EOFError):
        while isinstance(pulled := sink.pull(), av.VideoFrame):
            mixed.append(planes(pulled))
    return mixed[1 : count + 1]
