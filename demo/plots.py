"""Plots of the embedding trajectory and the cosine to the style. CSS colours the text and grid."""

from collections.abc import Iterable
from html import escape
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from core.common.arrays import Array
from core.common.charts import ACCENT, AMBER, GREEN, GREY, LAYOUT, PINK, TEAL
from core.model.inference import Model
from core.model.styles import AnyStyle
from core.recommend.trajectory import EmbeddingMap, running_means
from demo.edit import Edit

_LAYOUT = LAYOUT | {"height": 460}


class Stage(NamedTuple):
    """One line in the plots: the transitions at one stage of the recommendation."""

    label: str
    line: dict[str, Any]
    joins: list[int]  # counted from 1
    names: list[str]
    means: Array


def stages(model: Model, edit: Edit) -> list[Stage]:
    """Return the lines to plot for an edit, ending with its current transitions."""
    chosen = tuple(join.name for join in edit.joins)
    drawn = [("AutoTransition", GREEN, "dashdot", edit.retrieved)] if edit.retrieved else []
    if edit.style or chosen != edit.unsteered:
        drawn.append(("Unsteered", TEAL, "dot", edit.unsteered))
    if edit.style:
        drawn.append(("Steered", AMBER, "dash", edit.steered))
    label = "Refined" if edit.style else "Unsteered"
    drawn.append((label if chosen == edit.recommended else "Your edit", ACCENT, "solid", chosen))
    result = []
    for label, colour, dash, names in drawn:
        joins, means = running_means(model, names)
        line = {"color": colour, "dash": dash, "width": 2.5}
        result.append(Stage(label, line, [j + 1 for j in joins], [names[j] for j in joins], means))
    return result


def _path(stage: Stage, x: Any, y: Any, detail: str = "", size: Any = 7) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": stage.label,
        "x": x,
        "y": y,
        "line": stage.line,
        "marker": {"size": size, "opacity": 1, "line": {"width": 0}},
        "text": [f"join {j}: {name}" for j, name in zip(stage.joins, stage.names, strict=True)],
        "hovertemplate": f"{stage.label}, %{{text}}{detail}<extra></extra>",
    }


def _points(places: Array, names: list[str], **options: Any) -> dict[str, Any]:
    x, y = places.round(2).T.tolist()
    text = [escape(name) for name in names]
    return {"type": "scatter", "x": x, "y": y, "text": text, "hoverinfo": "text", **options}


def _visible_labels(classes: list[str], embedding_map: EmbeddingMap, stars: Array) -> list[str]:
    """Return the classes' names, with those that would overlap another label left blank."""
    label = np.ptp(embedding_map.classes, axis=0) * (0.15, 0.045)
    taken, names = list(stars + label * (0, 1.5)), []
    for name, place in zip(classes, embedding_map.classes, strict=True):
        free = not (np.abs(place - taken) < label).all(axis=1).any()
        taken += [place] * free
        names.append(name * free)
    return names


def map_figure(
    model: Model, embedding_map: EmbeddingMap, edit: Edit, offered: Iterable[AnyStyle]
) -> go.Figure:
    """Plot the edit's trajectory on the t-SNE map, with a star for each style in `offered`."""
    classes = list(model.manifest.classes)
    vectors = {style: model.style_embedding(style) for style in offered}
    styles = {s: vector for s, vector in vectors.items() if vector is not None}
    places = embedding_map.place(
        np.reshape(list(styles.values()), (-1, model.class_embeddings.shape[1]))
    )
    target = [style == edit.style for style in styles]
    quiet = {"mode": "markers", "showlegend": False}
    background = [
        _points(
            embedding_map.examples.reshape(-1, 2),
            [name for name in classes for _ in embedding_map.examples[0]],
            marker={"size": 4, "color": GREY, "opacity": 0.25},
            **quiet,
        ),
        _points(
            embedding_map.classes,
            _visible_labels(classes, embedding_map, places),
            hovertext=classes,
            marker={"size": 6, "color": GREY},
            **{**quiet, "mode": "markers+text"},
            textposition="bottom center",
            textfont={"size": 10},
        ),
    ]
    stars = _points(
        places,
        [f"{style.name} {'(target)' if style == edit.style else 'style'}" for style in styles],
        marker={
            "symbol": ["star" if is_target else "star-open" for is_target in target],
            "size": [20 if is_target else 12 for is_target in target],
            "color": PINK,
            "opacity": 1,
            "line": {"width": 1, "color": PINK},
        },
        **{**quiet, "mode": "markers+text"},
        textposition="top center",
        textfont={"size": 12, "color": PINK, "weight": 600},
    )
    paths = [(stage, embedding_map.place(stage.means).round(2)) for stage in stages(model, edit)]

    def until(last: int) -> dict[str, list[Any]]:
        """Return each path up to a join, with its last point drawn larger."""
        parts = [places[np.array(stage.joins, int) <= last] for stage, places in paths]
        return {
            "x": [part[:, 0].tolist() for part in parts],
            "y": [part[:, 1].tolist() for part in parts],
            "marker.size": [[6] * (len(part) - 1) + [13] for part in parts],
        }

    count, traces = len(edit.joins), list(range(len(background), len(background) + len(paths)))
    steps = [
        {"label": str(join), "method": "restyle", "args": [until(join), traces]}
        for join in range(1, count + 1)
    ]
    slider = {
        "steps": steps,
        "active": count - 1,
        "currentvalue": {"prefix": "Up to join "},
        "bgcolor": GREY,
        "bordercolor": GREY,
        "tickcolor": GREY,
        "pad": {"l": 10, "r": 10},
    }
    lines = [
        _path(stage, x, y, size=size)
        for (stage, _), x, y, size in zip(paths, *until(count).values(), strict=True)
    ]
    everything = embedding_map.examples.reshape(-1, 2)
    margin = 0.08 * np.ptp(everything, axis=0)
    ranges = np.c_[everything.min(0) - margin, everything.max(0) + margin].tolist()
    layout = {
        "xaxis": {"visible": False, "range": ranges[0]},
        "yaxis": {"visible": False, "range": ranges[1]},
        "sliders": [slider] if count > 1 else [],
        "margin": {"l": 4, "r": 4, "t": 30, "b": 4},
    }
    return go.Figure([*background, *lines, stars], {**_LAYOUT, **layout})


def cosine_figure(model: Model, edit: Edit) -> go.Figure:
    """Plot the cosine between the style and the running mean of the transitions, by join."""
    title, lines, notes = "Cosine to the style", [], []
    if edit.style and (style := model.style_embedding(edit.style)) is not None:
        title = f"Cosine to {escape(edit.style.name)}"
        lines = [
            _path(stage, stage.joins, (stage.means @ style).tolist(), ", cosine %{y:.2f}")
            for stage in stages(model, edit)
        ]
    else:
        middle = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.7, "showarrow": False}
        text = "Cuts have no embedding" if edit.style else "Choose a style to approach"
        notes = [{"text": text, **middle}]
    count = max(1, len(edit.joins))
    layout = {
        "xaxis": {"title": "Join", "dtick": 1 + count // 15, "range": [0.7, count + 0.3]},
        "yaxis": {"title": title, "range": [-1.02, 1.05]},
        "annotations": notes,
        "margin": {"l": 52, "r": 8, "t": 30, "b": 44},
    }
    return go.Figure(lines, {**_LAYOUT, **layout})
