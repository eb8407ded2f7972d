"""Storing references: names from which nothing flows. The caller holds the graph lock."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.store.db.batches import unzip
from headwater.store.db.database import Sql, Transaction


class StoredReference(NamedTuple):
    """A reference that belongs to a report rather than to a derivation."""

    origin: str
    holder_id: int
    label: str | None
    source_asset_id: int
    source_id: int | None
    direct: bool


_FIELDS = ", ".join(StoredReference._fields)
_GIVEN = f"unnest($1::text[], $2::bigint[], $3::text[], $4::bigint[], $5::bigint[], $6::bool[]) n ({_FIELDS})"


async def add_to_derivations(tx: Transaction, new: Sequence[tuple[int, int, int | None]]) -> None:
    """Store (derivation id, dataset id, column id or None) references."""
    if new:
        await tx.execute(
            """INSERT INTO reference (derivation_id, source_asset_id, source_id)
            SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[])""",
            *unzip(new, 3),
        )


async def standing(
    sql: Sql, origins: Collection[str], holder_ids: Collection[int] = ()
) -> set[StoredReference]:
    """Return the open references of these origins' reports, and those that these assets hold."""
    records = await sql.fetch(
        f"""SELECT {_FIELDS} FROM reference
        WHERE (origin = ANY ($1) OR holder_id = ANY ($2)) AND valid_to = 'infinity'""",
        list(origins),
        list(holder_ids),
    )
    return {StoredReference(*record) for record in records}


async def ended_labels(sql: Sql, origins: Collection[str]) -> set[tuple[str, int, str]]:
    """Return (origin, holder id, label) for the constraints and policies of these origins that have been dropped."""
    records = await sql.fetch(
        """SELECT origin, holder_id, label FROM reference WHERE origin = ANY ($1) AND label IS NOT NULL
        GROUP BY 1, 2, 3 HAVING max(valid_to) < 'infinity'""",
        list(origins),
    )
    return {(origin, holder_id, label) for origin, holder_id, label in records}


async def add(tx: Transaction, new: Collection[StoredReference], at: datetime) -> None:
    if new:
        await tx.execute(
            f"INSERT INTO reference ({_FIELDS}, valid_from, valid_to) SELECT n.*, $7, 'infinity' FROM {_GIVEN}",
            *unzip(list(new), 6),
            at,
        )


async def close(tx: Transaction, ended: Collection[StoredReference], at: datetime) -> None:
    if ended:
        await tx.execute(
            f"""UPDATE reference r SET valid_to = greatest($7, valid_from) FROM {_GIVEN}
            WHERE (r.holder_id, r.source_asset_id, r.origin) = (n.holder_id, n.source_asset_id, n.origin)
              AND r.direct = n.direct
              AND (r.label, r.source_id) IS NOT DISTINCT FROM (n.label, n.source_id) AND r.valid_to = 'infinity'""",
            *unzip(list(ended), 6),
            at,
        )
