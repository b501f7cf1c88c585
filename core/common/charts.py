"""The Plotly theme and helpers that all charts share. The colours suit light and dark pages."""

import json
from collections.abc import Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

GREY, ACCENT, TEAL, AMBER = "#8a8fa3", "#7c5cff", "#1b9aaa", "#d98a00"
PINK, GREEN = "#e0407b", "#3f9d48"
PALETTE = ACCENT, TEAL, AMBER, PINK, GREEN, GREY, "#3b74d6", "#a5643c"
LAYOUT = {
    "template": "none",
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "font": {"family": "system-ui, sans-serif", "color": GREY},
    "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0},
    "hoverlabel": {"bgcolor": "#22242e", "font": {"color": "white"}},
    "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": GREY, "activecolor": ACCENT},
    "dragmode": False,  # so that dragging scrolls the page on a touch screen
}
_AXIS = {"automargin": True, "gridcolor": "rgba(138,143,163,0.2)", "zeroline": False}


def chart(title: str, traces: Sequence[dict[str, Any]], **layout: Any) -> go.Figure:
    """Return a figure in the shared theme. With no traces, it shows a placeholder and no axes."""
    axes = {name: _AXIS | layout.pop(name, {}) for name in ("xaxis", "yaxis")}
    defaults = {
        "title": {"text": title, "x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 14}},
        "title_font_size": 15,
        "height": 340,
        "margin": {"l": 20, "r": 16, "t": 68, "b": 20},
        "colorway": PALETTE,
    }
    if not traces:
        axes = {name: {"visible": False} for name in axes}
        defaults["annotations"] = [{"text": "Nothing yet" * bool(title), "showarrow": False}]
    return go.Figure(list(traces), LAYOUT | defaults | axes | layout)


def figure_config(name: str) -> dict[str, Any]:
    """Return Plotly's options for a figure, whose one button saves it as `name`.svg."""
    return {
        "displaylogo": False,
        "responsive": True,
        "showSendToCloud": False,
        "displayModeBar": True,  # a touch screen cannot hover
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"format": "svg", "filename": name},
    }


def figure_json(figure: go.Figure, name: str) -> str:
    """Return a figure and its `figure_config` as JSON, which Gradio hands to Plotly as it is."""
    return json.dumps(json.loads(figure.to_json()) | {"config": figure_config(name)})


def escape_labels(names: Sequence[str]) -> list[str]:
    """Escape labels, because Plotly interprets them as HTML."""
    return [escape(name, quote=False) for name in names]


def heat_map(
    title: str, shares: Any, columns: Sequence[str], rows: Sequence[str], **layout: Any
) -> go.Figure:
    """Return a heat map of `shares`, a (rows, columns) array of proportions from 0 to 1."""
    cells = {
        "type": "heatmap",
        "z": shares,
        "x": escape_labels(columns),
        "y": escape_labels(rows),
        "zmin": 0,
        "colorscale": [[0, "#f4f2ff"], [1, "#a48eff"]],
        "showscale": False,
        "text": [[f"{each:.0%}" if each >= 0.005 else "" for each in row] for row in shares],
        "texttemplate": "%{text}",
        "textfont": {"color": "#22242e"},
        "hovertemplate": "%{y}, %{x}: %{z:.1%}<extra></extra>",
        "xgap": 2,
        "ygap": 2,
    }
    names = {"type": "category", "showgrid": False, "dtick": 1}
    traces = [cells] * any(each > 0 for row in shares for each in row)
    return chart(title, traces, xaxis=names, yaxis=names | {"autorange": "reversed"}, **layout)


def error_bars(values: Sequence[float], intervals: Sequence[Sequence[float]]) -> dict[str, Any]:
    """Return Plotly error bars for values and their (low, high) intervals."""
    pairs = list(zip(values, intervals, strict=True))
    return {
        "array": [high - value for value, (_, high) in pairs],
        "arrayminus": [value - low for value, (low, _) in pairs],
        "color": GREY,
        "thickness": 1.5,
    }
