"""Reading assets."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import itemgetter

from headwater.model.catalog.names import AssetKind, choose_namespace, ends_in, last_word
from headwater.model.lineage.reports import DatasetType
from headwater.model.paging import Count, Page, Window
from headwater.model.records import AnyAsset, Asset, BriefAsset
from headwater.store.db.batches import grouped, holds_all, opaque, places, single, word_patterns
from headwater.store.db.database import Record, Sql

# Walks read these by the ten thousand, and a null costs nothing to send or decode.
BRIEF_ASSET = "a.id, nullif(a.kind, 'DATASET'), a.namespace, a.name"
ASSET = f"""{BRIEF_ASSET}, a.description, nullif(a.tags, '{{}}'),
    nullif(a.dataset_type, 'TABLE'), a.credential_id, a.row_count, a.last_sync_at, a.dropped_at, a.details"""

# A path's folder, else a name without its last part. A file's last part is only its extension.
SCHEMA = """CASE WHEN a.kind <> 'DATASET' THEN NULL
    WHEN strpos(a.name, '/') > 0 THEN left(a.name, -strpos(reverse(a.name), '/'))
    WHEN strpos(a.name, '.') > 0 AND a.dataset_type <> 'FILE' THEN left(a.name, -strpos(reverse(a.name), '.')) END"""

_KINDS = {None: AssetKind.DATASET} | {kind.value: kind for kind in AssetKind}
_TYPES = {None: DatasetType.TABLE} | {kind.value: kind for kind in DatasetType}


def visible(patterns: str, asset: str = "a") -> str:
    """The SQL condition that a viewer sees an asset. `patterns` is the parameter with its `like_patterns`."""
    return f"visible({asset}.kind, {asset}.namespace, {asset}.name, {patterns})"


def to_asset(r: Record) -> Asset:
    """Build an asset from a row that starts with the columns of `ASSET`."""
    # Walks call this by the ten thousand, so it reads by position and skips the named tuple's own constructor.
    fields = r[0], _KINDS[r[1]], r[2], r[3], r[4], r[5] or [], _TYPES[r[6]], r[7], r[8], r[9], r[10], r[11]
    return tuple.__new__(Asset, fields)


def to_assets(records: list[Record], brief: bool) -> list[AnyAsset]:
    """Build assets from rows that start with the columns of `ASSET`, or with `brief`, of `BRIEF_ASSET`."""
    if not brief:
        return list(map(to_asset, records))
    ids, kinds, namespaces, names = (map(itemgetter(place), records) for place in range(4))
    fields = zip(ids, map(_KINDS.__getitem__, kinds), namespaces, names, strict=True)
    return list(map(tuple.__new__, repeat(BriefAsset), fields))


async def by_ids(sql: Sql, ids: Sequence[int]) -> list[Asset | None]:
    """Fetch assets by id. An alias's id gives the asset that it was joined to."""
    records = await sql.fetch(
        f"""SELECT {ASSET}, asked.id FROM asset asked
        JOIN asset a ON a.id = coalesce(asked.merged_into, asked.id) WHERE asked.id = ANY ($1)""",
        ids,
    )
    return single(records, ids, to_asset)


def having_name(names: str, kind: str, patterns: str) -> str:
    """The FROM and WHERE clauses for the assets `a` that a viewer finds under the names `asked`.

    A dropped asset is found for as long as something still reads it, so that the damage can be seen.
    """
    return f"""FROM asset asked JOIN asset a ON a.id = coalesce(asked.merged_into, asked.id)
        WHERE asked.name = {names} AND asked.kind = {kind} AND {visible(patterns)} AND {visible(patterns, "asked")}
          AND (a.dropped_at IS NULL OR EXISTS (
              SELECT FROM edge e WHERE e.source_id = a.id AND e.valid_to = 'infinity' OFFSET 0))"""


_BY_NAMES = f"""SELECT {ASSET}, asked.namespace AS asked_namespace, asked.name
    {having_name(f"ANY ({opaque('$1::text[]')}::text[])", "$2", "$3")} ORDER BY asked.namespace"""


async def by_names(
    sql: Sql, names: Sequence[str], kind: AssetKind, patterns: list[str] | None = None
) -> list[list[tuple[str, Asset]]]:
    """Fetch, for each name, the assets that have it, each with the namespace in which it does."""
    records = await sql.fetch(_BY_NAMES, names, kind, patterns)
    return grouped(records, names, lambda record: (record["asked_namespace"], to_asset(record)))


async def datasets_ending_in(
    sql: Sql, names: Sequence[str], patterns: list[str] | None
) -> list[list[tuple[str, Asset]]]:
    """Fetch, for each name, the datasets whose dotted name ends in it, in any letter case, with their namespaces."""
    records = await sql.fetch(
        f"""SELECT {ASSET}, asked.namespace AS asked_namespace, asked.name AS asked_name, asked.last_word
        {having_name("asked.name", "'DATASET'", "$2")} AND asked.last_word = ANY ($1) ORDER BY a.name, a.namespace""",
        [last_word(name) for name in names],
        patterns,
    )
    alike = grouped(records, [last_word(name) for name in names], lambda record: record)
    return [
        [(found["asked_namespace"], to_asset(found)) for found in own if ends_in(found["asked_name"], name)]
        for name, own in zip(names, alike, strict=True)
    ]


@dataclass(frozen=True, slots=True)
class AssetFilter:
    kinds: tuple[AssetKind, ...] | None = None
    namespace: str | None = None
    tag: str | None = None
    owner: str | None = None
    schema: str | None = None
    """As `SCHEMA` gives it. The empty text stands for none."""
    words: tuple[str, ...] = ()

    @property
    def arguments(self) -> tuple[object, ...]:
        """The parameters from $2 to $7."""
        return (
            self.kinds,
            self.namespace,
            self.tag,
            self.owner,
            self.schema,
            word_patterns(self.words) or None,
        )


def _listed(among: AssetFilter) -> str:
    """The FROM and WHERE clauses. The costly conditions are only written out when in use, to get their own plans."""
    owned = "a.id IN (SELECT asset_id FROM ownership WHERE folded(name) = folded($5) OR folded(email) = folded($5))"
    # In each of these two, the first half is what an index can serve.
    in_schema = f"starts_with(a.name, $6) AND coalesce({SCHEMA}, '') = $6"
    worded = f"folded(a.name) LIKE folded(($7::text[])[1]) AND {holds_all('a.name', '$7')}"
    return f"""FROM asset a WHERE a.merged_into IS NULL AND a.dropped_at IS NULL AND {visible("$1")}
        AND ($2::text[] IS NULL OR a.kind = ANY ($2)) AND ($3::text IS NULL OR a.namespace = $3)
        AND ($4::text IS NULL OR a.tags <> '{{}}' AND a.tags @> ARRAY[$4])
        AND {"$5::text IS NULL" if among.owner is None else owned}
        AND {"$6::text IS NULL" if among.schema is None else in_schema}
        AND {worded if among.words else "$7::text[] IS NULL"}"""


async def page(sql: Sql, among: AssetFilter, patterns: list[str] | None, window: Window) -> Page[Asset]:
    """Fetch a page of the assets that pass the filter, in order of name."""
    records = await sql.fetch(
        f"SELECT {ASSET} {_listed(among)} AND (a.name, a.id) > ($8, $9) ORDER BY a.name, a.id LIMIT $10",
        *(patterns, *among.arguments),
        *(window.after or ("", 0)),
        window.first + 1,
    )
    return Page([to_asset(record) for record in records], window)


async def count(sql: Sql, among: AssetFilter, patterns: list[str] | None) -> Count:
    records = await sql.fetch(f"SELECT count(*) {_listed(among)}", patterns, *among.arguments)
    return Count(records[0]["count"])


async def object_types_reading(sql: Sql, dataset_ids: Sequence[int]) -> list[list[Asset]]:
    """Fetch, for each dataset, the object types that project its rows."""
    records = await sql.fetch(
        f"""SELECT {ASSET}, p.dataset_id
        FROM (SELECT DISTINCT dataset_id, type_id FROM projection WHERE dataset_id = ANY ($1)) p
        JOIN asset a ON a.id = p.type_id ORDER BY a.name""",
        dataset_ids,
    )
    return grouped(records, dataset_ids, to_asset)


async def named(
    sql: Sql, kind: AssetKind, name: str, namespace: str | None, patterns: list[str] | None = None
) -> Asset | None:
    """Find one asset by name. Without a namespace, `choose_namespace` picks among those that have the name."""
    found = dict((await by_names(sql, [name], kind, patterns))[0])
    chosen = choose_namespace(name, found, namespace)
    return None if chosen is None else found[chosen]


async def some_names(sql: Sql, kind: AssetKind, near: str, patterns: list[str] | None = None) -> list[str]:
    """Fetch candidates for "did you mean": the names that sort next to `near`, or end as it does."""
    return (await names_near(sql, kind, [near], patterns))[0]


async def names_near(
    sql: Sql, kind: AssetKind, names: Sequence[str], patterns: list[str] | None
) -> list[list[str]]:
    """Do what `some_names` does, for several names."""
    listed = f"SELECT a.name FROM asset a WHERE kind = $1 AND dropped_at IS NULL AND {visible('$3')}"
    records = await sql.fetch(
        f"""SELECT found.name, n.place FROM unnest($2::text[], $4::text[]) WITH ORDINALITY n (near, word, place),
        LATERAL (({listed} AND a.name >= n.near ORDER BY a.name LIMIT 200)
            UNION ({listed} AND a.name < n.near ORDER BY a.name DESC LIMIT 200)
            UNION ({listed} AND last_word = n.word LIMIT 200)) found""",
        *(kind, names, patterns, [last_word(name) for name in names]),
    )
    return grouped(records, places(names), lambda record: record["name"])
