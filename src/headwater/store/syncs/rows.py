"""The rows of dataset versions.

A row is stored under the version that first had it, and stands until `replaced_in`. A snapshot that carries it over
gives it an index and a line of its own: see `carrying.py`.
"""

import json
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from struct import Struct

from headwater.model.paging import Page, Window
from headwater.model.records import Row, Version
from headwater.model.syncs.tables import Batch
from headwater.store.db.batches import paged, places, single, unzip
from headwater.store.db.database import Record, Sql, Transaction, dump_json
from headwater.store.objects.keys import key_sql
from headwater.store.syncs.carrying import BLOCK

ROW = "r.version_id, r.index, r.line, r.data"

# PostgreSQL's binary COPY format: a count of fields, then each field's length and bytes.
_COPY_COLUMNS = ("dataset_id", "version_id", "index", "line", "number", "key", "data")
_COPY_START = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_END = b"\xff\xff"
_up_to_key = Struct("!h iq iq ii ii iq i").pack
_jsonb_head = Struct("!i b").pack


def _to_row(record: Record) -> Row:
    # By position, for speed: whole datasets pass through here.
    return Row(record[0], record[1], record[2], record[3])


def _to_exact_row(record: Record) -> Row:
    return Row(record[0], record[1], record[2], json.loads(record[3]))


def encode(
    dataset_id: int,
    version_id: int,
    first_index: int,
    batch: Batch,
    keys: Sequence[str] | None,
    first_number: int = 0,
) -> tuple[bytes, bytes]:
    """Encode a batch for `copy`, and its cells alone for a digest.

    With `keys`, a row whose key is blank is left out. `first_number` is the number of the row at index 0.
    """
    parts: list[bytes] = []
    documents = [dump_json(cells) for cells in batch.rows]
    raw_keys = [key.encode() for key in keys] if keys is not None else [b""] * len(documents)
    for index, (data, line, key) in enumerate(
        zip(documents, batch.lines, raw_keys, strict=True), first_index
    ):
        if key or keys is None:
            head = _up_to_key(
                7, 8, dataset_id, 8, version_id, 4, index, 4, line, 8, first_number + index, len(key) or -1
            )
            parts += (head, key, _jsonb_head(len(data) + 1, 1), data)
    return b"".join(parts), b"".join(documents)


async def copy(tx: Transaction, encoded: AsyncIterable[bytes], table: str = "dataset_row") -> None:
    async def framed() -> AsyncIterator[bytes]:
        yield _COPY_START
        async for chunk in encoded:
            if chunk:
                yield chunk
        yield _COPY_END

    await tx.copy(table, _COPY_COLUMNS, framed())


async def plan_for_bulk(tx: Transaction, bulk: bool) -> None:
    """Tell the planner whether to expect many rows or few, since its statistics miss the rows just written."""
    await tx.execute(
        "SET LOCAL work_mem = '128MB'; SET LOCAL plan_cache_mode = force_custom_plan;"
        f"SET LOCAL enable_seqscan = {'on' if bulk else 'off'}"
    )


async def analyze(tx: Transaction) -> None:
    await tx.execute(
        "ANALYZE (SKIP_LOCKED) dataset_row (dataset_id, version_id, replaced_in), object (type_id)"
    )


async def repeated_key(
    tx: Transaction, version_ids: Sequence[int], table: str = "dataset_row"
) -> tuple[str, int, int] | None:
    """A key that two of these versions' rows have, with the two lines."""
    records = await tx.fetch(
        f"""SELECT key, min(line), max(line) FROM {table}
        WHERE version_id = ANY ($1) AND replaced_in IS NULL AND key || '' IS NOT NULL
        GROUP BY key HAVING count(*) > 1 ORDER BY 3 LIMIT 1""",
        version_ids,
    )
    if not records:
        return None
    key, first_line, last_line = records[0]
    return key, first_line, last_line


# `+ 0` keeps the planner off the primary key, which would read all rows of the older versions.
_EARLIER = """SELECT ctid, version_id, index, data, CASE WHEN version_id >= $2 THEN inherited END AS inherited
    FROM dataset_row old WHERE old.dataset_id = new.dataset_id AND old.key = new.key
      AND old.version_id + 0 < $1 AND old.replaced_in IS NULL LIMIT 1"""


async def taken_key(tx: Transaction, version_id: int, base_id: int) -> tuple[str, int] | None:
    """A key of this version's rows that an earlier row holds, with its line."""
    records = await tx.fetch(
        f"""SELECT new.key, new.line FROM dataset_row new, LATERAL ({_EARLIER}) old
        WHERE new.version_id = $1 ORDER BY new.index LIMIT 1""",
        version_id,
        base_id,
    )
    return (records[0]["key"], records[0]["line"]) if records else None


async def replace_earlier(tx: Transaction, version_id: int, base_id: int) -> int:
    """Let this version's rows replace earlier ones with their keys, taking over the cells that they lack.

    A row notes which stored row brought each such cell.
    """
    return await tx.execute(
        f"""WITH pair AS MATERIALIZED (
            SELECT new.ctid AS new, old.ctid AS old, nullif(old.data || new.data, new.data) AS merged, (
                SELECT jsonb_object_agg(
                    name, coalesce(old.inherited -> name, jsonb_build_array(old.version_id, old.index)))
                FROM jsonb_object_keys(old.data) name WHERE NOT new.data ? name) AS inherited
            FROM dataset_row new, LATERAL ({_EARLIER}) old WHERE new.version_id = $1
        ), filled AS (
            UPDATE dataset_row r SET (data, inherited) = (pair.merged, pair.inherited)
            FROM pair WHERE r.ctid = pair.new AND merged IS NOT NULL
        )
        UPDATE dataset_row SET replaced_in = $1 WHERE ctid = ANY (ARRAY(SELECT old FROM pair))""",
        version_id,
        base_id,
    )


async def rekey(tx: Transaction, version_ids: Sequence[int], key_columns: Sequence[str]) -> None:
    """Recompute the keys of these versions' rows from `key_columns`. Without columns, the keys are cleared."""
    key = key_sql("$2", len(key_columns)) if key_columns else "($2::text[])[1]"
    await tx.execute(
        f"UPDATE dataset_row r SET key = {key} WHERE version_id = ANY ($1) AND replaced_in IS NULL",
        version_ids,
        key_columns,
    )


async def count_standing(tx: Transaction, version_ids: Sequence[int]) -> int:
    """Count the rows that these versions wrote and that no later version has replaced."""
    count: int = await tx.value(
        "SELECT count(*) FROM dataset_row WHERE version_id = ANY ($1) AND replaced_in IS NULL", version_ids
    )
    return count


async def holding_versions(sql: Sql, version: Version) -> list[int]:
    """The ids of the versions under which this version's rows are stored. Its own id is always the last."""
    records = await sql.fetch(
        """SELECT id FROM version v WHERE dataset_id = $1 AND base_id IS NOT NULL AND id <= $2 AND (id = $2 OR EXISTS (
            SELECT FROM dataset_row WHERE version_id = v.id AND coalesce(replaced_in > $2, true) OFFSET 0))
        ORDER BY id""",
        version.dataset_id,
        version.id,
    )
    return [record["id"] for record in records]


async def stream(sql: Sql, version_ids: Sequence[int], size: int = 5000) -> AsyncIterator[list[Row]]:
    """Yield in batches the rows that these versions wrote and that no later version has replaced.

    Each has the index and line with which it was stored.
    """
    for version_id in version_ids:
        after = -1
        while records := await sql.fetch(
            f"""SELECT {ROW} FROM dataset_row r WHERE version_id = $1 AND index > $2 AND replaced_in IS NULL
            ORDER BY index LIMIT $3""",
            *(version_id, after, size),
        ):
            after = records[-1]["index"]
            yield [_to_row(record) for record in records]


async def in_order(
    tx: Transaction, version_id: int, size: int = 5000, *, exact: bool = False
) -> AsyncIterator[list[Row]]:
    """Yield a version's rows in batches, in its own order and with its own lines."""
    window = Window(size)
    while True:
        (found,) = await page(tx, [version_id], window, exact=exact)
        if found:
            yield found
        if not found.more:
            return
        window = Window(size, (found[-1].version_id, found[-1].index))


async def by_places(sql: Sql, keys: Sequence[tuple[int, int]]) -> list[Row | None]:
    """The row that each (version id, index) wrote or carried over."""
    records = await sql.fetch(
        f"""SELECT n.id, n.index, coalesce(n.index + b.line_shifts[slot], r.line), r.data, n.place
        FROM unnest($1::bigint[], $2::int[]) WITH ORDINALITY n (id, index, place)
        CROSS JOIN CAST(n.index % {BLOCK} + 1 AS integer) slot
        LEFT JOIN LATERAL (
            SELECT * FROM row_order WHERE version_id = n.id AND block = n.index / {BLOCK} LIMIT 1) b ON true,
        LATERAL (SELECT * FROM dataset_row WHERE version_id = coalesce(b.stored_in[slot], n.id)
                 AND index = n.index + coalesce(b.stored_index_shifts[slot], 0) LIMIT 1) r""",
        *unzip(keys, 2),
    )
    return single(records, places(keys), _to_row)


async def carried_indexes(sql: Sql, keys: Sequence[tuple[int, int, int]]) -> list[int | None]:
    """For each (snapshot's id, version id, index) of a stored row, the index at which that snapshot carries it."""
    records = await sql.fetch(
        """SELECT index_in_snapshot(n.snapshot, r.number), n.place
        FROM unnest($1::bigint[], $2::bigint[], $3::int[]) WITH ORDINALITY n (snapshot, id, index, place),
        LATERAL (SELECT number FROM dataset_row WHERE version_id = n.id AND index = n.index LIMIT 1) r""",
        *unzip(keys, 3),
    )
    return single(records, places(keys), lambda record: record[0])


async def page(
    sql: Sql, version_ids: Sequence[int], window: Window, *, exact: bool = False
) -> list[Page[Row]]:
    """A page of each version's rows, in the order in which they were written.

    `exact` is slower, and keeps whole numbers of over 64 bits, which otherwise become floats.
    """
    records = await sql.fetch(
        page_sql("r.data::text" if exact else "r.data"),
        version_ids,
        *(window.after or (0, 0)),
        window.first + 1,
    )
    return paged(records, version_ids, _to_exact_row if exact else _to_row, window)


def page_sql(cells: str, condition: str = "true") -> str:
    """The query for the first $4 rows after the place ($2, $3) of each version in $1, whose `data` meets a condition.

    `cells` is what to give of `r.data`.
    """
    # A block's rows come in order, so blocks are not sorted with them: that would read all blocks for each page.
    stands = f"coalesce(replaced_in > p.id, true) AND {condition}"
    return f"""SELECT r.version_id, r.index, r.line, {cells}, p.id FROM version p, LATERAL (
            SELECT w.id AS version_id, r.* FROM (
                SELECT id, CASE WHEN id = $2 THEN $3::bigint ELSE -1 END AS after FROM version
                WHERE dataset_id = p.dataset_id AND base_id = p.base_id AND id BETWEEN $2 AND p.id ORDER BY id
            ) w, LATERAL ((
                SELECT index, line, data FROM dataset_row WHERE version_id = w.id AND index > w.after AND {stands}
                  AND NOT EXISTS (SELECT FROM row_order WHERE version_id = w.id)
                ORDER BY index LIMIT $4
            ) UNION ALL (
                SELECT r.* FROM (
                    SELECT * FROM row_order WHERE version_id = w.id AND block >= w.after / {BLOCK} ORDER BY block
                ) b, LATERAL (
                    SELECT own.index, own.index + line_shift AS line, r.data
                    FROM unnest(b.stored_in, b.stored_index_shifts, b.line_shifts)
                        WITH ORDINALITY u (stored_in, index_shift, line_shift, slot),
                    LATERAL (SELECT b.block * {BLOCK} + slot::integer - 1 AS index) own,
                    LATERAL (SELECT data FROM dataset_row WHERE version_id = u.stored_in
                             AND index = own.index + index_shift AND {stands} LIMIT 1) r
                    WHERE own.index > w.after ORDER BY slot LIMIT $4
                ) r ORDER BY b.block LIMIT $4
            )) r ORDER BY w.id, r.index LIMIT $4) r
        WHERE p.id = ANY ($1) AND p.pruned_at IS NULL"""
