"""The explorer, the playground and their assets. They hold no data, so they need no token."""

import gzip
import re
from functools import lru_cache
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from headwater.model.errors import NotFoundError
from headwater.server.http.negotiation import takes_gzip
from headwater.server.http.responses import error_response

STATIC = Path(__file__).parents[1] / "static"

# Not `mimetypes`: on Windows it follows the registry, which may call a script plain text.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".ttf": "font/ttf",
    ".woff2": "font/woff2",
}
_ASSET_NAME = re.compile(r"\w[\w.-]{0,200}", re.ASCII)

_PAGE_HEADERS = {
    # The editor and the graph library write style attributes and elements. No script is inline.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        "font-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

_NOT_BUILT = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Headwater</title>
<body style="font: 1rem/1.5 system-ui; max-width: 40rem; margin: 4rem auto">
<h1>The web pages are not built</h1>
<p>Run <code>scripts/setup</code> in the checkout, or install Headwater again without
<code>HEADWATER_SKIP_WEB_BUILD</code>. Then reload this page.</p>
<p>The API at <code>/graphql</code> works without them.</p>
"""


def _page(name: str) -> Response:
    try:
        return HTMLResponse((STATIC / name).read_bytes(), headers=_PAGE_HEADERS)
    except FileNotFoundError:
        return HTMLResponse(_NOT_BUILT, 503, _PAGE_HEADERS)


async def _playground(_request: Request) -> Response:
    return _page("playground/index.html")


@lru_cache(maxsize=256)
def _content(path: Path, compressed: bool) -> bytes:
    """Read an asset's file, gzipped or not. Its name holds a hash of its content, so the cache stays right."""
    return gzip.compress(path.read_bytes(), 6) if compressed else path.read_bytes()


async def _asset(request: Request) -> Response:
    name = request.path_params["name"]
    path = STATIC / "_assets" / name
    if not (_ASSET_NAME.fullmatch(name) and path.is_file()):
        raise NotFoundError("There is no such asset. Reload the page that asked for it.")
    headers = {
        "Cache-Control": "public, max-age=31536000, immutable",
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
    }
    if compressed := takes_gzip(request.headers.get("accept-encoding", "")):
        headers["Content-Encoding"] = "gzip"
    content = await run_in_threadpool(_content, path, compressed)
    return Response(content, 200, headers, _MEDIA_TYPES.get(path.suffix, "application/octet-stream"))


async def unrouted(request: Request, _error: Exception) -> Response:
    """Answer a path that no route takes: with the explorer, whose every view has a URL, or else with a 404."""
    first = request.scope["path"].lstrip("/").partition("/")[0]
    if request.method in ("GET", "HEAD") and first not in ("api", "graphql", "sqlflow", "_assets"):
        return _page("index.html")
    fault = f"Nothing answers {request.method} at this path. Check it, or send GraphQL to /graphql."
    return error_response(request, NotFoundError(fault))


ROUTES = (Route("/playground", _playground), Route("/_assets/{name}", _asset))
