"""How recent the stored columns of a dataset are, for imports of a catalog that was generated earlier."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from headwater.model.catalog.names import last_word
from headwater.model.passwords import name_without_password
from headwater.store.catalog.assets import visible
from headwater.store.db.database import Sql, Transaction

# When the columns of the asset `a` were last seen to change. What a catalog changed counts from its own time.
_SEEN_AT = """(SELECT CASE WHEN changed.at <= t.imported_at THEN t.seen_at ELSE changed.at END
    FROM (SELECT greatest(a.declared_at, max(dropped_at)) AS at FROM asset_column
          WHERE asset_id = a.id AND dropped_at > added_at) changed
    LEFT JOIN catalog_time t ON t.asset_id = a.id)"""


class NewerColumn(NamedTuple):
    name: str
    data_type: str | None
    is_dropped: bool
    is_new: bool
    """Whether it exists, and was added after the time that was asked about."""


async def newer_than(
    sql: Sql, namespace: str, names: Collection[str], at: datetime, patterns: list[str] | None
) -> dict[str, list[NewerColumn]]:
    """Return the columns of those datasets that have changed since `at`, by the case-folded name that was given."""
    records = await sql.fetch(
        f"""SELECT n.name, c.name, c.data_type, c.dropped_at IS NOT NULL,
            c.dropped_at IS NULL AND c.added_at > $4 AND a.columns_known AND c.position IS NOT NULL
        FROM unnest($2::text[], $3::text[]) n (name, last_word)
        JOIN asset asked ON asked.last_word = n.last_word AND folded(asked.name) = folded(n.name)
        JOIN asset a ON a.id = coalesce(asked.merged_into, asked.id) JOIN asset_column c ON c.asset_id = a.id
        WHERE asked.kind = 'DATASET' AND asked.namespace = $1 AND {_SEEN_AT} > $4
          AND {visible("$5")} AND {visible("$5", "asked")} ORDER BY c.position, c.id""",
        *(
            name_without_password(namespace),
            listed := sorted(set(names)),
            list(map(last_word, listed)),
            at,
            patterns,
        ),
    )
    found = defaultdict(list)
    for name, *column in records:
        found[name.casefold()].append(NewerColumn(*column))
    return found


async def latest(sql: Sql, times: Mapping[int, datetime]) -> dict[int, datetime]:
    """Return for each asset the later of the given time and that of its stored columns."""
    records = await sql.fetch(
        f"""SELECT a.id, greatest(n.at, {_SEEN_AT}) AS at
        FROM unnest($1::bigint[], $2::timestamptz[]) n (id, at) JOIN asset a USING (id)""",
        list(times),
        list(times.values()),
    )
    return {record["id"]: record["at"] for record in records}


async def save(tx: Transaction, times: Mapping[int, datetime], imported_at: datetime) -> None:
    """Note that the columns which these assets have after an import are as recent as these times."""
    await tx.execute(
        """INSERT INTO catalog_time SELECT id, least(at, $3), $3 FROM unnest($1::bigint[], $2::timestamptz[]) n (id, at)
        ON CONFLICT (asset_id) DO UPDATE SET (seen_at, imported_at) = (excluded.seen_at, excluded.imported_at)""",
        *(list(times), list(times.values()), imported_at),
    )
