"""Picking parts out of an event. A facet's part of the wrong shape counts as absent."""

from headwater.model.catalog.names import MAX_NAME_BYTES, AssetKind, AssetName, check_asset_name
from headwater.model.errors import HeadwaterError
from headwater.model.syncs.tables import Json


def part(value: Json, *path: str) -> Json:
    """Return the value at a path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Json, *path: str) -> str | None:
    """Return the string at a path of keys, or None if it is missing or blank."""
    found = part(value, *path)
    return found if isinstance(found, str) and found.strip() else None


def fits(name: str) -> bool:
    """Whether a label is short enough to be stored. One that is not is left out, and the event is kept."""
    return len(name.encode()) <= MAX_NAME_BYTES


def mapping(value: Json, *path: str) -> dict[str, Json]:
    """Return the object at a path of keys, or an empty one."""
    found = part(value, *path)
    return found if isinstance(found, dict) else {}


def items(value: Json, *path: str) -> list[dict[str, Json]]:
    """Return the objects in the array at a path of keys."""
    found = part(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def is_deleted(facet: Json) -> bool:
    return part(facet, "_deleted") is True


def live_facets(holder: Json) -> dict[str, Json]:
    """Return the facets of a job or dataset that are not marked as deleted.

    A deleted facet still carries empty fields, which must not be read as saying that there are none.
    """
    return {name: facet for name, facet in mapping(holder, "facets").items() if not is_deleted(facet)}


def name_in(value: Json, kind: AssetKind = AssetKind.DATASET) -> AssetName | None:
    """Return the asset name in an object's `namespace` and `name`, or None if either is missing."""
    namespace, name = text(value, "namespace"), text(value, "name")
    return check_asset_name(AssetName(kind, namespace, name)) if namespace and name else None


def required_name(value: Json, where: str, kind: AssetKind = AssetKind.DATASET) -> AssetName:
    """Return `name_in(value)`, or raise an error that calls the object `where`."""
    if name := name_in(value, kind):
        return name
    raise HeadwaterError(f"The event's {where} needs a `namespace` and a `name`, both as text. Add them.")
