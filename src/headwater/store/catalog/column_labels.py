"""The descriptions and tags of columns, as each source gave them. The caller holds the graph lock to write."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from headwater.model.catalog.labels import LabelSource
from headwater.model.lineage.reports import Flow
from headwater.store.catalog.assets import visible
from headwater.store.db.batches import single
from headwater.store.db.database import Sql, Transaction


def names_column(row: str, column: str = "c") -> str:
    """The SQL condition that a row's `asset_id` and `column_name` mean a column: exactly, else in another case."""
    return f"""({row}.asset_id = {column}.asset_id AND folded({row}.column_name) = folded({column}.name)
        AND ({row}.column_name = {column}.name OR NOT EXISTS (
            SELECT FROM asset_column exact WHERE (exact.asset_id, exact.name) = ({row}.asset_id, {row}.column_name)
              AND exact.dropped_at IS NULL)))"""


_LABELS = f"column_label l WHERE {names_column('l')}"
DESCRIPTION = (
    f"(SELECT description FROM {_LABELS} AND description IS NOT NULL ORDER BY source, l.id DESC LIMIT 1)"
)
"""SQL for the own description of the column `c`."""


class ColumnLabel(NamedTuple):
    asset_id: int
    source: LabelSource
    origin: str
    column_name: str
    description: str | None
    tags: tuple[str, ...]
    meta: tuple[str, ...] = ()


class CopyStep(NamedTuple):
    """A column on the way from a copy to where it is described."""

    description: str | None
    sources: list[int]
    """The columns that it is a plain copy of. Empty if it has a description, or if anything else feeds it."""
    is_seen: bool


async def tags(sql: Sql, column_ids: Sequence[int]) -> list[list[str]]:
    records = await sql.fetch(
        f"""SELECT ARRAY(SELECT DISTINCT unnest(tags) COLLATE "C" FROM {_LABELS} ORDER BY 1), c.id
        FROM asset_column c WHERE c.id = ANY ($1)""",
        column_ids,
    )
    return [found or [] for found in single(records, column_ids, lambda record: record[0])]


async def copy_steps(sql: Sql, column_ids: Sequence[int], patterns: list[str] | None) -> dict[int, CopyStep]:
    """Fetch these columns' descriptions, and go on upstream from those that have none and are plain copies."""
    step = f"""LATERAL (SELECT * FROM asset_column WHERE id = n.id OFFSET 0) c,
        LATERAL (SELECT {DESCRIPTION} AS description OFFSET 0) own, LATERAL (
            SELECT CASE WHEN bool_and(e.flows = '{{{Flow.IDENTITY}}}')
                THEN array_agg(DISTINCT e.source_id) END AS sources
            FROM column_edge e WHERE e.target_id = c.id AND e.valid_to = 'infinity' AND own.description IS NULL
              AND (SELECT capture FROM derivation WHERE id = e.derivation_id) <> 'WRITE_THROUGH'
              AND NOT EXISTS (SELECT FROM derivation
                              WHERE target_id = c.asset_id AND valid_to = 'infinity' AND NOT columns_known)) copied"""
    records = await sql.fetch(
        f"""WITH RECURSIVE found (id, asset_id, description, sources) AS (
            SELECT c.id, c.asset_id, own.description, copied.sources FROM unnest($1::bigint[]) n (id), {step}
            UNION
            SELECT c.id, c.asset_id, own.description, copied.sources FROM found, unnest(found.sources) n (id), {step})
        SELECT id, description, sources, (SELECT {visible("$2")} FROM asset a WHERE a.id = asset_id) FROM found""",
        column_ids,
        patterns,
    )
    return {column_id: CopyStep(text, sources or [], seen) for column_id, text, sources, seen in records}


async def reported(sql: Sql, origins: Collection[str]) -> dict[int, ColumnLabel]:
    """Fetch the labels that these origins' reports gave, by row id."""
    records = await sql.fetch(
        f"SELECT * FROM column_label WHERE source = {LabelSource.REPORT} AND origin = ANY ($1)", list(origins)
    )
    return {r[0]: ColumnLabel(r[1], r[2], r[3], r[4], r[5], tuple(r[6]), tuple(r[7])) for r in records}


async def change(tx: Transaction, gone_ids: Collection[int], new: Sequence[ColumnLabel]) -> None:
    if gone_ids:
        await tx.execute("DELETE FROM column_label WHERE id = ANY ($1)", list(gone_ids))
    if new:
        names = ", ".join(ColumnLabel._fields)
        await tx.execute(
            f"INSERT INTO column_label ({names}) SELECT {names} FROM jsonb_populate_recordset(NULL::column_label, $1)",
            [label._asdict() for label in new],
        )


async def forget(tx: Transaction, asset_id: int, source: LabelSource, origin: str) -> bool:
    """Delete what one giver said of an asset's columns, and return whether there was anything."""
    statement = "DELETE FROM column_label WHERE (asset_id, source, origin) = ($1, $2, $3)"
    return bool(await tx.execute(statement, asset_id, source, origin))


async def take_edit(tx: Transaction, column_id: int) -> tuple[str | None, list[str]]:
    """Delete what mutations have said of a column, and return that description and those tags."""
    records = await tx.fetch(
        f"""DELETE FROM column_label l USING asset_column c
        WHERE c.id = $1 AND {names_column("l")} AND l.source = {LabelSource.MUTATION} RETURNING description, tags""",
        column_id,
    )
    description = next((record["description"] for record in records if record["description"]), None)
    return description, [tag for record in records for tag in record["tags"]]


async def remove_tags(tx: Transaction, column_id: int, unwanted: Collection[str]) -> None:
    """Take tags from a column, whoever gave them."""
    await tx.execute(
        f"""UPDATE column_label l SET tags = ARRAY(SELECT tag FROM unnest(l.tags) tag WHERE tag <> ALL ($2))
        FROM asset_column c WHERE c.id = $1 AND {names_column("l")} AND l.tags && $2""",
        column_id,
        list(unwanted),
    )


async def unknown_columns(sql: Sql, labels: Sequence[ColumnLabel]) -> list[tuple[int, str]]:
    """Return (dataset id, name) of the labelled columns that are not stored, where the dataset's are not all known.

    A dotted name is taken for a field of the struct that it starts with.
    """
    records = await sql.fetch(
        """SELECT DISTINCT ON (n.id, folded(n.name)) n.id, n.name, n.place
        FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY n (id, name, place) JOIN asset a USING (id)
        WHERE NOT a.columns_known
          AND NOT EXISTS (SELECT FROM asset_column c WHERE c.asset_id = n.id AND folded(c.name) = folded(n.name))""",
        [label.asset_id for label in labels],
        [label.column_name.partition(".")[0] or label.column_name for label in labels],
    )
    return [(record["id"], record["name"]) for record in sorted(records, key=lambda record: record["place"])]
