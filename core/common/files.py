"""File handling: the home folder, fingerprints, atomic writes and the folders to back up."""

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
_ABANDONED_S = 86400  # the age at which another machine's temporary file is deleted
_SAMPLE_BYTES = 2**16  # bytes in each sample that `file_fingerprint` hashes
_RECORDED_FOLDERS = "folders"  # the subfolder of home that `record_folder` writes to

Group = Literal["models", "scorers", "studies"]  # each is also a subfolder of a backup


def home() -> Path:
    """Return the data folder: VTRANS4STYLE_HOME, or else the platform's user data folder."""
    if named := os.environ.get("VTRANS4STYLE_HOME"):
        return Path(named).expanduser()
    from platformdirs import user_data_path

    return user_data_path("vtrans4style", appauthor=False)


def file_fingerprint(path: Path) -> str:
    """Return a fingerprint that changes when the file does, without reading all of it.

    Size and modification time are not enough, since tools that rewrite a file often restore both.
    Windows and memory cards record no change time, so three samples of the file are hashed too.
    """
    status, digest = path.stat(), hashlib.sha256()
    with path.open("rb") as file:
        for start in (0, status.st_size // 2, max(0, status.st_size - _SAMPLE_BYTES)):
            file.seek(start)
            digest.update(file.read(_SAMPLE_BYTES))
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {digest.hexdigest()[:16]}"


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def as_output_error(path: Path, remedy: str = "") -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into an OutputError that names `path`."""
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{path}: cannot be written: {error.strerror or error}{remedy}"
        ) from error


@contextmanager
def scratch_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds, and is deleted if not."""
    scratch = _scratch_path(path)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Write a file atomically, as `scratch_file` does, but raise OutputError on failure.

    Use it for the program's own files. For a file that a user names, use `Destination`.
    """
    with as_output_error(path), scratch_file(path) as scratch:
        yield scratch


def write_atomic(path: Path, content: str | bytes) -> None:
    """Write text or bytes to a file atomically. Raises OutputError on failure."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(as_bytes(content))


def as_bytes(content: str | bytes) -> bytes:
    """Encode text as UTF-8, with backslash escapes for file names that are not valid Unicode."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def read_text(path: Path, kind: str, limit: int) -> str:
    """Read a user's text file, in any Unicode encoding or in Windows-1252.

    Raises InputError if it is unreadable, empty, an office document or over `limit` bytes. `kind`
    names the expected content in the message.
    """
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
    """Raise OutputError unless `path` is an empty folder or can be created. Call it up front."""
    with as_output_error(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise OutputError(f"{path}: already exists; a {kind} is never overwritten")
        nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise OutputError(f"{path}: cannot be made, because {nearest} is not a writable folder")


@contextmanager
def new_folder(path: Path, kind: str) -> Iterator[Path]:
    """Yield a temporary folder whose contents move to `path` if the block succeeds.

    `path` must be empty or not exist. Raises OutputError on failure.
    """
    check_new_folder(path, kind)
    target = path.resolve()
    scratch = _scratch_path(target)
    remove_stale_temp_files(target.parent)
    try:
        with as_output_error(path):
            scratch.mkdir(parents=True)
            yield scratch
            if target.exists():  # it may be a mount point, or a working directory
                check_new_folder(path, kind)
                for each in sorted(scratch.iterdir()):
                    shutil.move(each, target)
            else:
                scratch.rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_stale_temp_files(folder: Path) -> None:
    """Delete the temporary files and folders that killed processes left in `folder`."""
    for path in folder.glob(f".*{PARTIAL}"):
        with suppress(OSError):  # another process may be doing the same
            if (name := _SCRATCH.fullmatch(path.name)) and (
                _has_exited(int(name["process"]), path.stat().st_mtime)
                if name["machine"] == _MACHINE
                else path.stat().st_mtime < time.time() - _ABANDONED_S
            ):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _has_exited(pid: int, last_write: float) -> bool:
    """Return whether the process that wrote a temporary file has exited."""
    import psutil

    try:
        process = psutil.Process(pid)
        is_reused = process.create_time() > last_write + _ABANDONED_S  # PIDs are reused
        return is_reused or process.status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def _scratch_path(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}-{_MACHINE}-{os.getpid()}{PARTIAL}")


def record_folder(group: Group, folder: Path) -> None:
    """Record a folder's path in the home folder, so that backups include it."""
    path = os.fsencode(folder.resolve())
    record = home() / _RECORDED_FOLDERS / group / hashlib.sha256(path).hexdigest()[:32]
    record.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(record, path)


def recorded_folders(group: Group, home: Path) -> list[Path]:
    """Return every folder recorded by `record_folder`, including any that no longer exist."""
    return sorted(
        Path(os.fsdecode(n.read_bytes())) for n in home.glob(f"{_RECORDED_FOLDERS}/{group}/[!.]*")
    )
