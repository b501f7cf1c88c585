"""Finding a stored video by what a file of labels calls it."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from sqlalchemy import Connection, select

from core.common.errors import InputError
from core.common.names import folded
from db.schema import names, videos

Folder = tuple[str, ...]  # its parts, the first of which is "/" or a drive if it is absolute


class VideoIndex:
    """Finds a video by its file name, the end of its path, its dataset id or its hash."""

    def __init__(self, db: Connection) -> None:
        self._by_name: dict[str, list[tuple[Folder, int]]] = defaultdict(list)
        self._by_stem: dict[str, list[tuple[Folder, int]]] = defaultdict(list)
        self._first_cell: dict[int, tuple[str, Folder]] = {}  # of videos with no known folder
        origins = db.execute(select(*names.c["origin", "video_id"])).all()
        for origin, video_id in (*origins, *db.execute(select(*videos.c["digest", "id"]))):
            folder, name = _split(origin)
            self._by_name[name].append((folder, video_id))
            self._by_stem[PurePosixPath(name).stem].append((folder, video_id))

    def is_unique(self, name: str, video_id: int) -> bool:
        return {each for _, each in self._named(_split(name)[1])} == {video_id}

    def find(self, cell: str) -> int:
        """Raises InputError unless the cell means just one video."""
        folder, name = _split(cell)
        if not (named := self._named(name)):
            if re.fullmatch(r"\d[.,]\d+e\+\d+|\d{15}0{4}", cell, re.IGNORECASE):
                raise InputError(
                    f"a spreadsheet has rounded the id {cell}; format that column as text"
                )
            raise InputError(f"the store has no video {cell!r}; add it first with `data add`")
        there = {video_id for place, video_id in named if _agrees(folder, place)}
        found = there or {video_id for place, video_id in named if not place}
        if len(found) > 1:
            raise InputError(
                f"{len(found)} videos are called {cell!r}; give its folder, or its SHA-256"
            )
        if not found:
            stored = PurePosixPath(*named[0][0], name)
            raise InputError(
                f"the store has {str(stored)!r}, not {cell!r}; add that with `data add` or, "
                "if they are one video, leave out the folder"
            )
        video_id = found.pop()
        if not there:  # it was uploaded, so only the file itself can contradict this folder
            other, earlier = self._first_cell.setdefault(video_id, (cell, folder))
            if not (_agrees(folder, earlier) or _agrees(earlier, folder)):
                raise InputError(
                    f"the store has one video for both {other!r} and {cell!r}; "
                    "add the other with `data add`, or give them one folder"
                )
        return video_id

    def _named(self, name: str) -> list[tuple[Folder, int]]:
        return self._by_name.get(name) or self._by_stem.get(name, [])


def _split(path: str) -> tuple[Folder, str]:
    """The folder and the name, as they are compared."""
    plain = PurePosixPath(folded(path).replace("\\", "/"))
    return tuple(part for part in plain.parent.parts if part not in ("..", "~")), plain.name


def _agrees(given: Folder, stored: Folder) -> bool:
    """Whether `given` is the end of `stored`, or is a folder of that name on another machine."""
    if not given or stored[-len(given) :] == given:
        return True
    is_absolute = given[0] == "/" or given[0].endswith(":")
    return is_absolute and given[:2] != stored[:2] and given[-1:] == stored[-1:]
