"""Ruling on disagreements and flags, and choosing gold and qualification videos."""

from typing import Any

import gradio as gr

from annotate.lead.console import Console, tell
from annotate.pages import html
from db import rulings
from db.people import Person
from db.project import list_styles
from db.rulings import EXCLUDE, SHELVES, VOTES
from db.videos import corrections_of, get_video, marks_of

_LISTED = 50
_HINT = "To make a qualification round or hidden gold, pick videos from All and rule on them."
_PURPOSES = [("Ordinary", "ordinary"), ("Hidden gold", "gold"), ("Qualification", "qualification")]


def lay_out(console: Console, tab: gr.Tab) -> None:
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            shelf = gr.Radio(list(SHELVES), value=next(iter(SHELVES)), label="Show", info=_HINT)
            search = gr.Textbox(label="Name contains", max_lines=1)
            listed = gr.Radio([], label="Videos", elem_id="listed")
        with gr.Column(scale=3, min_width=340, visible=False) as panel:
            case = gr.HTML(elem_id="case")
            verdict = gr.Radio([], label="Ruling", elem_id="verdict")
            purpose = gr.Radio(_PURPOSES, label="Use it as")
            note = gr.Textbox(
                label="Reason", info="In the qualification round, it is the feedback."
            )
            save = gr.Button("Save the ruling", variant="primary")
    details = [panel, case, verdict, purpose, note]

    def show_video(lead: Person, video_id: int | None) -> list[Any]:
        with console.store.reading() as db:
            if not (video := get_video(db, video_id or 0)):
                return [gr.Column(visible=False), "", None, None, ""]
            events, styles = rulings.history(db, video.id), list_styles(db)
            marks, changes = marks_of(db, [video.id])[video.id], corrections_of(db, video.id)
        ruling = next((event for event in events if event.is_ruling and event.current), None)
        choices = [(style.name, style.name) for style in styles]
        choices += [("Leave it to the votes", VOTES), ("Exclude it", EXCLUDE)]
        return [
            gr.Column(visible=True),
            html("case", video=video, events=events, marks=marks, changes=changes),
            gr.Radio(choices, value=(ruling.style or f"({ruling.kind})") if ruling else None),
            video.purpose,
            ruling.note if ruling else "",
        ]

    def show_list(lead: Person, name: str, text: str, after: int | None = None) -> list[Any]:
        with console.store.reading() as db:
            total, rows = rulings.browse(db, name, text or "", _LISTED)
        ids = [row.id for row in rows]
        chosen = ids[(ids.index(after) + 1) % len(ids)] if after in ids else next(iter(ids), None)
        choices = [
            (" · ".join(filter(None, (row.name, row.standing, row.style))), row.id) for row in rows
        ]
        label = f"{name}: {total:,}" + f", of which the first {_LISTED}" * (total > _LISTED)
        return [gr.Radio(choices, value=chosen, label=label), *show_video(lead, chosen)]

    def rule(lead: Person, name: str, text: str, video_id: int | None, *ruling: str) -> list[Any]:
        choice, use, reason = ruling
        with console.store.writing() as db:
            rulings.rule(db, lead, video_id or 0, choice, purpose=use, note=reason or "")
        tell("The ruling is saved.")
        return show_list(lead, name, text, video_id)

    filters = [shelf, search]
    console.on([tab.select, shelf.input, search.submit], show_list, filters, [listed, *details])
    console.on([listed.input], show_video, [listed], details)
    console.on([save.click], rule, [*filters, listed, verdict, purpose, note], [listed, *details])
