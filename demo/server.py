"""Starting and stopping the demo."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from core.analysis.detection.detect import open_detector
from core.common.files import home
from core.media.source import LOG
from core.model.inference import open_model
from core.model.manifest import STARTER
from demo.actions import Actions
from demo.limits import Limits
from demo.page import MAX_REQUESTS, STATIC, Page
from demo.request_filter import RequestFilter
from demo.routes import routes
from demo.showcase import Showcase
from demo.storage import Storage, remove
from demo.studio import Studio
from demo.visitor import Visitors

_SWEEP_S = 60


def serve(
    model: Path | None = None,
    examples: Path | None = None,
    *,
    port: int | None = None,
    browser: bool = False,
) -> None:
    """Run until interrupted. It listens on loopback, unless GRADIO_SERVER_NAME is set."""
    limits = Limits.from_environment()
    if named := os.environ.get("VTRANS4STYLE_DEMO_EXAMPLES"):
        examples = examples or Path(named)
    storage = Storage(home() / "demo", limits)
    os.environ["GRADIO_TEMP_DIR"] = str(storage.root)  # the only way to tell Gradio
    studio = Studio(open_model(model or STARTER), open_detector(model or STARTER), storage, limits)
    with _running(studio, examples) as (showcase, visitors):
        blocks = Page(studio, showcase, visitors).blocks
        blocks.queue(max_size=MAX_REQUESTS, api_open=False)
        _, address, _ = blocks.launch(
            server_port=port,
            inbrowser=browser,
            prevent_thread_lock=True,
            quiet=True,
            share=False,
            ssr_mode=False,  # its Node server would bypass the request filter
            mcp_server=False,
            run_history=False,
            enable_monitoring=False,
            footer_links=["api", "settings"],
            max_threads=2 * MAX_REQUESTS,
            max_file_size=limits.file_bytes,
            state_session_capacity=500,
            app_kwargs={
                "routes": routes(studio, visitors),
                "middleware": [Middleware(RequestFilter, storage)],
            },
            theme=_theme(),
            css_paths=STATIC / "style.css",
            favicon_path=STATIC / "icon.svg",
        )
        print(f"The demo is at {address} (Ctrl-C stops it)", flush=True)
        try:
            # The first visitor then finds the first example's preview in the cache.
            warm_up = visitors.get(secrets.token_hex(16))
            Actions(studio, showcase, warm_up).perform({"action": "open"})
            warm_up.sync_renders()
            while True:
                storage.sweep()
                visitors.sweep()
                time.sleep(min(_SWEEP_S, 15 * limits.keep_minutes))
        except KeyboardInterrupt:
            blocks.close(verbose=False)


@contextmanager
def _running(studio: Studio, examples: Path | None) -> Iterator[tuple[Showcase, Visitors]]:
    """Create the shared state. On exit, stop all work and delete every visitor's folder."""
    visitors, folder = Visitors(studio), studio.storage.new_visit()
    with ExitStack() as stack:
        stack.callback(remove, folder)
        stack.callback(visitors.close)
        LOG.addHandler(visitors)
        stack.callback(LOG.removeHandler, visitors)
        stack.enter_context(studio.storage.keeping(folder))
        stack.callback(studio.close)
        showcase = Showcase(studio, folder, examples)
        stack.callback(showcase.close)
        yield showcase, visitors


def _theme() -> gr.themes.Base:
    """Return the theme. It uses system fonts, so that the page loads nothing from other sites."""
    return gr.themes.Base(
        primary_hue="violet",
        neutral_hue="zinc",
        radius_size="lg",
        font=["system-ui", "-apple-system", "Segoe UI", "Roboto", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    )
