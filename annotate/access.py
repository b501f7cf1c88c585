"""Who may ask for what. Every request passes here, so a new route is closed until it is listed."""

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
_ANYONE = re.compile(r"/(login|join/[\w-]+|static/[\w.]+)")
_ANNOTATORS = re.compile(r"/(|desk|withdrawn|logout|videos/\d+)")
_MAX_BODY = 1_000_000  # bytes; only a lead uploads files


class Guard:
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
        app = await self._refusal(request) or (
            self._app if scope["path"].startswith(f"{LEAD}/") else self._limited
        )
        return await app(scope, receive, send)

    async def _refusal(self, request: HTTPConnection) -> Response | None:
        path = request.scope["path"]
        if _is_foreign(request):
            return JSONResponse({"detail": "This request came from another site."}, 403)
        if _ANYONE.fullmatch(path):
            return None
        person = await run_in_threadpool(identify, self._store, request.cookies)
        if not person:
            if path in ("/", LEAD, f"{LEAD}/") or _is_page(request):
                return redirect(request, "/login")
            return JSONResponse({"detail": "Log in first."}, 401)
        if not person.is_lead and not _ANNOTATORS.fullmatch(path):
            if path in (LEAD, f"{LEAD}/") or _is_page(request):
                words = {"title": "This page is for leads", "link": "Label videos"}
                return page(request, "notice", 403, text="your account is an annotator's", **words)
            return JSONResponse({"detail": "Only a lead may do this."}, 403)
        if path == LEAD:
            return redirect(request, f"{LEAD}/")
        request.state.person = person
        return None


def identify(store: Store, cookies: Mapping[str, str]) -> Person | None:
    with store.reading() as db:
        return logged_in(db, cookies.get(COOKIE, ""))


def _is_page(request: HTTPConnection) -> bool:
    return request.scope["method"] == "GET" and request.headers.get("sec-fetch-dest") == "document"


def _is_foreign(request: HTTPConnection) -> bool:
    """Another site, or another port of this host, may link to a page but do nothing else."""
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
