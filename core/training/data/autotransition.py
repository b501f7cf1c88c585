"""Reading the annotation file of the AutoTransition dataset."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from core.analysis.detection.naming import OTHER
from core.common.documents import at, number, read_json, text
from core.common.errors import InputError
from core.common.limits import MAX_TABLE_BYTES
from core.edit.transitions.catalog import CUT, NAMES
from core.training.data.corpus import Mark

_ALIASES = {"direct_cut": CUT, "dissolve": "dissolve_1"}  # V-Trans4Style writes the second so
_CANDIDATES = 8  # videos among which each pick for a subset is made


class Record(NamedTuple):
    """The annotations of one video in the dataset."""

    id: str
    is_test: bool
    marks: tuple[Mark, ...]

    def video(self, root: Path) -> Path:
        """Return the path of the video, given the dataset's folder."""
        return root / self.id / f"{self.id[-4:]}out_video.mp4"


def read_dataset(path: Path) -> tuple[list[Record], list[str]]:
    """Return the valid records, and a message for each one that is left out.

    A transition is known by its name. One that is neither a cut nor among the 30 becomes `other`.
    """
    with at(str(path)):
        document = read_json(path, "dataset", MAX_TABLE_BYTES)
        splits = document.get("templates") if isinstance(document, dict) else None
        if not isinstance(splits, dict) or not splits.keys() & {"train", "test"}:
            raise InputError(
                "is not in AutoTransition's format: it has no templates.train or .test"
            )
        records, faults = {}, []
        for split in ("test", "train"):  # a video that is in both splits must not be trained on
            if not isinstance(entries := splits.get(split, {}), dict):
                raise InputError(f"templates.{split} must map each id to a record")
            for name, entry in entries.items():
                try:
                    if name in records:
                        raise InputError("is also in the test split")
                    if Path(name).name != name or name == ".." or not name.isprintable():
                        raise InputError("is not the name of a folder")
                    records[name] = Record(name, split == "test", _marks(entry))
                except InputError as fault:
                    faults.append(f"templates.{split}.{name}: {fault}")
        if records and not any(m.name in NAMES for each in records.values() for m in each.marks):
            raise InputError(
                "names none of the 30 transitions that `vtrans4style transitions` lists; "
                "use the dataset's English annotation file"
            )
    return list(records.values()), faults


def _marks(entry: Any) -> tuple[Mark, ...]:
    try:
        marks = [
            Mark(
                _name(text(each["name"])), number(each["start"]) / 1000, number(each["end"]) / 1000
            )
            for each in entry["transition"]
        ]
    except (KeyError, TypeError) as error:
        raise InputError("needs a list `transition`, each with a name, start and end") from error
    for mark in marks:
        if mark.end_s < mark.start_s:
            raise InputError(f"its {mark.name} ends before it starts")
    clipped = (m._replace(start_s=max(0, m.start_s), end_s=max(0, m.end_s)) for m in marks)
    return tuple(sorted(clipped, key=lambda mark: mark.start_s))


def _name(given: str) -> str:
    name = "_".join(given.lower().replace("-", " ").split())
    return name if name in (*NAMES, CUT) else _ALIASES.get(name, OTHER)


def subset(records: Sequence[Record], count: int) -> list[Record]:
    """Choose `count` records with about the same share of test videos and mix of classes.

    Each pick is the best of a few taken at random, so the result is still a fair sample.
    """
    rng, chosen = random.Random(0), []
    tested = round(count * sum(record.is_test for record in records) / max(1, len(records)))
    for is_test, wanted in ((True, tested), (False, count - tested)):
        pool = [record for record in records if record.is_test == is_test]
        tallies = [Counter(mark.name for mark in record.marks) for record in pool]
        uses = np.array([[tally[name] for name in (*NAMES, CUT, OTHER)] for tally in tallies])
        left, surplus = list(range(len(pool))), 0
        usual = uses.mean(0) if pool else 0
        for _ in range(min(wanted, len(pool))):
            places = rng.sample(range(len(left)), min(_CANDIDATES, len(left)))
            gaps = surplus + uses[[left[place] for place in places]] - usual
            best = int((gaps**2 / (usual + 1e-9)).sum(1).argmin())
            surplus = gaps[best]
            chosen.append(pool[left.pop(places[best])])
    return chosen
