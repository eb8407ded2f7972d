"""Reading what labels a job or a dataset: its description, its tags and its web address.

Each function returns None if the event says nothing, and an empty value if it deletes the facet.
"""

from contextlib import suppress
from urllib.parse import urlsplit

from headwater.formats.openlineage.shapes import is_deleted, items, part, text
from headwater.model.catalog.names import MAX_NAME_BYTES
from headwater.model.syncs.tables import Json


def description_of(holder: Json) -> str | None:
    facet = part(holder, "facets", "documentation")
    return "" if is_deleted(facet) else text(facet, "description")


def tags_of(holder: Json) -> tuple[str, ...] | None:
    """Return the tags of the asset as a whole: `key:value`, or the key alone if the value is `true`."""
    facet = part(holder, "facets", "tags")
    if not isinstance(facet, dict):
        return None
    tags = set()
    for tag in () if is_deleted(facet) else items(facet, "tags"):
        if (key := text(tag, "key")) and not text(tag, "field"):
            value = "" if tag.get("value") is None else str(tag["value"])
            tags.add(key if value.lower() in ("", "true") else f"{key}:{value}")
    return tuple(sorted(tag for tag in tags if len(tag.encode()) <= MAX_NAME_BYTES))


def url_of(job: Json) -> str | None:
    """Return where a job's source code is, if that is a web address. A user's name or token is left out."""
    facet = part(job, "facets", "sourceCodeLocation")
    if is_deleted(facet):
        return ""
    with suppress(ValueError):
        address = urlsplit(text(facet, "url") or "")
        if address.scheme in ("http", "https") and address.hostname:
            return address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    return None
