"""From the store to a study's report."""

from pathlib import Path
from typing import Any

from core.errors import InputError
from core.study.analysis import Answer, Rater
from core.study.report import report_study
from core.study.sheet import load_sheet
from db.store import Store
from db.studies import read_answers


def report(folder: Path, *, force: bool = False) -> tuple[dict[str, Any], Path]:
    """The results, and the page that shows them."""
    sheet = load_sheet(folder)
    with Store.default() as store, store.reading() as db:
        stored = read_answers(db, sheet.id)
    if not stored:
        raise InputError(f"{folder}: nobody has begun this study, as far as {store.name} knows")
    raters = [
        Rater(
            r.participant,
            r.slot,
            r.at,
            [Answer(*(getattr(a, f) for f in Answer._fields)) for a in given],
        )
        for r, given in stored
    ]
    return report_study(folder, sheet, raters, force=force)
