"""The FastAPI app and HTML responses that the annotators' and raters' pages share."""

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
# On Windows, Python reads MIME types from the registry, where .js is often text/plain.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}

html = renderer("annotate", {"when": lambda at: f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}"})


def root_of(request: HTTPConnection) -> str:
    """Return the relative URL of the app's root, so that links work under any proxy path."""
    return "../" * (str(request.scope["path"]).count("/") - 1)


def page(request: HTTPConnection, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """Render a template as a response with the security headers."""
    return HTMLResponse(html(template, root=root_of(request), **values), status, _HEADERS)


def redirect(request: HTTPConnection, path: str) -> RedirectResponse:
    """Redirect to one of the app's own paths, such as /login, by a relative URL."""
    return RedirectResponse(f"{root_of(request) or './'}{path[1:]}", 303)


def new_app() -> FastAPI:
    """Return an app that serves the static files and answers a StoreError with status 503."""
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_exception_handler(StoreError, _unavailable)
    return app


def _unavailable(request: Request, error: Exception) -> JSONResponse:
    """Log a store error and reply with 503, on which the page retries its request."""
    print(f"vtrans4style: {error}", file=sys.stderr)
    return JSONResponse({"detail": "The store cannot be written just now."}, 503)
