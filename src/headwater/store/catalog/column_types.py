"""The types that columns have had. The caller holds the graph lock to write them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.catalog.data_types import ReportedType
from headwater.model.records import Column
from headwater.store.catalog.columns import COLUMN, to_column, type_at
from headwater.store.db.batches import grouped, single, unzip
from headwater.store.db.database import Record, Sql, Transaction


class TypeHistory(NamedTuple):
    column: Column
    reported: list[ReportedType]
    """Oldest first."""
    declared_at: datetime | None
    """When something other than an event last gave all of the dataset's columns."""


async def of_columns(sql: Sql, ids: Sequence[int]) -> list[list[tuple[datetime, str]]]:
    """Each column's (time, type) reports, oldest first."""
    records = await sql.fetch(
        "SELECT since, data_type, column_id FROM column_type WHERE column_id = ANY ($1) ORDER BY since", ids
    )
    return grouped(records, ids, lambda record: (record[0], record[1]))


async def at_time(sql: Sql, ids: Sequence[int], at: datetime) -> list[str | None]:
    records = await sql.fetch(
        f"SELECT {type_at('$2')}, c.id FROM asset_column c WHERE c.id = ANY ($1)", ids, at
    )
    return single(records, ids, lambda record: record[0])


async def differing(
    sql: Sql, asset_ids: Sequence[int], since: datetime, until: datetime
) -> list[list[tuple[Column, str, str]]]:
    """For each dataset, the columns that it had at both times with different texts as types, and those types."""
    records = await sql.fetch(
        f"""SELECT {COLUMN}, types.before, types.after, c.asset_id
        FROM asset_column c JOIN asset a ON a.id = c.asset_id,
        LATERAL (SELECT {type_at("$2")} AS before, {type_at("$3")} AS after OFFSET 0) types
        WHERE c.asset_id = ANY ($1) AND a.kind = 'DATASET' AND types.before <> types.after
          AND c.past + tstzmultirange(tstzrange(c.added_at, c.dropped_at))
              @> tstzmultirange(tstzrange($2, $2, '[]'), tstzrange($3, $3, '[]'))
        ORDER BY c.position, c.id""",
        *(asset_ids, since, until),
    )
    return grouped(records, asset_ids, lambda record: (to_column(record), record["before"], record["after"]))


async def of_assets(sql: Sql, asset_ids: Collection[int]) -> list[list[TypeHistory]]:
    """For each asset, every column that it ever had, with all that was reported of its type."""
    records = await sql.fetch(
        f"""SELECT {COLUMN}, a.declared_at, reported.*, c.asset_id
        FROM asset_column c JOIN asset a ON a.id = c.asset_id,
        LATERAL (SELECT array_agg(since) AS times, array_agg(data_type) AS types, array_agg(sighted) AS sighted
                 FROM column_type WHERE column_id = c.id) reported
        WHERE c.asset_id = ANY ($1)""",
        list(asset_ids),
    )
    return grouped(records, asset_ids, _to_history)


def _to_history(record: Record) -> TypeHistory:
    reported = map(ReportedType, record["times"] or (), record["types"] or (), record["sighted"] or ())
    return TypeHistory(to_column(record), sorted(reported), record["declared_at"])


async def rewrite(tx: Transaction, histories: Mapping[int, Sequence[ReportedType]]) -> None:
    """Replace the reported types of these columns, by id. The last of each becomes its present type."""
    await tx.execute("DELETE FROM column_type WHERE column_id = ANY ($1)", list(histories))
    await tx.execute(
        """WITH added AS (
            INSERT INTO column_type SELECT * FROM unnest($1::bigint[], $2::timestamptz[], $3::text[], $4::bool[])
            RETURNING *
        )
        UPDATE asset_column c SET data_type = latest.data_type
        FROM (SELECT DISTINCT ON (column_id) * FROM added ORDER BY column_id, since DESC) latest
        WHERE c.id = latest.column_id AND c.id = ANY ($1) AND c.data_type IS DISTINCT FROM latest.data_type""",
        *unzip([(column_id, *report) for column_id, reports in histories.items() for report in reports], 4),
    )
