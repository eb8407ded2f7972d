"""Finding the assets that OpenMetadata's requests name."""

from collections.abc import Mapping

from headwater.importers.openmetadata import names
from headwater.importers.openmetadata.decoding import Reference
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind, AssetName
from headwater.model.errors import NotFoundError
from headwater.model.ids import decode_id
from headwater.model.records import Asset
from headwater.reading.reader import Reader


async def by_id(reader: Reader, entity_id: str, kind: AssetKind | None = None) -> Asset:
    """Find an asset by its UUID, or by its id in GraphQL."""
    match decode_id(entity_id):
        case "Asset", (number,):
            found = await reader.assets.by_id(number)
        case _:
            found = await reader.assets.by_id(names.number_in(entity_id) or 0)
    if found is None or kind not in (None, found.kind):
        what = kind.label if kind else "entity"
        raise NotFoundError(
            f"There is no {what} with the id {entity_id[:80]!r}. "
            "GET /api/v1/lineage/table/name/NAME gives a table's id."
        )
    return found


async def by_name(reader: Reader, qualified: str, kind: AssetKind) -> Asset:
    """Find an asset by the qualified name that Headwater gives it, or by the one that it was imported under."""
    namespace, name = names.split_namespace(qualified) or (None, qualified)
    for spelling in dict.fromkeys(
        [(name, namespace), (qualified, None), (".".join(names.split(qualified)), None)]
    ):
        if found := await reader.assets.named(kind, *spelling):
            return found
    raise NotFoundError(f"There is no {kind.label} {qualified[:200]!r}. Check its name.")


async def in_path(reader: Reader, path: Mapping[str, str], end: str) -> Asset:
    """Find the asset that a URL gives as its `from` or `to` end: by type and name, or else by id."""
    if name := path.get(f"{end}Name"):
        return await by_name(reader, name, names.kind_of(path[f"{end}Type"]))
    return await by_id(reader, path[f"{end}Id"])


async def name_in_path(reader: Reader, path: Mapping[str, str], end: str) -> AssetName:
    """The name of the end that a URL gives by type and name. The asset need not exist yet."""
    try:
        return (await in_path(reader, path, end)).identity
    except NotFoundError:
        return names.new_asset_name(path[f"{end}Name"], names.kind_of(path[f"{end}Type"]))


async def name_of(reader: Reader, entity: Reference, kind: AssetKind | None = None) -> AssetName:
    """The name of the asset that a reference means.

    Its id decides, unless that is another installation's and a name comes with it.
    """
    if entity.spellings and names.number_in(entity.id) is None:
        return entity.identity(DEFAULT_NAMESPACE, kind)
    return (await by_id(reader, entity.id, kind)).identity
