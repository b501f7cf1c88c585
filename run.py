"""Run the demo, the tests or the checks, first making an environment for them in .venv.

usage: python3 run.py demo|test|check [ARGUMENT...]
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = (ROOT / ".python-version").read_text().strip()
ENVIRONMENT = ROOT / ".venv"
BIN = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

TASKS = {
    "demo": [["vtrans4style", "demo"]],
    "test": [["pytest"]],
    "check": [["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"], ["mypy"]],
}


def install(target: str) -> None:
    """Install once, and again whenever the list of dependencies changes."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + f"{ROOT} {target}".encode()
    stamp = ENVIRONMENT / hashlib.sha256(wanted).hexdigest()
    if not stamp.exists():
        print("Installing into .venv. The first time takes a while.", file=sys.stderr)
        if not (BIN / "pip").exists():
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        pip = [str(BIN / "python"), "-m", "pip", "install", "--disable-pip-version-check", "-q"]
        # Where OpenTimelineIO is built from source, it would look for a Python of its own.
        build = {"CMAKE_ARGS": f"-DPYTHON_EXECUTABLE={BIN / 'python'}", **os.environ}
        # Compiling only what is imported is quicker, where Python may save the result.
        lazily = [] if sys.dont_write_bytecode else ["--no-compile"]
        subprocess.run([*pip, *lazily, "-e", target], cwd=ROOT, env=build, check=True)
        stamp.touch()


def main(task: str = "", *arguments: str) -> int | str:
    if sys.version_info < (3, 12):  # noqa: UP036 (this file must explain itself to older ones)
        return "vtrans4style needs Python 3.12 or later."
    if task not in TASKS:
        return __doc__
    if sys.version_info[:2] > tuple(map(int, PYTHON.split("."))):
        if not (python := shutil.which(f"python{PYTHON}")):
            return f"vtrans4style needs Python {PYTHON}: ONNX Runtime has no build for a later one."
        if os.name != "nt":
            os.execv(python, [python, __file__, task, *arguments])
        return subprocess.run([python, __file__, task, *arguments]).returncode
    try:
        install("." if task == "demo" else ".[dev]")
        for program, *options in TASKS[task]:
            command = [str(BIN / program), *options, *arguments]
            if task == "demo" and os.name != "nt":  # so that stopping this process stops the server
                os.execv(command[0], command)
            subprocess.run(command, cwd=None if task == "demo" else ROOT, check=True)
    except subprocess.CalledProcessError as error:
        return error.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
