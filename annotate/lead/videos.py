"""The tab for ruling on disagreements and flags, and choosing gold and qualification videos."""

from functools import partial
from textwrap import shorten
from typing import Any

import gradio as gr

from annotate.lead.console import Console, notify
from annotate.pages import html
from db import rulings
from db.people import Person
from db.rulings import EXCLUDE, FILTERS, RULED, VOTES
from db.schema import AnyRow
from db.styles import list_styles
from db.videos import corrections_of, get_video, names_of, transitions_of

_PAGE_SIZE = 50
_NOTE_LENGTH = 80  # characters of a note shown in the list
_HINT = "To make a qualification round or hidden gold, pick videos from All and rule on them."
_PURPOSES = [("Ordinary", "ordinary"), ("Hidden gold", "gold"), ("Qualification", "qualification")]


def build_tab(console: Console, tab: gr.Tab) -> None:
    """Add the tab's components and handlers."""
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            filter_choice = gr.Radio(
                list(FILTERS), value=next(iter(FILTERS)), label="Show", info=_HINT
            )
            search = gr.Textbox(label="Name contains", info="Press Enter to search.", max_lines=1)
            listed = gr.Radio([], label="Videos", elem_id="listed")
            number = gr.Number(0, visible=False)  # the page number
            with gr.Row():
                earlier, later = (
                    gr.Button(f"{way} {_PAGE_SIZE}", size="sm") for way in ("Previous", "Next")
                )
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
            marks, changes = transitions_of(db, [video.id])[video.id], corrections_of(db, video.id)
            also = [name for name in names_of(db, video.id) if name != video.name]
        ruling = next((event for event in events if event.role == RULED and event.current), None)
        choices = [(style.name, style.name) for style in styles]
        choices += [("Leave it to the votes", VOTES), ("Exclude it", EXCLUDE)]
        return [
            gr.Column(visible=True),
            html("case", video=video, also=also, events=events, marks=marks, changes=changes),
            gr.Radio(choices, value=(ruling.style or f"({ruling.kind})") if ruling else None),
            video.purpose,
            ruling.note if ruling else "",
        ]

    def show_list(
        lead: Person, name: str, text: str, page: int = 0, after: int | None = None
    ) -> list[Any]:
        """Show a page of the list, and choose the video that follows `after`, or else the first."""
        with console.store.reading() as db:
            total, rows = rulings.browse(db, name, text or "", _PAGE_SIZE, _PAGE_SIZE * page)
        if page and not rows:
            return show_list(lead, name, text, max(0, total - 1) // _PAGE_SIZE)
        ids, first = [row.id for row in rows], _PAGE_SIZE * page
        chosen = ids[(ids.index(after) + 1) % len(ids)] if after in ids else next(iter(ids), None)
        part = f", of which {first + 1:,} to {first + len(rows):,}" * (total > _PAGE_SIZE)
        return [
            gr.Radio(list(map(_choice, rows)), value=chosen, label=f"{name}: {total:,}{part}"),
            page,
            gr.Button(interactive=page > 0),
            gr.Button(interactive=first + _PAGE_SIZE < total),
            *show_video(lead, chosen),
        ]

    def turn_page(step: int, lead: Person, name: str, text: str, page: int) -> list[Any]:
        return show_list(lead, name, text, max(0, page + step))

    def rule(
        lead: Person, name: str, text: str, page: int, video_id: int | None, *ruling: str
    ) -> list[Any]:
        choice, use, reason = ruling
        with console.store.writing() as db:
            rulings.rule(db, lead, video_id or 0, choice, purpose=use, note=reason or "")
        notify("The ruling is saved.")
        return show_list(lead, name, text, page, video_id)

    list_state, shown = [filter_choice, search, number], [listed, number, earlier, later, *details]
    console.on([filter_choice.input, search.submit], show_list, [filter_choice, search], shown)
    console.on([tab.select], show_list, list_state, shown)
    for button, step in ((earlier, -1), (later, 1)):
        console.on([button.click], partial(turn_page, step), list_state, shown)
    console.on([listed.input], show_video, [listed], details)
    console.on([save.click], rule, [*list_state, listed, verdict, purpose, note], shown)


def _choice(video: AnyRow) -> tuple[str, int]:
    """Return a video's label and value in the list."""
    note = video.note and f"“{shorten(video.note, _NOTE_LENGTH, placeholder='…')}”"
    return " · ".join(filter(None, (video.name, video.standing, video.style, note))), video.id
