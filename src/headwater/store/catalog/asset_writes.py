"""Creating, describing and dropping assets. The caller holds the graph lock."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from headwater.model.catalog.names import AssetName, last_word
from headwater.model.lineage.reports import AssetFacts
from headwater.model.records import Asset
from headwater.model.syncs.tables import Json
from headwater.store.catalog.assets import ASSET, to_asset
from headwater.store.db.batches import unzip
from headwater.store.db.database import Sql, Transaction


async def find(sql: Sql, names: Collection[AssetName]) -> dict[AssetName, Asset]:
    """Find the stored assets with these names, dropped or not, through any alias."""
    asked = list(names)
    records = await sql.fetch(
        f"""SELECT {ASSET}, n.place
        FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY n (kind, namespace, name, place),
        LATERAL (SELECT coalesce(merged_into, id) AS id FROM asset
                 WHERE (kind, namespace, name) = (n.kind, n.namespace, n.name) LIMIT 1) asked
        JOIN asset a ON a.id = asked.id""",
        *unzip([(name.kind, name.namespace, name.name) for name in asked], 3),
    )
    return {asked[record["place"] - 1]: to_asset(record) for record in records}


async def ensure(tx: Transaction, names: Collection[AssetName]) -> dict[AssetName, Asset]:
    """Return the assets with these names, creating those that are not stored yet."""
    found = await find(tx, names)
    if missing := [name for name in dict.fromkeys(names) if name not in found]:
        records = await tx.fetch(
            f"""INSERT INTO asset AS a (kind, namespace, name, last_word)
            SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) RETURNING {ASSET}""",
            *unzip([(name.kind, name.namespace, name.name, last_word(name.name)) for name in missing], 4),
        )
        found |= {asset.identity: asset for asset in map(to_asset, records)}
    return found


async def describe(tx: Transaction, facts: Sequence[tuple[int, AssetFacts]]) -> None:
    """Store assets' types, descriptions, tags and URLs. Later facts about one asset override earlier ones."""
    merged: dict[int, dict[str, Json]] = {}
    for asset_id, asset_facts in facts:
        reported = {
            "dataset_type": asset_facts.dataset_type,
            "description": asset_facts.description,
            "tags": asset_facts.tags,
            "details": None if asset_facts.url is None else {"url": asset_facts.url},
        }
        if known := {key: value for key, value in reported.items() if value is not None}:
            merged.setdefault(asset_id, {"id": asset_id}).update(known)
    if merged:
        await tx.execute(
            """UPDATE asset a SET dataset_type = coalesce(f.dataset_type, a.dataset_type),
                description = coalesce(f.description, a.description), tags = coalesce(f.tags, a.tags),
                details = coalesce(a.details || f.details, f.details, a.details)
            FROM jsonb_to_recordset($1) f (id bigint, dataset_type text, description text, tags text[],
                                           details jsonb)
            WHERE a.id = f.id AND a.id = ANY ($2)""",
            list(merged.values()),
            list(merged),
        )


async def configure(
    tx: Transaction, asset_id: int, details: Mapping[str, Json], credential_id: int | None = None
) -> None:
    """Replace an asset's details and its credential."""
    await tx.execute(
        "UPDATE asset SET details = $2, credential_id = $3 WHERE id = $1",
        asset_id,
        details or None,
        credential_id,
    )


async def forget_description(tx: Transaction, asset_id: int) -> None:
    await tx.execute("UPDATE asset SET description = NULL WHERE id = $1", asset_id)


async def revive(tx: Transaction, ids: Collection[int]) -> None:
    await tx.execute("UPDATE asset SET dropped_at = NULL WHERE id = ANY ($1)", list(ids))


async def mark_dropped(tx: Transaction, ids: Collection[int], at: datetime) -> None:
    await tx.execute(
        """UPDATE asset SET dropped_at = $2, columns_known = false, declared_digest = NULL
        WHERE id = ANY ($1) AND dropped_at IS NULL""",
        list(ids),
        at,
    )
