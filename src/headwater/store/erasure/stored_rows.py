"""Finding the stored rows that hold a key, and deleting rows from every version that has them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from headwater.model.history.row_owners import Columns, KeyColumns
from headwater.model.objects.ontology import ObjectType
from headwater.model.syncs.diffs import RowCounts
from headwater.model.syncs.tables import Cells
from headwater.store.db.batches import Parameters, unzip
from headwater.store.db.database import Sql, Transaction
from headwater.store.history.moments import PROJECTIONS_OF_TYPE
from headwater.store.objects.keys import key_sql

Place: TypeAlias = tuple[int, int]
"""A stored row's version id and index."""

PLACES = "unnest($1::bigint[], $2::int[]) place (version_id, index)"
"""The places that `arrays` gives as $1 and $2."""
_ROWS = f"""{PLACES}, LATERAL (
    SELECT * FROM dataset_row WHERE version_id = place.version_id AND index = place.index LIMIT 1) r"""


def arrays(places: Collection[Place]) -> Sequence[object]:
    return unzip(list(places), 2)


class CellName(NamedTuple):
    """A name under which a column's cells may be stored."""

    name: str
    last_version_id: int | None = None
    """If given, it counts only for the rows stored up to that version."""


class Matches(NamedTuple):
    owned: set[Place]
    holding: set[Place]
    """The rows that have the key in any column that has held such keys."""
    unidentified: int
    """How many rows have none of the columns that would say whose they are."""


async def matches(
    sql: Sql,
    dataset_id: int,
    where: KeyColumns,
    names: Mapping[str, Sequence[CellName]],
    object_type: ObjectType,
    key: str,
) -> Matches:
    """Read all stored rows of a dataset once. `names` has, for each column, its cells' names in the order to try."""
    bind = Parameters([dataset_id, key])

    def stored_name(column: str) -> str:
        cases = (
            f"WHEN data ? {(name := bind(cell.name, 'text'))}"
            f"{'' if cell.last_version_id is None else f' AND version_id <= {cell.last_version_id:d}'} THEN {name}"
            for cell in names[column]
        )
        return f"CASE {' '.join(cases)} END"

    numbers = {columns: number for number, columns in enumerate(sorted(where.holding))}
    named = "".join(
        f", ARRAY[{', '.join(map(stored_name, columns))}] AS names_{n}" for columns, n in numbers.items()
    )
    key_type = object_type.primary_key.data_type
    keys = "".join(
        f", names_{n}, {key_sql(f'names_{n}', len(columns), key_type)} AS key_{n}"
        for columns, n in numbers.items()
    )

    def listed(together: Collection[Columns]) -> str:
        return ", ".join([*(f"key_{numbers[columns]}" for columns in sorted(together)), "NULL"])

    def decision(definitions: Sequence[Collection[Columns]]) -> str:
        cases = (
            f"WHEN coalesce({listed(found)}) IS NOT NULL THEN $2::text IN ({listed(found)})"
            for found in definitions
        )
        return f"CASE {' '.join(cases)} END"

    owned = " OR ".join(["false", *map(decision, where.owning.values())])
    owning = {columns for together in where.owning.get(object_type.id, ()) for columns in together}
    lacking = " AND ".join(
        [
            str(where.own),
            *(f"array_position(names_{numbers[columns]}, NULL) IS NOT NULL" for columns in sorted(owning)),
        ]
    )
    (record,) = await sql.fetch(
        f"""SELECT array_agg(ARRAY[version_id, index]) FILTER (WHERE {owned}),
            array_agg(ARRAY[version_id, index]) FILTER (WHERE $2::text IN ({listed(where.holding)})),
            count(*) FILTER (WHERE {lacking})
        FROM (SELECT version_id, index {keys} FROM (
            SELECT version_id, index, data {named} FROM dataset_row
            WHERE version_id = ANY (ARRAY(SELECT id FROM version WHERE dataset_id = $1)) OFFSET 0) r OFFSET 0) r""",
        *bind,
    )
    return Matches({(v, i) for v, i in record[0] or ()}, {(v, i) for v, i in record[1] or ()}, record[2])


async def column_names(sql: Sql, dataset_id: int) -> list[str]:
    """The names of all columns that a dataset's synced versions have had."""
    records = await sql.fetch(
        """SELECT DISTINCT field ->> 0 FROM (
            SELECT DISTINCT schema FROM version WHERE dataset_id = $1 AND base_id IS NOT NULL
        ) v, jsonb_array_elements(schema) field ORDER BY 1""",
        dataset_id,
    )
    return [record[0] for record in records]


async def behind_object(sql: Sql, type_id: int, key: str) -> set[Place]:
    """The rows that give an object values or points now, and those that once did and are in no dataset's present."""
    records = await sql.fetch(
        f"""SELECT r.version_id, r.index FROM (
            SELECT version_id, row_index, until FROM projected_row_period
            WHERE key = $2 AND projection_id = ANY (ARRAY({PROJECTIONS_OF_TYPE}))
            UNION SELECT version_id, row_index, until FROM telemetry_point_period
            WHERE key = $2 AND property_id = ANY (ARRAY(SELECT id FROM property WHERE type_id = $1))
        ) k, LATERAL (SELECT * FROM dataset_row WHERE version_id = k.version_id AND index = k.row_index LIMIT 1) r
        WHERE k.until = 9223372036854775807 OR r.replaced_in IS NOT NULL""",
        *(type_id, key),
    )
    return {(version_id, index) for version_id, index in records}


async def inherited_from(sql: Sql, places: Collection[Place]) -> set[Place]:
    """The stored rows from which an update took over cells for these rows."""
    records = await sql.fetch(
        f"""SELECT version_id, index FROM dataset_row WHERE (version_id, index) IN (
            SELECT (cell.value ->> 0)::bigint, (cell.value ->> 1)::int FROM {_ROWS}, jsonb_each(r.inherited) cell)""",
        *arrays(places),
    )
    return {(version_id, index) for version_id, index in records}


async def inheriting(sql: Sql, places: Collection[Place], dataset_id: int) -> set[Place]:
    """A dataset's rows for which an update took over cells from these rows."""
    records = await sql.fetch(
        f"""SELECT r.version_id, r.index FROM dataset_row r, jsonb_each(r.inherited) cell, {PLACES}
        WHERE r.dataset_id = $3 AND r.inherited IS NOT NULL
          AND ((cell.value ->> 0)::bigint, (cell.value ->> 1)::int) = (place.version_id, place.index)""",
        *(*arrays(places), dataset_id),
    )
    return {(version_id, index) for version_id, index in records}


async def datasets_of(sql: Sql, places: Collection[Place]) -> dict[int, int]:
    """By version id, the datasets of these rows."""
    records = await sql.fetch(
        "SELECT id, dataset_id FROM version WHERE id = ANY ($1)",
        list({version_id for version_id, _ in places}),
    )
    return {record["id"]: record["dataset_id"] for record in records}


async def cells(sql: Sql, places: Collection[Place]) -> list[Cells]:
    return [record[0] for record in await sql.fetch(f"SELECT r.data FROM {_ROWS}", *arrays(places))]


class Losses(NamedTuple):
    """What deleting some of a dataset's rows does to its versions."""

    rows: dict[int, int]
    """By version id, how many rows it loses."""
    steps: list[int]
    """The versions that brought or replaced one of the rows."""


async def losses(sql: Sql, places: Collection[Place], dataset_id: int) -> Losses:
    records = await sql.fetch(
        f"""WITH span AS MATERIALIZED (SELECT r.version_id, r.replaced_in, count(*) FROM {_ROWS} GROUP BY 1, 2)
        SELECT v.id, sum(count) FILTER (WHERE replaced_in IS DISTINCT FROM v.id)::bigint AS lost,
            bool_or(v.id IN (version_id, replaced_in)) AS step
        FROM version v JOIN span ON v.id >= version_id AND coalesce(v.id <= replaced_in, true)
        WHERE v.dataset_id = $3 AND v.base_id IS NOT NULL GROUP BY v.id ORDER BY v.id""",
        *(*arrays(places), dataset_id),
    )
    return Losses(
        {version_id: lost for version_id, lost, _ in records if lost},
        [version_id for version_id, _, step in records if step],
    )


async def delete(tx: Transaction, places: Collection[Place]) -> None:
    """Delete rows. The others keep their indexes and lines, so `row_order` stays as it is, and leads to holes."""
    await tx.execute(
        f"DELETE FROM dataset_row r USING {PLACES} WHERE (r.version_id, r.index) = (place.version_id, place.index)",
        *arrays(places),
    )


async def lower_row_counts(tx: Transaction, dataset_id: int, lost: Mapping[int, int]) -> None:
    """The caller holds the graph lock. A pruned version keeps the count that it had."""
    await tx.execute(
        """WITH lost AS (SELECT * FROM unnest($2::bigint[], $3::bigint[]) l (id, count)), versions AS (
            UPDATE version v SET row_count = row_count - count FROM lost WHERE v.id = lost.id AND pruned_at IS NULL)
        UPDATE asset a SET row_count = a.row_count - count FROM lost JOIN version v USING (id), sync_state s
        WHERE a.id = $1 AND s.dataset_id = $1 AND s.version_id = v.id AND a.row_count = v.row_count""",
        *(dataset_id, list(lost), list(lost.values())),
    )


async def save_counts(tx: Transaction, version_id: int, counts: RowCounts, *, mass_removal: bool) -> None:
    """Store anew how a version differs from the one before it."""
    await tx.execute(
        """UPDATE synced_version SET (rows_added, rows_changed, rows_removed, rows_lost) = ($2, $3, $4, $5)
        WHERE version_id = $1""",
        *(version_id, *counts),
    )
    if not mass_removal:
        await tx.execute("UPDATE synced_version SET unmended_id = NULL WHERE unmended_id = $1", version_id)


async def drop_digests(
    tx: Transaction, dataset_id: int, version_ids: Sequence[int], *, appending: bool
) -> None:
    """Drop the digests of versions that lost rows, so that no sync takes its source's rows for those stored.

    Versions that were known to be equal stay so. A source that is `appending` keeps what stops it from appending
    the same rows twice. The caller holds the graph lock.
    """
    digest = "CASE WHEN $3 THEN split_part(rows_digest, ' ', 1) ELSE 'erased' END || ' erased'"
    await tx.execute(
        f"""WITH equal AS (
            SELECT rows_digest, min(id) AS first FROM version WHERE id = ANY ($2) GROUP BY 1
        ), versions AS (
            UPDATE version v SET rows_digest = 'erased ' || first FROM equal
            WHERE dataset_id = $1 AND v.rows_digest = equal.rows_digest AND v.rows_digest !~ '^[0-9]{{1,19}}$'
        ), synced AS (UPDATE synced_version SET rows_digest = {digest} WHERE version_id = ANY ($2))
        UPDATE sync_state SET rows_digest = {digest}, source_digest = CASE WHEN $3 THEN source_digest END
        WHERE dataset_id = $1 AND version_id = ANY ($2)""",
        *(dataset_id, version_ids, appending),
    )
