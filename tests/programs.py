"""PostgreSQL and a TLS proxy, as real processes."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

_NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
  access_log off; client_max_body_size 0;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {
    listen 127.0.0.1:%d ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    location %s { proxy_pass %s; proxy_http_version 1.1; proxy_buffering off; }
  }
}
"""


def program(*names):
    """The path of the first that is installed. Without one, a test is skipped, but fails in CI."""
    debian = ["/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    places = os.pathsep.join([os.environ["PATH"], *debian])
    found = next(filter(None, (shutil.which(name, path=places) for name in names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=60):
    """Wait for a condition, and return its value."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.05)
    return value


@contextmanager
def listening(port, *command, **options):
    """Run a server for as long as the block, which starts once its port is open."""

    def is_open():
        assert process.poll() is None, f"{command[0]} stopped"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            until(is_open)
            yield
        finally:
            process.terminate()


@contextmanager
def postgresql():
    """The URL of an empty database, in a cluster of its own."""
    control, port = program("pg_ctl"), free_port()
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses root
        if user:
            shutil.chown(folder, user)

        def run(*words):
            subprocess.run([control, "-sD", "data", *words], user=user, cwd=folder, check=True)

        run("initdb", "-o", "--username=test --auth=trust --encoding=UTF8 --locale=C --no-sync")
        run("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql+psycopg://test@127.0.0.1:{port}/postgres"
        finally:
            run("stop", "-m", "immediate")


@contextmanager
def tls_proxy(url, path):
    """The address of `url` behind nginx, which tells the app nothing about that address."""
    nginx, port = program("nginx"), free_port()
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [program("openssl"), *request.split()], cwd=folder, check=True, capture_output=True
        )
        target = f"http://{urlsplit(url).netloc}/"
        Path(folder, "nginx.conf").write_text(_NGINX % (port, path, target))
        with listening(port, nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"):
            yield f"https://127.0.0.1:{port}{path}"
