"""Adding videos, and training."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import gradio as gr

from annotate.lead import label_files
from annotate.lead.console import Console
from annotate.pages import html
from core.common.errors import ModelError
from core.common.extras import require_training
from core.model.manifest import Manifest, read_manifest
from core.training.presets import score_rows
from db.corpus import trained_models
from db.people import Person


def build_tab(console: Console, tab: gr.Tab) -> None:
    store, jobs = console.store, console.jobs
    with gr.Row():
        with gr.Column():
            files = gr.File(label="Edited videos", file_count="multiple", height=150, elem_id="new")
            add = gr.Button("Add the videos")
        with gr.Column():
            label_files.build_tab(console)
    with gr.Row():
        train = gr.Button("Train a model on the labels", variant="primary", scale=3)
        stop = gr.Button("Stop")
    status = gr.HTML(elem_id="job")
    timer = gr.Timer(1, active=False)

    def show(lead: Person) -> list[Any]:
        running, (title, log) = jobs.running, jobs.status()
        with store.reading() as db:
            models = list(_readable(trained_models(db, store.folder)))
        text = html("job", title=title, log=log, models=models, score_rows=score_rows)
        return [text, gr.Timer(active=running), gr.Button(interactive=running)]

    def add_videos(lead: Person, uploads: list[Path]) -> list[Any]:
        jobs.check_idle()
        folder = Path(tempfile.mkdtemp(dir=console.scratch))
        for number, upload in enumerate(uploads):
            (inner := folder / str(number)).mkdir()  # two may have one name
            upload.rename(inner / upload.name.lstrip("."))
        jobs.start("Adding videos", "data", "add", "--by-name", folder)
        return [*show(lead), None]

    def start_training(lead: Person) -> list[Any]:
        require_training("Training")
        folder = store.folder / "models" / f"{datetime.now():%Y-%m-%d_%H%M%S}"
        jobs.start("Training", "train", "-o", folder)
        return show(lead)

    def stop_job(lead: Person) -> list[Any]:
        jobs.stop()
        return show(lead)

    shown = [status, timer, stop]
    console.on([tab.select, timer.tick], show, [], shown)
    console.on_files(add, add_videos, [files], [*shown, files])
    console.on([train.click], start_training, [], shown)
    console.on([stop.click], stop_job, [], shown)


def _readable(folders: list[Path]) -> Iterator[tuple[Path, Manifest]]:
    for folder in folders:
        with suppress(ModelError):
            yield folder, read_manifest(folder)
