"""Overwrite protection for every output file that a user names.

An existing file is replaced only if it is empty, if vtrans4style wrote it as the same kind of
output and it is unchanged since, or with `force`. An input file is never replaced.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from core.common.errors import OutputError
from core.common.files import (
    as_bytes,
    as_output_error,
    atomic_path,
    file_digest,
    home,
    remove_stale_temp_files,
)

CHECKSUMS_FOLDER = "written"  # the subfolder of home with the checksums of written outputs


class Kind(NamedTuple):
    """A kind of output file: its name in messages, and the suffixes that it may have."""

    name: str
    suffixes: tuple[str, ...]


VIDEO = Kind("video", (".mp4", ".m4v", ".mov"))
PLAN = Kind("plan", (".json",))


class Destination:
    """A checked output path.

    The constructor raises OutputError if the path may not be written, so create it before any long
    work.
    """

    def __init__(
        self, path: Path, kind: Kind, inputs: Iterable[Path] = (), *, force: bool = False
    ) -> None:
        self.path = path
        self._kind = kind
        self._force = force
        with as_output_error(path):
            self._check_path(inputs)
            self._check_replaceable()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a temporary path that replaces the output if the block succeeds."""
        remove_stale_temp_files(self.path.parent)
        with atomic_path(self.path) as scratch:
            yield scratch
            self._check_replaceable()  # it may have been edited during the work
            with suppress(FileNotFoundError):
                shutil.copymode(self.path, scratch)  # keep the old file's permissions
            checksums, digest = self._checksum_file(scratch), file_digest(scratch)
            with suppress(OSError):  # an unrecorded output is just protected from overwriting
                checksums.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with checksums.open("ab") as file:
                    file.write(f"{digest}\n".encode())

    def write(self, content: str | bytes) -> None:
        """Write the output atomically."""
        with self.writing() as scratch:
            scratch.write_bytes(as_bytes(content))

    def _check_path(self, inputs: Iterable[Path]) -> None:
        path, suffixes = self.path, self._kind.suffixes
        if path.is_dir():
            raise OutputError(f"{path}: is a folder; name a file in it")
        if path.suffix.lower() not in suffixes:
            raise OutputError(f"{path}: the name must end in {' or '.join(suffixes)}")
        if not path.parent.is_dir():
            raise OutputError(f"{path}: the folder {path.parent} does not exist")
        if not os.access(path.parent, os.W_OK):
            raise OutputError(f"{path}: the folder {path.parent} is not writable")
        if path.exists() and any(_is_same_file(path, other) for other in inputs):
            raise OutputError(f"{path}: is also an input; choose another name for the result")

    def _check_replaceable(self) -> None:
        path = self.path
        if not self._force and path.exists() and path.stat().st_size and not self._is_ours():
            raise OutputError(
                f"{path}: already exists, and is not a {self._kind.name} as vtrans4style left it; "
                "choose another name, or replace it with --force"
            )

    def _is_ours(self) -> bool:
        """Return whether vtrans4style wrote the existing file, and it is unchanged."""
        try:
            digests = self._checksum_file(self.path).read_bytes().split()
            return file_digest(self.path).encode() in digests
        except OSError:
            return False

    def _checksum_file(self, content: Path) -> Path:
        """Return the file that lists the checksums of outputs of this kind, name and size.

        The folder is not part of the key, so that a project can be moved. The size is, so that a
        user's own long video is refused without being read.
        """
        key = self._kind.name, self.path.name, content.stat().st_size
        return home() / CHECKSUMS_FOLDER / hashlib.sha256(repr(key).encode()).hexdigest()[:32]


def _is_same_file(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:
        return False
