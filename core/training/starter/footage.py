"""Splitting a folder of footage so that no film or shoot is in two splits."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

from core.common.cache import Cache
from core.common.documents import at
from core.common.errors import MediaError, ModelError
from core.common.tables import read_table
from core.media.probe import probe
from core.media.source import Source

_MIN_GROUPS = 3


@dataclass(frozen=True)
class Footage:
    """The videos and photos of one split."""

    sources: tuple[Source, ...]
    groups: tuple[str, ...]  # one for each source

    def pick(self, random: np.random.Generator, count: int) -> list[Source]:
        """Draw sources. A large group counts for more than a small one, but cannot swamp it."""
        sizes = Counter(self.groups)
        weights = np.array([sizes[group] ** -0.5 for group in self.groups])
        chosen = random.choice(len(weights), count, p=weights / weights.sum())
        return [self.sources[index] for index in chosen]


def split_footage(folder: Path, cache: Cache, note: Callable[[str], None]) -> dict[str, Footage]:
    """Split into `train`, `validation` and `test`, noting each file that cannot be used.

    A file's group comes from the `file` and `group` columns of a `manifest.csv`, else it is its
    own. Groups of videos and of photos are assigned in turn, so each split gets both.
    """
    if not folder.is_dir():
        raise ModelError(f"{folder}: is not a folder")
    rows = _manifest(folder / "manifest.csv")
    members: dict[str, list[Source]] = {}
    seen = set()
    for path in sorted(folder.rglob("*")):
        name = _name(path, folder)
        row = rows.get(name, {})
        if (
            path.is_dir()
            or path.suffix in (".csv", ".md")
            or row.get("kind", "").lower() in ("edited", "music")
        ):
            continue
        try:
            source = probe(path, cache)
        except MediaError as error:
            note(f"skipped {error}")
            continue
        if source.digest not in seen:
            seen.add(source.digest)
            members.setdefault(row.get("group") or name, []).append(source)
    if len(members) < _MIN_GROUPS:
        raise ModelError(f"{folder}: needs videos or photos in at least {_MIN_GROUPS} groups")

    def order(group: str) -> tuple[bool, bytes]:
        return members[group][0].kind == "photo", hashlib.sha256(group.encode()).digest()

    rotation = ("train", "test", "validation", "train", "train", "test", "train", "train")
    splits: dict[str, list[tuple[Source, str]]] = {split: [] for split in rotation}
    for index, group in enumerate(sorted(members, key=order)):
        splits[rotation[index % len(rotation)]] += [(source, group) for source in members[group]]
    return {
        split: Footage(tuple(s for s, _ in pairs), tuple(g for _, g in pairs))
        for split, pairs in splits.items()
    }


def _manifest(path: Path) -> dict[str, dict[str, str]]:
    if not path.exists():
        return {}
    with at(str(path)):
        rows = {
            row["file"].replace("\\", "/"): row
            for _, row in read_table(path, ["file", "group"], ["kind"])
            if row["file"]
        }
    for name in rows.keys() - {_name(file, path.parent) for file in path.parent.rglob("*")}:
        raise ModelError(f"{path}: lists {name!r}, which is not in the folder")
    return rows


def _name(path: Path, folder: Path) -> str:
    return normalize("NFC", path.relative_to(folder).as_posix())
