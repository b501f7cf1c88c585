"""Rendering the page's panels as HTML. Templates escape everything, including file names."""

import hashlib
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np

from core.common.arrays import Array
from core.common.errors import MediaError
from core.common.parallel import thread_map
from core.common.templates import renderer
from core.edit.plan import EFFECTS
from core.edit.timeline import whole_video
from core.edit.transitions.catalog import CUT, TRANSITIONS
from core.export.editors import TIMECODE_RATES
from core.media.source import Shot
from core.render.previews import write_still
from demo.actions import MAX_JOIN_S
from demo.showcase import Showcase
from demo.storage import SHOWN, url
from demo.visitor import Visitor

PANELS = "notices", "found", "players", "strip", "inspector", "delivery"
_REEL = 12  # pictures along a finished video
_POSTER_S = Fraction(1, 3)  # many clips start on black


def _outline(values: Array) -> str:
    """Return the points of an SVG polygon, in a box of 100 by 100, under values from 0 to 1."""
    heights = np.interp(np.linspace(0, len(values) - 1, 201), np.arange(len(values)), values)
    return " ".join(
        ["0,100", *(f"{n / 2},{100 - 100 * h:.1f}" for n, h in enumerate(heights)), "100,100"]
    )


html = renderer(
    "demo",
    {"url": url, "seconds": lambda value: f"{round(float(value), 2):g}", "outline": _outline},
    EFFECTS=EFFECTS,
    TRANSITIONS=TRANSITIONS,
    CUT=CUT,
    MAX_JOIN_S=MAX_JOIN_S,
)


def panels(visitor: Visitor, showcase: Showcase) -> dict[str, str]:
    """Render each panel's HTML for a visitor, by the panel's name."""
    edit, timeline = visitor.edit, visitor.edit.timeline
    jobs = {kind: visitor.jobs.get(kind) for kind in ("excerpt", "preview", "video")}
    faults = [visitor.library.explain(job.error) for job in jobs.values() if job and job.error]
    shots = [item.shot.without_holds() for item in edit.items]
    if timeline and edit.timing.length_s:
        shots = list(timeline.shots)
    selected = next((item for item in edit.items if item.id == visitor.selected), None)
    ends, reel = [], []
    if selected:
        shot = shots[[item.id for item in edit.items].index(selected.id)]
        ends = [(shot, Fraction(0)), (shot, shot.length - 1 / (shot.source.fps or Fraction(30)))]
    if edit.found:
        whole = whole_video(edit.found.source)
        reel = [(whole, whole.length * Fraction(2 * n + 1, 2 * _REEL)) for n in range(_REEL)]
    posters = [(shot, min(_POSTER_S, shot.length / 2)) for shot in shots]
    values = {
        "visitor": visitor,
        "edit": edit,
        "timeline": timeline,
        "notices": list(dict.fromkeys([*visitor.notices, *faults])),
        "posters": _stills(visitor.folder, posters),
        "item": selected,
        "ends": _stills(visitor.folder, ends),
        "reel": _stills(visitor.folder, reel),
        "credit": next((e.credit for e in showcase.examples if e.title == edit.example), ""),
        "has_timecode": timeline and timeline.fps in TIMECODE_RATES,
        **jobs,
    }
    return {name: html(name, **values) for name in PANELS}


def _stills(visit: Path, moments: list[tuple[Shot, Fraction]]) -> list[Path]:
    def path(shot: Shot, time: Fraction) -> Path:
        name = hashlib.sha256(repr((shot.source.digest, shot.start + time)).encode()).hexdigest()
        return visit / SHOWN / f"{name[:16]}.jpg"

    def write(moment: tuple[Shot, Fraction]) -> None:
        with suppress(MediaError):  # the preview will name the damage
            write_still(*moment, path(*moment))

    list(thread_map(write, [moment for moment in moments if not path(*moment).exists()]))
    return [path(*moment) for moment in moments]
