"""Adding the AutoTransition dataset to the store."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from annotate.data.intake import Arrival, Tally, admit
from core.corpus.dataset import Record, read_dataset, subset
from core.corpus.values import TEST, Mark, joins_of
from core.detect.findings import OTHER
from core.errors import InputError, MediaError
from core.media.source import Source
from core.parallel import Progress
from core.transitions.catalog import CUT
from db.corpus import UNTESTED
from db.store import Store


class Import(NamedTuple):
    tally: Tally
    missing: list[Path]
    bad_records: list[str]
    marks: Counter[str]  # of the videos that were used, by what became of them


def import_dataset(
    store: Store, annotations: Path, root: Path, count: int | None, progress: Progress | None = None
) -> Import:
    """`count` draws a subset from the videos that are there."""
    if not root.is_dir():
        raise InputError(f"{root}: is not a folder")
    listed, faults = read_dataset(annotations)
    records, missing = [], []
    for record in listed:
        if record.video(root).exists():
            records.append(record)
        else:
            missing.append(record.video(root))
    if not records:
        raise InputError(
            f"{root}: holds none of the {len(listed):,} videos"
            + "".join(f", such as {path}" for path in missing[:1])
        )
    if count:
        records = subset(records, count)
    arrivals = [
        Arrival(r.video(root), partial(_within, r), r.id, TEST if r.is_test else UNTESTED)
        for r in records
    ]
    tally = admit(store, arrivals, progress)
    broken = {fault.path for fault in tally.faults}
    return Import(
        tally, missing, faults, _count([r for r in records if r.video(root) not in broken])
    )


def _within(record: Record, source: Source) -> list[Mark]:
    seconds = float(source.duration)
    if record.marks and record.marks[0].start_s > seconds:
        raise MediaError(source.path, f"lasts {seconds:g} s, so ends before its first transition")
    return [m._replace(end_s=min(m.end_s, seconds)) for m in record.marks if m.start_s < seconds]


def _count(records: Sequence[Record]) -> Counter[str]:
    counts = Counter(dict.fromkeys(("to predict", "direct cuts", "rare", "overlapping or at 0"), 0))
    for record in records:
        joins = joins_of(record.marks)
        counts["overlapping or at 0"] += len(record.marks) - len(joins)
        counts.update({CUT: "direct cuts", OTHER: "rare"}.get(j.name, "to predict") for j in joins)
    return counts
