"""Support for serving the console behind a reverse proxy, at any host and path."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from annotate.access import LEAD

# Gradio builds its address from the request, in which a proxy may have changed the host and path.
_SET_ROOT_SCRIPT = b"<script>gradio_config.root = new URL('.', location).href.slice(0, -1)</script>"


class RootUrlMiddleware:
    """Middleware that makes the console's page send requests to the URL it was loaded from."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_script(message: Message) -> None:
            if message["type"] == "http.response.start":
                del MutableHeaders(scope=message)["content-length"]
            else:
                message["body"] = message.get("body", b"").replace(
                    b"</head>", _SET_ROOT_SCRIPT + b"</head>", 1
                )
            await send(message)

        if scope.get("path") != f"{LEAD}/":
            return await self._app(scope, receive, send)
        del MutableHeaders(scope=scope)["accept-encoding"]
        return await self._app(scope, receive, send_with_script)
