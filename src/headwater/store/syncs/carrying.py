"""Storing a snapshot by its differences. It carries over the stored rows that it has unchanged."""

from collections.abc import Sequence
from typing import NamedTuple

from headwater.store.db.database import Transaction

INCOMING = "incoming_row"
"""The temporary table that a snapshot's rows are copied to. It has the columns of `dataset_row`."""
BLOCK = 2048
"""How many rows one record of `row_order` or `row_position` covers."""


class Carried(NamedTuple):
    """How a snapshot's rows relate to those that stood before it."""

    carried: int
    stored: int
    dropped: int


async def prepare(tx: Transaction) -> None:
    await tx.execute(
        f"""CREATE TEMPORARY TABLE {INCOMING} (LIKE dataset_row) ON COMMIT DROP;
        CREATE TEMPORARY TABLE matched_row (
            index integer, line integer, old tid, stored_in bigint, stored_index integer, number bigint
        ) ON COMMIT DROP"""
    )


async def keep_inherited(tx: Transaction, dataset_id: int, restored_id: int) -> None:
    """Let the incoming rows of a revert keep the cells' earlier rows, whose times decide against edits."""
    await tx.execute(
        f"""UPDATE {INCOMING} new SET inherited = (
            SELECT jsonb_object_agg(key, jsonb_build_array(value -> 0, value -> 1, new.version_id, new.index))
            FROM jsonb_each(old.inherited))
        FROM dataset_row old WHERE old.dataset_id = $1 AND old.inherited IS NOT NULL
          AND old.version_id <= $2 AND coalesce(old.replaced_in > $2, true)
          AND (old.line, old.data) = (new.line, new.data)""",
        dataset_id,
        restored_id,
    )


async def store_differences(
    tx: Transaction,
    version_id: int,
    standing_ids: Sequence[int],
    first_number: int,
    *,
    carry: bool,
    ties: Sequence[Sequence[str]],
) -> Carried:
    """Store the incoming rows that equal no standing row, and end the standing rows that equal no incoming one.

    `standing_ids` are the versions under which the standing rows are stored. Without `carry`, no row counts as equal.
    Nor do rows that agree with another in one of the lists of columns in `ties`: their order decides between them.
    """
    await _match(tx, standing_ids, carry, ties)
    dropped = await tx.execute(
        """UPDATE dataset_row r SET replaced_in = $1 FROM matched_row m WHERE m.index IS NULL AND r.ctid = m.old
          AND r.version_id = ANY ($2)""",
        version_id,
        standing_ids,
    )
    stored = await tx.execute(
        f"""WITH new AS (
            UPDATE matched_row m SET (stored_in, stored_index, number) = ($1, m.index, n.number)
            FROM (SELECT index, $2::bigint + row_number() OVER (ORDER BY index) - 1 AS number
                  FROM matched_row WHERE old IS NULL) n
            WHERE m.index = n.index RETURNING m.index, m.number)
        INSERT INTO dataset_row (dataset_id, version_id, index, line, key, data, number, inherited)
        SELECT dataset_id, version_id, index, line, key, data, new.number, inherited
        FROM {INCOMING} JOIN new USING (index) ORDER BY index""",
        version_id,
        first_number,
    )
    carried: int = await tx.value("SELECT count(index) FROM matched_row WHERE old IS NOT NULL")
    if carried:
        await _store_positions(tx, version_id)
    return Carried(carried, stored, dropped)


async def _match(
    tx: Transaction, standing_ids: Sequence[int], carry: bool, ties: Sequence[Sequence[str]]
) -> None:
    """Pair equal rows. The text is compared, since `jsonb` takes 1.0 for 1.00. Repeated rows pair up in order.

    A row that an update put together pairs with none, since the snapshot brings all its cells anew.
    """
    names = [name for columns in ties for name in columns]
    cells = {name: f"data -> ($3::text[])[{place}]" for place, name in enumerate(names, 1)}
    alone = "".join(
        f" AND count(*) OVER (PARTITION BY {', '.join(map(cells.__getitem__, columns))}) = 1"
        for columns in ties
    )
    await tx.execute(
        f"""INSERT INTO matched_row SELECT new.index, new.line, old.ctid, old.version_id, old.index, old.number
        FROM (
            SELECT *, row_number() OVER (PARTITION BY digest ORDER BY index) AS nth FROM (
                SELECT index, line, CASE WHEN $2 AND inherited IS NULL AND $3::text[] IS NOT NULL {alone}
                                    THEN sha256(jsonb_send(data)) END AS digest FROM {INCOMING}) r
        ) new FULL JOIN (
            SELECT *, row_number() OVER (PARTITION BY digest ORDER BY number) AS nth FROM (
                SELECT ctid, version_id, index, number,
                    CASE WHEN inherited IS NULL THEN sha256(jsonb_send(data)) END AS digest FROM dataset_row
                WHERE version_id = ANY ($1) AND replaced_in IS NULL) r
        ) old USING (digest, nth)""",
        *(standing_ids, carry, names),
    )
    await tx.execute("ANALYZE matched_row")


async def _store_positions(tx: Transaction, version_id: int) -> None:
    await tx.execute(
        f"""WITH by_index AS (
            INSERT INTO row_order SELECT $1, index / {BLOCK}, array_agg(stored_in ORDER BY index),
                array_agg(stored_index - index ORDER BY index), array_agg(line - index ORDER BY index)
            FROM generate_series(0, (SELECT max(index) FROM matched_row)) index LEFT JOIN matched_row USING (index)
            GROUP BY 2)
        INSERT INTO row_position SELECT $1, block, ARRAY(
            SELECT shift FROM generate_series(0, last) slot
            LEFT JOIN unnest(slots, shifts) held (slot, shift) USING (slot) ORDER BY slot)
        FROM (SELECT number / {BLOCK} AS block, max(slot) AS last, array_agg(slot) AS slots,
                  array_agg(index - slot) AS shifts
              FROM matched_row, CAST(number % {BLOCK} AS integer) slot WHERE index IS NOT NULL GROUP BY 1) blocks""",
        version_id,
    )
