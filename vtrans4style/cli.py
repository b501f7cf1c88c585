"""The command line: how it starts and ends. `grammar` reads it, and `commands` does the work."""

import gc
import os
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from core.errors import Error
from vtrans4style.grammar import build_parser


def program() -> int:
    """`main` as a process of its own. Loading and unloading torch is largely garbage collection."""
    if sys.argv[1:2] not in (["demo"], ["annotate"]):  # these run for weeks
        gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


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
