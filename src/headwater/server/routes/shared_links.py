"""The page that a shared link opens."""

import json
from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from headwater.calls.asking import reader_of
from headwater.model.errors import UnauthenticatedError
from headwater.model.syncs.tables import Json
from headwater.server.authentication import writer_for_token

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
}
_STYLE = """:root { color-scheme: light dark } body { font: 1rem/1.5 system-ui; max-width: 40rem; margin: 3rem auto;
padding: 0 1rem } dt { opacity: .75 } dd { margin: 0 0 1rem; white-space: pre-wrap; overflow-wrap: anywhere }"""


async def endpoint(request: Request) -> Response:
    try:
        writer = await writer_for_token(request.state, request.path_params["token"])
    except UnauthenticatedError:
        return _page(
            "This link does not work", "<p>It may have expired or been revoked. Ask for another.", 401
        )
    async with reader_of(writer) as reader:
        subject = await reader.access.shared_object(writer.viewer)
        if subject is None:
            return _page("There is nothing here", "<p>The object is gone, or this is not a shared link.", 404)
        object_type = await reader.ontology.of(subject.type_id)
        title, values = await reader.objects.title(subject), await reader.objects.values(subject)
    entries = "".join(
        f"<dt>{escape(object_type.properties[name].display_name)}<dd>{escape(_shown(value))}"
        for name, value in values.items()
    )
    return _page(title or subject.key, f"<p>{escape(object_type.identity.name)}<dl>{entries}</dl>", 200)


def _shown(value: Json) -> str:
    return (
        "—" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )


def _page(title: str, body: str, status: int) -> Response:
    head = f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title><style>{_STYLE}</style>'
    page = f'<!doctype html><html lang="en">{head}<main><h1>{escape(title)}</h1>{body}</main></html>'
    return HTMLResponse(page, status, _HEADERS)
