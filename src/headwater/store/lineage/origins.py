"""Reading everything upstream of some columns or datasets, to find their origins.

A node is a column or dataset together with a version. Within a version, the derivations that made it
apply, and a step into one of its inputs moves to that input's version, both as the version cited them at
`as_of`. Version 0 means no version: then the derivations that held at `as_of` apply.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeAlias

from headwater.model.records import Column
from headwater.store.catalog.columns import COLUMN, to_column
from headwater.store.db.batches import unzip
from headwater.store.db.database import Sql
from headwater.store.lineage import citations
from headwater.store.lineage.edges import WAYS_BACK, valid

Node: TypeAlias = tuple[int, int]
"""(column or dataset id, version id)."""


def applies(row: str, derivation_id: str) -> str:
    """Return the SQL condition that an edge or derivation applies to the node `n`, at the time in $3."""
    cited = citations.cites("n.version_id", derivation_id, "$3")
    return f"CASE WHEN n.version_id = 0 THEN {valid('$3', row)} ELSE {cited} END"


def _version_of(dataset_id: str) -> str:
    # A table that reads itself stays in its version, or the walk would run through its whole history.
    return f"""CASE WHEN n.version_id = 0 THEN 0 ELSE coalesce((
        SELECT max(i.id) FROM unnest({citations.input_ids_at("n.version_id", "$3")}) i (id)
        WHERE (SELECT dataset_id FROM version WHERE id = i.id) = {dataset_id}
          AND (SELECT dataset_id FROM version WHERE id = n.version_id) <> {dataset_id}), n.version_id) END"""


def _reached(sources: str) -> str:
    return f"""WITH RECURSIVE node (id, version_id) AS (
        SELECT * FROM unnest($1::bigint[], $2::bigint[])
        UNION SELECT s.* FROM node n, LATERAL ({sources} OFFSET 0) s)"""


def _pairs(query: str) -> str:
    return f"ARRAY(SELECT ARRAY[id, version_id] FROM ({query}) pair (id, version_id))"


def _unknown(asset_id: str) -> str:
    return f"d.target_id = {asset_id} AND NOT d.columns_known AND {applies('d', 'd.id')}"


def _unsure(asset_id: str, column_name: str = "NULL") -> str:
    """Return the SQL condition that something may write the asset, or its column, in a way that is not known."""
    return f"""EXISTS (SELECT FROM derivation d WHERE {_unknown(asset_id)} OFFSET 0)
        OR EXISTS (SELECT FROM blind_spot) AND (
            EXISTS (SELECT FROM blind_spots_on(ARRAY[{asset_id}], true, $3) b
                    WHERE b.column_name IS NULL OR b.column_name = folded({column_name}))
            OR n.version_id <> 0 AND EXISTS (
                SELECT FROM blind_spot s
                WHERE s.derivation_id = ANY ({citations.derivation_ids_at("n.version_id", "$3")}) AND NOT s.outdated
                  AND (SELECT target_id FROM derivation WHERE id = s.derivation_id) = {asset_id}))"""


def _ways_back(table: str) -> str:
    """Return SQL for the sources of a node that are its own partitions or synonyms."""
    return f"""CASE WHEN EXISTS ({WAYS_BACK}) THEN ARRAY(
        SELECT e.source_id FROM {table} e WHERE e.target_id = n.id AND {applies("e", "e.derivation_id")}
        GROUP BY 1 HAVING bool_and(e.derivation_id IN ({WAYS_BACK}))) END"""


_COLUMN_SOURCES = f"""SELECT e.source_id, {_version_of("e.source_asset_id")} FROM column_edge e
    WHERE e.target_id = n.id AND {applies("e", "e.derivation_id")}"""

_DATASET_SOURCES = f"""SELECT e.source_id, {_version_of("e.source_id")} FROM edge e
    WHERE e.target_id = n.id AND e.leads_up AND {applies("e", "e.derivation_id")}"""

_DECIDING = f"""SELECT e.source_id, {_version_of("e.source_asset_id")}
    FROM derivation d, LATERAL (SELECT * FROM column_edge WHERE derivation_id = d.id OFFSET 0) e
    WHERE d.target_id = n.id AND e.target_id IS NULL AND {applies("d", "d.id")}
    UNION
    SELECT c.id, {_version_of("c.asset_id")}
    FROM derivation d, LATERAL (SELECT * FROM edge WHERE derivation_id = d.id AND target_id + 0 = n.id OFFSET 0) e,
        LATERAL (SELECT * FROM asset_column WHERE asset_id = e.source_id OFFSET 0) c
    WHERE {_unknown("n.id")} AND coalesce(c.dropped_at > $3, true)
      AND (n.version_id = 0 OR c.added_at <= $3 OR c.past @> $3::timestamptz)"""


@dataclass(frozen=True, slots=True)
class ColumnStep:
    """A column, and the nodes that its values come from directly."""

    column: Column
    sources: list[Node]
    unsure: bool
    """Whether its dataset is also written by a step without column lineage, or may be by a blind spot."""
    counts_rows: bool = False
    """Whether its values are a count of rows, so that it is no root even if no column feeds it."""
    ways_back: Collection[int] = ()
    """The ids among `sources` that belong to its own partitions or synonyms."""


@dataclass(frozen=True, slots=True)
class DatasetStep:
    """The nodes that a dataset is made from directly."""

    sources: list[Node]
    deciding: list[Node]
    """The columns that decide its rows."""
    unsure: bool
    """Whether it is written by a step without column lineage, or may be by a blind spot."""
    ways_back: Collection[int] = ()
    """The ids among `sources` that are its own partitions or synonyms."""


async def column_ancestry(sql: Sql, starts: Sequence[Node], as_of: datetime) -> dict[Node, ColumnStep]:
    """Return the step into each of these columns, and into every column upstream of them."""
    records = await sql.fetch(
        f"""{_reached(_COLUMN_SOURCES)}
        SELECT c.*, EXISTS (
                SELECT FROM counted_rows r JOIN derivation d ON d.id = r.derivation_id
                WHERE r.target_id = n.id AND {applies("d", "d.id")} OFFSET 0) AS counts_rows,
            {_ways_back("column_edge")} AS ways_back,
            n.version_id, {_pairs(_COLUMN_SOURCES)},
            {_unsure("c.asset_id", "(SELECT name FROM asset_column WHERE id = n.id)")}
        FROM node n, LATERAL (
            SELECT {COLUMN} FROM asset_column c JOIN asset a ON a.id = c.asset_id WHERE c.id = n.id OFFSET 0) c""",
        *unzip(starts, 2),
        as_of,
    )
    # By position, since a walk can return a great many rows. Last come version, sources and unsure.
    return {
        (record[0], record[-3]): ColumnStep(
            to_column(record),
            _nodes(record[-2]),
            record[-1],
            record["counts_rows"],
            record["ways_back"] or (),
        )
        for record in records
    }


async def dataset_ancestry(sql: Sql, starts: Sequence[Node], as_of: datetime) -> dict[Node, DatasetStep]:
    """Return the step into each of these datasets, and into every asset upstream of them."""
    records = await sql.fetch(
        f"""{_reached(_DATASET_SOURCES)}
        SELECT n.id, n.version_id, {_pairs(_DATASET_SOURCES)}, {_pairs(_DECIDING)},
            {_unsure("n.id")}, {_ways_back("edge")}
        FROM node n""",
        *unzip(starts, 2),
        as_of,
    )
    return {
        (asset_id, version_id): DatasetStep(_nodes(sources), _nodes(deciding), unsure, back or ())
        for asset_id, version_id, sources, deciding, unsure, back in records
    }


def _nodes(pairs: list[list[int]]) -> list[Node]:
    return [(node_id, version_id) for node_id, version_id in pairs]
