"""The tab for editing the styles and the project's settings."""

from typing import Any

import gradio as gr

from annotate.lead.console import Console, notify
from annotate.pages import html
from core.common.errors import InputError
from core.common.names import clean_name, normalise_name
from db.people import Person
from db.project import Settings, change_settings, read_settings
from db.styles import (
    define_style,
    list_styles,
    merge_style,
    merged_styles,
    rename_style,
    retire_style,
)

_MERGE_AND_RETIRE_HELP = (
    "Merging gives a style's votes and rulings to the other, for good. "
    "Retiring stops its votes from counting, and their authors are asked again."
)


def build_tab(console: Console, tab: gr.Tab) -> None:
    """Add the tab's components and handlers."""
    with gr.Row():
        with gr.Column(scale=3):
            _build_styles(console, tab)
        with gr.Column(scale=2):
            _build_settings(console, tab)


def _build_styles(console: Console, tab: gr.Tab) -> None:
    listed = gr.HTML(elem_id="styles")
    name = gr.Textbox(
        label="Style's name", info="A new one, one to reword, or a retired one", max_lines=1
    )
    definition = gr.Textbox(label="Definition", lines=2)
    define = gr.Button("Save the style", variant="primary")
    with gr.Row():
        chosen = gr.Dropdown([], label="Style to change")
        other = gr.Textbox(label="New name, or the style to merge it into", max_lines=1)
    with gr.Row():
        rename, merge, retire = map(gr.Button, ("Rename it", "Merge it", "Retire it"))
    with gr.Column(visible=False, variant="panel") as panel:
        question = gr.HTML()
        pair = [gr.Textbox(visible=False), gr.Textbox(visible=False)]  # the styles that it names
        with gr.Row():
            confirm, cancel = gr.Button("Merge for good", variant="primary"), gr.Button("Cancel")
    gr.Markdown(_MERGE_AND_RETIRE_HELP, elem_classes="quiet")

    def show(lead: Person) -> dict[Any, Any]:
        with console.store.reading() as db:
            offered, retired = list_styles(db), list_styles(db, retired=True)
            table = html("styles", styles=offered, retired=retired, merged=merged_styles(db))
        names = gr.Dropdown([style.name for style in offered], value=None)
        return {listed: table, chosen: names, other: "", panel: gr.Column(visible=False)}

    def save(lead: Person, style: str, text: str) -> dict[Any, Any]:
        style = clean_name(style or "")
        with console.store.writing() as db:
            retired = {each.name: each.definition for each in list_styles(db, retired=True)}
            if not (text or "").strip() and not retired.get(style):
                raise InputError("a style needs a definition, so that annotators can agree on it")
            define_style(db, style, text or "")
        state = "offered again, and its votes count" if style in retired else "saved"
        notify(f"{style} is {state}.")
        return show(lead) | {name: "", definition: ""}

    def rename_chosen(lead: Person, style: str | None, new_name: str) -> dict[Any, Any]:
        with console.store.writing() as db:
            rename_style(db, _required(style), new_name or "")
        notify(f"{style} is now called {normalise_name(new_name)}.")
        return show(lead)

    def retire_chosen(lead: Person, style: str | None) -> dict[Any, Any]:
        with console.store.writing() as db:
            n_votes = retire_style(db, _required(style))
        effect = f" Its votes ({n_votes:,}) no longer count, and their authors are asked again."
        notify(f"{style} is retired." + effect * bool(n_votes))
        return show(lead)

    def ask_to_merge(lead: Person, style: str | None, into: str) -> list[Any]:
        with console.store.trying() as db:
            uses = merge_style(db, _required(style), into or "")
        into = normalise_name(into)
        return [
            gr.Column(visible=True),
            html("merge", name=style, into=into, uses=uses),
            style,
            into,
        ]

    def merge_pair(lead: Person, style: str, into: str) -> dict[Any, Any]:
        with console.store.writing() as db:
            merge_style(db, _required(style), into or "")
        notify(f"{style} is merged into {into}, which now has its votes and rulings.")
        return show(lead)

    shown = [listed, chosen, other, panel]
    console.on([tab.select, cancel.click], show, [], shown)
    console.on([define.click], save, [name, definition], [*shown, name, definition])
    console.on([rename.click], rename_chosen, [chosen, other], shown)
    console.on([retire.click], retire_chosen, [chosen], shown)
    console.on([merge.click], ask_to_merge, [chosen, other], [panel, question, *pair])
    console.on([confirm.click], merge_pair, pair, shown)


def _required(style: str | None) -> str:
    if not style:
        raise InputError("choose a style to change")
    return style


def _build_settings(console: Console, tab: gr.Tab) -> None:
    fields = [
        gr.Number(label="Votes wanted for each video"),
        gr.Number(label="One video in this many is gold", info="While unseen gold is left"),
        gr.Number(label="Percent right to pass the qualification round"),
        gr.Checkbox(label="Serve first what the model is least sure of"),
    ]
    button = gr.Button("Save the settings", variant="primary")

    def show(lead: Person) -> list[Any]:
        with console.store.reading() as db:
            return list(read_settings(db))

    def save(lead: Person, *values: Any) -> None:
        settings = Settings(*values)
        with console.store.writing() as db:
            starts_ranking = settings.doubt_first and not read_settings(db).doubt_first
            change_settings(db, **settings._asdict())
            if starts_ranking:
                console.jobs.start("Ranking the videos", "data", "rank")
        notify("The settings are saved." + " The videos are being ranked." * starts_ranking)

    console.on([tab.select], show, [], fields)
    console.on([button.click], save, fields, [])
