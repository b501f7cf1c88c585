"""Where the product keeps things, and how it writes a file without ever leaving half of one."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import InputError, OutputError

PARTIAL = ".partial"


def home() -> Path:
    if named := os.environ.get("VTRANS4STYLE_HOME"):
        return Path(named).expanduser()
    from platformdirs import user_data_path

    return user_data_path("vtrans4style", appauthor=False)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds, and vanishes if not."""
    scratch = _scratch(path)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    """Text is UTF-8. A file name in it that is not valid Unicode becomes the escape for it."""
    with replacing(path) as scratch:
        if isinstance(content, str):
            scratch.write_text(content, encoding="utf-8", errors="backslashreplace")
        else:
            scratch.write_bytes(content)


def read_limited(path: Path, kind: str, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(f"is not a {kind}: it is past the limit of {limit // 10**6} MB")
    return data


def read_text(path: Path, kind: str, limit: int) -> str:
    data = read_limited(path, kind, limit)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"is an office document; save the {kind} as UTF-8 text")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise InputError(f"is not UTF-8 text; save the {kind} as UTF-8") from error


def check_new_folder(path: Path, kind: str) -> None:
    """Refuse, before the work is done, a folder that holds something or cannot be made."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise OutputError(f"{path}: already exists; a {kind} is never overwritten")
    nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise OutputError(f"{path}: cannot be made, because {nearest} is not a writable folder")


@contextmanager
def new_folder(path: Path, kind: str) -> Iterator[Path]:
    """Like `replacing`, for a folder that must be new or empty."""
    check_new_folder(path, kind)
    path = path.resolve()
    scratch = _scratch(path)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if path.exists():  # it may be a mount, or someone's working folder
            check_new_folder(path, kind)
            for each in sorted(scratch.iterdir()):
                shutil.move(each, path)
        else:
            scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _scratch(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}{PARTIAL}")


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
