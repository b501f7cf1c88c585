"""Listening, for the labelling app and for a study alike."""

import gc
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp

from core.common.errors import Error


@contextmanager
def listening(host: str, port: int | None, usual: int) -> Iterator[tuple[socket.socket, str]]:
    """A socket and its address. With no `port`, it takes the first free one from `usual`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for number in [port] if port else range(usual, usual + 100):
        try:
            listener = socket.create_server((host, number), family=family, backlog=2048)
            break
        except OSError as error:
            cause = error.strerror
    else:
        raise Error(f"cannot listen on {host}, port {port or usual}: {cause}")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    with listener:
        yield listener, f"http://{f'[{name}]' if ':' in name else name}:{number}/"


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Until interrupted. There is no access log, since an invitation's address is a secret."""
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    gc.freeze()  # or every large query would have the collector go through all the libraries
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
