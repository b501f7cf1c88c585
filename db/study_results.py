"""Reporting on a study, and excluding its raters, from the answers in the store."""

from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from core.common.errors import InputError
from core.common.files import record_folder
from core.study.analysis import Answer, Rater, exclusion_reason
from core.study.blinded import KEY, load_study, read_study_file
from core.study.report import report_study
from db.store import Store
from db.studies import complete_id, exclude_rater, previews_of, read_answers


def report(folder: Path, *, force: bool = False) -> tuple[dict[str, Any], Path]:
    """Write a study's report, and return the results and the HTML file's path."""
    study = load_study(folder)
    record_folder("studies", folder)
    with Store.default() as store, store.reading() as db:
        raters, previews = _read_raters(db, study.id), len(read_answers(db, previews_of(study.id)))
    if not raters:
        note = f"; {previews} previews are not counted" * bool(previews)
        raise InputError(
            f"{folder}: nobody has begun this study, as far as {store.name} knows{note}"
        )
    return report_study(folder, study, raters, previews, force=force)


def exclude(folder: Path, start: str, reason: str) -> str:
    """Exclude from the report the rater whose id starts with `start`. Return their whole id."""
    study = load_study(folder)
    with Store.default() as store, store.writing() as db:
        participant = complete_id(db, study.id, start)
        exclude_rater(db, study.id, participant, reason)
    return participant


def undo_exclusion(folder: Path, start: str) -> tuple[str, str]:
    """Undo `exclude`. Return the rater's whole id, and why they are still excluded, if they are.

    Raises InputError if the researcher had not excluded them.
    """
    study, key = load_study(folder), read_study_file(folder, KEY)
    with Store.default() as store, store.writing() as db:
        participant = complete_id(db, study.id, start)
        rater = next(r for r in _read_raters(db, study.id) if r.participant == participant)
        reason = exclusion_reason(rater._replace(excluded=""), study, key)
        if not rater.excluded:
            state = f"is excluded by a rule ({reason}), not by you" if reason else "is not excluded"
            raise InputError(f"{participant}: {state}, so there is nothing to undo")
        exclude_rater(db, study.id, participant, "")
    return participant, reason


def _read_raters(db: Connection, study: str) -> list[Rater]:
    return [
        Rater(
            r.participant,
            r.slot,
            r.at,
            [Answer(*(getattr(a, f) for f in Answer._fields)) for a in given],
            r.excluded,
        )
        for r, given in read_answers(db, study)
    ]
