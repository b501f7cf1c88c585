"""Middleware that filters every request before Gradio sees it.

Left alone, Gradio fetches any URL that is given in place of a file, relays URLs, and serves
every upload to whoever knows its path.
"""

import json
import re
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from demo.storage import Storage

UPLOAD = "/gradio_api/upload"
_API = "/gradio_api/"
_ALLOWED_ROUTES = re.compile(
    r"(info|openapi\.json|app_id|startup-events|queue/(join|data)|heartbeat/[^/]+|cancel|reset"
    r"|call/(v2/)?make(/[^/]+)?)/?"
)
_MAX_BODY = 200_000  # bytes of JSON


class RequestFilter:
    """ASGI middleware that allows only known API routes, and only the demo's own files."""

    def __init__(self, app: ASGIApp, storage: Storage) -> None:
        self._app = app
        self._storage = storage

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if scope["type"] != "http" or path == UPLOAD:
            await self._app(scope, receive, send)
        elif not self._is_allowed(path):
            await JSONResponse({"detail": "Not found"}, 404)(scope, receive, send)
        elif scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send)
        else:
            await self._pass_body(scope, receive, send)

    def _is_allowed(self, path: str) -> bool:
        route = path.removeprefix(_API)
        if route.startswith("file="):
            return self._storage.is_shown(route.removeprefix("file="))
        return not path.startswith(_API) or _ALLOWED_ROUTES.fullmatch(route) is not None

    async def _pass_body(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = b""
        async for chunk in Request(scope, receive).stream():
            if len(body := body + chunk) > _MAX_BODY:
                return await _refuse("the request is too large")(scope, receive, send)
        if fault := self._fault(body):
            return await _refuse(fault)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)

    def _fault(self, body: bytes) -> str | None:
        paths = []

        def collect(item: dict[str, Any]) -> None:
            if "path" in item:
                paths.append(item["path"])

        try:
            json.loads(body or b"{}", object_hook=collect)
        except (ValueError, RecursionError):
            return "the request is not JSON"
        if all(isinstance(path, str) and self._storage.is_upload(path) for path in paths):
            return None
        return "only files that you upload can be used, not URLs or paths on the server"


def _refuse(message: str) -> Response:
    """Return an error response in the form whose message Gradio's clients show."""
    fault = {"__type__": "validate", "is_valid": False, "parameter_name": "files"}
    return JSONResponse({"detail": [{**fault, "message": message}]}, 422)
