"""The datasets that lineage connects with an object type, or once did."""

from collections.abc import Collection

from headwater.model.history.erasures import UnreachedKind
from headwater.store.db.database import Sql


async def final_ids(sql: Sql, asset_ids: Collection[int]) -> dict[int, int]:
    """For each asset, its own id, or the id of the asset of which it has become an alias."""
    records = await sql.fetch(
        "SELECT id, coalesce(merged_into, id) FROM asset WHERE id = ANY ($1)", list(asset_ids)
    )
    return {record[0]: record[1] for record in records}


async def around(sql: Sql, asset_ids: Collection[int]) -> list[tuple[UnreachedKind, int, int]]:
    """The other datasets upstream and downstream of these assets, each with its id and its number of stored rows.

    Siblings are made from the same upstream datasets. They are listed only if they have stored rows.
    """
    records = await sql.fetch(
        """WITH RECURSIVE up (id) AS (
            SELECT unnest($1::bigint[]) UNION SELECT source_id FROM up JOIN edge ON target_id = up.id AND leads_up
        ), down (id) AS (
            SELECT unnest($1::bigint[]) UNION SELECT target_id FROM down JOIN edge ON source_id = down.id AND leads_down
        ), beside (id) AS (
            SELECT id FROM up JOIN asset USING (id) WHERE kind = 'DATASET'
            UNION SELECT target_id FROM beside JOIN edge ON source_id = beside.id AND leads_down)
        SELECT * FROM (
            SELECT CASE WHEN id IN (SELECT id FROM up) THEN 'UPSTREAM'
                    WHEN id IN (SELECT id FROM down) THEN 'DOWNSTREAM' ELSE 'SIBLING' END AS kind,
                id, (SELECT count(*) FROM version v JOIN dataset_row r ON r.version_id = v.id
                     WHERE v.dataset_id = a.id) AS stored, name
            FROM asset a WHERE kind = 'DATASET' AND merged_into IS NULL AND id <> ALL ($1)
              AND id IN (TABLE up UNION TABLE down UNION TABLE beside) OFFSET 0
        ) found WHERE kind <> 'SIBLING' OR stored > 0 ORDER BY stored = 0, name, id""",
        list(asset_ids),
    )
    return [(UnreachedKind(kind), dataset_id, stored) for kind, dataset_id, stored, _ in records]
