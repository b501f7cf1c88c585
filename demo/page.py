"""The Gradio page: its layout, and the stream of updates that answers each request."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.concurrency import run_in_threadpool

from core.edit.output_format import SHAPES
from core.recommend.settings import Settings
from demo.actions import Actions
from demo.api import add_make
from demo.limits import Refusal
from demo.plots import cosine_plot, map_plot
from demo.showcase import Showcase
from demo.storage import touch
from demo.studio import Studio
from demo.views import html, panels
from demo.visitor import Visitor, Visitors

STATIC = Path(__file__).parent / "static"
MAX_REQUESTS = 80  # being answered at once; most are only watching a render
_MAX_STRENGTH = 3
_TICK_S = 0.25

Updates = dict[Any, Any]
Running = list[Future[None]]


class Page:
    """The page's components and event handlers. `blocks` is the app to launch."""

    def __init__(self, studio: Studio, showcase: Showcase, visitors: Visitors) -> None:
        self._studio = studio
        self._showcase = showcase
        self._visitors = visitors
        self._panels: dict[str, gr.HTML] = {}
        with gr.Blocks(title="vtrans4style", analytics_enabled=False) as self.blocks:
            self._lay_out()
            self._wire()
            add_make(studio)

    def _lay_out(self) -> None:
        manifest, limits = self._studio.model.manifest, self._studio.limits
        self._key = gr.Textbox(visible=False)
        script = (STATIC / "editor.js").read_text(encoding="utf-8")
        self._start = _html(
            html("start", limits=limits, storage=self._studio.storage), js_on_load=script
        )
        self._examples = _html(html("examples", examples=self._showcase.examples, covers=None))
        self._panel("notices")
        with gr.Row(elem_id="controls"):
            styles = _choices(self._studio.styles)
            shapes = [("As the clips", ""), *((shape, shape) for shape in SHAPES)]
            self._controls: dict[str, gr.Radio | gr.Slider] = {
                "style": gr.Radio(styles, value="", label="Style", scale=5, min_width=300),
                "shape": gr.Radio(shapes, value="", label="Shape", scale=3, min_width=300),
                "strength": _slider("Strength", Settings.strength, _MAX_STRENGTH),
                "variety": _slider("Variety", Settings.variety, 1),
            }
        for name in ("found", "players", "strip", "inspector", "delivery"):
            self._panel(name)
        with gr.Tabs(elem_id="more"):
            with gr.Tab("How the style steers"):
                _html(html("trajectory"))
                with gr.Row():
                    self._map = gr.Plot(container=False, scale=3, min_width=320, elem_id="map")
                    self._cosine = gr.Plot(
                        container=False, scale=2, min_width=300, elem_id="cosine"
                    )
            with gr.Tab("All 30 transitions") as self._gallery_tab:
                self._gallery = _html("")
        _html(html("footer", manifest=manifest, limits=limits))

    def _panel(self, name: str) -> None:
        self._panels[name] = _html("", elem_id=name)

    def _wire(self) -> None:
        controls = list(self._controls.values())
        quiet: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
        options = {
            "outputs": [*self._panels.values(), *controls, self._map, self._cosine],
            "trigger_mode": "multiple",
            "concurrency_id": "page",
            "concurrency_limit": MAX_REQUESTS,
            **quiet,
        }

        async def act(key: str, event: gr.EventData) -> AsyncIterator[Updates]:
            async for updates in self._answer(key, event._data):
                yield updates

        async def configure(key: str, *values: object) -> AsyncIterator[Updates]:
            given = dict(zip(self._controls, values, strict=True))
            async for updates in self._answer(key, {"action": "configure", **given}):
                yield updates

        with_key = "(key, ...rest) => [window.visitorKey, ...rest]"
        self._start.act(act, [self._key], js=with_key, **options)
        changes = [c.release if isinstance(c, gr.Slider) else c.input for c in controls]
        gr.on(changes, configure, [self._key, *controls], js=with_key, **options)
        self.blocks.load(self._show_examples, None, self._examples, concurrency_limit=8, **quiet)
        self._gallery_tab.select(
            self._show_gallery, None, self._gallery, concurrency_limit=8, **quiet
        )

    def _show_examples(self) -> str:
        examples = self._showcase.examples
        covers = [self._showcase.opened(number).cover for number in range(len(examples))]
        return html("examples", examples=examples, covers=covers)

    def _show_gallery(self) -> str:
        return html("gallery", tiles=self._showcase.gallery(), credit=self._showcase.gallery_credit)

    async def _answer(self, key: str, request: object) -> AsyncIterator[Updates]:
        """Yield the new plan at once, and then updates for as long as background work runs."""
        try:
            visitor = self._visitors.get(key)
        except Refusal as refusal:
            raise gr.Error(str(refusal), print_exception=False) from None
        turn, running, updates = await run_in_threadpool(self._perform, visitor, request)
        yield updates
        while running:
            await _tick(running)
            running, latest = await run_in_threadpool(self._refresh, visitor, turn)
            changed = {part: new for part, new in latest.items() if new != updates.get(part)}
            updates = latest
            yield changed or gr.skip()

    def _perform(self, visitor: Visitor, request: object) -> tuple[int, Running, Updates]:
        with visitor.lock:
            visitor.turn += 1
            if request == {"action": "open"}:
                visitor.sent.clear()
            Actions(self._studio, self._showcase, visitor).perform(request)
            if isinstance(request, dict) and request.get("action") == "configure":
                # The controls show this already, and may since have been moved again.
                visitor.sent["controls"] = _settings(visitor)
            return visitor.turn, *self._view(visitor)

    def _refresh(self, visitor: Visitor, turn: int) -> tuple[Running, Updates]:
        """Return the current view, or nothing if a later request now keeps the page up to date."""
        with visitor.lock:
            return self._view(visitor) if visitor.turn == turn else ([], {})

    def _view(self, visitor: Visitor) -> tuple[Running, Updates]:
        touch(visitor.folder)
        task_jobs = [visitor.task.job] if visitor.task else []
        running = [job.future for job in task_jobs if job.running]  # before it could finish unseen
        Actions(self._studio, self._showcase, visitor).finish_background_work()
        updates = self._plots(visitor) | self._set_controls(visitor)
        visitor.sync_renders()
        visitor.show_warnings()
        running += [job.future for job in visitor.jobs.values() if job.running]
        shown = panels(visitor, self._showcase)
        return running, updates | {self._panels[name]: text for name, text in shown.items()}

    def _set_controls(self, visitor: Visitor) -> Updates:
        if not _has_changed(visitor, "controls", values := _settings(visitor)):
            return {}
        style = gr.Radio(_choices(visitor.styles), value=values[0])
        return dict(zip(self._controls.values(), (style, *values[1:4]), strict=True))

    def _plots(self, visitor: Visitor) -> Updates:
        model, edit, styles = self._studio.model, visitor.edit, list(visitor.styles.values())
        chosen = [join.name for join in edit.joins]
        if not _has_changed(
            visitor, "plots", (styles, edit.style, edit.unsteered, edit.steered, chosen)
        ):
            return {}
        return {
            self._map: map_plot(model, self._studio.embedding_map, edit, styles),
            self._cosine: cosine_plot(model, edit),
        }


def _has_changed(visitor: Visitor, part: str, state: object) -> bool:
    """Record the state of a part of the page, and return whether it has changed."""
    before, visitor.sent[part] = visitor.sent.get(part), state
    return before != state


def _settings(visitor: Visitor) -> tuple[str, str, float, float, int]:
    settings, shape = visitor.edit.settings, visitor.edit.shape
    style = settings.style.name.lower() if settings.style else ""
    return style, shape or "", settings.strength, settings.variety, len(visitor.styles)


def _choices(styles: Iterable[str]) -> list[tuple[str, str]]:
    return [("None", ""), *((name.capitalize(), name) for name in styles)]


async def _tick(running: Running) -> None:
    """Wait for `_TICK_S`, or less if a job ends."""
    for _ in range(10):
        if any(future.done() for future in running):
            return
        await asyncio.sleep(_TICK_S / 10)


def _html(value: str, js_on_load: str | None = None, elem_id: str | None = None) -> gr.HTML:
    return gr.HTML(value, js_on_load=js_on_load, elem_id=elem_id, apply_default_css=False)


def _slider(label: str, value: float, most: float) -> gr.Slider:
    return gr.Slider(0, most, value, step=0.05, label=label, scale=2, min_width=140, buttons=[])
