"""The tab for editing the styles and the project's settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gradio as gr
from sqlalchemy import Connection

from annotate.lead.console import Console, notify
from annotate.pages import html
from core.common.errors import InputError
from db.people import Person
from db.project import Settings, change_settings, read_settings
from db.styles import define_style, list_styles, merge_style, rename_style, retire_style

Change = Callable[[Connection, str, str], None]
_MERGE_AND_RETIRE_HELP = (
    "Merging gives a style's votes and rulings to the other, for good. "
    "Retiring stops its votes from counting, and their authors are asked again."
)


def build_tab(console: Console, tab: gr.Tab) -> None:
    """Add the tab's components and handlers."""
    with gr.Row():
        with gr.Column(scale=3):
            listed = gr.HTML(elem_id="styles")
            name = gr.Textbox(label="Style's name", info="A new one, or one to reword", max_lines=1)
            definition = gr.Textbox(label="Definition", lines=2)
            define = gr.Button("Save the style", variant="primary")
            with gr.Row():
                chosen = gr.Dropdown([], label="Style to change")
                other = gr.Textbox(label="New name, or the style to merge it into", max_lines=1)
            with gr.Row():
                rename, merge, retire = map(gr.Button, ("Rename it", "Merge it", "Retire it"))
            gr.Markdown(_MERGE_AND_RETIRE_HELP, elem_classes="quiet")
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
            offered, retired = list_styles(db), list_styles(db, retired=True)
            names = gr.Dropdown([style.name for style in offered], value=None)
            return [html("styles", styles=offered, retired=retired), names, *read_settings(db)]

    def save_style(lead: Person, style_name: str, text: str) -> list[Any]:
        if not (text or "").strip():
            raise InputError("a style needs a definition, so that annotators can agree on it")
        with console.store.writing() as db:
            define_style(db, style_name or "", text)
        return [*show(lead)[:2], "", ""]

    def change_style(change: Change, lead: Person, style: str | None, target: str) -> list[Any]:
        if not style:
            raise InputError("choose a style to change")
        with console.store.writing() as db:
            change(db, style, target or "")
        notify(f"{style} has been changed.")
        return [*show(lead)[:2], ""]

    def save_settings(lead: Person, *values: Any) -> None:
        settings = Settings(*values)
        with console.store.writing() as db:
            starts_ranking = settings.doubt_first and not read_settings(db).doubt_first
            change_settings(db, **settings._asdict())
            if starts_ranking:
                console.jobs.start("Ranking the videos", "data", "rank")
        notify("The settings are saved." + " The videos are being ranked." * starts_ranking)

    console.on([tab.select], show, [], [listed, chosen, *fields])
    console.on([define.click], save_style, [name, definition], [listed, chosen, name, definition])
    for button, change in (
        (rename, rename_style),
        (merge, merge_style),
        (retire, lambda db, style, _: retire_style(db, style)),
    ):
        console.on(
            [button.click], partial(change_style, change), [chosen, other], [listed, chosen, other]
        )
    console.on([save.click], save_settings, fields, [])
