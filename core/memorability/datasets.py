"""The score files of Memento10k and VideoMem, as public code reads them."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from core.documents import at, number, read_json, text
from core.errors import InputError
from core.limits import MAX_TABLE_BYTES
from core.tables import read_table

_VIDEOMEM_SCORE = "short-term_memorability"


class Scored(NamedTuple):
    path: Path
    score: float


def read_scores(file: Path, videos: Path) -> list[Scored]:
    """Memento10k's JSON, whose videos with no score are passed over, or VideoMem's CSV."""
    if not videos.is_dir():
        raise InputError(f"{videos}: is not a folder")
    scored = []
    with at(str(file)):
        for place, name, score in (
            _memento(file) if file.suffix.lower() == ".json" else _videomem(file)
        ):
            with at(place):
                scored.append(Scored(videos / text(name), number(score)))
        if not scored:
            raise InputError("holds no scored video")
    return scored


def _memento(file: Path) -> list[tuple[str, Any, Any]]:
    listed = read_json(file, "file of scores", MAX_TABLE_BYTES)
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise InputError("is not in Memento10k's format: a list with filename and mem_score")
    rows = (
        (f"[{n}]", each.get("filename"), each.get("mem_score")) for n, each in enumerate(listed)
    )
    return [row for row in rows if row[2] is not None]


def _videomem(file: Path) -> list[tuple[str, Any, Any]]:
    rows = read_table(file, ["video", _VIDEOMEM_SCORE])
    # Scores are below 1, so a comma can only be a decimal point.
    return [(f"row {n}", row["video"], row[_VIDEOMEM_SCORE].replace(",", ".")) for n, row in rows]


def read_responses(file: Path) -> dict[str, list[float]]:
    """By file name, the times at which viewers recognised each video."""
    times = defaultdict(list)
    with at(str(file)):
        for row_number, row in read_table(file, ["video", "seconds"]):
            with at(f"row {row_number}"):
                times[row["video"]].append(number(row["seconds"].replace(",", ".")))
    return dict(times)
