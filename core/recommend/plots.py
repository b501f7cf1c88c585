"""Plots of an edit's embedding trajectory and of its cosines, for the demo and for `explain`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import plotly.graph_objects as go

from core.common.arrays import Array
from core.common.charts import GREY, LAYOUT, PINK, escape_labels
from core.model.inference import Model
from core.recommend.trajectory import EmbeddingMap, running_means, stack_vectors

_LAYOUT = LAYOUT | {"height": 460}
_MAX_STEPS = 40  # of the slider, each of which holds its own copy of the lines
_MAX_MARKERS = 60  # on a line of cosines, beyond which they would hide it


class Line(NamedTuple):
    """One line in the plots: the running mean of a sequence of transitions."""

    label: str
    colour: str
    dash: str  # one of Plotly's dash styles
    joins: list[int]  # those that have an embedding, counted from 1
    names: list[str]
    means: Array  # (joins, embedding)

    @classmethod
    def of(cls, model: Model, names: Sequence[str], label: str, colour: str, dash: str) -> Self:
        """Build the line of an edit, given the name at each of its joins."""
        joins, means = running_means(model, names)
        return cls(label, colour, dash, [j + 1 for j in joins], [names[j] for j in joins], means)


def map_figure(
    classes: Sequence[str],
    embedding_map: EmbeddingMap,
    lines: Sequence[Line],
    n_joins: int,
    styles: Mapping[str, Array],
    target: str | None,
) -> go.Figure:
    """Plot trajectories on the t-SNE map, with a slider that steps through the joins.

    Args:
        classes: The names of the model's transitions.
        embedding_map: The model's map.
        lines: The trajectories, of which the last is drawn on top.
        n_joins: The number of joins in the edit, including its cuts.
        styles: The unit vector of each style that gets a star, by name.
        target: The name of the style whose star is filled, if any.
    """
    examples = embedding_map.examples.reshape(-1, 2)
    star_places = embedding_map.place(stack_vectors(styles, embedding_map.landmarks.shape[1]))
    background = [
        scatter(
            examples,
            [name for name in classes for _ in embedding_map.examples[0]],
            mode="markers",
            marker={"size": 4, "color": GREY, "opacity": 0.25},
        ),
        class_markers(classes, embedding_map.classes, star_places),
    ]
    paths = [embedding_map.place(line.means).round(2) for line in lines]

    def until(last: int) -> dict[str, list[Any]]:
        """Return each path up to a join, with its last point drawn larger."""
        pairs = zip(lines, paths, strict=True)
        parts = [places[np.array(line.joins, int) <= last] for line, places in pairs]
        return {
            "x": [part[:, 0].tolist() for part in parts],
            "y": [part[:, 1].tolist() for part in parts],
            "marker.size": [[6] * (len(part) - 1) + [13] for part in parts],
        }

    traces = list(range(len(background), len(background) + len(lines)))
    stops = np.linspace(1, n_joins, min(n_joins, _MAX_STEPS)).round().astype(int).tolist()
    slider = {
        "steps": [
            {"label": str(j), "method": "restyle", "args": [until(j), traces]} for j in stops
        ],
        "active": len(stops) - 1,
        "currentvalue": {"prefix": "Up to join "},
        "bgcolor": GREY,
        "bordercolor": GREY,
        "tickcolor": GREY,
        "pad": {"l": 10, "r": 10},
    }
    drawn = [
        _trace(line, x, y, size=size)
        for line, x, y, size in zip(lines, *until(n_joins).values(), strict=True)
    ]
    margin = 0.08 * np.ptp(examples, axis=0)
    ranges = np.c_[examples.min(0) - margin, examples.max(0) + margin].tolist()
    layout = {
        "xaxis": {"visible": False, "range": ranges[0]},
        "yaxis": {"visible": False, "range": ranges[1]},
        "sliders": [slider] if lines and n_joins > 1 else [],
        "margin": {"l": 4, "r": 4, "t": 30, "b": 4},
    }
    stars = style_markers(list(styles), star_places, target)
    return go.Figure([*background, *drawn, stars], _LAYOUT | layout)


def cosine_figure(
    title: str, curves: Sequence[tuple[Line, Array]], n_joins: int, placeholder: str
) -> go.Figure:
    """Plot the cosine between running means and styles, by join.

    Args:
        title: The title of the vertical axis.
        curves: Each line, with the unit vector of the style that it is compared to.
        n_joins: The number of joins in the edit, including its cuts.
        placeholder: The text to show if there are no curves.
    """
    mode = "lines+markers" if n_joins <= _MAX_MARKERS else "lines"
    traces = [
        _trace(line, line.joins, (line.means @ style).tolist(), ", cosine %{y:.2f}")
        | {"mode": mode if len(line.joins) > 1 else "lines+markers"}
        for line, style in curves
    ]
    middle = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.7, "showarrow": False}
    count = max(1, n_joins)
    layout = {
        "xaxis": {"title": "Join", "dtick": 1 if count < 15 else None, "range": [0.7, count + 0.3]},
        "yaxis": {"title": escape_labels([title])[0], "range": [-1.02, 1.05]},
        "annotations": [] if curves else [{"text": placeholder, **middle}],
        "margin": {"l": 52, "r": 8, "t": 30, "b": 44},
    }
    return go.Figure(traces, _LAYOUT | layout)


def scatter(places: Array, names: Sequence[str], **options: Any) -> dict[str, Any]:
    """Return a trace of named points, given as (points, xy). `options` are Plotly's."""
    x, y = places.round(2).T.tolist()
    points = {"type": "scatter", "x": x, "y": y, "text": escape_labels(names)}
    return points | {"hoverinfo": "text", "showlegend": False} | options


def class_markers(classes: Sequence[str], places: Array, stars: Array) -> dict[str, Any]:
    """Return a trace of the classes, leaving out each label that would overlap another."""
    size = np.ptp(places, axis=0) * (0.15, 0.045)  # of a label
    taken, labels = list(stars + size * (0, 1.5)), []
    for name, place in zip(classes, places, strict=True):
        is_free = not any((np.abs(place - other) < size).all() for other in taken)
        taken += [place] * is_free
        labels.append(name * is_free)
    return scatter(
        places,
        labels,
        mode="markers+text",
        hovertext=list(classes),
        marker={"size": 6, "color": GREY},
        textposition="bottom center",
        textfont={"size": 10},
    )


def style_markers(styles: Sequence[str], places: Array, target: str | None) -> dict[str, Any]:
    """Return a trace with a star for each style. That of `target` is large and filled."""
    return scatter(
        places,
        [f"{name} {'(target)' if name == target else 'style'}" for name in styles],
        mode="markers+text",
        marker={
            "symbol": ["star" if name == target else "star-open" for name in styles],
            "size": [20 if name == target else 12 for name in styles],
            "color": PINK,
            "opacity": 1,
            "line": {"width": 1, "color": PINK},
        },
        textposition="top center",
        textfont={"size": 12, "color": PINK, "weight": 600},
    )


def _trace(line: Line, x: Any, y: Any, detail: str = "", size: Any = 7) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": escape_labels([line.label])[0],
        "x": x,
        "y": y,
        "line": {"color": line.colour, "dash": line.dash, "width": 2.5},
        "marker": {"size": size, "opacity": 1, "line": {"width": 0}},
        "text": [f"join {j}: {name}" for j, name in zip(line.joins, line.names, strict=True)],
        "hovertemplate": f"%{{fullData.name}}, %{{text}}{detail}<extra></extra>",
    }
