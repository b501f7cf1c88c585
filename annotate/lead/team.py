"""The tab for adding, inviting and retiring annotators."""

from typing import Any

import gradio as gr

from annotate.lead.console import Console, notify
from annotate.pages import html
from core.common.errors import InputError
from db import people
from db.people import Person
from db.project import read_settings
from db.qualification import read_round, retake
from db.votes import count_answers

_INVITE, _RETAKE = "Make a link to set a password", "Let them retake the qualification round"
_CHANGES = {  # each choice's new values, and what to say of the person afterwards
    "Pass them through the qualification round": (
        {"qualified": True},
        "may label without passing the round",
    ),
    "Retire them, and keep their votes": (
        {"retired": True, "counted": True},
        "is retired, and their votes count",
    ),
    "Retire them, and set their votes aside": (
        {"retired": True, "counted": False},
        "is retired, and their votes and corrections no longer count",
    ),
    "Bring them back": ({"retired": False, "counted": True}, "is back, and their votes count"),
    "Make them a lead": ({"is_lead": True}, "is now a lead"),
    "Make them an annotator only": ({"is_lead": False}, "is now an annotator only"),
}
# A proxy may hide the app's address from the server, so the page tells it.
_WITH_ORIGIN = "(...values) => [new URL('..', location).href, ...values.slice(1)]"


def build_tab(console: Console, tab: gr.Tab) -> None:
    """Add the tab's components and handlers."""
    origin = gr.Textbox(visible=False)
    with gr.Row():
        with gr.Column():
            name = gr.Textbox(label="New annotator's name", max_lines=1)
            add = gr.Button("Add the annotator", variant="primary")
        with gr.Column():
            with gr.Row():
                who = gr.Dropdown([], label="Annotator")
                action = gr.Dropdown([_INVITE, _RETAKE, *_CHANGES], label="Change")
            apply = gr.Button("Apply")
    link = gr.HTML(elem_id="invitation")
    table = gr.HTML(elem_id="team")

    def show(lead: Person, chosen: str | None = None) -> dict[Any, Any]:
        with console.store.reading() as db:
            percent = read_settings(db).pass_percent
            team = [
                (person, read_round(db, person, percent), count_answers(db, person))
                for person in people.list_people(db)
            ]
        names = [person.name for person, *_ in team]
        return {table: html("team", team=team), who: gr.Dropdown(names, value=chosen or None)}

    def change(lead: Person, address: str, chosen: str | None, what: str) -> dict[Any, Any]:
        if not chosen or what not in (_INVITE, _RETAKE, *_CHANGES):
            raise InputError("choose an annotator, and a change")
        invitation = outcome = ""
        with console.store.writing() as db:
            person = people.find_person(db, chosen)
            if what == _INVITE:
                token = people.issue_token(db, people.INVITATION, person)
                invitation = html("invitation", name=person.name, link=f"{address}join/{token}")
            elif what == _RETAKE:
                retake(db, person)
                outcome = "takes the qualification round again, and keeps their votes"
            else:
                values, outcome = _CHANGES[what]
                people.change_person(db, person, **values)
        if outcome:
            notify(f"{person.name} {outcome}.")
        return show(lead, person.name) | {link: invitation}

    def add_person(lead: Person, address: str, new: str) -> dict[Any, Any]:
        with console.store.writing() as db:
            person = people.add_person(db, new or "")
        return change(lead, address, person.name, _INVITE) | {name: ""}

    outputs = [table, who, link, name]
    console.on([tab.select], show, [who], outputs)
    console.on([add.click, name.submit], add_person, [origin, name], outputs, js=_WITH_ORIGIN)
    console.on([apply.click], change, [origin, who, action], outputs, js=_WITH_ORIGIN)
