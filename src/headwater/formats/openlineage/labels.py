"""Reading what labels a job or a dataset: its description, tags, owners and web address, and its columns' labels.

Each function returns None if the event says nothing, and an empty value if it deletes the facet.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from headwater.formats.openlineage.shapes import fits, is_deleted, items, part, text
from headwater.model.catalog.labels import Owner, distinct_owners, owners_in
from headwater.model.syncs.tables import Json


def description_of(holder: Json) -> str | None:
    facet = part(holder, "facets", "documentation")
    return "" if is_deleted(facet) else text(facet, "description")


def tags_of(holder: Json) -> tuple[str, ...] | None:
    """Return the tags of the asset as a whole."""
    by_field = _tags_by_field(holder)
    return None if by_field is None else by_field.get("", ())


def column_tags_of(dataset: Json) -> dict[str, tuple[str, ...]] | None:
    by_field = _tags_by_field(dataset)
    return None if by_field is None else {name: tags for name, tags in by_field.items() if name}


def _tags_by_field(holder: Json) -> dict[str, tuple[str, ...]] | None:
    """Return the tags by column, and under "" the asset's own: `key:value`, or the key alone if the value is `true`."""
    facet = part(holder, "facets", "tags")
    if not isinstance(facet, dict):
        return None
    found: dict[str, set[str]] = defaultdict(set)
    for tag in () if is_deleted(facet) else items(facet, "tags"):
        if key := text(tag, "key"):
            value = "" if tag.get("value") is None else str(tag["value"])
            found[text(tag, "field") or ""].add(key if value.lower() in ("", "true") else f"{key}:{value}")
    return {name: tuple(sorted(filter(fits, found[name]))) for name in sorted(filter(fits, found))}


def column_descriptions_of(dataset: Json) -> dict[str, str] | None:
    """Return the descriptions in the `schema` facet. One without any says nothing, as most producers send none."""
    facet = part(dataset, "facets", "schema")
    return {} if is_deleted(facet) else dict(_described_fields(facet, "")) or None


def _described_fields(holder: Json, prefix: str) -> Iterator[tuple[str, str]]:
    for field in items(holder, "fields"):
        if name := text(field, "name"):
            if description := text(field, "description"):
                yield prefix + name, description.strip()
            yield from _described_fields(field, f"{prefix}{name}.")


def owners_of(holder: Json) -> tuple[Owner, ...] | None:
    facet = part(holder, "facets", "ownership")
    if not isinstance(facet, dict):
        return None
    names = (text(owner, "name") for owner in (() if is_deleted(facet) else items(facet, "owners")))
    # Airflow sends stars in place of a name that is also one of its secrets.
    usable = (name for name in names if name and name.strip("* ") and fits(name))
    return tuple(distinct_owners(owner for name in usable for owner in owners_in(name)))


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
