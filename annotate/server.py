"""Building and serving the labelling app.

The lead's console is Gradio. The annotator's page is plain HTML on the same server, because it must
keep videos preloaded for the next key press.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import gradio as gr
from fastapi import FastAPI

from annotate import accounts, desk
from annotate.access import LEAD, AccessMiddleware
from annotate.hosting import listening, run
from annotate.lead import dashboard, label_files, setup, team, videos, work
from annotate.lead.console import Console
from annotate.lead.jobs import Jobs
from annotate.lead.sub_path import RootUrlMiddleware
from annotate.pages import STATIC, html, new_app
from db import people
from db.store import Store

_DEFAULT_PORT = 7900
_TABS = {
    "Dashboard": dashboard,
    "Videos and rulings": videos,
    "Annotators": team,
    "Styles and settings": setup,
    "Data and training": work,
}


def serve(host: str, port: int | None, invite: str | None = None) -> None:
    """Serve the app until interrupted. `invite` names someone to print a password link for."""
    with ExitStack() as stack:
        store = stack.enter_context(Store.default())
        listener, address = stack.enter_context(listening(host, port, _DEFAULT_PORT))
        with store.writing() as db:
            person = people.find_person(db, invite) if invite else None
            needed = person or not people.has_lead(db)
            token = needed and people.issue_token(db, people.INVITATION, person)
        scratch = stack.enter_context(scratch_folder(store, address))
        jobs = Jobs(scratch / "job.log")
        stack.callback(jobs.stop)
        app = build_app(store, jobs, scratch)
        print(f"The annotation app is at {address} (Ctrl-C stops it)", flush=True)
        if token:
            whose = f"{person.name}'s password" if person else "the first lead's name and password"
            print(f"Choose {whose} at {address}join/{token}", flush=True)
        run(app, listener)


@contextmanager
def scratch_folder(store: Store, address: str) -> Iterator[Path]:
    """Yield a temporary folder for uploads, deleting any that a killed server left.

    It is outside the store's folder, which Gradio may not serve. Only one server can hold an
    address, so an existing folder for this address belongs to a killed one.
    """
    owner = hashlib.sha256(repr((store.folder, address)).encode()).hexdigest()
    prefix = f"vtrans4style-{owner[:16]}-"
    for abandoned in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        yield Path(folder)


def build_app(store: Store, jobs: Jobs, scratch: Path) -> FastAPI:
    """Return the labelling app, with the lead's console mounted at /lead."""
    os.environ["GRADIO_TEMP_DIR"] = str(scratch)  # the only way to tell Gradio
    app = new_app()
    app.state.store, app.state.login_limiter = store, accounts.LoginRateLimiter()
    app.include_router(accounts.router)
    app.include_router(desk.router)
    app.include_router(label_files.router)
    app.add_middleware(RootUrlMiddleware)
    app.add_middleware(AccessMiddleware, store)
    with gr.Blocks(title="vtrans4style: lead", analytics_enabled=False) as blocks:
        gr.HTML(html("console"))
        console = Console(store, blocks, jobs, scratch)
        for title, module in _TABS.items():
            with gr.Tab(title) as tab:
                module.build_tab(console, tab)
    gr.mount_gradio_app(
        app,
        blocks.queue(api_open=False),
        LEAD,
        theme=gr.themes.Base(
            primary_hue="violet", neutral_hue="zinc", font=["system-ui"], font_mono=["monospace"]
        ).set(block_info_text_color="*neutral_600", block_info_text_color_dark="*neutral_300"),
        css_paths=STATIC / "console.css",
        blocked_paths=[str(store.folder)],
        footer_links=[],
        show_error=False,
        ssr_mode=False,  # its Node server would bypass the access middleware
        mcp_server=False,
        run_history=False,
        enable_monitoring=False,
    )
    return app
