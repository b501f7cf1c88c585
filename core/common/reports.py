"""A report as one HTML file, which needs no network, with its figures as JSON beside it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from core.common.destinations import Destination, Kind
from core.common.templates import renderer


class Report:
    """Make it before any long work, since that raises OutputError if a file may not be written."""

    def __init__(self, path: Path, inputs: Sequence[Path] = (), *, force: bool = False) -> None:
        self.path = path
        self._page = Destination(path, Kind("report", (".html",)), inputs, force=force)
        beside = path.with_suffix(".json")
        self._figures = Destination(beside, Kind("report", (".json",)), inputs, force=force)

    def save(self, template: str, results: dict[str, Any], **values: Any) -> None:
        html = renderer("core.common", {"plot": _plot, "percent": "{:.1%}".format})
        page = html(template, **results | values, plotly=Markup(get_plotlyjs()))
        self._figures.write(json.dumps(results, indent=2))
        self._page.write(page)


def _plot(figure: go.Figure) -> Markup:
    config = {
        "displaylogo": False,
        "responsive": True,
        "showSendToCloud": False,
        "modeBarButtons": [["toImage"]],
    }
    return Markup(figure.to_html(config, include_plotlyjs=False, full_html=False))
