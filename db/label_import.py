"""Importing votes from a CSV file, and reporting what changed."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from core.common.errors import InputError, unknown
from core.common.names import normalise_name, searchable
from core.common.tables import read_table
from db.consensus import update_consensus
from db.label_export import COLUMNS
from db.people import add_person, folded_name, list_people
from db.project import checked_text
from db.schema import AnyRow, assignments, styles, videos, votes
from db.styles import define_style, style_ids_by_name
from db.video_index import VideoIndex

Pair = tuple[int, int]  # a video and an annotator
_MAX_ERRORS = 10
_UNSURE = "unsure"
# Exports say yes or no. Those of earlier releases say True or False.
_COUNTED = dict.fromkeys(("", "true", "1", "yes"), True) | dict.fromkeys(
    ("false", "0", "no"), False
)


@dataclass
class Changes:
    """The changes made by an import. Each list holds lines of text for the lead."""

    added: int = 0
    unchanged: int = 0
    skipped: int = 0  # rows of a full export that are not counted votes
    people: list[str] = field(default_factory=list)
    styles: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # the earlier vote stays in the history
    restored: list[str] = field(default_factory=list)  # votes that had been replaced or withdrawn
    notes: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # of videos that already had votes
    uncounted: list[str] = field(default_factory=list)  # by people whose votes are set aside

    @property
    def summary(self) -> str:
        changed = len(self.changed) + len(self.restored)
        text = f"Votes: {self.added} added, {changed} changed, {self.unchanged} already stored"
        return text + f", {self.skipped} other rows skipped" * bool(self.skipped)

    @property
    def sections(self) -> dict[str, list[str]]:
        """Return the non-empty lists by heading."""
        lists = {
            "New annotators": self.people,
            "New styles": self.styles,
            "Changed votes": self.changed,
            "Votes that had been replaced, and come back": self.restored,
            "Votes that will not count, since their annotator is set aside": self.uncounted,
            "Notes added to stored votes": self.notes,
            "Videos whose label changes": self.labels,
        }
        return {title: lines for title, lines in lists.items() if lines}


class _Row(NamedTuple):
    number: int
    about: str  # the annotator and the video, as the file names them
    style_id: int | None  # none for `unsure`
    note: str


def import_labels(
    db: Connection, path: Path, *, add_styles: bool = False, replace: bool = False
) -> Changes:
    """Store a CSV file's votes. Unknown annotators are added, without a login.

    A row that repeats a vote which has since been replaced is stored only with `replace`. An
    unknown style is added only with `add_styles`.

    Raises:
        InputError: listing the bad rows. The transaction must then be rolled back.
    """
    changes = Changes()
    rows = _Reader(db, changes, add_styles=add_styles).read(path)
    style_names = {None: _UNSURE} | {each.id: each.name for each in db.execute(select(styles))}
    earlier: dict[Pair, list[AnyRow]] = defaultdict(list)
    for vote in db.execute(select(votes)):
        earlier[vote.video_id, vote.annotator_id].append(vote)
    new, outdated = {}, []
    for pair, row in rows.items():
        current = next((vote for vote in earlier[pair] if vote.current and not vote.in_round), None)
        if current and _matches(current, row):
            changes.unchanged += 1
            _add_note(db, current, row, changes)
            continue
        new[pair] = row
        outdated += [{"vote": current.id}] if current else []
        was = (
            (style_names[current.style_id] if current.style_id else current.kind)
            if current
            else "no vote"
        )
        line = f"{row.about}: {was} becomes {style_names[row.style_id]}"
        if any(_matches(vote, row) for vote in earlier[pair]):
            changes.restored.append(f"row {row.number}: {line}")
        elif current:
            changes.changed.append(line)
        else:
            changes.added += 1
    if changes.restored and not replace:
        cause = "these rows repeat answers that were replaced, withdrawn or only tests"
        raise _import_error(changes.restored, f", since {cause} (--replace stores them)")
    if outdated:
        outdate = update(votes).where(votes.c.id == bindparam("vote")).values(current=False)
        db.execute(outdate, outdated)
    before = _labels(db)
    _store(db, new)
    changes.labels += _label_changes(before, _labels(db), style_names)
    changes.uncounted += _uncounted(db, new)
    return changes


class _Reader:
    """A parser of CSV rows into votes, which adds the annotators and styles that they need."""

    def __init__(self, db: Connection, changes: Changes, *, add_styles: bool) -> None:
        self._db, self._changes, self._add_styles = db, changes, add_styles
        self._index, self._styles = VideoIndex(db), style_ids_by_name(db)
        self._names = [person.name for person in list_people(db)]
        self._people = {folded_name(person.name): person.id for person in list_people(db)}

    def read(self, path: Path) -> dict[Pair, _Row]:
        rows: dict[Pair, _Row] = {}
        errors = []
        for number, cells in read_table(path, COLUMNS, ["note", "answer", "counted", "purpose"]):
            try:
                if not _is_vote(cells):
                    self._changes.skipped += 1
                    continue
                pair, row = self._vote(number, cells)
                if (first := rows.setdefault(pair, row)).style_id != row.style_id:
                    name = cells["annotator"]
                    raise InputError(f"{name} gave this video another style in row {first.number}")
                rows[pair] = first._replace(note=_merge_notes(first.note, row.note))
            except InputError as error:
                errors.append(f"row {number}: {error}")
        if errors:
            raise _import_error(errors)
        return rows

    def _vote(self, number: int, cells: dict[str, str]) -> tuple[Pair, _Row]:
        style = normalise_name(cells["style"])
        given = style or normalise_name(cells.get("answer", ""))
        is_unsure = given == _UNSURE and style not in self._styles
        for column in COLUMNS[: 2 if is_unsure else 3]:
            if not cells[column]:
                raise InputError(f"the {column} is empty")
        video_id = self._index.find(cells["video"])
        style_id = None if is_unsure else self._style(style)
        about, note = "{annotator} on {video}".format(**cells), checked_text(cells.get("note", ""))
        return (video_id, self._person(cells["annotator"])), _Row(number, about, style_id, note)

    def _style(self, name: str) -> int:
        if name not in self._styles:
            if not self._add_styles:
                raise InputError(f"{unknown('style', name, self._styles)} (--add-styles adds it)")
            self._changes.styles.append(_with_suggestion(name, self._styles))
            self._styles[name] = define_style(self._db, name, "")
        return self._styles[name]

    def _person(self, name: str) -> int:
        if folded_name(name) not in self._people:
            self._people[folded_name(name)] = add_person(self._db, name).id
            self._changes.people.append(_with_suggestion(name, self._names))
            self._names.append(name)
        return self._people[folded_name(name)]


def _is_vote(cells: dict[str, str]) -> bool:
    """Return whether a row is a counted vote.

    A full export also has rows for qualification answers, skips, flags, uncounted votes and videos
    with no answers.
    """
    if "answer" in cells and not (cells["annotator"] or cells["style"]):
        return False
    if (counted := _COUNTED.get(normalise_name(cells.get("counted", "")))) is None:
        raise InputError(f"counted must be yes or no, not {cells['counted']!r}")
    is_other = normalise_name(cells.get("answer", "")) in ("skip", "flag") and not cells["style"]
    return counted and not is_other and normalise_name(cells.get("purpose", "")) != "qualification"


def _with_suggestion(name: str, known: Collection[str]) -> str:
    plain = {searchable(each): each for each in known}
    near = get_close_matches(searchable(name), plain, 1, 0.7)
    return name + (f" (did you mean {plain[near[0]]}?)" if near else "")


def _matches(vote: AnyRow, row: _Row) -> bool:
    return vote.kind in ("style", "unsure") and vote.style_id == row.style_id


def _merge_notes(old: str, new: str) -> str:
    """Merge two notes, keeping both but repeating neither."""
    return old if new in old else new if old in new else f"{old}\n{new}"


def _add_note(db: Connection, vote: AnyRow, row: _Row, changes: Changes) -> None:
    if (note := _merge_notes(vote.note, row.note)) != vote.note:
        db.execute(update(votes).filter_by(id=vote.id).values(note=note))
        changes.notes.append(f"{row.about}: {row.note}")


def _store(db: Connection, rows: dict[Pair, _Row]) -> None:
    def values() -> Iterator[dict[str, Any]]:
        for (video_id, person_id), row in rows.items():
            given = {"kind": "style" if row.style_id else "unsure", "style_id": row.style_id}
            yield {"video_id": video_id, "annotator_id": person_id, "note": row.note, **given}

    if rows:
        db.execute(insert(votes).values(at=time.time()), list(values()))
        _mark_done(db, set(rows))
        update_consensus(db, [video_id for video_id, _ in rows])


def _mark_done(db: Connection, pairs: set[Pair]) -> None:
    """Mark assignments as done, so that nobody is asked about a video they labelled elsewhere."""
    rows = db.execute(select(*assignments.c["video_id", "annotator_id", "id"])).all()
    had = {(row.video_id, row.annotator_id): row.id for row in rows}
    if old := [{"row": had[pair]} for pair in pairs & had.keys()]:
        finish = update(assignments).where(assignments.c.id == bindparam("row"))
        db.execute(finish.values(state="done"), old)
    if new := [{"video_id": v, "annotator_id": a} for v, a in pairs - had.keys()]:
        db.execute(insert(assignments).values(state="done", expires=0), new)


def _labels(db: Connection) -> dict[int, AnyRow]:
    query = select(*videos.c["id", "name", "style_id", "standing"])
    return {row.id: row for row in db.execute(query.order_by(videos.c.name, videos.c.id))}


def _label_changes(
    before: Mapping[int, AnyRow], after: Mapping[int, AnyRow], names: Mapping[int | None, str]
) -> Iterator[str]:
    """Describe each label that is gained, lost or changed, except on videos that had no votes."""

    def cause(video: AnyRow) -> str:
        return "tied" if video.standing == "tied" else "all Unsure"

    for video_id, new in after.items():
        old = before[video_id]
        if old.style_id == new.style_id or old.standing == "unlabelled":
            continue
        was, now = names[old.style_id], names[new.style_id]
        if not old.style_id:
            yield f"{new.name}: gets the label {now}; its votes were {cause(old)}"
        elif not new.style_id:
            yield f"{new.name}: loses the label {was}; its votes are now {cause(new)}"
        else:
            yield f"{new.name}: {was} becomes {now}"


def _uncounted(db: Connection, pairs: Iterable[Pair]) -> list[str]:
    """List the people whose votes are set aside, with how many of these votes are theirs."""
    counts = Counter(person_id for _, person_id in pairs)
    return [
        f"{p.name}: {counts[p.id]:,}" for p in list_people(db) if counts[p.id] and not p.counted
    ]


def _import_error(errors: list[str], cause: str = "") -> InputError:
    more = [f"and {len(errors) - _MAX_ERRORS} more"] * (len(errors) > _MAX_ERRORS)
    return InputError("\n  ".join([f"nothing was imported{cause}", *errors[:_MAX_ERRORS], *more]))
