"""The charts of an evaluation."""

from typing import Any

import plotly.graph_objects as go

from core.common.cache import Cache
from core.common.charts import GREY, PALETTE, PINK, chart, error_bars, escape_labels
from core.common.reports import Report
from core.model.inference import Model
from core.recommend.trajectory import fit_embedding_map

_SHARE = {"tickformat": ".0%", "range": [0, 1.02]}


def write_report(results: dict[str, Any], model: Model, report: Report) -> None:
    """Draw the charts for `results`, and save them as an HTML report."""
    curves = model.manifest.training.get("curves", {})
    charts = {
        "methods": _methods(results["methods"]),
        "classes": _classes(results["classes"]),
        "styles": _styles(results["styles"]),
        "map": _map(model),
        "curves": [_curves(stage, each) for stage, each in curves.items()],
    }
    report.save("evaluation", results, charts=charts)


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


def _map(model: Model) -> go.Figure:
    embedding_map, manifest = fit_embedding_map(model, Cache.default()), model.manifest

    def points(positions: Any, **options: Any) -> dict[str, Any]:
        x, y = positions.round(2).T.tolist()
        return {"type": "scatter", "x": x, "y": y, "hoverinfo": "text", **options}

    traces = [
        points(each, mode="markers", text=name, marker={"color": PALETTE[at % len(PALETTE)]})
        for at, (name, each) in enumerate(
            zip(manifest.classes, embedding_map.examples, strict=True)
        )
    ]
    above = {"textposition": "top center", "mode": "markers+text"}
    traces.append(
        points(embedding_map.classes, text=manifest.classes, marker={"color": GREY}, **above)
    )
    star = {"symbol": "star", "size": 16, "color": PINK}
    names = escape_labels([style.name for style in manifest.styles])
    below = above | {"textposition": "bottom center", "textfont": {"color": PINK, "weight": 600}}
    traces.append(points(embedding_map.styles, text=names, marker=star, **below))
    hidden = {"visible": False}
    title = "t-SNE of the MLN's embeddings: training examples, classes and styles"
    return chart(title, traces, xaxis=hidden, yaxis=hidden, showlegend=False, height=640)


def _curves(stage: str, curves: dict[str, list[float]]) -> go.Figure:
    lines = [
        {"type": "scatter", "name": split, "y": losses, "x0": 1} for split, losses in curves.items()
    ]
    return chart(stage.capitalize(), lines, xaxis={"title": "Epoch"}, height=260)
