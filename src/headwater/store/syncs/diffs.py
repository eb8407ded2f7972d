"""Comparing the rows of two versions. Only the stored rows that stand in just one of them are read."""

from collections.abc import Sequence

from headwater.model.paging import Page, Window
from headwater.model.syncs.diffs import Comparison, RowChange, RowChangeKind, RowCounts
from headwater.store.db.batches import grouped, places
from headwater.store.db.database import Record, Sql
from headwater.store.objects.keys import key_sql

_COMPARISONS = """ROWS FROM (jsonb_to_recordset($1)
        AS (dataset_id bigint, before_id bigint, after_id bigint, key_columns text[], hidden text[]))
    WITH ORDINALITY c (dataset_id, before_id, after_id, key_columns, hidden, place)"""


def _differing(comparisons: Sequence[Comparison]) -> str:
    """SQL for the contents that the versions of the comparison `c` do not have equally often.

    It gives each one's `key` and `cells`, and as `surplus` how many more rows of it there are after than before.
    Equal rows may be stored twice, so they are matched by content. That is text, since `jsonb` takes 1.0 for 1.00.
    The later version may be one that is still being written, and has no record yet.
    """
    widths = sorted({len(comparison.key_columns) for comparison in comparisons} - {0})
    keys = "".join(f" WHEN {width} THEN {key_sql('c.key_columns', width)}" for width in widths)
    return f"""SELECT CASE cardinality(c.key_columns) WHEN 0 THEN NULL::text {keys} END COLLATE "C" AS key,
            (r.data - c.hidden)::text COLLATE "C" AS cells,
            sum(r.sign) * CASE WHEN c.before_id < c.after_id THEN 1 ELSE -1 END AS surplus
        FROM (SELECT least(c.before_id, c.after_id) AS earlier, greatest(c.before_id, c.after_id) AS later) span,
        LATERAL (SELECT id FROM version WHERE dataset_id = c.dataset_id AND id > earlier AND id < later
                 UNION ALL SELECT later WHERE earlier < later) step,
        LATERAL ((SELECT 1 AS sign, data FROM dataset_row
                  WHERE version_id = step.id AND coalesce(replaced_in > later, true) ORDER BY index)
                 UNION ALL
                 (SELECT -1, data FROM dataset_row
                  WHERE replaced_in = step.id AND version_id + 0 <= earlier OFFSET 0)) r
        GROUP BY 1, 2 HAVING sum(r.sign) <> 0"""


# A key with one row on each side is a changed row. Where it repeats, nothing says which rows belong together.
_BY_KEY = """SELECT key, coalesce(sum(surplus) FILTER (WHERE surplus > 0), 0) AS added,
        coalesce(sum(-surplus) FILTER (WHERE surplus < 0), 0) AS removed,
        key IS NOT NULL AND sum(abs(surplus)) = 2 AND sum(surplus) = 0 AS paired
    FROM differing GROUP BY key"""


async def count(sql: Sql, comparisons: Sequence[Comparison]) -> list[RowCounts]:
    records = await sql.fetch(
        f"""SELECT counts.* FROM {_COMPARISONS}, LATERAL (
            WITH differing AS ({_differing(comparisons)})
            SELECT coalesce(sum(added) FILTER (WHERE NOT paired), 0)::bigint, count(*) FILTER (WHERE paired),
                coalesce(sum(removed) FILTER (WHERE NOT paired), 0)::bigint,
                coalesce(sum(greatest(removed - added, 0)), 0)::bigint
            FROM ({_BY_KEY}) by_key) counts ORDER BY c.place""",
        [comparison._asdict() for comparison in comparisons],
    )
    return [RowCounts(*record) for record in records]


async def page(sql: Sql, comparisons: Sequence[Comparison], window: Window) -> list[Page[RowChange]]:
    """A page of each comparison's changes, by key and then by cells. The order depends on nothing that is hidden."""
    skipped = max(0, window.after[0]) if window.after else 0
    records = await sql.fetch(
        f"""SELECT change.key, change.before::jsonb, change.after::jsonb, c.place FROM {_COMPARISONS}, LATERAL (
            WITH differing AS ({_differing(comparisons)}), side AS (
                SELECT key, abs(surplus) AS copies, CASE WHEN surplus < 0 THEN cells END AS before,
                    CASE WHEN surplus > 0 THEN cells END AS after,
                    key IS NOT NULL AND sum(abs(surplus)) OVER same = 2 AND sum(surplus) OVER same = 0 AS paired
                FROM differing WINDOW same AS (PARTITION BY key))
            SELECT * FROM (
                SELECT key, min(before) AS before, min(after) AS after FROM side WHERE paired GROUP BY key
                UNION ALL SELECT key, before, after FROM side, generate_series(1, copies) WHERE NOT paired) listed
            ORDER BY key, coalesce(before, after) OFFSET $2 LIMIT $3) change
        ORDER BY c.place, change.key, coalesce(change.before, change.after)""",
        [comparison._asdict() for comparison in comparisons],
        skipped,
        window.first + 1,
    )
    found = grouped(records, places(comparisons), lambda record: record)
    return [
        Page([_to_change(record, place) for place, record in enumerate(changes, skipped + 1)], window)
        for changes in found
    ]


def _to_change(record: Record, place: int) -> RowChange:
    before, after = record["before"], record["after"]
    kind = (
        RowChangeKind.ADDED
        if before is None
        else RowChangeKind.REMOVED
        if after is None
        else RowChangeKind.CHANGED
    )
    return RowChange(kind, record["key"], before, after, place)
