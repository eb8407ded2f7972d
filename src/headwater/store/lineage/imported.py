"""What the last import of a dbt project or a database said. The caller holds the graph lock to write it."""

from collections.abc import Iterable, Mapping

from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.reports import AssetFacts
from headwater.model.lineage.sql import CompiledSql
from headwater.store.db.database import Record, Sql, Transaction


def _name(record: Record) -> AssetName:
    return AssetName(AssetKind[record[0]], record[1], record[2])


async def facts(sql: Sql, origin: str) -> dict[AssetName, AssetFacts]:
    """Descriptions and tags alone."""
    records = await sql.fetch(
        "SELECT kind, namespace, name, description, tags FROM imported_asset WHERE origin = $1", origin
    )
    return {_name(r): AssetFacts(_name(r), description=r[3], tags=tuple(r[4])) for r in records}


async def compiled(sql: Sql, origin: str) -> dict[AssetName, CompiledSql]:
    records = await sql.fetch(
        "SELECT kind, namespace, name, sql, fingerprint FROM imported_asset WHERE origin = $1 AND sql <> ''",
        origin,
    )
    return {_name(record): CompiledSql(record[3], record[4]) for record in records}


async def replace(
    tx: Transaction, origin: str, told: Iterable[AssetFacts], models: Mapping[AssetName, CompiledSql]
) -> None:
    await tx.execute("DELETE FROM imported_asset WHERE origin = $1", origin)
    await tx.execute(
        "INSERT INTO imported_asset SELECT * FROM jsonb_populate_recordset(NULL::imported_asset, $1)",
        [
            {
                "origin": origin,
                "kind": each.name.kind,
                "namespace": each.name.namespace,
                "name": each.name.name,
                "description": each.description,
                "tags": each.tags or (),
                "sql": model.sql if (model := models.get(each.name)) else None,
                "fingerprint": model and model.fingerprint,
            }
            for each in told
        ],
    )
