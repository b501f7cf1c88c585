"""The charts of an evaluation."""

from collections.abc import Sequence
from itertools import cycle, product
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from core.common.arrays import Array
from core.common.cache import Cache
from core.common.charts import GREY, PALETTE, chart, error_bars, escape_labels
from core.common.reports import Report
from core.model.inference import Model
from core.recommend.plots import class_markers, scatter, style_markers
from core.recommend.trajectory import fit_embedding_map, tsne

_SHARE = {"tickformat": ".0%", "range": [0, 1.02]}
_MAX_POINTS = 2000  # on a map of test transitions; t-SNE takes about ten seconds for so many
_SYMBOLS = "circle", "diamond", "square", "triangle-up", "x"
_NO_LABEL = "(no label)"


class EmbeddedTransitions(NamedTuple):
    """The transitions of the test videos, as the MLN embeds them."""

    units: Array  # (transitions, embedding)
    labels: Sequence[tuple[str, str | None]]  # each one's true class, and its video's style


def write_report(
    results: dict[str, Any], model: Model, tested: EmbeddedTransitions, report: Report
) -> None:
    """Draw the charts for `results`, and save them as an HTML report."""
    curves = model.manifest.training.get("curves", {})
    charts = {
        "methods": _methods(results["methods"]),
        "classes": _classes(results["classes"]),
        "styles": _styles(results["styles"]),
        "maps": [*_test_maps(model, tested), _training_map(model)],
        "curves": [_curves(stage, each) for stage, each in curves.items()],
    }
    report.save("evaluation", results, charts=charts, max_points=_MAX_POINTS)


def _methods(methods: dict[str, Any]) -> go.Figure:
    bars = []
    for way in ("free_running", "teacher_forced"):
        rows = [each[way] for each in methods.values()]
        values = [row["recall_at_1"] for row in rows]
        errors = error_bars(values, [row["intervals"]["recall_at_1"] for row in rows])
        bar = {"x": list(methods), "y": values, "error_y": errors, "name": way.replace("_", "-")}
        bars.append(bar | {"type": "bar"})
    return chart("Recall@1", bars, yaxis=_SHARE)


def _classes(classes: dict[str, Any]) -> go.Figure:
    names = [f"{name} ({row['joins']})" for name, row in classes.items()]
    series = {"recall_at_1": "recommended first", "named": "named from its frames"}
    bars = [
        {"type": "bar", "name": label, "x": names, "y": [row[key] for row in classes.values()]}
        for key, label in series.items()
    ]
    return chart("Each transition (joins)", bars, yaxis=_SHARE, height=400)


def _styles(styles: dict[str, Any]) -> go.Figure:
    bars = []
    for method in dict.fromkeys(method for rows in styles.values() for method in rows):
        values = [rows.get(method, {}).get("cosine") for rows in styles.values()]
        bars.append({"type": "bar", "name": method, "x": escape_labels(list(styles)), "y": values})
    return chart("Cosine to the style", bars, xaxis={"type": "category"})


def _test_maps(model: Model, tested: EmbeddedTransitions) -> list[go.Figure]:
    """Map the test transitions (the paper's Fig. 5b), by class and, if any has one, by style."""
    rows = np.sort(np.random.default_rng(0).permutation(len(tested.units))[:_MAX_POINTS])
    parts = model.class_embeddings, model.style_embeddings, tested.units[rows]
    classes, styles, places = np.split(tsne(np.vstack(parts)), np.cumsum(list(map(len, parts[:2]))))
    kinds, labels = zip(*(tested.labels[row] for row in rows.tolist()), strict=True)
    marker = class_markers(model.manifest.classes, classes, styles[:0])
    maps = [_map("Test transitions, by class", places, kinds, [marker], legend=True)]
    if any(labels):
        stars = style_markers([style.name for style in model.manifest.styles], styles, None)
        groups = [label or _NO_LABEL for label in labels]
        maps.append(_map("Test transitions, by style", places, groups, [stars], legend=True))
    everything = np.vstack([classes, styles, places])
    margin = np.ptp(everything, axis=0) * (0.15, 0.06)  # room for the outermost labels
    x, y = np.c_[everything.min(0) - margin, everything.max(0) + margin].tolist()
    return [each.update_layout(xaxis_range=x, yaxis_range=y) for each in maps]


def _training_map(model: Model) -> go.Figure:
    fitted, manifest = fit_embedding_map(model, Cache.default()), model.manifest
    kinds = [name for name in manifest.classes for _ in fitted.examples[0]]
    markers = [
        class_markers(manifest.classes, fitted.classes, fitted.styles),
        style_markers([style.name for style in manifest.styles], fitted.styles, None),
    ]
    places = fitted.examples.reshape(-1, 2)
    return _map("Training examples, by class", places, kinds, markers, legend=False)


def _map(
    title: str,
    places: Array,
    groups: Sequence[str],
    markers: Sequence[dict[str, Any]],
    *,
    legend: bool,
) -> go.Figure:
    """Plot points with a colour and a symbol for each group, beneath the traces in `markers`."""
    looks = cycle(product(_SYMBOLS, [colour for colour in PALETTE if colour != GREY]))
    traces = []
    for name in sorted(set(groups)):
        symbol, colour = ("circle-open", GREY) if name == _NO_LABEL else next(looks)
        own = places[[group == name for group in groups]]
        marker = {"symbol": symbol, "color": colour, "size": 6, "opacity": 0.7}
        entry = {"name": escape_labels([name])[0], "showlegend": legend}
        traces.append(scatter(own, [name] * len(own), mode="markers", marker=marker, **entry))
    hidden, below = {"visible": False}, {"orientation": "h", "y": 0, "yanchor": "top"}
    layout = {"xaxis": hidden, "yaxis": hidden, "legend": below, "showlegend": legend}
    return chart(title, [*traces, *markers], height=560, margin_t=40, **layout)


def _curves(stage: str, curves: dict[str, list[float]]) -> go.Figure:
    lines = [
        {"type": "scatter", "name": split, "y": losses, "x0": 1} for split, losses in curves.items()
    ]
    return chart(stage.capitalize(), lines, xaxis={"title": "Epoch"}, height=260)
