"""Writing a study's report and its table of raw answers."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from core.common.charts import GREY, chart, error_bars, escape_labels
from core.common.destinations import Destination
from core.common.reports import Report
from core.common.tables import TABLE, table_text
from core.study.analysis import Rater, analyse
from core.study.blinded import KEY, BlindedStudy, read_study_file

_BAR: dict[str, Any] = {"type": "bar", "marker_opacity": 0.6}  # so that error bars show
_COLUMNS = (
    "participant slot excluded position trial set style place video condition chosen rating "
    "seconds deciding_s at"
)


def report_study(
    folder: Path,
    study: BlindedStudy,
    raters: Sequence[Rater],
    previews: int,
    *,
    force: bool = False,
) -> tuple[dict[str, Any], Path]:
    """Analyse the answers and write the report. Return the results and the HTML file's path."""
    key = read_study_file(folder, KEY)
    (folder / "report").mkdir(exist_ok=True)
    report = Report(folder / "report/report.html", force=force)
    table = Destination(folder / "report/answers.csv", TABLE, force=force)
    generated = sorted({trial["style"] for trial in key["trials"].values() if trial["generated"]})
    results = analyse(raters, study, key)
    results |= {
        "previews": previews,
        "sets": len({trial["set"] for trial in key["trials"].values()}),
        "question": study.trials[0].question,
        "generated_references": generated,
        **{name: key[name] for name in ("conditions", "identical", "seed", "model")},
    }
    charts = {
        "preferences": _bars(results["preferences"], "share"),
        "ratings": _bars(results["ratings"], "mean"),
    }
    report.save("study", results, title=study.title, charts=charts)
    reasons = {each["participant"]: each["reason"] for each in results["exclusions"]}
    table.write(table_text(_COLUMNS.split(), _rows(raters, key, reasons)))
    return results, report.path


def _rows(
    raters: Sequence[Rater], key: Mapping[str, Any], reasons: Mapping[str, str]
) -> Iterator[list[Any]]:
    """Yield a CSV row for each video of each answer, and one for each rater with no answers."""
    for rater in raters:
        who = rater.participant, rater.slot, reasons.get(rater.participant, "")
        if not rater.answers:
            yield [*who, *[""] * (len(_COLUMNS.split()) - len(who))]
        for position, answer in enumerate(rater.answers):
            trial = key["trials"].get(answer.trial, {"set": "", "style": "", "options": {}})
            item = position, answer.trial, trial["set"], trial["style"]
            when = datetime.fromtimestamp(answer.at, UTC).isoformat(timespec="seconds")
            for place, video in enumerate(answer.shown):
                rating = answer.ratings[place] if answer.ratings else ""
                given = trial["options"].get(video, ""), int(place == answer.choice), rating
                yield [
                    *who,
                    *item,
                    place + 1,
                    video,
                    *given,
                    answer.seconds,
                    answer.deciding_s,
                    when,
                ]


def _bars(rows: Sequence[Mapping[str, Any]], value: str) -> go.Figure:
    series: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        others = row.get("against", ())
        name = row["condition"] + (f" over {others[0]}" if len(others) == 1 else "")
        series.setdefault(name, []).append(row)
    bars = []
    for name, each in series.items():
        values = [row[value] for row in each]
        errors = error_bars(values, [row["interval"] for row in each])
        styles = escape_labels([row["style"] for row in each])
        bars.append(_BAR | {"name": name, "x": styles, "y": values, "error_y": errors})
    layout = {"xaxis": {"type": "category"}, "showlegend": True, "height": 400}
    if value == "mean":
        return chart("Mean rating", bars, yaxis={"range": [1, 5]}, **layout)
    figure = chart(
        "How often it was chosen", bars, yaxis={"range": [0, 1], "tickformat": ".0%"}, **layout
    )
    for row in rows[:1]:
        figure.add_hline(
            row["chance"],
            line={"dash": "dot", "color": GREY},
            annotation={"text": "chance", "xanchor": "left", "yanchor": "middle"},
        ).update_layout(margin_r=56)
    return figure
