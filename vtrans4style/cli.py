"""The command line's entry point. `parser` defines the arguments, and `commands` does the work."""

import gc
import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from core.common.errors import Error
from core.common.extras import require_training
from vtrans4style.commands import editing, labelling, studies, training
from vtrans4style.parser import Run, build_parser


def program() -> int:
    """Run `main` as a whole process, skipping the slow garbage collection at exit."""
    try:
        return main()
    finally:
        if "onnx" not in sys.modules:  # which would list what was not collected as leaks
            gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, or else in `sys.argv`, and return the exit status."""
    _configure_output()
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
    if argv is None:
        _tune_process(options.run)
    try:
        if options.run.__module__ == training.__name__:
            require_training("this command")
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


def _configure_output() -> None:
    """Make standard output escape characters that its encoding lacks, instead of raising."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        is_utf8 = sys.stdout.encoding.lower() == "utf-8"
        sys.stdout.reconfigure(errors="surrogateescape" if is_utf8 else "backslashreplace")


def _tune_process(run: Run) -> None:
    """Set garbage collection and OpenMP threading for the command that is about to run."""
    if run in (editing.demo, labelling.annotate, studies.study_serve):  # these run for weeks
        return
    gc.set_threshold(200_000)
    if run.__module__ == training.__name__:
        # torch's idle threads spin by default, which is ten times slower on a busy machine.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    else:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # the work is already spread over the cores
