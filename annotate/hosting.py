"""Opening a socket and running the server, for both the labelling app and studies."""

import gc
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp

from core.common.errors import Error


@contextmanager
def listening(
    host: str, port: int | None, default_port: int
) -> Iterator[tuple[socket.socket, str]]:
    """Yield a listening socket and its URL. With no `port`, try from `default_port` upwards."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for number in [port] if port else range(default_port, default_port + 100):
        try:
            listener = socket.create_server((host, number), family=family, backlog=2048)
            break
        except OSError as error:
            cause = error.strerror
    else:
        raise Error(f"cannot listen on {host}, port {port or default_port}: {cause}")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each response waits 40 ms
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    with listener:
        yield listener, f"http://{f'[{name}]' if ':' in name else name}:{number}/"


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until interrupted. There is no access log, since invitation URLs are secret."""
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    gc.freeze()  # or each large query makes the collector scan every library's objects
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
