"""Importing labels after a preview of the changes, and exporting them."""

import hashlib
from pathlib import Path
from typing import Any, Literal

import gradio as gr
from fastapi import APIRouter, Response
from sqlalchemy import Connection

from annotate.access import CurrentStore
from annotate.lead.console import Console, notify
from annotate.pages import html
from core.common.documents import at
from core.common.errors import InputError
from db.label_export import export_labels
from db.label_import import Changes, import_labels
from db.people import Person

router = APIRouter()


@router.get("/export/{name}.csv")
def export_file(store: CurrentStore, name: Literal["labels", "answers"]) -> Response:
    """Download the counted votes for a style (labels.csv), or every answer (answers.csv)."""
    with store.reading() as db:
        text, _ = export_labels(db, full=name == "answers")
    headers = {"Content-Disposition": "attachment", "Cache-Control": "no-store"}
    return Response(text, headers=headers, media_type="text/csv")


def build_tab(console: Console) -> None:
    """Add the import and export components and their handlers."""
    file = gr.File(label="Labels: video, annotator, style", height=150, elem_id="labels")
    check = gr.Button("Import the labels")
    with gr.Column(visible=False, variant="panel") as panel:
        listed, seen = gr.HTML(elem_id="changes"), gr.Textbox(visible=False)
        replace = gr.Checkbox(label="Bring back the votes that had been replaced")
        with gr.Row():
            confirm, cancel = (
                gr.Button("Confirm the import", variant="primary"),
                gr.Button("Cancel"),
            )
    gr.HTML(html("exports"))

    def preview(lead: Person, paths: list[Path]) -> dict[Any, Any]:
        with console.store.trying() as db:
            changes = _import(db, paths[0])
        return {
            panel: gr.Column(visible=True),
            listed: html("changes", name=paths[0].name, changes=changes),
            seen: _digest(changes),
            replace: gr.Checkbox(False, visible=bool(changes.restored)),
        }

    def store(lead: Person, paths: list[Path], shown: str, replacing: bool) -> dict[Any, Any]:
        with console.store.writing() as db:
            changes = _import(db, paths[0])
            if _digest(changes) != shown:
                raise InputError(
                    "the changes are no longer those shown; press Import the labels again"
                )
            if changes.restored and not replacing:
                raise InputError("tick the box to bring those votes back, or take their rows out")
        notify(changes.summary)
        return close(lead) | {file: None}

    def close(lead: Person) -> dict[Any, Any]:
        return {panel: gr.Column(visible=False)}

    console.on_files(check, preview, [file], [panel, listed, seen, replace])
    console.on_files(confirm, store, [file, seen, replace], [panel, file])
    console.on([cancel.click, file.clear], close, [], [panel])


def _import(db: Connection, path: Path) -> Changes:
    with at(path.name):
        return import_labels(db, path, add_styles=True, replace=True)


def _digest(changes: Changes) -> str:
    """Hash the changes, to check that an import does what its preview showed."""
    return hashlib.sha256(repr(changes).encode()).hexdigest()
