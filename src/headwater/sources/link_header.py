"""Finding the next page in a response's Link headers, which RFC 8288 defines."""

import re
from collections.abc import Iterator

import httpx

from headwater.model.errors import DataError
from headwater.notices import notify

# Some servers leave the angle brackets out.
_TARGET = re.compile(r'<(?P<enclosed>[^<>]*)>|[^\s<>;,"]+')
_PARAMETER = re.compile(r'\s*;\s*([^\s=;,"<>]*)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,"<>]*)))?')
_BETWEEN_LINKS = re.compile(r"\s*(?:,[\s,]*|$)")
_NEXT = {"next", "http://www.iana.org/assignments/relation/next"}


def next_link(headers: httpx.Headers, page: httpx.URL) -> httpx.URL | None:
    """Return the address of the page after `page`, or None. Raises DataError if a header cannot be read."""
    links = [link for header in headers.get_list("Link") for link in _links(header)]
    for target, parameters in links:
        if _NEXT.isdisjoint(re.split(r"[\s,']+", parameters.get("rel", "").lower())):
            continue
        if "anchor" not in parameters or page.join(parameters["anchor"]) == page:
            return page.join(target)
        notify("A `next` link of the source was not followed: its `anchor` says that it is another page's.")
    return None


def _links(header: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each link's target and parameters. Of a repeated parameter the first counts."""
    text, position = header.lstrip(", \t"), 0
    while position < len(text):
        if not (target := _TARGET.match(text, position)):
            raise _unreadable(header)
        position = target.end()
        parameters: dict[str, str] = {}
        while parameter := _PARAMETER.match(text, position):
            name, quoted, bare = parameter.groups("")
            parameters.setdefault(name.lower(), re.sub(r"\\(.)", r"\1", quoted) or bare.strip())
            position = parameter.end()
        end = _BETWEEN_LINKS.match(text, position)
        if not end or (target["enclosed"] is None and "rel" not in parameters):
            raise _unreadable(header)
        position = end.end()
        yield target[0].strip("<> \t"), parameters


def _unreadable(header: str) -> DataError:
    return DataError(
        "The source's Link header cannot be read, so more pages may follow. Tell its owner, or say in the "
        "dataset's `paging` how to fetch them.",
        cell=header,
    )
