"""Reading the graph between assets, a step at a time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from headwater.model.lineage.reports import Direction
from headwater.model.paging import Count, Page, Window
from headwater.model.records import AnyAsset, Edge
from headwater.store.catalog.assets import ASSET, BRIEF_ASSET, to_assets, visible
from headwater.store.db.batches import (
    counted,
    grouped,
    holds_all,
    opaque,
    places,
    single,
    unzip,
    word_patterns,
)
from headwater.store.db.database import Sql

WAYS_BACK = "SELECT id FROM derivation WHERE capture = 'WRITE_THROUGH'"
"""The derivations from a partition or synonym to its table. They carry rows only if something writes there."""


def valid(as_of: str, row: str = "e") -> str:
    """The SQL condition that an edge or derivation held at the time in the parameter `as_of`."""
    return f"{row}.valid_from <= {as_of} AND {row}.valid_to > {as_of}"


def ends(direction: Direction) -> tuple[str, str, str]:
    """SQL for a step along the edge `e`: the end it starts from, the end it reaches, and whether it may be taken."""
    if direction is Direction.UPSTREAM:
        return "e.target_id", "e.source_id", "e.leads_up"
    return "e.source_id", "e.target_id", "e.leads_down"


class Hop(NamedTuple):
    """The parameters of one step to an asset's neighbours, which all the assets of a batch share."""

    direction: Direction
    as_of: datetime
    window: Window
    synced_only: bool = False
    brief: bool = False
    """Whether to fetch each neighbour as a `BriefAsset`."""
    words: tuple[str, ...] = ()
    """What each neighbour's name must hold."""


async def neighbours(
    sql: Sql,
    ids: Sequence[int],
    hop: Hop,
    patterns: list[str] | None,
    levels: int = 1,
    most: int | None = None,
) -> dict[int, Page[AnyAsset]] | None:
    """Fetch a page of neighbours for each asset, and for the assets on those pages in turn, `levels` deep.

    Returns None where several levels reach `most` rows. Pages are in order of id, which the index gives, so a
    hub's page costs what any page does.
    """
    window = hop.window
    arguments = ids, hop.as_of, patterns, *(window.after or (0,)), window.first + 1
    records = await sql.fetch(
        _neighbours(hop.direction, hop.synced_only, hop.brief, levels > 1, bool(hop.words)),
        *arguments,
        *((levels, most) if levels > 1 else ()),
        *((word_patterns(hop.words),) if hop.words else ()),
    )
    if levels > 1 and len(records) == most:
        return None
    found: dict[tuple[int, int], list[AnyAsset]] = defaultdict(list)
    # By position, as there can be a hundred thousand rows. Each ends in its level and its parent.
    for key, asset in zip(map(itemgetter(-2, -1), records), to_assets(records, hop.brief), strict=True):
        found[key].append(asset)
    pages: dict[int, Page[AnyAsset]] = {}
    for level in range(1, levels + 1):
        new_pages = {
            parent: Page(found.get((level, parent), ()), window) for parent in ids if parent not in pages
        }
        pages |= new_pages
        ids = [asset.id for page in new_pages.values() for asset in page] if level < levels else ()
    return pages


@cache
def _neighbours(direction: Direction, synced_only: bool, brief: bool, nested: bool, worded: bool) -> str:
    near, far, leads = ends(direction)
    named = f"AND {holds_all('a.name', '$8' if nested else '$6')}" if worded else ""

    def pages(parents: str, level: str) -> str:
        return f"""SELECT a.*, {level} AS level, p.id AS parent FROM {parents}, LATERAL (
            SELECT a.* {", row_number() OVER () AS place" if nested else ""} FROM (
                SELECT a.* FROM (
                    SELECT DISTINCT {far} AS id FROM edge e
                    WHERE {near} = p.id AND {far} > $4 AND {leads} AND {valid("$2")} ORDER BY 1
                ) n, LATERAL (
                    SELECT {BRIEF_ASSET if brief else ASSET} FROM asset a WHERE id = n.id AND {visible("$3")}
                    {"AND a.credential_id = p.id" if synced_only else ""} {named} OFFSET 0
                ) a ORDER BY n.id LIMIT $5) a) a"""

    first = pages(f"unnest({opaque('$1::bigint[]')}) p (id)", "1")
    if not nested:
        return first
    further = pages(
        "(SELECT DISTINCT id, level FROM found WHERE level < $6 AND place < $5 ORDER BY 1) p", "p.level + 1"
    )
    return f"WITH RECURSIVE found AS ({first} UNION ALL {further}) SELECT * FROM found LIMIT $7"


async def count_neighbours(
    sql: Sql,
    ids: Sequence[int],
    direction: Direction,
    as_of: datetime,
    patterns: list[str] | None,
    *,
    synced_only: bool = False,
    words: Sequence[str] = (),
) -> list[Count]:
    """Count each asset's neighbours. `words` never narrow the hidden ones, whose names could else be guessed."""
    near, far, leads = ends(direction)
    named = f"AND (SELECT {holds_all('a.name', '$4')} FROM asset a WHERE a.id = n.id)" if words else ""
    records = await sql.fetch(
        f"""SELECT count(*) FILTER (WHERE seen {named}), count(*) FILTER (WHERE NOT seen), parent FROM (
            SELECT parent, id, $3::text[] IS NULL OR (SELECT {visible("$3")} FROM asset a WHERE a.id = n.id) AS seen
            FROM (SELECT DISTINCT {near} AS parent, {far} AS id FROM edge e
                  WHERE {near} = ANY ($1) AND {leads} AND {valid("$2")}) n
            {"WHERE (SELECT credential_id FROM asset WHERE id = n.id) = parent" if synced_only else ""}
            OFFSET 0
        ) n GROUP BY parent""",
        ids,
        as_of,
        patterns,
        *((word_patterns(words),) if words else ()),
    )
    return counted(records, ids)


async def between(sql: Sql, pairs: Sequence[tuple[int, int]], as_of: datetime) -> list[Edge | None]:
    """Fetch the edge for each (source id, target id), whichever way it leads."""
    records = await sql.fetch(
        f"""SELECT n.source_id, n.target_id, e.derivation_ids, n.place
        FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY n (source_id, target_id, place), LATERAL (
            SELECT array_agg(e.derivation_id ORDER BY e.derivation_id) AS derivation_ids FROM edge e
            WHERE e.source_id = n.source_id AND e.target_id = n.target_id AND {valid("$3")} HAVING count(*) > 0) e""",
        *unzip(pairs, 2),
        as_of,
    )
    return single(records, places(pairs), lambda r: Edge(r[0], r[1], tuple(r[2]), as_of))


async def among(sql: Sql, node_sets: Sequence[tuple[int, ...]], as_of: datetime) -> list[list[Edge]]:
    """Fetch, for each set of assets, the edges with both ends in it."""
    records = await sql.fetch(
        f"""SELECT e.source_id, n.id, e.derivation_ids, n.place FROM unnest($1::bigint[], $2::int[]) n (id, place),
        LATERAL (SELECT e.source_id, array_agg(e.derivation_id ORDER BY e.derivation_id) AS derivation_ids
                 FROM edge e WHERE e.target_id = n.id AND {valid("$3")} GROUP BY 1 ORDER BY 1) e""",
        *flatten(node_sets),
        as_of,
    )
    groups = grouped(records, places(node_sets), lambda record: record)
    return [
        [
            Edge(source, target, tuple(derivation_ids), as_of)
            for source, target, derivation_ids, _ in group
            if source in members
        ]
        for group, members in zip(groups, map(set, node_sets), strict=True)
    ]


def flatten(node_sets: Sequence[tuple[int, ...]]) -> tuple[list[int], list[int]]:
    """Flatten the sets into two arrays for `unnest`: every id, and the place of its set, from 1."""
    return (
        [node for nodes in node_sets for node in nodes],
        [place for place, nodes in enumerate(node_sets, 1) for _ in nodes],
    )
