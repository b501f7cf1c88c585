"""A report as one HTML file, which needs no network, with its figures as JSON beside it."""

import json
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from core.files import write_whole
from core.templates import renderer


def save_report(template: str, path: Path, results: dict[str, Any], **values: Any) -> None:
    html = renderer("core", {"plot": _plot, "percent": "{:.1%}".format})
    text = html(template, **results | values, plotly=Markup(get_plotlyjs()))
    path.parent.mkdir(parents=True, exist_ok=True)
    for file, content in ((path.with_suffix(".json"), json.dumps(results, indent=2)), (path, text)):
        write_whole(file, content)


def _plot(figure: go.Figure) -> Markup:
    config = {"displaylogo": False, "responsive": True}
    return Markup(figure.to_html(config, include_plotlyjs=False, full_html=False))
