"""Real sources: a second PostgreSQL database, and HTTP servers on loopback."""

import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import asyncpg
import pytest


@pytest.fixture
async def shop(database_url, monkeypatch):
    """A connection to the source database, whose URL is in SHOP_URL."""
    url = database_url.replace("/test_", "/shop_")
    name = urlsplit(url).path[1:]
    admin = await asyncpg.connect(database_url)
    await admin.execute(f"CREATE DATABASE {name} TEMPLATE template0")
    monkeypatch.setenv("SHOP_URL", url)
    connection = await asyncpg.connect(url)
    yield connection
    connection.terminate()
    await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
    await admin.close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = SimpleNamespace(
            path=parts.path,
            query=dict(parse_qsl(parts.query)),
            headers=self.headers,
            form=dict(parse_qsl(form)),
        )
        self.server.requests.append(request)
        answer = self.server.answer(request)
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def start_api(monkeypatch):
    """Starts a server. Its `answer` maps a request to a body, or to (status, headers, body)."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("headwater.sources.http_client._FIRST_WAIT_SECONDS", 0.001)
    with ExitStack() as stack:

        def start(tls=None):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
            server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
                server.url = server.url.replace("http", "https")
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def api(start_api):
    return start_api()
