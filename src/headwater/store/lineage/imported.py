"""What the last import of a dbt project or a database said. The caller holds the graph lock to write it."""

from collections.abc import Iterable, Mapping

from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import AssetFacts
from headwater.model.lineage.sql import CompiledSql
from headwater.store.db.database import Record, Sql, Transaction


def _name(record: Record) -> AssetName:
    return AssetName(AssetKind[record["kind"]], record["namespace"], record["name"])


async def facts(sql: Sql, origin: str) -> dict[AssetName, AssetFacts]:
    """Return the assets that an origin last listed, with only their descriptions and tags."""
    records = await sql.fetch(
        "SELECT kind, namespace, name, description, tags FROM imported_asset WHERE origin = $1", origin
    )
    return {
        _name(record): AssetFacts(
            _name(record), description=record["description"], tags=tuple(record["tags"])
        )
        for record in records
    }


async def compiled(sql: Sql, origin: str) -> dict[AssetName, CompiledSql]:
    """Return the compiled SQL that was kept for an origin's dbt models."""
    records = await sql.fetch(
        "SELECT kind, namespace, name, sql, fingerprint FROM imported_asset WHERE origin = $1 AND sql <> ''",
        origin,
    )
    return {_name(record): CompiledSql(record["sql"], record["fingerprint"]) for record in records}


async def replace(
    tx: Transaction, origin: str, assets: Iterable[AssetFacts], models: Mapping[AssetName, CompiledSql]
) -> None:
    """Replace the stored list of an origin's assets, and the compiled SQL of its `models`."""
    await tx.execute("DELETE FROM imported_asset WHERE origin = $1", origin)
    await tx.execute(
        "INSERT INTO imported_asset SELECT * FROM jsonb_populate_recordset(NULL::imported_asset, $1)",
        [
            {
                "origin": origin,
                "kind": asset.name.kind,
                "namespace": asset.name.namespace,
                "name": asset.name.name,
                "description": asset.description,
                "tags": asset.tags or (),
                "sql": model.sql if (model := models.get(asset.name)) else None,
                "fingerprint": model and model.fingerprint,
            }
            for asset in assets
        ],
    )
