"""Reporting on a study, and excluding its raters, from the answers in the store."""

from pathlib import Path
from typing import Any

from core.common.errors import InputError
from core.common.files import record_folder
from core.study.analysis import Answer, Rater
from core.study.blinded import load_study
from core.study.report import report_study
from db.store import Store
from db.studies import exclude_rater, previews_of, read_answers


def report(folder: Path, *, force: bool = False) -> tuple[dict[str, Any], Path]:
    """Write a study's report, and return the results and the HTML file's path."""
    study = load_study(folder)
    record_folder("studies", folder)
    with Store.default() as store, store.reading() as db:
        stored, previews = read_answers(db, study.id), len(read_answers(db, previews_of(study.id)))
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
    return report_study(folder, study, raters, previews, force=force)


def exclude(folder: Path, participant: str, reason: str) -> None:
    """Exclude a rater from the report, or undo that if `reason` is empty."""
    study = load_study(folder)
    with Store.default() as store, store.writing() as db:
        exclude_rater(db, study.id, participant, reason)
