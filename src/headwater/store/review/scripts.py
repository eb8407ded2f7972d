"""Reading imported scripts, and whether a viewer may."""

from collections.abc import Collection, Sequence

from headwater.model.lineage.sql import Script
from headwater.model.review.stored import ListedScript, StoredScript
from headwater.store.catalog.assets import visible
from headwater.store.catalog.texts import naming_hidden, naming_marked
from headwater.store.db.batches import holds_all, word_patterns
from headwater.store.db.database import Sql

_INVOLVED = """SELECT key::bigint FROM jsonb_each(s.declared)
    UNION SELECT unnest(s.depends_on || s.call_targets)
    UNION SELECT unnest(mentions) FROM derivation
    WHERE md5(origin) = md5(s.origin COLLATE "default") AND valid_to = 'infinity'
    UNION SELECT unnest(ARRAY[holder_id, source_asset_id]) FROM reference
    WHERE origin = s.origin COLLATE "default" AND valid_to = 'infinity'
    UNION SELECT asset_id FROM routine_summary WHERE origin = s.origin COLLATE "default"
    UNION SELECT id FROM asset WHERE kind = 'PIPELINE' AND namespace = s.namespace AND last_word = ANY (s.calls)
    UNION SELECT b.asset_id FROM blind_spot spot, LATERAL (
        SELECT asset_id FROM blind_asset WHERE spot_id = spot.id OFFSET 0) b
    WHERE spot.origin = s.origin COLLATE "default" AND spot.derivation_id IS NULL AND spot.valid_to = 'infinity'"""

_OPEN = f"""CASE WHEN $2::text[] IS NULL THEN true ELSE (
    SELECT bool_and({visible("$2")}) FROM asset a WHERE a.id = ANY (ARRAY({_INVOLVED}))) END"""
# So that a short page does not take a statement for each script that names a hidden dataset.
_LEAST_FETCHED = 100


async def by_origins(
    sql: Sql, origins: Collection[str], patterns: list[str] | None
) -> dict[str, StoredScript]:
    """Fetch scripts by origin.

    As with a derivation's SQL, a viewer may read one if they see every asset that it involves, and every dataset
    whose name it holds. One that involves no asset is only for those who see everything.
    """
    records = await sql.fetch(
        f"""SELECT s.origin, s.sql, s.dialect, s.search_path, s.namespace, {_OPEN} AS open
        FROM script s WHERE s.origin = ANY ($1)""",
        list(origins),
        patterns,
    )
    texts = (text for record in records if record["open"] for text in (record["origin"], record["sql"]))
    hidden = await naming_hidden(sql, texts, patterns)
    return {
        origin: StoredScript(
            Script(origin, text, dialect, tuple(search_path)),
            namespace,
            bool(is_open) and hidden.isdisjoint((origin, text)),
        )
        for origin, text, dialect, search_path, namespace, is_open in records
    }


async def readable(
    sql: Sql,
    words: Sequence[str],
    patterns: list[str] | None,
    clearances: list[str] | None,
    after: str = "",
    limit: int | None = None,
) -> list[ListedScript]:
    """Fetch the scripts whose origins hold these words, in order, if they are readable and name nothing marked."""
    found: list[ListedScript] = []
    step = limit and max(limit, _LEAST_FETCHED)
    while True:
        records = await sql.fetch(
            f"""SELECT s.origin, s.dialect, s.namespace, CASE WHEN $2::text[] IS NOT NULL THEN s.sql END AS sql FROM (
                SELECT * FROM script WHERE origin > $3 AND {holds_all("origin", "$1")} ORDER BY origin OFFSET 0) s
            WHERE {_OPEN} ORDER BY s.origin LIMIT $4""",
            *(word_patterns(words), patterns, after, step),
        )
        hidden = await naming_hidden(
            sql, (text for r in records for text in (r["origin"], r["sql"])), patterns
        )
        hidden |= await naming_marked(sql, (record["sql"] for record in records), clearances)
        found += [ListedScript(*r[:3]) for r in records if hidden.isdisjoint((r["origin"], r["sql"]))]
        if not limit or len(found) >= limit or len(records) != step:
            return found[:limit]
        after = records[-1]["origin"]
