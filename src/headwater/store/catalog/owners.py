"""Who owns each asset. The caller holds the graph lock to write."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from headwater.model.catalog.labels import LabelSource, Owner, distinct_owners
from headwater.store.catalog.assets import visible
from headwater.store.db.batches import grouped, places, unzip
from headwater.store.db.database import Record, Sql, Transaction

_GIVEN = "unnest($1::bigint[], $2::smallint[], $3::text[], $4::text[], $5::text[]) n (id, source, origin, name, email)"


class Ownership(NamedTuple):
    asset_id: int
    source: LabelSource
    origin: str
    name: str
    email: str | None


def _to_owner(record: Record) -> Owner:
    return Owner(record["name"], record["email"])


async def of_assets(sql: Sql, asset_ids: Sequence[int]) -> list[list[Owner]]:
    records = await sql.fetch(
        "SELECT name, email, asset_id FROM ownership WHERE asset_id = ANY ($1) ORDER BY source DESC, name, email",
        asset_ids,
    )
    return list(map(distinct_owners, grouped(records, asset_ids, _to_owner)))


async def of_groups(
    sql: Sql, groups: Sequence[Collection[int]], patterns: list[str] | None
) -> list[list[Owner]]:
    """Fetch, for each group of assets, the owners of those that the viewer sees."""
    records = await sql.fetch(
        f"""SELECT DISTINCT o.name, o.email, n.place FROM unnest($1::bigint[], $2::bigint[]) n (place, id)
        JOIN ownership o ON o.asset_id = n.id JOIN asset a ON a.id = n.id WHERE {visible("$3")} ORDER BY 1, 2""",
        *unzip([(place, asset_id) for place, ids in enumerate(groups, 1) for asset_id in ids], 2),
        patterns,
    )
    return list(map(distinct_owners, grouped(records, places(groups), _to_owner)))


async def everyone(sql: Sql, patterns: list[str] | None) -> list[Owner]:
    records = await sql.fetch(
        f"""SELECT DISTINCT o.name, o.email FROM ownership o JOIN asset a ON a.id = o.asset_id
        WHERE a.dropped_at IS NULL AND {visible("$1")} ORDER BY 1, 2""",
        patterns,
    )
    return distinct_owners(map(_to_owner, records))


async def reported(sql: Sql, origins: Collection[str]) -> set[Ownership]:
    records = await sql.fetch(
        f"SELECT * FROM ownership WHERE source = {LabelSource.REPORT} AND origin = ANY ($1)", list(origins)
    )
    return {Ownership(*record) for record in records}


async def change(tx: Transaction, gone: Collection[Ownership], new: Collection[Ownership]) -> None:
    if gone:
        await tx.execute(
            f"""DELETE FROM ownership o USING {_GIVEN}
            WHERE (o.asset_id, o.source, o.origin, o.name) = (n.id, n.source, n.origin, n.name)
              AND o.email IS NOT DISTINCT FROM n.email""",
            *unzip(list(gone), 5),
        )
    if new:
        await tx.execute(
            f"INSERT INTO ownership SELECT * FROM {_GIVEN} EXCEPT SELECT * FROM ownership WHERE asset_id = ANY ($1)",
            *unzip(list(new), 5),
        )


async def forget(tx: Transaction, asset_id: int, source: LabelSource, origin: str) -> None:
    await tx.execute(
        "DELETE FROM ownership WHERE (asset_id, source, origin) = ($1, $2, $3)", asset_id, source, origin
    )


async def remove(tx: Transaction, asset_id: int, names: Collection[str]) -> None:
    """Remove the owners with these names or addresses, whoever gave them."""
    await tx.execute(
        """DELETE FROM ownership WHERE asset_id = $1
          AND ARRAY[folded(name), folded(email)] && ARRAY(SELECT folded(unnest($2::text[])))""",
        asset_id,
        list(names),
    )
