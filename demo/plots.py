"""The demo's two plots, with a line for each stage of a recommendation. CSS colours their text."""

from collections.abc import Iterable

from gradio.components.plot import PlotData

from core.common.charts import ACCENT, AMBER, GREEN, TEAL, figure_json
from core.model.inference import Model
from core.model.styles import AnyStyle
from core.recommend.plots import Line, cosine_figure, map_figure
from core.recommend.trajectory import EmbeddingMap, style_vectors
from demo.edit import Edit


def map_plot(
    model: Model, embedding_map: EmbeddingMap, edit: Edit, offered: Iterable[AnyStyle]
) -> PlotData:
    """Plot the edit's trajectory on the t-SNE map, with a star for each style in `offered`."""
    figure = map_figure(
        model.manifest.classes,
        embedding_map,
        _stages(model, edit),
        len(edit.joins),
        style_vectors(model, offered),
        edit.style.name if edit.style else None,
    )
    return PlotData(type="plotly", plot=figure_json(figure, "trajectory"))


def cosine_plot(model: Model, edit: Edit) -> PlotData:
    """Plot the cosine between the style and the running mean of the transitions, by join."""
    title, curves = "Cosine to the style", []
    if edit.style and (style := model.style_embedding(edit.style)) is not None:
        title = f"Cosine to {edit.style.name}"
        curves = [(line, style) for line in _stages(model, edit)]
    placeholder = "Cuts have no embedding" if edit.style else "Choose a style to approach"
    figure = cosine_figure(title, curves, len(edit.joins), placeholder)
    return PlotData(type="plotly", plot=figure_json(figure, "cosines"))


def _stages(model: Model, edit: Edit) -> list[Line]:
    """Return the lines to plot for an edit, ending with its current transitions."""
    chosen = tuple(join.name for join in edit.joins)
    drawn = [(edit.retrieved, "AutoTransition", GREEN, "dashdot")] if edit.retrieved else []
    if edit.style or chosen != edit.unsteered:
        drawn.append((edit.unsteered, "Unsteered", TEAL, "dot"))
    if edit.style:
        drawn.append((edit.steered, "Steered", AMBER, "dash"))
    label = "Refined" if edit.style else "Unsteered"
    drawn.append((chosen, label if chosen == edit.recommended else "Your edit", ACCENT, "solid"))
    return [Line.of(model, *each) for each in drawn]
