"""The rows of dataset versions."""

from collections.abc import AsyncIterable, AsyncIterator, Sequence
from struct import Struct

from headwater.model.paging import Page, Window
from headwater.model.records import Row, Version
from headwater.model.syncs.tables import Batch
from headwater.store.db.batches import paged, places, single, unzip
from headwater.store.db.database import Record, Sql, Transaction, dump_json
from headwater.store.objects.keys import key_sql

ROW = "r.version_id, r.index, r.line, r.data"

# PostgreSQL's binary COPY format: a count of fields, then each field's length and bytes.
_COPY_COLUMNS = ("dataset_id", "version_id", "index", "line", "key", "data")
_COPY_START = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_END = b"\xff\xff"
_up_to_key = Struct("!h iq iq ii ii i").pack
_jsonb_head = Struct("!i b").pack


def _to_row(record: Record) -> Row:
    # By position, for speed: whole datasets pass through here.
    return Row(record[0], record[1], record[2], record[3])


def encode(
    dataset_id: int, version_id: int, first_index: int, batch: Batch, keys: Sequence[str] | None
) -> tuple[bytes, bytes]:
    """Encode a batch for `copy`, and its cells alone for a digest.

    With `keys`, a row whose key is blank is left out.
    """
    parts: list[bytes] = []
    documents = [dump_json(cells) for cells in batch.rows]
    raw_keys = [key.encode() for key in keys] if keys is not None else [b""] * len(documents)
    for index, (data, line, key) in enumerate(
        zip(documents, batch.lines, raw_keys, strict=True), first_index
    ):
        if key or keys is None:
            head = _up_to_key(6, 8, dataset_id, 8, version_id, 4, index, 4, line, len(key) or -1)
            parts += (head, key, _jsonb_head(len(data) + 1, 1), data)
    return b"".join(parts), b"".join(documents)


async def copy(tx: Transaction, encoded: AsyncIterable[bytes]) -> None:
    async def framed() -> AsyncIterator[bytes]:
        yield _COPY_START
        async for chunk in encoded:
            if chunk:
                yield chunk
        yield _COPY_END

    await tx.copy("dataset_row", _COPY_COLUMNS, framed())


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


async def repeated_key(tx: Transaction, version_ids: Sequence[int]) -> tuple[str, int, int] | None:
    """A key that two of these versions' rows have, with the two lines."""
    records = await tx.fetch(
        """SELECT key, min(line), max(line) FROM dataset_row
        WHERE version_id = ANY ($1) AND replaced_in IS NULL AND key || '' IS NOT NULL
        GROUP BY key HAVING count(*) > 1 ORDER BY 3 LIMIT 1""",
        version_ids,
    )
    if not records:
        return None
    key, first_line, last_line = records[0]
    return key, first_line, last_line


# `+ 0` keeps the planner off the primary key, which would read all rows of the older versions.
_EARLIER = """SELECT ctid, data FROM dataset_row old
    WHERE old.dataset_id = new.dataset_id AND old.key = new.key AND old.version_id + 0 >= $2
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
    """Let this version's rows replace earlier ones with their keys, taking over the cells that they lack."""
    return await tx.execute(
        f"""WITH pair AS MATERIALIZED (
            SELECT new.ctid AS new, old.ctid AS old, nullif(old.data || new.data, new.data) AS merged
            FROM dataset_row new, LATERAL ({_EARLIER}) old WHERE new.version_id = $1
        ), filled AS (
            UPDATE dataset_row r SET data = pair.merged FROM pair WHERE r.ctid = pair.new AND merged IS NOT NULL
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
    """The ids of the versions under which this version's rows are stored."""
    records = await sql.fetch(
        "SELECT id FROM version WHERE dataset_id = $1 AND base_id = $2 AND id <= $3 ORDER BY id",
        version.dataset_id,
        version.base_id,
        version.id,
    )
    return [record["id"] for record in records]


async def stream(sql: Sql, version_ids: Sequence[int], size: int = 5000) -> AsyncIterator[list[Row]]:
    """Yield in batches the rows that these versions wrote and that no later version has replaced."""
    for version_id in version_ids:
        after = -1
        while records := await sql.fetch(
            f"""SELECT {ROW} FROM dataset_row r WHERE version_id = $1 AND index > $2 AND replaced_in IS NULL
            ORDER BY index LIMIT $3""",
            *(version_id, after, size),
        ):
            after = records[-1]["index"]
            yield [_to_row(record) for record in records]


async def by_places(sql: Sql, keys: Sequence[tuple[int, int]]) -> list[Row | None]:
    """The row for each (version id, index)."""
    records = await sql.fetch(
        f"""SELECT {ROW}, n.place FROM unnest($1::bigint[], $2::int[]) WITH ORDINALITY n (id, index, place),
        LATERAL (SELECT * FROM dataset_row WHERE version_id = n.id AND index = n.index LIMIT 1) r""",
        *unzip(keys, 2),
    )
    return single(records, places(keys), _to_row)


async def page(sql: Sql, version_ids: Sequence[int], window: Window) -> list[Page[Row]]:
    """A page of each version's rows, in the order in which they were written."""
    records = await sql.fetch(
        f"""SELECT {ROW}, p.id FROM version p, LATERAL (
            SELECT r.* FROM (
                SELECT id FROM version WHERE dataset_id = p.dataset_id AND base_id = p.base_id
                  AND id BETWEEN $2 AND p.id ORDER BY id
            ) w, LATERAL (
                SELECT * FROM dataset_row WHERE version_id = w.id
                  AND index > CASE WHEN w.id = $2 THEN $3::bigint ELSE -1 END AND coalesce(replaced_in > p.id, true)
                ORDER BY index LIMIT $4
            ) r ORDER BY w.id, r.index LIMIT $4) r
        WHERE p.id = ANY ($1) AND p.pruned_at IS NULL""",
        version_ids,
        *(window.after or (0, 0)),
        window.first + 1,
    )
    return paged(records, version_ids, _to_row, window)
