"""Votes as a CSV file with the columns video, annotator and style."""

import re
import time
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from core.destinations import Destination
from core.documents import at
from core.errors import InputError, unknown
from core.names import folded
from core.tables import TABLE, read_table, table_text
from db.people import add_person, called, folded_name
from db.project import checked_text, define_style, list_styles
from db.schema import annotators, assignments, names, styles, videos, votes
from db.standings import settle

COLUMNS = "video", "annotator", "style"
_MOST_FAULTS = 10


class Imported(NamedTuple):
    added: int
    changed: int  # the annotator had given another answer, which stays in the history
    unchanged: int

    def __str__(self) -> str:
        return f"Votes: {self.added} added, {self.changed} changed, {self.unchanged} already stored"


class _Index:
    """Finds a video by its file name, the end of its path, its dataset id or its hash.

    A folder that the store does not know is passed over, since videos are moved, uploaded and
    listed on other machines. It is refused if the file also gives that video another folder.
    """

    def __init__(self, db: Connection) -> None:
        self._by_name: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._by_stem: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._first_cell: dict[int, tuple[str, str]] = {}  # with its folder, if that is unknown
        origins = db.execute(select(*names.c["origin", "video_id"])).all()
        for origin, video_id in (*origins, *db.execute(select(*videos.c["digest", "id"]))):
            folder, name = _split(origin)
            self._by_name[name].append((folder, video_id))
            self._by_stem[PurePosixPath(name).stem].append((folder, video_id))

    def matches(self, name: str, folder: str = "") -> set[int]:
        found = self._by_name.get(name) or self._by_stem.get(name, [])
        return {video_id for place, video_id in found if place.endswith(folder)}

    def find(self, cell: str) -> int:
        folder, name = _split(cell)
        there = self.matches(name, folder)
        if len(found := there or self.matches(name)) > 1:
            raise InputError(f"{len(found)} videos are called {cell!r}; add its folder to the name")
        if not found:
            if re.fullmatch(r"\d[.,]\d+e\+\d+|\d{15}0{4}", cell, re.IGNORECASE):
                raise InputError(
                    f"a spreadsheet has rounded the id {cell}; format that column as text"
                )
            raise InputError(f"the store has no video {cell!r}; add it first with `data add`")
        video_id, strange = found.pop(), "" if there else folder
        if folder:
            other, earlier = self._first_cell.setdefault(video_id, (cell, strange))
            if earlier != strange:
                raise InputError(
                    f"the store has one video for both {other!r} and {cell!r}; "
                    "add the other with `data add`, or give them one folder"
                )
        return video_id


def _split(path: str) -> tuple[str, str]:
    """The folder, which is empty or starts with a slash, and the name, as they are compared."""
    folder, _, name = str(PurePosixPath("/", folded(path).replace("\\", "/"))).rpartition("/")
    return folder, name


def import_labels(db: Connection, path: Path, *, add_styles: bool = False) -> Imported:
    """Annotators who are not known are added, with no login.

    Raises:
        InputError: naming the bad rows. The transaction must then be abandoned.
    """
    with at(str(path)):
        wanted = _read(db, path, add_styles)
    query = select(*votes.c["video_id", "annotator_id", "style_id", "id"]).where(votes.c.current)
    had = {(row.video_id, row.annotator_id): row for row in db.execute(query)}
    new = {
        pair: row
        for pair, row in wanted.items()
        if pair not in had or had[pair].style_id != row["style_id"]
    }
    if replaced := [{"vote": had[pair].id} for pair in new.keys() & had.keys()]:
        outdate = update(votes).where(votes.c.id == bindparam("vote")).values(current=False)
        db.execute(outdate, replaced)
    if new:
        db.execute(insert(votes).values(kind="style", at=time.time()), list(new.values()))
        _mark_done(db, set(new))
        settle(db, [video_id for video_id, _ in new])
    return Imported(len(new) - len(replaced), len(replaced), len(wanted) - len(new))


def _read(db: Connection, path: Path, add_styles: bool) -> dict[tuple[int, int], dict[str, Any]]:
    index, known = _Index(db), {style.name: style.id for style in list_styles(db)}
    people: dict[str, int] = {}
    wanted: dict[tuple[int, int], dict[str, Any]] = {}
    first_row: dict[tuple[int, int], int] = {}
    faults = []
    for number, cells in read_table(path, COLUMNS, ["note"]):
        try:
            for column in COLUMNS:
                if not cells[column]:
                    raise InputError(f"the {column} is empty")
            video_id, name, style = index.find(cells["video"]), cells["annotator"], cells["style"]
            if folded(style) not in known:
                if not add_styles:
                    raise InputError(f"{unknown('style', style, known)} (--add-styles adds it)")
                known[folded(style)] = define_style(db, style, "")
            if folded_name(name) not in people:
                people[folded_name(name)] = (called(db, name) or add_person(db, name)).id
            pair = video_id, people[folded_name(name)]
            row = {"video_id": pair[0], "annotator_id": pair[1], "style_id": known[folded(style)]}
            if wanted.get(pair, row)["style_id"] != row["style_id"]:
                raise InputError(f"{name} gave this video another style in row {first_row[pair]}")
            first_row.setdefault(pair, number)
            wanted[pair] = row | {"note": checked_text(cells.get("note", ""))}
        except InputError as fault:
            faults.append(f"row {number}: {fault}")
    if faults:
        more = [f"and {len(faults) - _MOST_FAULTS} more"] * (len(faults) > _MOST_FAULTS)
        raise InputError("\n  ".join(["nothing was imported", *faults[:_MOST_FAULTS], *more]))
    return wanted


def _mark_done(db: Connection, pairs: set[tuple[int, int]]) -> None:
    """So that nobody is asked again about a video that they labelled elsewhere."""
    rows = db.execute(select(*assignments.c["video_id", "annotator_id", "id"])).all()
    had = {(row.video_id, row.annotator_id): row.id for row in rows}
    if old := [{"row": had[pair]} for pair in pairs & had.keys()]:
        finish = update(assignments).where(assignments.c.id == bindparam("row"))
        db.execute(finish.values(state="done"), old)
    if new := [{"video_id": v, "annotator_id": a} for v, a in pairs - had.keys()]:
        db.execute(insert(assignments).values(state="done", expires=0), new)


def export_labels(db: Connection, path: Path, *, full: bool = False, force: bool = False) -> int:
    """Write the current votes for a style, and count them. `full` has every video and answer."""
    destination = Destination(path, TABLE, force=force)
    final = styles.alias("final")
    query = (
        select(*videos.c["id", "name", "digest"], annotators.c.name, styles.c.name)
        .add_columns(*votes.c["kind", "note", "seconds"], videos.c.standing, final.c.name)
        .add_columns(annotators.c.counted)
        .select_from(videos)
        .outerjoin(votes, (votes.c.video_id == videos.c.id) & votes.c.current)
        .outerjoin(annotators)
        .outerjoin(styles, styles.c.id == votes.c.style_id)
        .outerjoin(final, final.c.id == videos.c.style_id)
        .where(*[] if full else [votes.c.kind == "style", annotators.c.counted])
        .order_by(videos.c.name, videos.c.id, annotators.c.folded)
    )
    header = (
        (*COLUMNS, "answer", "note", "seconds", "standing", "label", "counted") if full else COLUMNS
    )
    index = _Index(db)
    handles = {
        video_id: name if index.matches(_split(name)[1]) == {video_id} else digest
        for video_id, name, digest in db.execute(select(*videos.c["id", "name", "digest"]))
    }
    rows = [(handles[row[0]], *row[3 : 2 + len(header)]) for row in db.execute(query)]
    destination.write(table_text(header, rows))
    return len(rows)
