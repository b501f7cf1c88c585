"""The one rule for every file that a user asks to have written.

An existing file is replaced only if it is empty, or if this product wrote it as the same kind of
result and it is unchanged, or by force. An input is never replaced.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from core.common.errors import OutputError
from core.common.files import as_bytes, clear_abandoned, file_digest, home, naming_faults, replacing

RECEIPTS = "written"  # in the home folder: the checksums of what has been written


class Kind(NamedTuple):
    name: str
    suffixes: tuple[str, ...]


VIDEO = Kind("video", (".mp4", ".m4v", ".mov"))
PLAN = Kind("plan", (".json",))


class Destination:
    """A place for a result. Make it before any long work, since that raises OutputError."""

    def __init__(
        self, path: Path, kind: Kind, inputs: Iterable[Path] = (), *, force: bool = False
    ) -> None:
        self.path = path
        self._kind = kind
        self._force = force
        with naming_faults(path):
            self._check_place(inputs)
            self._check_replaceable()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch path that becomes the result if the block succeeds."""
        clear_abandoned(self.path.parent)
        with replacing(self.path) as scratch:
            yield scratch
            self._check_replaceable()  # it may have been edited during the work
            with suppress(FileNotFoundError):
                shutil.copymode(self.path, scratch)  # a private result stays private
            receipt, digest = self._receipt(scratch), file_digest(scratch)
            with suppress(OSError):  # without its receipt, the result is only safer
                receipt.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with receipt.open("ab") as file:
                    file.write(f"{digest}\n".encode())

    def write(self, content: str | bytes) -> None:
        with self.writing() as scratch:
            scratch.write_bytes(as_bytes(content))

    def _check_place(self, inputs: Iterable[Path]) -> None:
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
        try:
            digests = self._receipt(self.path).read_bytes().split()
            return file_digest(self.path).encode() in digests
        except OSError:
            return False

    def _receipt(self, content: Path) -> Path:
        """Name the list of checksums of results like this one.

        The folder is left out, so that a project can be moved. The size is in, so that someone's
        long video is refused without being read.
        """
        about = self._kind.name, self.path.name, content.stat().st_size
        return home() / RECEIPTS / hashlib.sha256(repr(about).encode()).hexdigest()[:32]


def _is_same_file(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:
        return False
