"""The parts that the statements about use share. Each needs the table `asked (id)`, which lists datasets.

The planner knows little of these tables right after an import. So a join is either a lookup in an index, which
`OFFSET 0` keeps it, or a lookup in a hash table, which `among` makes it.
"""

from headwater.model.usage.history import HistorySource, Touch
from headwater.store.catalog.wildcards import fits


def among(query: str) -> str:
    """Return `IN` with the rows of a query of one column, in a form that the planner always hashes."""
    return f"IN (SELECT unnest(ARRAY({query})))"


NAMES = """names AS MATERIALIZED (
    SELECT asked.id, a.id AS named_id, a.namespace, a.name, a.last_word, a.kind
    FROM asked, LATERAL (SELECT * FROM asset WHERE id = asked.id OR merged_into = asked.id OFFSET 0) a)"""
"""Each dataset under its own name and under its aliases."""

COVERED = """covered AS (
    SELECT DISTINCT n.id, h.id AS history_id, n.namespace, h.source,
        CASE WHEN c.database <> '' THEN split_part(n.name, '.', 1) END AS database
    FROM names n JOIN query_history h ON h.namespace = n.namespace
    JOIN query_coverage c ON c.history_id = h.id AND c.database = database_of(n.name)
    WHERE (SELECT dataset_type FROM asset WHERE id = n.id) IN ('TABLE', 'VIEW'))"""
"""The histories that speak for each dataset. A file or a stream is read in other ways than by SQL."""


_SHAPE = "LATERAL (SELECT id, namespace, search_path FROM query_shape WHERE id = d.shape_id OFFSET 0) s"


def may_be_same(first: str, second: str) -> str:
    """Return the condition that one dotted name is the other with its first parts left out."""
    return " OR ".join(
        f"right('.' || folded({long}), length({short}) + 1) = '.' || folded({short})"
        for long, short in ((first, second), (second, first))
    )


def doubted(counts: str) -> str:
    """Return `doubted (id)`: the datasets that a shape may read. `counts` is a condition on the id of the shape `s`.

    A name that was resolved casts no doubt on the tables of other databases, nor on those that the shape reads.
    """
    return f"""wildcards AS MATERIALIZED (
    SELECT 'DATASET' AS kind, s.namespace, d.name FROM query_doubt d, {_SHAPE} WHERE d.name LIKE '%*' AND {counts}
), doubted AS (
    SELECT n.id FROM names n WHERE EXISTS (
        SELECT FROM query_doubt d, {_SHAPE}
        WHERE d.last_word = n.last_word AND s.namespace = n.namespace AND ({may_be_same("n.name", "d.name")})
          AND {counts} AND (d.is_resolved AND (
            EXISTS (SELECT FROM query_touch t WHERE t.shape_id = s.id AND t.column_id IS NULL
                    AND t.touch = '{Touch.READ}'
                    AND (SELECT coalesce(merged_into, id) FROM asset WHERE id = t.asset_id) = n.id OFFSET 0)
            OR database_of(d.name) = '' AND database_of(n.name) <> '' AND s.search_path[1] LIKE '%.%'
                AND database_of(n.name) <> folded(split_part(s.search_path[1], '.', 1)))) IS NOT TRUE OFFSET 0)
    UNION SELECT n.id FROM names n JOIN wildcards w ON {fits("n", "w")})"""


def unreadable(counts: str) -> str:
    """Return `unreadable (id)`: the datasets that a shape may read although it does not name them.

    A statement in PostgreSQL stays within its database.
    """
    postgres = ", ".join(f"'{source}'" for source in HistorySource if source.is_postgres)
    return f"""opaque AS MATERIALIZED (
    SELECT DISTINCT s.namespace,
        CASE WHEN h.source IN ({postgres}) THEN folded(h.database) ELSE '' END AS database
    FROM query_shape s JOIN query_tally t ON t.shape_id = s.id JOIN query_history h ON h.id = t.history_id
    WHERE s.opaque AND {counts}
), unreadable AS (
    SELECT DISTINCT n.id FROM names n JOIN opaque o
        ON o.namespace = n.namespace AND (o.database = '' OR database_of(n.name) IN (o.database, '')))"""
