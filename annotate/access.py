"""Access control. Every request passes through it, and a new route is for leads until listed."""

import re
from collections.abc import Mapping
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from annotate.pages import page, redirect
from db.people import Person, logged_in
from db.store import Store

COOKIE = "vtrans4style_login"
LEAD = "/lead"
_PUBLIC_PATHS = re.compile(r"/(login|join/[\w-]+|static/[\w.]+)")
_ANNOTATOR_PATHS = re.compile(r"/(|desk|withdrawn|logout|videos/\d+)")
_MAX_BODY = 1_000_000  # bytes; only a lead uploads files


class AccessMiddleware:
    """Middleware that enforces logins, roles, same-origin requests and the body size limit."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app = app
        self._limited = RequestBodyLimitMiddleware(app, max_body_size=_MAX_BODY)
        self._store = store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request = HTTPConnection(scope)
        app = await self._check_access(request) or (
            self._app if scope["path"].startswith(f"{LEAD}/") else self._limited
        )
        return await app(scope, receive, send)

    async def _check_access(self, request: HTTPConnection) -> Response | None:
        """Return the response that denies or redirects a request, or None to let it through."""
        path = request.scope["path"]
        if _is_cross_origin(request):
            return JSONResponse({"detail": "This request came from another site."}, 403)
        if _PUBLIC_PATHS.fullmatch(path):
            return None
        person = await run_in_threadpool(authenticate, self._store, request.cookies)
        if not person:
            if path in ("/", LEAD, f"{LEAD}/") or _is_page(request):
                return redirect(request, "/login")
            return JSONResponse({"detail": "Log in first."}, 401)
        if not person.is_lead and not _ANNOTATOR_PATHS.fullmatch(path):
            if path in (LEAD, f"{LEAD}/") or _is_page(request):
                words = {"title": "This page is for leads", "link": "Label videos"}
                return page(request, "notice", 403, text="your account is an annotator's", **words)
            return JSONResponse({"detail": "Only a lead may do this."}, 403)
        if path == LEAD:
            return redirect(request, f"{LEAD}/")
        request.state.person = person
        return None


def authenticate(store: Store, cookies: Mapping[str, str]) -> Person | None:
    """Return the person whose login cookie this is, or None."""
    with store.reading() as db:
        return logged_in(db, cookies.get(COOKIE, ""))


def _is_page(request: HTTPConnection) -> bool:
    """Return whether a request is a browser's navigation to a page."""
    return request.scope["method"] == "GET" and request.headers.get("sec-fetch-dest") == "document"


def _is_cross_origin(request: HTTPConnection) -> bool:
    """Return whether a request is cross-origin, other than a link to a page.

    Another port of this host counts as another origin.
    """
    headers = request.headers
    if _is_page(request):
        return False
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")


async def _person(request: Request) -> Person:
    person: Person = request.state.person
    return person


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


CurrentUser = Annotated[Person, Depends(_person)]
CurrentStore = Annotated[Store, Depends(_store)]
