"""The plain pages, and the app that serves them, for annotators and raters alike."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from core.errors import StoreError
from core.templates import renderer

STATIC = Path(__file__).parent / "static"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}

html = renderer("annotate", {"when": lambda at: f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}"})


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(html(template, **values), status, _HEADERS)


def new_app() -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_exception_handler(StoreError, _unavailable)
    return app


def _unavailable(request: Request, error: Exception) -> JSONResponse:
    """The page keeps what it sent, and sends it again."""
    print(f"vtrans4style: {error}", file=sys.stderr)
    return JSONResponse({"detail": "The store cannot be written just now."}, 503)
