"""The styles, and how videos are handed out."""

from typing import Any

import gradio as gr

from annotate.lead.console import Console, tell
from annotate.pages import html
from core.errors import InputError
from db.people import Person
from db.project import Settings, change_settings, define_style, list_styles, read_settings


def lay_out(console: Console, tab: gr.Tab) -> None:
    with gr.Row():
        with gr.Column(scale=3):
            listed = gr.HTML(elem_id="styles")
            name = gr.Textbox(label="Style's name", info="A new one, or one to reword", max_lines=1)
            definition = gr.Textbox(label="Definition", lines=2)
            define = gr.Button("Save the style", variant="primary")
        with gr.Column(scale=2):
            fields = [
                gr.Number(label="Votes wanted for each video"),
                gr.Number(label="One video in this many is gold", info="While unseen gold is left"),
                gr.Number(label="Percent right to pass the qualification round"),
                gr.Checkbox(label="Serve first what the model is least sure of"),
            ]
            save = gr.Button("Save the settings", variant="primary")

    def show(lead: Person) -> list[Any]:
        with console.store.reading() as db:
            return [html("styles", styles=list_styles(db)), *read_settings(db)]

    def save_style(lead: Person, called: str, meaning: str) -> list[str]:
        if not (meaning or "").strip():
            raise InputError("a style needs a definition, so that annotators can agree on it")
        with console.store.writing() as db:
            define_style(db, called or "", meaning)
        return [show(lead)[0], "", ""]

    def save_settings(lead: Person, *values: Any) -> None:
        settings = Settings(*values)
        with console.store.writing() as db:
            starts_ranking = settings.doubt_first and not read_settings(db).doubt_first
            change_settings(db, **settings._asdict())
            if starts_ranking:
                console.jobs.start("Ranking the videos", "data", "rank")
        tell("The settings are saved." + " The videos are being ranked." * starts_ranking)

    console.on([tab.select], show, [], [listed, *fields])
    console.on([define.click], save_style, [name, definition], [listed, name, definition])
    console.on([save.click], save_settings, fields, [])
