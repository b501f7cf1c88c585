"""Where the product keeps things, and how it writes a file without ever leaving half of one."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import OutputError

PARTIAL = ".partial"


def home() -> Path:
    if named := os.environ.get("VTRANS4STYLE_HOME"):
        return Path(named).expanduser()
    from platformdirs import user_data_path

    return user_data_path("vtrans4style", appauthor=False)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds, and vanishes if not."""
    scratch = path.with_name(f".{secrets.token_hex(8)}{PARTIAL}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_destination(path: Path, suffixes: tuple[str, ...], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before the work is done, a destination that would fail or destroy an input."""
    if path.is_dir():
        raise OutputError(f"{path}: is a folder; name a file in it")
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise OutputError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise OutputError(f"{path}: the folder {path.parent} is not writable")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise OutputError(f"{path}: is also an input; choose another name for the result")
