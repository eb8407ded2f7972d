"""Listening, with one worker or several."""

import os
import signal
import socket
import sys
from collections.abc import Callable
from tempfile import TemporaryDirectory

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from headwater.model.errors import HeadwaterError
from headwater.server.authentication import is_loopback
from headwater.server.logs import log_as_json
from headwater.settings import load_settings


def listen(host: str, port: int) -> socket.socket:
    """Open the listening socket. Port 0 takes a free one.

    Call it before anything slow, so that a port in use is reported at once.
    """
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise HeadwaterError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another with --host or --port."
        ) from None
    listener.set_inheritable(True)
    return listener


def is_exposed(listener: socket.socket) -> bool:
    """Whether the socket listens on more than loopback."""
    return not is_loopback(listener.getsockname()[0])


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(listener: socket.socket, workers: int, announce: Callable[[str], None]) -> None:
    """Serve on the socket until interrupted. Each worker reads its settings from the environment."""
    if is_exposed(listener):
        os.environ["HEADWATER_REQUIRE_TOKEN"] = "true"
    config = uvicorn.Config(
        "headwater.server.serving:worker",
        factory=True,
        workers=workers,
        lifespan="on",
        access_log=False,
        log_config=None,
        # Longer than balancers keep an idle connection, so that they are the ones to close it.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=int(load_settings().request_seconds) + 5,
        proxy_headers=False,
        server_header=False,
        # A message is read before its sender is known, so it gets less room than a body.
        ws_max_size=2**20,
    )
    announce(address_of(listener))
    if workers == 1:
        # uvicorn raises the signal again once it has drained, which would kill the process.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        uvicorn.Server(config).run([listener])
    else:
        # Workers add up their metrics through files.
        with TemporaryDirectory(prefix="headwater-metrics-") as folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            Multiprocess(config, sockets=[listener]).run()


def worker() -> ASGIApp:
    """Set up logging and build the application, as uvicorn's factory for each worker."""
    from headwater.server.app import create_app

    settings = load_settings()
    log_as_json(settings.log_level)
    return create_app(settings, write_process=settings.write_process)
