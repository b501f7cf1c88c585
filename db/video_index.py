"""Looking up stored videos by the names used in label files."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from sqlalchemy import Connection, select

from core.common.errors import InputError
from core.common.names import normalise_name
from db.schema import names, videos

Folder = tuple[str, ...]  # its parts, the first of which is "/" or a drive if it is absolute


class VideoIndex:
    """An index of videos by file name, path suffix, dataset id and hash."""

    def __init__(self, db: Connection) -> None:
        self._by_name: dict[str, list[tuple[Folder, int]]] = defaultdict(list)
        self._by_stem: dict[str, list[tuple[Folder, int]]] = defaultdict(list)
        self._first_cell: dict[int, tuple[str, Folder]] = {}  # of videos with no known folder
        self._spelling: dict[tuple[Folder, int], str] = {}  # each path, as it was added
        origins = db.execute(select(*names.c["origin", "video_id"])).all()
        for origin, video_id in (*origins, *db.execute(select(*videos.c["digest", "id"]))):
            folder, name = _split(origin)
            self._by_name[name].append((folder, video_id))
            self._spelling[folder, video_id] = origin
            self._by_stem[PurePosixPath(name).stem].append((folder, video_id))

    def is_unique(self, name: str, video_id: int) -> bool:
        """Return whether a name refers to this video and no other."""
        return {each for _, each in self._named(_split(name)[1])} == {video_id}

    def find(self, cell: str) -> int:
        """Return the id of the video that a CSV cell names. Raises InputError unless just one."""
        folder, name = _split(cell)
        if not (named := self._named(name)):
            if re.fullmatch(r"\d[.,]\d+e\+\d+|\d{15}0{4}", cell, re.IGNORECASE):
                raise InputError(
                    f"a spreadsheet has rounded the id {cell}; format that column as text"
                )
            raise InputError(f"the store has no video {cell!r}; add it first with `data add`")
        in_folder = {
            video_id for stored_folder, video_id in named if _folders_match(folder, stored_folder)
        }
        found = in_folder or {video_id for stored_folder, video_id in named if not stored_folder}
        if len(found) > 1:
            raise InputError(
                f"{len(found)} videos are called {cell!r}; give its folder, or its SHA-256"
            )
        if not found:
            raise InputError(
                f"the store has {self._spelling[named[0]]!r}, not {cell!r}; "
                "add that with `data add` or, if they are one video, leave out the folder"
            )
        video_id = found.pop()
        if not in_folder:  # it was uploaded, so only the file itself can contradict this folder
            other, earlier = self._first_cell.setdefault(video_id, (cell, folder))
            if not (_folders_match(folder, earlier) or _folders_match(earlier, folder)):
                raise InputError(
                    f"the store has one video for both {other!r} and {cell!r}; "
                    "add the other with `data add`, or give them one folder"
                )
        return video_id

    def _named(self, name: str) -> list[tuple[Folder, int]]:
        return self._by_name.get(name) or self._by_stem.get(name, [])


def _split(path: str) -> tuple[Folder, str]:
    """Split a path into its folder and its name, normalised for comparison."""
    plain = PurePosixPath(normalise_name(path).replace("\\", "/"))
    return tuple(part for part in plain.parent.parts if part not in ("..", "~")), plain.name


def _folders_match(given: Folder, stored: Folder) -> bool:
    """Return whether `given` is a suffix of `stored`, or the same folder on another machine."""
    if not given or stored[-len(given) :] == given:
        return True
    is_absolute = given[0] == "/" or given[0].endswith(":")
    return is_absolute and given[:2] != stored[:2] and given[-1:] == stored[-1:]
