"""Storing what shapes read. Whoever writes holds the graph lock."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from headwater.model.catalog.names import last_word
from headwater.model.usage.history import ORIGIN_START, Shape, ShapeAnalysis, Touch
from headwater.store.catalog.texts import last_words_in
from headwater.store.db.batches import unzip
from headwater.store.db.database import Sql, Transaction


class StoredShape(NamedTuple):
    id: int
    shape: Shape
    catalog_digest: int | None
    has_run: bool | None
    """Whether any execution was counted for it. None if its history has been replaced by one without it."""


async def count(sql: Sql, namespace: str) -> int:
    total: int = (await sql.fetch("SELECT count(*) FROM query_shape WHERE namespace = $1", namespace))[0][0]
    return total


async def after(sql: Sql, namespace: str, last_id: int | None, limit: int) -> list[StoredShape]:
    """Fetch the next shapes of a namespace, in order of id."""
    records = await sql.fetch(
        f"""SELECT id, catalog_digest, (SELECT bool_or(runs > 0) FROM query_tally WHERE shape_id = s.id),
            {", ".join(Shape._fields)}
        FROM query_shape s WHERE namespace = $1 AND id >= $2 ORDER BY id LIMIT $3""",
        *(namespace, -(2**63) if last_id is None else last_id + 1, limit),
    )
    return [
        StoredShape(shape_id, Shape.from_fields(fields), digest, has_run)
        for shape_id, digest, has_run, *fields in records
    ]


async def dropped_names(sql: Sql, namespace: str, texts: Sequence[str]) -> list[str]:
    """Fetch the names of the dropped datasets that these texts could name."""
    records = await sql.fetch(
        """SELECT name FROM asset WHERE (kind, namespace) = ('DATASET', $1) AND last_word = ANY ($2)
        AND dropped_at IS NOT NULL AND merged_into IS NULL""",
        *(namespace, await last_words_in(sql, texts)),
    )
    return [record["name"] for record in records]


async def dynamic_names(sql: Sql, namespace: str, problem: str) -> list[str]:
    """Fetch the names of the routines that have this problem, and of the routines and views that use them."""
    records = await sql.fetch(
        """WITH RECURSIVE found (id) AS (
            SELECT pipeline_id FROM derivation
            WHERE valid_to = 'infinity' AND pipeline_id IS NOT NULL AND problems @> $2
            UNION SELECT a.id FROM found JOIN edge e ON e.source_id = found.id AND e.valid_to = 'infinity'
                JOIN asset a ON a.id = e.target_id
            WHERE a.kind = 'PIPELINE' OR a.dataset_type = 'VIEW')
        SELECT name FROM asset WHERE id IN (SELECT id FROM found) AND namespace = $1 AND dropped_at IS NULL""",
        *(namespace, [{"message": problem}]),
    )
    return [record["name"] for record in records]


async def save(
    tx: Transaction,
    analyses: Mapping[int, ShapeAnalysis],
    digests: Mapping[int, int],
    touches: Sequence[tuple[int, int, int | None, Touch]],
) -> None:
    """Replace what is stored of these shapes' analyses. A touch is (shape id, asset id, column id, what it does)."""
    ids = list(analyses)
    await tx.execute(
        """WITH touches AS (DELETE FROM query_touch WHERE shape_id = ANY ($1)),
            doubts AS (DELETE FROM query_doubt WHERE shape_id = ANY ($1))
        UPDATE query_shape s SET (catalog_digest, opaque) = (n.digest, n.opaque)
        FROM unnest($1::bigint[], $2::bigint[], $3::bool[]) n (id, digest, opaque) WHERE s.id = n.id""",
        *(ids, [digests[shape_id] for shape_id in ids], [analyses[shape_id].is_opaque for shape_id in ids]),
    )
    await tx.execute(
        "INSERT INTO query_touch SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[])",
        *unzip(touches, 4),
    )
    doubts = [
        (shape_id, doubt.name, last_word(doubt.name), doubt.is_resolved)
        for shape_id, analysis in analyses.items()
        for doubt in analysis.doubts
    ]
    await tx.execute(
        "INSERT INTO query_doubt SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::bool[])",
        *unzip(doubts, 4),
    )


async def delete_forgotten(tx: Transaction, namespace: str) -> None:
    """Delete the shapes that are in no history, and have been analysed as such. The caller locks the history."""
    await tx.execute(
        """DELETE FROM query_shape s WHERE namespace = $1 AND catalog_digest IS NOT NULL
        AND NOT EXISTS (SELECT FROM query_tally WHERE shape_id = s.id)""",
        namespace,
    )


async def extend_coverage(tx: Transaction, namespace: str) -> None:
    """Let each history cover the databases whose tables its statements read or write, and the datasets stored so far.

    A BigQuery project's jobs say nothing of who else reads another project's tables.
    """
    await tx.execute(
        "UPDATE query_history SET imported_at = clock_timestamp() WHERE namespace = $1", namespace
    )
    await tx.execute(
        """INSERT INTO query_coverage
        SELECT DISTINCT h.id, database_of(a.name) FROM query_history h
        JOIN (SELECT DISTINCT history_id, shape_id FROM query_tally) t ON t.history_id = h.id
        JOIN query_touch u ON u.shape_id = t.shape_id AND u.column_id IS NULL JOIN asset a ON a.id = u.asset_id
        WHERE h.namespace = $1 AND a.namespace = $1 AND (h.database = '' OR database_of(a.name) = '')
        ON CONFLICT DO NOTHING""",
        namespace,
    )


class Standing(NamedTuple):
    """What the catalog holds of a dataset, which a replayed statement must not change."""

    columns_known: bool
    is_defined: bool
    """Whether something other than query history says how it is made."""


async def standing(sql: Sql, asset_ids: Collection[int]) -> dict[int, Standing]:
    records = await sql.fetch(
        """SELECT id, columns_known, EXISTS (SELECT FROM derivation d
            WHERE d.target_id = a.id AND d.valid_to = 'infinity' AND NOT starts_with(d.origin, $2))
        FROM asset a WHERE id = ANY ($1)""",
        *(list(asset_ids), ORIGIN_START),
    )
    return {asset_id: Standing(*facts) for asset_id, *facts in records}


async def renamed_columns(sql: Sql, asset_ids: Collection[int]) -> dict[tuple[int, str], int]:
    """Return the id of each column that has had another name, by its dataset's id and that name in lower case."""
    records = await sql.fetch(
        "SELECT dataset_id, name, column_id FROM former_column_name WHERE dataset_id = ANY ($1) ORDER BY renamed_at",
        list(asset_ids),
    )
    return {(asset_id, name.casefold()): column_id for asset_id, name, column_id in records}


async def likelier_namespace(sql: Sql, namespace: str) -> str | None:
    """Return a namespace that defines the tables which a history reads, if its own namespace defines none."""
    records = await sql.fetch(
        """WITH read AS (SELECT * FROM asset WHERE namespace = $1 AND id IN (SELECT asset_id FROM query_touch))
        SELECT other.namespace FROM read JOIN asset other ON other.last_word = read.last_word
        WHERE other.namespace <> $1 AND other.columns_known AND other.dropped_at IS NULL
          AND right('.' || folded(other.name), length(read.name) + 1) = '.' || folded(read.name)
          AND NOT EXISTS (SELECT FROM read WHERE columns_known)
        GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1""",
        namespace,
    )
    return records[0]["namespace"] if records else None
