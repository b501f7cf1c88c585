"""The dashboard tab: labelling progress, pace and agreement."""

import math
import time
from datetime import datetime
from typing import Any, NamedTuple

import gradio as gr
import numpy as np
import pandas as pd
import plotly.graph_objects as go

from annotate.lead import agreement
from annotate.lead.console import Console
from annotate.pages import html
from core.common.charts import ACCENT, AMBER, GREY, PINK, TEAL, chart, escape_labels, heat_map
from core.edit.transitions.catalog import NAMES
from db import overview
from db.consensus import LABELLED, STANDINGS
from db.people import Person, list_people
from db.project import read_settings
from db.store import Store
from db.styles import list_styles

_COLOURS = ACCENT, "#a893ff", "#cfc4ff", TEAL, AMBER, "#e6b866", PINK, "#8f3355", GREY


class Dashboard(NamedTuple):
    """The dashboard's HTML summary and its charts."""

    summary: str
    progress: go.Figure
    pace: go.Figure
    people: go.Figure
    confusion: go.Figure
    uses: go.Figure


def build_tab(console: Console, tab: gr.Tab) -> None:
    """Add the tab's components and handlers."""
    summary = gr.HTML(elem_id="summary")
    plots, blank = [], chart("", [])  # with a figure, Plotly loads while the data is gathered
    for names in (("progress", "pace"), ("people", "confusion"), ("uses",)):
        with gr.Row():
            plots += [
                gr.Plot(blank, show_label=False, min_width=380, elem_id=name) for name in names
            ]

    def show(lead: Person) -> Dashboard:
        return build(console.store)

    console.on([console.blocks.load, tab.select], show, [], [summary, *plots])


def build(store: Store) -> Dashboard:
    """Compute the dashboard from the store."""
    with store.reading() as db:
        people, styles = list_people(db), list_styles(db)
        standings = overview.standing_counts(db, read_settings(db).votes_wanted)
        (columns, rows), gold = overview.all_votes(db), overview.gold_answers(db)
        uses = pd.DataFrame(overview.style_uses(db), columns=["style", "name", "uses"])
    answers = pd.DataFrame(list(map(tuple, rows)), columns=columns, dtype=float)
    ids, names = [style.id for style in styles], [style.name for style in styles]
    votes = answers.dropna(subset="style_id")
    counted = votes.counts.to_numpy(int)
    counts, *cell = agreement.vote_counts(votes, ids, counted)
    right = votes.video_id.map(gold)
    scores = votes.assign(
        rest=agreement.agreement_with_others(counts, cell[0], cell[1], counted),
        gold=(votes.style_id == right).where(right.notna()).astype(float),
    )
    valid = answers[answers.counts == 1]
    timed = valid.dropna(subset="seconds")
    videos = {row.standing: row.videos for row in standings}
    alpha = agreement.krippendorff_alpha(counts)
    summary = html(
        "summary",
        videos=videos,
        labelled=LABELLED,
        votes=len(valid),
        unsure=int(valid.style_id.isna().sum()),
        lack=sum(row.missing for row in standings),
        alpha=None if math.isnan(alpha) else alpha,
        seconds=timed.seconds.median() if len(timed) else None,
    )
    return Dashboard(
        summary,
        _progress(videos),
        _pace(timed["at"], n_imported=len(valid) - len(timed)),
        _people(people, scores, answers),
        heat_map("Confusion between styles", agreement.confusion(counts), names, names)
        .update_xaxes(title="The others' votes on that video")
        .update_yaxes(title="One annotator's vote"),
        _uses(uses, ids, names),
    )


def _uses(uses: pd.DataFrame, ids: list[int], names: list[str]) -> go.Figure:
    """Chart each style's share of each transition. Those are rows, so that they fit a phone."""
    found = set(uses["name"])
    used = [name for name in NAMES if name in found]
    table = uses.pivot_table("uses", "name", "style", "sum").reindex(index=used, columns=ids)
    shares = (table.astype(float) / table.sum()).fillna(0).to_numpy()
    height = max(340, 140 + 20 * len(used))
    return heat_map("Transitions in each style", shares, names, used, height=height)


def _progress(videos: dict[str, int]) -> go.Figure:
    counts = [videos.get(name, 0) for name in STANDINGS]
    bars = {"type": "bar", "orientation": "h", "y": STANDINGS, "x": counts, "text": counts}
    traces = [bars | {"marker_color": _COLOURS}] * any(counts)
    return chart("Videos", traces, yaxis={"autorange": "reversed"})


def _pace(times: "pd.Series[float]", n_imported: int) -> go.Figure:
    unit, step = ("day", 86400) if times.min() < time.time() - 3 * 86400 else ("hour", 3600)
    offset = time.localtime().tm_gmtoff
    starts, counts = np.unique((times + offset) // step * step - offset, return_counts=True)
    bars = {"x": list(map(datetime.fromtimestamp, starts + step / 2)), "y": counts.tolist()}
    axis = {"type": "date", "showgrid": False}
    if len(starts):
        axis["range"] = [
            datetime.fromtimestamp(t) for t in (starts[0] - 3 * step, time.time() + step)
        ]
    traces = [bars | {"type": "bar", "width": 900 * step}] * bool(len(starts))
    if n_imported:
        axis["title"] = f"Imported votes ({n_imported:,}) are not shown"
    return chart(f"Votes each {unit}", traces, xaxis=axis)


def _people(people: list[Person], scores: pd.DataFrame, answers: pd.DataFrame) -> go.Figure:
    each, theirs = scores.groupby("annotator_id"), answers.groupby("annotator_id")
    totals, seconds = theirs.size(), theirs.seconds.median().dropna()
    active = [person for person in people if person.id in totals.index]
    ids = [person.id for person in active]
    labels = [
        name
        + " (set aside)" * (not p.counted)
        + f"<br>{totals[p.id]:,} vote{'s' * int(totals[p.id] != 1)}"
        + (f", {seconds[p.id]:.1f} s each" if p.id in seconds else "")
        for p, name in zip(active, escape_labels([p.name for p in active]), strict=True)
    ]

    def dots(column: str, name: str, **marker: Any) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": each[column].mean().reindex(ids).tolist(),
            "y": labels,
            "customdata": each[column].count().reindex(ids).tolist(),
            "marker": {"size": 11, **marker},
            "hovertemplate": f"%{{x:.0%}} {name}, on %{{customdata}} videos<extra></extra>",
        }

    return chart(
        "Each annotator's agreement",
        [
            dots("rest", "with the rest", color=ACCENT),
            dots("gold", "with gold", color=AMBER, symbol="diamond-open", line_width=2),
        ]
        * bool(active),
        xaxis={"range": [-0.04, 1.04], "tickformat": ".0%"},
        yaxis={"type": "category", "autorange": "reversed", "dtick": 1},
        height=max(340, 110 + 36 * len(active)),
    )
