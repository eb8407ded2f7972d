"""Picks from a manifest's entry its owners, and the descriptions, tags and meta keys of its columns."""

from collections.abc import Iterator, Mapping

from headwater.importers.dbt.artifacts import storable
from headwater.importers.dbt.namings import Entry, mapping, mappings
from headwater.model.catalog.labels import ColumnFacts, Owner, distinct_owners, owner_in, owners_in
from headwater.model.catalog.names import MAX_NAME_BYTES

# dbt has no setting for a model's owner. These are the `meta` keys that its docs and the catalog tools use.
_OWNER_KEYS = ("owner", "owners", "business_owner", "technical_owner", "data_owner")
_DEEPEST_META = 4


def _texts(value: object) -> list[str]:
    """Return a text, or those of a list, that can be stored as names."""
    given = value if isinstance(value, list) else [value]
    cleaned = (storable(text).strip() for text in given if isinstance(text, str))
    return [text for text in cleaned if 0 < len(text.encode()) <= MAX_NAME_BYTES]


def _meta(entry: Entry) -> Entry:
    """Return `meta`, wherever the release of dbt keeps it. A table's keys override its source's."""
    places = entry.get("source_meta"), entry.get("meta"), mapping(entry.get("config")).get("meta")
    return {key: value for place in places for key, value in mapping(place).items()}


def _owners_in(value: object, default_name: object = None) -> Iterator[Owner]:
    """Yield the owners in a text, in a mapping with `name` and `email`, or in a list of those."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            names, emails = _texts(item.get("name")) or _texts(default_name), _texts(item.get("email"))
            yield from (Owner(names[0] if names else email, email) for email in emails)
            yield from map(owner_in, () if emails else names)
        yield from (owner for text in _texts(item) for owner in owners_in(text))


def group_owners(manifest: Entry) -> dict[str, list[Owner]]:
    """Return the owners of each group by its name, which also stands for an owner that has none."""
    return {
        name: list(_owners_in(mapping(group.get("owner")), name))
        for group in mappings(manifest.get("groups"))
        for name in _texts(group.get("name"))
    }


def owners(entry: Entry, groups: Mapping[str, list[Owner]]) -> tuple[Owner, ...]:
    """Return the owners that a node's group, its `meta` and an exposure's `owner` name."""
    meta = {key.lower(): value for key, value in _meta(entry).items()}
    found = [*_owners_in(entry.get("owner"))]
    for group in _texts(mapping(entry.get("config")).get("group") or entry.get("group")):
        found += groups.get(group, ())
    for key in _OWNER_KEYS:
        named = list(_owners_in(meta.get(key)))
        name = named[0].name if len(named) == 1 else None
        found += (
            *named,
            *_owners_in({"name": meta.get(f"{key}_name", name), "email": meta.get(f"{key}_email")}),
        )
    return tuple(distinct_owners(found))


def column_facts(entry: Entry, comments: Mapping[str, str]) -> tuple[ColumnFacts, ...]:
    """Return what a node says of its columns. The warehouse's `comments` stand in for missing descriptions."""
    found = {
        name.casefold(): ColumnFacts(name, text.strip()) for name, text in comments.items() if _texts(name)
    }
    for key, column in mapping(entry.get("columns")).items():
        column = mapping(column)
        config = mapping(column.get("config"))
        for name in _texts(str(column.get("name") or key).strip('"`[]')):
            given = column.get("description")
            description = storable(given).strip() if isinstance(given, str) else ""
            comment = found.pop(name.casefold(), None)
            tags = (
                tag
                for part in (column, config)
                for kind in ("tags", "policy_tags")
                for tag in _texts(part.get(kind))
            )
            found[name] = ColumnFacts(
                name,
                description or (comment and comment.description) or None,
                tuple(dict.fromkeys(tags)),
                tuple(dict.fromkeys(_texts(list(_flattened(_meta(column), "", _DEEPEST_META))))),
            )
    return tuple(facts for facts in found.values() if facts.description or facts.tags or facts.meta)


def _flattened(meta: Entry, prefix: str, levels: int) -> Iterator[str]:
    """Yield `meta` as `key` for what is true and `key:value` for the rest. A nested key is dotted."""
    for key, value in meta.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and item:
                yield f"{prefix}{key}"
                yield from _flattened(item, f"{prefix}{key}.", levels - 1) if levels else ()
            elif item is True:
                yield f"{prefix}{key}"
            elif isinstance(item, str | int | float) and item != "":
                yield f"{prefix}{key}:{str(item)[:200]}"
