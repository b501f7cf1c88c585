"""Getting videos and labels in and out, and training."""

import tempfile
from datetime import datetime
from pathlib import Path
from typing import Any

import gradio as gr

from annotate.lead.console import Console, tell
from annotate.pages import html
from core.errors import InputError
from db.corpus import trained_models
from db.label_files import export_labels, import_labels
from db.people import Person


def lay_out(console: Console, tab: gr.Tab) -> None:
    store, jobs = console.store, console.jobs
    with gr.Row(equal_height=True):
        with gr.Column():
            files = gr.File(label="Edited videos", file_count="multiple", height=150, elem_id="new")
            add = gr.Button("Add the videos")
        with gr.Column():
            labels = gr.File(label="Labels: video, annotator, style", height=150, elem_id="labels")
            with gr.Row():
                load, export = gr.Button("Import the labels"), gr.Button("Export the labels")
    exported = gr.File(label="Exported", visible=False, interactive=False, elem_id="exported")
    with gr.Row():
        train = gr.Button("Train a model on the labels", variant="primary", scale=3)
        stop = gr.Button("Stop")
    status = gr.HTML(elem_id="job")
    timer = gr.Timer(1, active=False)

    def show(lead: Person) -> list[Any]:
        running, (title, log) = jobs.running, jobs.status()
        with store.reading() as db:
            text = html("job", title=title, log=log, models=trained_models(db, store.folder))
        return [text, gr.Timer(active=running), gr.Button(interactive=running)]

    def add_videos(lead: Person, uploads: list[str] | None) -> list[Any]:
        if not uploads:
            raise InputError("choose some videos first")
        folder = Path(tempfile.mkdtemp(dir=console.scratch))
        for number, upload in enumerate(map(Path, uploads)):  # two may have one name
            (folder / str(number)).mkdir()
            (folder / str(number) / upload.name.lstrip(".")).symlink_to(upload)
        jobs.start("Adding videos", "data", "add", folder)
        return [*show(lead), None]

    def import_file(lead: Person, upload: str | None) -> None:
        if not upload:
            raise InputError("choose a file of labels first")
        with store.writing() as db:
            done = import_labels(db, Path(upload))
        tell(str(done))

    def export_file(lead: Person) -> gr.File:
        folder = Path(tempfile.mkdtemp(dir=console.scratch))
        with store.reading() as db:
            export_labels(db, folder / "labels.csv")
            export_labels(db, folder / "answers.csv", full=True)
        return gr.File([str(folder / "labels.csv"), str(folder / "answers.csv")], visible=True)

    def start_training(lead: Person) -> list[Any]:
        folder = store.folder / "models" / f"{datetime.now():%Y-%m-%d_%H%M%S}"
        jobs.start("Training", "train", "-o", folder)
        return show(lead)

    def stop_job(lead: Person) -> list[Any]:
        jobs.stop()
        return show(lead)

    shown = [status, timer, stop]
    console.on([tab.select, timer.tick], show, [], shown)
    console.on([add.click], add_videos, [files], [*shown, files])
    console.on([load.click], import_file, [labels], [labels])
    console.on([export.click], export_file, [], [exported])
    console.on([train.click], start_training, [], shown)
    console.on([stop.click], stop_job, [], shown)
