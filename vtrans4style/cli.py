"""The command line: its grammar, and how it ends. `commands` does the work."""

import argparse
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from core.errors import Error
from core.recommend.settings import MAX_STRENGTH, PRESETS, Settings
from vtrans4style import __version__, commands


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = list(sys.argv[1:] if argv is None else argv)
    if not arguments:
        parser.print_help(sys.stderr)
        return 2
    # A shell's `*.mp4` can hold a name such as -intro.mp4, which is a file and not an option.
    arguments = [f"./{a}" if re.match(r"-.*\.", a) and os.path.isfile(a) else a for a in arguments]  # noqa: PTH113
    options, rest = parser.parse_known_args(arguments)
    if hasattr(options, "clips") and not any(word.startswith("-") for word in rest):
        options.clips += map(Path, rest)  # clips may also come after an option
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    for name in ("SIGTERM", "SIGHUP"):  # clean up as after Ctrl-C, unless under nohup
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("vtrans4style: stopped", file=sys.stderr)
        return 130
    except BrokenPipeError:  # whoever read the results, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Error, OSError) as error:
        print(f"vtrans4style: {error}", file=sys.stderr)
        return 1
    return 0


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vtrans4style",
        description="Recommend video transitions in a production style, and render the video.",
        epilog="Example: vtrans4style make a.mp4 b.mov c.jpg --style vlog -o trip.mp4",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        name = run.__name__.replace("_", "-")
        sub = choices.add_parser(name, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        return sub

    make = command(commands.make)
    _add_recommending(make)
    _add_rendering(make)

    recommend = command(commands.recommend)
    _add_recommending(recommend)
    _add_output(recommend, "PLAN.json", "the plan (default: standard output)", required=False)

    render = command(commands.render)
    render.add_argument("plan", type=Path, metavar="PLAN.json")
    _add_rendering(render)

    export = command(commands.export)
    export.add_argument("plan", type=Path, metavar="PLAN.json")
    _add_output(export, "OUT.otio", "ending in .otio, .xml or .edl")

    detect = command(commands.detect)
    detect.add_argument("video", type=Path, metavar="VIDEO")
    detect.add_argument("--json", action="store_true", help="print a list of objects")
    _add_model(detect)

    restyle = command(commands.restyle)
    restyle.add_argument("video", type=Path, metavar="VIDEO")
    _add_styling(restyle)
    restyle.add_argument(
        "--tight", action="store_true", help="let the shots close up, which shortens the video"
    )
    _add_rendering(restyle)
    for each in (make, restyle):
        each.add_argument("--plan", type=Path, metavar="PLAN.json", help="also save the plan")

    learn = command(commands.learn_style)
    learn.add_argument("name", metavar="NAME")
    learn.add_argument("clips", nargs="+", type=Path, metavar="VIDEO", help="the references")
    learn.add_argument("--replace", action="store_true", help="replace a style of the same name")
    _add_model(learn)

    command(commands.transitions)
    _add_model(command(commands.styles))

    demo = command(commands.demo)
    demo.add_argument("--port", type=_port, help="default: the first free one from 7860")
    demo.add_argument("--no-browser", action="store_true", help="do not open a browser")
    demo.add_argument("--examples", type=Path, metavar="DIR", help="a folder of your own examples")
    _add_model(demo)

    for run, what in (
        (commands.build_starter, "a new folder for the model"),
        (commands.build_detector, "the folder of a model that has no detector"),
    ):
        build = command(run)
        build.add_argument(
            "footage", type=Path, metavar="FOOTAGE", help="a folder of videos and photos"
        )
        _add_output(build, "DIR", what)
    return parser


def _add_recommending(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("clips", nargs="+", type=Path, metavar="CLIP", help="videos and photos, in order")
    _add_styling(parser)
    add("--preset", choices=PRESETS, default=Settings.preset, help="`paper` steers for 5,000 steps")
    add("--size", type=_size, metavar="WxH", help="such as 1280x720 (default: as the clips)")
    add("--shape", metavar="W:H", help="16:9, 9:16 or 1:1, at the clips' resolution")
    add("--fps", metavar="N", help="such as 30 or 30000/1001 (default: as the clips)")


def _add_styling(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--style",
        metavar="NAME",
        help="from `vtrans4style styles`, or a style file (default: not steered)",
    )
    add(
        "--strength",
        type=float,
        default=Settings.strength,
        help=f"how hard the style pulls, from 0 to {MAX_STRENGTH} (default: %(default)s)",
    )
    add(
        "--variety",
        type=float,
        default=Settings.variety,
        help="from 0, any repeat, to 1, none within seven joins (default: %(default)s)",
    )
    _add_model(parser)


def _add_rendering(parser: argparse.ArgumentParser) -> None:
    _add_output(parser, "OUT.mp4", "the video")
    parser.add_argument("--preview", action="store_true", help="quicker, at 360p")


def _add_output(
    parser: argparse.ArgumentParser, name: str, what: str, *, required: bool = True
) -> None:
    parser.add_argument("-o", "--output", type=Path, required=required, metavar=name, help=what)


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="DIR", help="default: the starter model")


def _size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*(\d+)\s*[xX\u00d7]\s*(\d+)\s*", text):
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError(f"expected a size such as 1280x720, not {text!r}")


def _port(text: str) -> int:
    if text.isdecimal() and 0 < int(text) < 2**16:
        return int(text)
    raise argparse.ArgumentTypeError(f"expected a port from 1 to 65535, not {text!r}")
