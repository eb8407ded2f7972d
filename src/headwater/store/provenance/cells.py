"""Reading a version's rows for a replay. A row's id is its place under the version that stores it."""

import re
from collections.abc import Sequence

from headwater.model.cells.conversion import text_of
from headwater.model.provenance.replays import Chunk, place_of, row_id_sql
from headwater.model.records import Version
from headwater.model.syncs.tables import Cells, Json
from headwater.store.db.batches import places, single, unzip
from headwater.store.db.database import Sql

_TRAILING_ZEROS = r"^(-?\d+\.\d*[1-9])0*$|^(-?\d+)\.0*$"
_CHUNK_ROWS = 10_000
_ROW_ID = row_id_sql("version_id", "index")
# Of the version $1, whose dataset is $2.
_HELD = """version_id = ANY (ARRAY(SELECT id FROM version WHERE dataset_id = $2 AND id <= $1 AND base_id IS NOT NULL))
    AND coalesce(replaced_in > $1, true)"""


async def chunk(sql: Sql, version: Version, names: Sequence[str], after: int) -> Chunk | None:
    """Return the next rows with these cells, as text that only the replay parses. None once they are pruned."""
    cells = ["id::text", *(f"data ->> ($5::text[])[{place}]" for place in range(1, len(names) + 1))]
    arrays = ", ".join(f"coalesce(to_json(array_agg({cell}))::text, '[]')" for cell in cells)
    (record,) = await sql.fetch(
        f"""SELECT max(id), ARRAY[{arrays}],
            coalesce(bool_or($3 < 0 AND data @? 'strict $.* ? (@.type() != "string")'), false),
            EXISTS (SELECT FROM version WHERE id = $1 AND pruned_at IS NULL), $5::text[]
        FROM (SELECT r.* FROM (
            SELECT id FROM version WHERE dataset_id = $2 AND id BETWEEN $3::bigint AND $1 AND base_id IS NOT NULL
            ORDER BY id
        ) v, LATERAL (
            SELECT {_ROW_ID} AS id, data FROM dataset_row
            WHERE version_id = v.id AND index > CASE WHEN v.id = $3 THEN $4::integer ELSE -1 END
              AND coalesce(replaced_in > $1, true) ORDER BY index LIMIT {_CHUNK_ROWS}
        ) r ORDER BY v.id LIMIT {_CHUNK_ROWS}) r""",
        *(version.id, version.dataset_id, *(place_of(after) if after >= 0 else (-1, -1)), list(names)),
    )
    return Chunk(after, record[0], record[1], record[2]) if record[3] else None


async def by_ids(sql: Sql, row_ids: Sequence[int]) -> dict[int, Cells]:
    records = await sql.fetch(
        """SELECT r.data, n.place FROM unnest($1::bigint[], $2::int[]) WITH ORDINALITY n (id, index, place),
        LATERAL (SELECT data FROM dataset_row WHERE version_id = n.id AND index = n.index LIMIT 1) r""",
        *unzip([place_of(row_id) for row_id in row_ids], 2),
    )
    return {row_ids[place - 1]: cells for cells, place in records}


async def ids_with(
    sql: Sql, version: Version, names: Sequence[str], keys: Sequence[Sequence[Json]], *, as_numbers: bool
) -> list[list[int]]:
    """For each key, the ids of up to two of a version's rows that have it in these columns.

    With `as_numbers`, zeros at the end of decimals do not count.
    """
    stored = [f"coalesce(data ->> ($3::text[])[{place}], '')" for place in range(1, len(names) + 1)]
    texts = [["" if cell is None else text_of(cell) for cell in key] for key in keys]
    if as_numbers:
        stored = [f"regexp_replace({cell}, '{_TRAILING_ZEROS}', '\\1\\2')" for cell in stored]
        texts = [[re.sub(_TRAILING_ZEROS, r"\1\2", text) for text in key] for key in texts]
    # Far cheaper for each row than the join.
    first_matches = (
        f"{stored[0]} = ANY (ARRAY(SELECT jsonb_array_elements($4) ->> 0))" if names else "$3::text[] = '{}'"
    )
    records = await sql.fetch(
        f"""SELECT (array_agg({_ROW_ID}))[1:2], k.place
        FROM dataset_row JOIN jsonb_array_elements($4) WITH ORDINALITY k (cells, place)
            ON k.cells = to_jsonb(ARRAY[{", ".join(stored)}]::text[])
        WHERE {_HELD} AND {first_matches} GROUP BY k.place""",
        *(version.id, version.dataset_id, names),
        texts,
    )
    return [ids or [] for ids in single(records, places(keys), lambda record: record[0])]
