"""Walking the graph between assets."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from operator import itemgetter, neg

from headwater.model.lineage.walks import Side, Walk, WalkResult
from headwater.store.catalog.assets import ASSET, BRIEF_ASSET, having_name, to_assets
from headwater.store.db.batches import opaque
from headwater.store.db.database import Record, Sql

_FROM_IDS = f"unnest({opaque('$5::bigint[]')}) p (id)"
_FROM_NAME = f"""(SELECT min(a.id) AS id {having_name("$5", "'DATASET'", "$7")}
    AND asked.namespace = coalesce({opaque("$6::text")}, asked.namespace) HAVING count(*) = 1) p"""


async def from_ids(sql: Sql, ids: Sequence[int], walk: Walk) -> list[WalkResult]:
    """Walk from each of these assets, in one statement."""
    records = await sql.fetch(_statement(_FROM_IDS, walk.brief), *walk[:4], ids)
    found = {walked.start.id: walked for walked in _walks(records, walk.brief)}
    return [found[asset_id] for asset_id in ids]


async def from_name(
    sql: Sql, name: str, namespace: str | None, patterns: list[str] | None, walk: Walk
) -> WalkResult | None:
    """Find a dataset by name and walk from it. None unless the viewer finds exactly one under the name."""
    records = await sql.fetch(_statement(_FROM_NAME, walk.brief), *walk[:4], name, namespace, patterns)
    return next(_walks(records, walk.brief), None)


@cache
def _statement(starts: str, brief: bool) -> str:
    """The SQL that gives each start's row, then the rows upstream of it, then those downstream.

    Depths are negative upstream, which saves a value in each row.
    """
    return f"""SELECT {BRIEF_ASSET if brief else ASSET}, w.depth FROM {starts}, LATERAL (
        SELECT 0 AS depth, ARRAY[p.id] AS ids
        UNION ALL SELECT -depth, ids FROM walk('UPSTREAM', p.id, $1, $4, $3) WHERE {opaque("$1")} > 0
        UNION ALL SELECT depth, ids FROM walk('DOWNSTREAM', p.id, $2, $4, $3) WHERE {opaque("$2")} > 0
    ) w, LATERAL (SELECT * FROM asset WHERE id = ANY (w.ids) ORDER BY id) a"""


def _walks(records: list[Record], brief: bool) -> Iterator[WalkResult]:
    # By position, as a walk has rows by the ten thousand. The extra depth of 0 ends the last walk.
    assets, depths = to_assets(records, brief), [*map(itemgetter(-1), records), 0]
    start = 0
    while start < len(assets):
        end = depths.index(0, start + 1)
        first_downstream = bisect_left(depths, True, start + 1, end, key=lambda depth: depth > 0)
        upstream = Side(
            list(map(neg, depths[start + 1 : first_downstream])), assets[start + 1 : first_downstream]
        )
        yield WalkResult(
            assets[start], upstream, Side(depths[first_downstream:end], assets[first_downstream:end])
        )
        start = end
