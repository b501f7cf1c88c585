"""The options that several commands share."""

import argparse
import re
from pathlib import Path

from core.recommend.settings import MAX_STRENGTH, METHODS, PRESETS, Settings


def add_recommending(parser: argparse.ArgumentParser) -> None:
    """Add the clips, and every option that affects a recommendation."""
    add = parser.add_argument
    add("clips", nargs="+", type=Path, metavar="CLIP", help="videos and photos, in order")
    add_styling(parser)
    add("--preset", choices=PRESETS, default=Settings.preset, help="`paper` steers for 5,000 steps")
    add("--method", choices=METHODS, default=Settings.method, help="AutoTransition takes no style")
    add("--size", type=_size, metavar="WxH", help="such as 1280x720 (default: as the clips)")
    add("--shape", metavar="W:H", help="16:9, 9:16 or 1:1, at the clips' resolution")
    add("--fps", metavar="N", help="such as 30 or 30000/1001 (default: as the clips)")
    add("--length", type=float, metavar="SECONDS", help="keep the best moment of each clip")
    add_scorer(parser)
    add("--music", type=Path, metavar="FILE", help="lay it under the edit, with joins on its beats")
    add("--mute", action="store_true", help="with music, leave out the clips' own sound")
    add("--gesture-effects", action="store_true", help="add an effect to each gesture")
    add("--gesture-joins", action="store_true", help="let a clip's last gesture set its join")


def add_scorer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scorer", type=Path, metavar="DIR", help="one from `train-scorer`")


def add_styling(parser: argparse.ArgumentParser) -> None:
    """Add --style, --strength, --variety, --cuts and --model."""
    add = parser.add_argument
    add(
        "--style",
        metavar="NAME",
        help="from `vtrans4style styles`, a style file, or a blend such as vlog:2,nature:1",
    )
    add(
        "--strength",
        type=float,
        default=Settings.strength,
        help=f"how much the style counts, from 0 to {MAX_STRENGTH} (default: %(default)s)",
    )
    add(
        "--variety",
        type=float,
        default=Settings.variety,
        help="from 0, few kinds, to 1, no repeat in seven (default: %(default)s)",
    )
    add(
        "--cuts",
        type=float,
        metavar="SHARE",
        help="from 0, never a cut, to 1 (default: as the style and the footage call for)",
    )
    add_model(parser)


def add_rendering(parser: argparse.ArgumentParser) -> None:
    """Add --output, --force, --preview and --copy."""
    add_output(parser, "OUT.mp4", "the video")
    add_force(parser)
    parser.add_argument("--preview", action="store_true", help="quicker, at 360p")
    parser.add_argument("--copy", action="store_true", help="re-encode only around the joins")


def add_output(
    parser: argparse.ArgumentParser, name: str, what: str, *, required: bool = True
) -> None:
    parser.add_argument("-o", "--output", type=Path, required=required, metavar=name, help=what)


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace a file that is not an unchanged result"
    )


def add_model(parser: argparse.ArgumentParser, usual: str = "the starter model") -> None:
    parser.add_argument("--model", type=Path, metavar="DIR", help=f"default: {usual}")


def add_listening(parser: argparse.ArgumentParser, usual: int) -> None:
    """Add --port and --host for a server whose default port is `usual`."""
    parser.add_argument("--port", type=read_port, help=f"default: the first free one from {usual}")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")


def read_count(text: str) -> int:
    """Parse an argument as a whole number above 0."""
    if text.isdecimal() and int(text):
        return int(text)
    raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")


def _size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*(\d+)\s*[xX\u00d7]\s*(\d+)\s*", text):
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError(f"expected a size such as 1280x720, not {text!r}")


def read_port(text: str) -> int:
    if text.isdecimal() and 0 < int(text) < 2**16:
        return int(text)
    raise argparse.ArgumentTypeError(f"expected a port from 1 to 65535, not {text!r}")
