"""The plain pages, and the app that serves them, for annotators and raters alike."""

import mimetypes
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import HTTPConnection

from core.common.errors import StoreError
from core.common.templates import renderer

STATIC = Path(__file__).parent / "static"
# Python reads these from the registry on Windows, where a script is often plain text.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}

html = renderer("annotate", {"when": lambda at: f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}"})


def root_of(request: HTTPConnection) -> str:
    """The way from a page up to the app's first. With relative links, a proxy can add any path."""
    return "../" * (str(request.scope["path"]).count("/") - 1)


def page(request: HTTPConnection, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(html(template, root=root_of(request), **values), status, _HEADERS)


def redirect(request: HTTPConnection, path: str) -> RedirectResponse:
    """To one of the app's own paths, such as /login."""
    return RedirectResponse(f"{root_of(request) or './'}{path[1:]}", 303)


def new_app() -> FastAPI:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_exception_handler(StoreError, _unavailable)
    return app


def _unavailable(request: Request, error: Exception) -> JSONResponse:
    """The page keeps what it sent, and sends it again."""
    print(f"vtrans4style: {error}", file=sys.stderr)
    return JSONResponse({"detail": "The store cannot be written just now."}, 503)
