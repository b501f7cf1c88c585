"""Writing a report as one self-contained HTML file, with its results as JSON beside it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from core.common.charts import figure_config
from core.common.destinations import Destination, Kind
from core.common.templates import renderer


class Report:
    """The HTML and JSON output files of a report.

    The constructor raises OutputError if either may not be written, so create it before any long
    work.
    """

    def __init__(self, path: Path, inputs: Sequence[Path] = (), *, force: bool = False) -> None:
        self.path = path
        self._page = Destination(path, Kind("report", (".html",)), inputs, force=force)
        json_path = path.with_suffix(".json")
        self._results = Destination(json_path, Kind("report", (".json",)), inputs, force=force)

    def save(self, template: str, results: dict[str, Any], **values: Any) -> None:
        """Write `results` as JSON, and render the template with them and `values` as HTML."""
        page = render_page(template, **results | values)
        self._results.write(json.dumps(results, indent=2))
        self._page.write(page)


def render_page(template: str, /, **values: Any) -> str:
    """Render a template as a page that holds Plotly, and so needs no network."""
    html = renderer("core.common", {"plot": _plot, "percent": "{:.1%}".format})
    return html(template, **values, plotly=Markup(get_plotlyjs()))


def _plot(figure: go.Figure, name: str = "") -> Markup:
    """Return a figure's HTML. It is saved under `name`, or else under its title."""
    name = name or "-".join(re.findall(r"\w+", (figure.layout.title.text or "figure").lower()))
    return Markup(figure.to_html(figure_config(name), include_plotlyjs=False, full_html=False))
