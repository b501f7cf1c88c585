"""From the store to a study's report."""

from pathlib import Path
from typing import Any

from core.common.errors import InputError
from core.common.files import note_folder
from core.study.analysis import Answer, Rater
from core.study.blinded import load_study
from core.study.report import report_study
from db.store import Store
from db.studies import exclude_rater, previews_of, read_answers


def report(folder: Path, *, force: bool = False) -> tuple[dict[str, Any], Path]:
    """The results, and the page that shows them."""
    sheet = load_study(folder)
    note_folder("studies", folder)
    with Store.default() as store, store.reading() as db:
        stored, previews = read_answers(db, sheet.id), len(read_answers(db, previews_of(sheet.id)))
    if not stored:
        note = f"; {previews} previews are not counted" * bool(previews)
        raise InputError(
            f"{folder}: nobody has begun this study, as far as {store.name} knows{note}"
        )
    raters = [
        Rater(
            r.participant,
            r.slot,
            r.at,
            [Answer(*(getattr(a, f) for f in Answer._fields)) for a in given],
            r.excluded,
        )
        for r, given in stored
    ]
    return report_study(folder, sheet, raters, previews, force=force)


def exclude(folder: Path, participant: str, reason: str) -> None:
    """Leave a rater out of the report or, with no reason, take that back."""
    sheet = load_study(folder)
    with Store.default() as store, store.writing() as db:
        exclude_rater(db, sheet.id, participant, reason)
