"""Lists and counts over everything that a viewer sees."""

from datetime import datetime
from enum import Enum
from typing import NamedTuple

from headwater.model.paging import Count, Page, Window
from headwater.model.records import Asset, Column, Run, RunStatus
from headwater.store.catalog.assets import ASSET, to_asset, visible
from headwater.store.catalog.column_labels import DESCRIPTION, names_column
from headwater.store.catalog.columns import COLUMN, to_column
from headwater.store.db.batches import holds_all, word_patterns
from headwater.store.db.database import Sql
from headwater.store.syncs.runs import RUN, before, run_visible, to_run

LIVE = f"a.merged_into IS NULL AND a.dropped_at IS NULL AND {visible('$1')}"


def seen(asset_id: str) -> str:
    """The SQL condition that the viewer, whose patterns are $1, sees the asset with this id."""
    # Through an array, which the planner always hashes: these statements ask it of every edge.
    hidden = f"SELECT unnest(ARRAY(SELECT id FROM asset a WHERE NOT {visible('$1')}))"
    return f"($1::text[] IS NULL OR {asset_id} NOT IN ({hidden}))"


PAIRS = f"""SELECT DISTINCT e.source_id, e.target_id FROM edge e
    WHERE e.valid_to = 'infinity' AND e.leads_up AND e.leads_down
      AND {seen("e.source_id")} AND {seen("e.target_id")}"""

_COLUMNS = f"""FROM asset_column c JOIN asset a ON a.id = c.asset_id
    WHERE a.kind = 'DATASET' AND {LIVE} AND c.dropped_at IS NULL AND c.merged_into IS NULL"""


class Total(Enum):
    """The things that can be counted, each with the query that gives a row for every one."""

    DATASETS = f"SELECT FROM asset a WHERE a.kind = 'DATASET' AND {LIVE}"
    PIPELINES = f"SELECT FROM asset a WHERE a.kind = 'PIPELINE' AND {LIVE}"
    COLUMNS = f"SELECT {_COLUMNS}"
    EDGES = PAIRS
    COLUMN_EDGES = f"""SELECT DISTINCT e.source_id, e.target_asset_id, e.target_id FROM column_edge e
        WHERE e.valid_to = 'infinity' AND {seen("e.source_asset_id")} AND {seen("e.target_asset_id")}"""


async def total(sql: Sql, what: Total, patterns: list[str] | None) -> int:
    count: int = (await sql.fetch(f"SELECT count(*) FROM ({what.value}) counted", patterns))[0]["count"]
    return count


async def most_connected(sql: Sql, limit: int, patterns: list[str] | None) -> list[Asset]:
    records = await sql.fetch(
        f"""SELECT {ASSET} FROM (
            SELECT id, count(*) AS edges FROM ({PAIRS}) e, unnest(ARRAY[e.source_id, e.target_id]) id GROUP BY id
        ) n JOIN asset a USING (id) WHERE {LIVE} ORDER BY n.edges DESC, a.name, a.id LIMIT $2""",
        patterns,
        limit,
    )
    return [to_asset(record) for record in records]


class ColumnFilter(NamedTuple):
    marking: str | None
    name: str | None
    ids: frozenset[int] | None = None
    tag: str | None = None
    words: tuple[str, ...] = ()

    @property
    def arguments(self) -> tuple[object, ...]:
        """The parameters from $2 to $6."""
        ids = None if self.ids is None else list(self.ids)
        return self.marking, self.name, ids, self.tag, word_patterns(self.words) or None

    @property
    def source(self) -> str:
        """The FROM and WHERE clauses for the columns that pass the filter.

        Only the conditions in use are written out, so that each statement has a plan that suits it.
        """
        marked = "c.markings <> '{}' AND $2 = ANY (c.markings)"
        tagged = f"""EXISTS (
            SELECT FROM column_label l WHERE {names_column("l")} AND l.tags <> '{{}}' AND l.tags @> ARRAY[$5::text])"""
        text = f"""concat_ws(' ', c.name, (
            SELECT string_agg(array_to_string(l.tags, ' '), ' ') FROM column_label l WHERE {names_column("l")}
        ), {DESCRIPTION})"""
        return f"""{_COLUMNS} AND {"$2::text IS NULL" if self.marking is None else marked}
            AND {"$3::text IS NULL" if self.name is None else "folded(c.name) = folded($3)"}
            AND {"$4::bigint[] IS NULL" if self.ids is None else "c.id = ANY ($4)"}
            AND {"$5::text IS NULL" if self.tag is None else tagged}
            AND {holds_all(text, "$6") if self.words else "$6::text[] IS NULL"}"""


async def columns(sql: Sql, among: ColumnFilter, patterns: list[str] | None, window: Window) -> Page[Column]:
    """Fetch a page of the current columns that pass the filter, in order of id."""
    records = await sql.fetch(
        f"SELECT {COLUMN} {among.source} AND c.id > $7 ORDER BY c.id LIMIT $8",
        *(patterns, *among.arguments, *(window.after or (0,)), window.first + 1),
    )
    return Page([to_column(record) for record in records], window)


async def count_columns(sql: Sql, among: ColumnFilter, patterns: list[str] | None) -> Count:
    return Count((await sql.fetch(f"SELECT count(*) {among.source}", patterns, *among.arguments))[0]["count"])


class RunFilter(NamedTuple):
    status: RunStatus | None
    since: datetime | None


_RUNS = f"""FROM run r WHERE {run_visible("$1")} AND ($2::text IS NULL OR r.status = $2)
    AND r.listed_at >= coalesce($3::timestamptz, '-infinity')"""


async def runs(sql: Sql, among: RunFilter, patterns: list[str] | None, window: Window) -> Page[Run]:
    """Fetch a page of the runs that pass the filter, newest first."""
    records = await sql.fetch(
        f"SELECT {RUN} {_RUNS} AND (r.listed_at, r.id) < ($4, $5) ORDER BY r.listed_at DESC, r.id DESC LIMIT $6",
        *(patterns, *among, *before(window), window.first + 1),
    )
    return Page([to_run(record) for record in records], window)


async def count_runs(sql: Sql, among: RunFilter, patterns: list[str] | None) -> Count:
    return Count((await sql.fetch(f"SELECT count(*) {_RUNS}", patterns, *among))[0]["count"])
