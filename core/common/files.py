"""Where the product keeps things, and how it writes a file without ever leaving half of one."""

import hashlib
import json
import os
import platform
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from core.common.errors import InputError, OutputError

PARTIAL = ".partial"
_SCRATCH = re.compile(r"\.[0-9a-f]{16}(?:-(?P<machine>\w+)-(?P<process>\d+))?\.partial")
_MACHINE = hashlib.sha256(os.fsencode(platform.node())).hexdigest()[:8]
_ABANDONED_S = 86400  # for a scratch file whose process cannot be looked up
_SAMPLE = 2**16  # bytes

Group = Literal["models", "scorers", "studies"]  # each is also a folder of a backup
_NOTES = "folders"


def home() -> Path:
    if named := os.environ.get("VTRANS4STYLE_HOME"):
        return Path(named).expanduser()
    from platformdirs import user_data_path

    return user_data_path("vtrans4style", appauthor=False)


def file_stamp(path: Path) -> str:
    """Return text that changes when the file does, without reading all of it.

    Size and modification time are not enough, since tools that rewrite a file often restore both.
    Windows and memory cards keep no time of change, so three parts of the file are hashed too.
    """
    status, digest = path.stat(), hashlib.sha256()
    with path.open("rb") as file:
        for start in (0, status.st_size // 2, max(0, status.st_size - _SAMPLE)):
            file.seek(start)
            digest.update(file.read(_SAMPLE))
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {digest.hexdigest()[:16]}"


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def naming_faults(path: Path, remedy: str = "") -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into an OutputError that names `path`."""
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{path}: cannot be written: {error.strerror or error}{remedy}"
        ) from error


@contextmanager
def scratch_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds, and vanishes if not."""
    scratch = _scratch(path)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Like `scratch_file`, but a failure to write is an OutputError.

    It is for the product's own files. One that a user names is a `Destination`.
    """
    with naming_faults(path), scratch_file(path) as scratch:
        yield scratch


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(as_bytes(content))


def as_bytes(content: str | bytes) -> bytes:
    """Encode text as UTF-8. A file name in it that is not valid Unicode becomes its escape."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def read_text(path: Path, kind: str, limit: int) -> str:
    """Read a user's file, in any form of Unicode or as Windows saves it in the West."""
    from bs4 import UnicodeDammit

    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(f"is not a {kind}: it is past the limit of {limit // 10**6} MB")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"is an office document; save the {kind} as UTF-8 text")
    if not data:
        raise InputError("is empty")
    encodings = [json.detect_encoding(data), "cp1252", "latin-1"]
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def check_new_folder(path: Path, kind: str) -> None:
    """Refuse, before the work is done, a folder that holds something or cannot be made."""
    with naming_faults(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise OutputError(f"{path}: already exists; a {kind} is never overwritten")
        nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise OutputError(f"{path}: cannot be made, because {nearest} is not a writable folder")


@contextmanager
def new_folder(path: Path, kind: str) -> Iterator[Path]:
    """Like `replacing`, for a folder that must be new or empty."""
    check_new_folder(path, kind)
    place = path.resolve()
    scratch = _scratch(place)
    clear_abandoned(place.parent)
    try:
        with naming_faults(path):
            scratch.mkdir(parents=True)
            yield scratch
            if place.exists():  # it may be a mount, or someone's working folder
                check_new_folder(path, kind)
                for each in sorted(scratch.iterdir()):
                    shutil.move(each, place)
            else:
                scratch.rename(place)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def clear_abandoned(folder: Path) -> None:
    """Delete the scratch files and folders that killed processes left in `folder`."""
    for path in folder.glob(f".*{PARTIAL}"):
        with suppress(OSError):  # another process may be doing the same
            if (name := _SCRATCH.fullmatch(path.name)) and (
                _has_ended(int(name["process"]), path.stat().st_mtime)
                if name["machine"] == _MACHINE
                else path.stat().st_mtime < time.time() - _ABANDONED_S
            ):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _has_ended(number: int, last_write: float) -> bool:
    import psutil

    try:
        process = psutil.Process(number)
        is_another = process.create_time() > last_write + _ABANDONED_S  # numbers are used again
        return is_another or process.status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def _scratch(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}-{_MACHINE}-{os.getpid()}{PARTIAL}")


def note_folder(group: Group, folder: Path) -> None:
    path = os.fsencode(folder.resolve())
    note = home() / _NOTES / group / hashlib.sha256(path).hexdigest()[:32]
    note.parent.mkdir(parents=True, exist_ok=True)
    write_whole(note, path)


def noted_folders(group: Group, home: Path) -> list[Path]:
    """Every folder that was noted, whether or not it is still there."""
    return sorted(Path(os.fsdecode(n.read_bytes())) for n in home.glob(f"{_NOTES}/{group}/[!.]*"))
