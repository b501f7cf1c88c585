"""A folder of results that can be made again, named by what they were made from."""

from __future__ import annotations

import hashlib
import json
import math
import os
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from core.common.arrays import Array
from core.common.errors import Error
from core.common.files import PARTIAL, as_output_error, home, remove_stale_temp_files, scratch_file

_DEFAULT_GB = 5
_REMEDY = "; make room there, or set VTRANS4STYLE_HOME to another folder"


class Producer(NamedTuple):
    """Names the code that makes one kind of cache entry.

    Raise `version` whenever that code would give another result for the same key, so that no entry
    is stale. `tests/common/test_producers.py` fails until then.
    """

    name: str
    version: int


# A producer, and then all that its result depends on. The `repr` of each part must identify it.
Key = tuple[Producer, *tuple[object, ...]]


@dataclass(frozen=True)
class Cache:
    """Safe to share between threads and processes: an entry appears whole or not at all.

    Any entry may vanish at any time, so whoever reads one must be able to make it again.
    """

    folder: Path
    max_bytes: int = _DEFAULT_GB * 10**9
    max_idle_s: float = math.inf

    @classmethod
    def default(cls) -> Cache:
        text = os.environ.get("VTRANS4STYLE_CACHE_GB") or _DEFAULT_GB
        with suppress(ValueError):
            if 0 <= float(text) < math.inf:
                return cls(home() / "cache", int(float(text) * 10**9))
        raise Error(f"VTRANS4STYLE_CACHE_GB must be a number of gigabytes, not {text!r}")

    def path(self, key: Key) -> Path:
        """Return where the entry for `key` lives."""
        return self.folder / hashlib.sha256(repr(key).encode()).hexdigest()

    def touch(self, key: Key) -> bool:
        """Mark an entry as just used, and say whether it exists."""
        try:
            os.utime(self.path(key))
        except OSError:
            return False
        return True

    @contextmanager
    def writing(self, key: Key) -> Iterator[Path]:
        with as_output_error(self.folder, _REMEDY):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with scratch_file(self.path(key)) as scratch:
                yield scratch

    def save(self, key: Key, arrays: Mapping[str, Any]) -> None:
        with self.writing(key) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)

    def load(self, key: Key) -> dict[str, Array] | None:
        """The arrays saved under `key`, or None if they are missing or fail their checksum."""
        try:
            with self.path(key).open("rb") as file, np.load(file) as arrays:
                self.touch(key)
                return dict(arrays)
        except (OSError, EOFError, ValueError, zipfile.BadZipFile):
            return None

    def remember(self, key: Key, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
        """The arrays saved under `key`, which are made first if need be."""
        if saved := self.load(key):
            return saved
        self.save(key, made := make())
        return made

    def remember_json(self, key: Key, make: Callable[[], object]) -> Any:
        """As JSON gives it back, also the first time. Paths and fractions become text."""
        saved = self.remember(key, lambda: {"json": np.array(json.dumps(make(), default=str), "S")})
        return json.loads(saved["json"].item())

    def trim(self) -> None:
        """Delete idle entries, and the least recently used until the rest fit the cap."""
        remove_stale_temp_files(self.folder)
        entries = []
        for path in self.folder.glob("*"):
            with suppress(OSError):  # another process may be trimming too
                status = path.stat()
                if path.suffix != PARTIAL:
                    entries.append((status.st_mtime, status.st_size, path))
        total = 0
        for used, size, path in sorted(entries, reverse=True):
            total += size
            if total > self.max_bytes or used < time.time() - self.max_idle_s:
                with suppress(OSError):
                    path.unlink()
