"""The demo's files. A folder's name is random, so only its own visitor can point to it.

inbox/TICKET/upload.mp4    just uploaded, until a visitor claims it
visits/ID/TICKET.mp4       claimed, and never served
visits/ID/shown/...        what a browser or script may fetch
cache/
"""

import os
import re
import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from core.common.cache import Cache
from demo.limits import Limits, Refusal

SHOWN = "shown"
_CACHE_SHARE = 0.3
_VISITOR_SHARE = 0.25  # of what the cache leaves
_ACTIVE_S = 600  # a folder used since then is not deleted to make room


class Storage:
    """The demo's folder on disk, with a quota and deletion of idle files."""

    def __init__(self, root: Path, limits: Limits) -> None:
        self.root = root.resolve()
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._keep_s = 60 * limits.keep_minutes
        cache_bytes = int(_CACHE_SHARE * limits.disk_gb * 10**9)
        self.cache = Cache(self.root / "cache", cache_bytes, self._keep_s)
        self._max_bytes = int(limits.disk_gb * 10**9) - cache_bytes
        self.visitor_bytes = int(_VISITOR_SHARE * self._max_bytes)
        self._reserved = 0
        self._kept: list[Path] = []  # once for each reason to keep it
        self._lock = threading.Lock()

    def new_visit(self) -> Path:
        """Create a folder with a random name for one visitor."""
        folder = self.root / "visits" / secrets.token_hex(16)
        (folder / SHOWN).mkdir(parents=True)
        return folder

    def new_upload(self, name: str) -> Path:
        """Return a new path for an upload. Only a plain suffix is kept from the visitor's name."""
        suffix = PurePath(name).suffix.lower()
        folder = self.root / "inbox" / secrets.token_hex(16)
        folder.mkdir(parents=True)
        return folder / ("upload" + (suffix if re.fullmatch(r"\.[a-z0-9]{1,8}", suffix) else ""))

    def is_upload(self, path: str) -> bool:
        return self._matches(r"inbox/\w+/upload(\.\w+)?", path)

    def is_shown(self, path: str) -> bool:
        """Return whether a path is one that may be served."""
        return self._matches(rf"visits/\w+/{SHOWN}/[\w-]+\.\w+", path)

    def _matches(self, pattern: str, path: str) -> bool:
        whole = f"{re.escape(self.root.as_posix())}/{pattern}"
        return re.fullmatch(whole, path.replace(os.sep, "/"), re.ASCII) is not None

    def claim(self, upload: str, visit: Path) -> Path:
        """Move an upload into a visit, after which no one else can name it."""
        if self.is_upload(upload):
            path = Path(upload)
            with suppress(OSError):
                claimed = path.rename(visit / (path.parent.name + path.suffix))
                path.parent.rmdir()
                return claimed
        raise Refusal("is not one of your uploads; upload it again")

    def discard(self, upload: str) -> None:
        """Delete an upload that has not been claimed."""
        if self.is_upload(upload):
            remove(Path(upload).parent)

    @contextmanager
    def keeping(self, visit: Path) -> Iterator[None]:
        """Protect a folder from deletion while the context is open."""
        self._kept.append(visit)
        try:
            yield
        finally:
            touch(visit)
            self._kept.remove(visit)

    @contextmanager
    def reserve(self, size: int) -> Iterator[None]:
        """Reserve `size` bytes for a file being written, deleting idle folders if needed."""
        with self._lock:
            sizes = {folder: folder_bytes(folder) for folder in self._folders(0)}
            excess = sum(sizes.values()) + self._reserved + size - self._max_bytes
            for folder in self._folders(_ACTIVE_S) if excess > 0 else ():
                if excess > 0 and folder not in self._kept:
                    excess -= sizes.get(folder, 0)
                    remove(folder)
            if excess > 0:
                raise Refusal("the demo's disk is full; try again in a few minutes")
            self._reserved += size
        try:
            yield
        finally:
            with self._lock:
                self._reserved -= size

    def sweep(self) -> None:
        """Delete whatever has been idle for too long."""
        for folder in tuple(self._kept):
            touch(folder)  # for the sake of another demo on the same disk
        for folder in self._folders(self._keep_s):
            if folder not in self._kept:
                remove(folder)
        self.cache.trim()

    def _folders(self, idle_s: float) -> list[Path]:
        """Return the folders that have been idle for at least `idle_s`, oldest first."""
        used = {}
        for folder in (*self.root.glob("inbox/*"), *self.root.glob("visits/*")):
            with suppress(FileNotFoundError):
                used[folder] = folder.stat().st_mtime
        return [f for f in sorted(used, key=used.__getitem__) if used[f] <= time.time() - idle_s]


def url(shown: Path) -> str:
    """Return the URL of a served file. It is relative, so that it works behind a proxy."""
    return f"gradio_api/file={quote(shown.as_posix())}"


def touch(folder: Path) -> None:
    """Mark a folder as recently used."""
    with suppress(FileNotFoundError):
        os.utime(folder)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def folder_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
