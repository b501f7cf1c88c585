"""Explaining a plan: its trajectory, its cosines to the styles, and the reasons for each join."""

from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle
from pathlib import Path
from typing import Any

from core.common.arguments import public
from core.common.arrays import Array
from core.common.cache import Cache
from core.common.charts import ACCENT, PALETTE
from core.common.destinations import Destination, Kind
from core.common.errors import MediaError
from core.common.parallel import Progress, thread_map
from core.common.reports import render_page
from core.edit.plan import Clip, Plan
from core.edit.timeline import requested_seconds, shot_of
from core.edit.transitions.catalog import CUT, TRANSITIONS
from core.media.probe import probe
from core.model.inference import Model, open_model
from core.model.manifest import STARTER
from core.recommend.plots import Line, cosine_figure, map_figure
from core.recommend.trajectory import (
    EmbeddingMap,
    Trajectory,
    fit_embedding_map,
    plan_styles,
    plan_trajectory,
)
from core.render.previews import still_jpeg

EXPLANATION = Kind("explanation", (".html",))
_STILL_SIDE = 90  # so that the 2,000 stills of the longest plan take about 10 MB


@dataclass(frozen=True, eq=False)
class Explanation:
    """What a model makes of a plan.

    Attributes:
        plan: The plan. Each of its joins holds its own reasons and alternatives.
        trajectory: The path of its transitions through the model's embedding space.
        model_sha256: The checksum of the model's weights.
    """

    plan: Plan
    trajectory: Trajectory
    model_sha256: str

    def to_dict(self) -> dict[str, Any]:
        """Return the page's data as lists, dicts and scalars, which is what `--json` prints."""
        plan, path = self.plan, self.trajectory
        rows = {join: row for row, join in enumerate(path.joins)}

        def cosines(row: int) -> dict[str, float]:
            return dict(zip(path.styles, _rounded(path.cosines[row], 4), strict=True))

        joins = [
            {
                "before": str(plan.clips[at].path),
                "after": str(plan.clips[at + 1].path),
                "name": join.name,
                "duration_s": requested_seconds(join),
                "shortened_from_s": join.shortened_from_s,
                "pinned": join.pinned,
                "measured": list(join.measured),
                "alternatives": [{"name": n, "score": score} for n, score in join.alternatives],
                "cosines": cosines(rows[at]) if at in rows else None,
                "place": _rounded(path.places[rows[at]], 2) if at in rows else None,
            }
            for at, join in enumerate(plan.transitions)
        ]
        return {
            "model_sha256": self.model_sha256,
            "style": plan.style,
            "target": path.target,
            "cosines": cosines(-1) if rows else {},
            "style_places": dict(zip(path.styles, _rounded(path.style_places, 2), strict=True)),
            "joins": joins,
        }


@public
def explain(
    plan: Plan,
    output: str | Path | None = None,
    *,
    model: str | Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Explanation:
    """Explain a plan, and write one page that needs no network.

    The page shows the plan's t-SNE trajectory, its cosines to the styles, and the reasons and
    alternatives that it records for each join. A clip that cannot be opened only lacks its stills.

    Args:
        plan: Any plan, whether recommended or written by hand.
        output: The page, whose name ends in .html. With None, no page is written.
        model: The folder of the model whose embeddings are used. Defaults to the starter model.
        force: Replace `output` even if it is not an earlier, unchanged explanation.
        progress: Called with the number of clips whose stills were made and the number in all.

    Raises:
        Error: if the model cannot be used, or `output` cannot be written.
    """
    page = None
    if output is not None:
        page = Destination(Path(output), EXPLANATION, plan.files, force=force)
    opened, cache = open_model(Path(model or STARTER)), Cache.default()
    embedding_map, (styles, target) = fit_embedding_map(opened, cache), plan_styles(opened, plan)
    trajectory = plan_trajectory(opened, embedding_map, plan, styles, target)
    explanation = Explanation(plan, trajectory, opened.manifest.weights_sha256)
    if page:
        descriptions = {name: each.description for name, each in TRANSITIONS.items()}
        html = render_page(
            "explanation",
            **explanation.to_dict(),
            clips=plan.clips,
            stills=_all_stills(plan, cache, progress),
            charts=_charts(opened, embedding_map, plan, styles, target),
            descriptions=descriptions | {CUT: "no transition"},
            summary=opened.manifest.summary,
        )
        page.write(html)
    return explanation


def _charts(
    model: Model,
    embedding_map: EmbeddingMap,
    plan: Plan,
    styles: Mapping[str, Array],
    target: str | None,
) -> dict[str, Any]:
    names = [join.name for join in plan.transitions]
    line = Line.of(model, names, "This plan", ACCENT, "solid")
    lines, colours = [line] * bool(line.joins), cycle(c for c in PALETTE if c != ACCENT)
    curves = [
        (each._replace(label=name), vector)
        if name == target
        else (each._replace(label=name, colour=next(colours), dash="dot"), vector)
        for each in lines
        for name, vector in styles.items()
    ]
    placeholder = "The model has no styles" if lines else "Cuts have no embedding"
    return {
        "map": map_figure(model.manifest.classes, embedding_map, lines, len(names), styles, target),
        "cosines": cosine_figure("Cosine to each style", curves, len(names), placeholder),
    }


def _all_stills(plan: Plan, cache: Cache, progress: Progress | None) -> list[list[str]]:
    """Return each clip's first and last picture as data URLs, or none if it cannot be read."""

    def stills(clip: Clip) -> list[str]:
        with suppress(MediaError, OSError):
            shot = shot_of(clip, probe(clip.path, cache)).without_holds()
            last = shot.length - 1 / (shot.source.fps or Fraction(30))
            jpegs = (still_jpeg(shot, time, _STILL_SIDE) for time in (Fraction(0), last))
            return [f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" for jpeg in jpegs]
        return []

    distinct, found = list(dict.fromkeys(plan.clips)), {}
    for clip, urls in zip(distinct, thread_map(stills, distinct), strict=True):
        found[clip] = urls
        if progress:
            progress(len(found), len(distinct))
    return [found[clip] for clip in plan.clips]


def _rounded(values: Array, decimals: int) -> Any:
    return values.astype(float).round(decimals).tolist()
