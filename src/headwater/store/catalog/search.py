"""Finding assets by a part of their own or a column's name, tag or description."""

from collections.abc import Sequence

from headwater.model.catalog.names import AssetKind
from headwater.model.records import Asset
from headwater.store.catalog.assets import ASSET, to_asset, visible
from headwater.store.catalog.column_labels import names_column
from headwater.store.db.batches import containing
from headwater.store.db.database import Sql

# pg_trgm's own 0.6 misses one wrong letter in a word of six.
_LEAST_LIKENESS = "0.45"
_SHORTEST_PART = 3
_LONGEST_SWAPPED = 40

_ELIGIBLE = f"""a.merged_into IS NULL AND a.dropped_at IS NULL AND {visible("$2")}
    AND ($3::text[] IS NULL OR a.kind = ANY ($3))"""

_WITH_COLUMN = f"""LATERAL (
        SELECT asset_id FROM asset_column
        WHERE folded(name) = n.name AND dropped_at IS NULL AND merged_into IS NULL OFFSET 0) c,
    LATERAL (SELECT * FROM asset WHERE id = c.asset_id OFFSET 0) a WHERE {_ELIGIBLE}"""

_TERMS = "ARRAY(SELECT folded(unnest($5::text[])))"
_SWAPS = "ARRAY(SELECT folded(unnest($6::text[])))"


def _misspelt(name: str) -> tuple[str, str]:
    """The SQL condition that a name is the text with a typo, and the SQL for its distance, from 0 to 1000."""
    return (
        f"(resembles({name}, folded($1)) OR {name} LIKE ANY ({_SWAPS}))",
        f"""CASE WHEN {name} LIKE ANY ({_SWAPS}) THEN 100
            ELSE (1000 * (1 - likeness({name}, folded($1))))::int END""",
    )


_NAME_IS_NEAR, _NAME_DISTANCE = _misspelt("folded(a.name)")
_COLUMN_IS_NEAR, _COLUMN_DISTANCE = _misspelt("name")

# $4 is the pattern of the longest term, which an index can serve. A lower rank is better. Near misses count
# only where the viewer sees no literal match, so that a correct word brings no noise.
_MATCHES = f"""WITH literal (id, rank) AS MATERIALIZED (
        SELECT a.id, CASE WHEN folded(asked.name) = folded($1) THEN 0 WHEN asked.last_word = folded($1) THEN 1
                          WHEN starts_with(folded(asked.name), folded($1))
                            OR starts_with(asked.last_word, folded($1)) THEN 2 ELSE 3 END
        FROM asset asked, LATERAL (SELECT * FROM asset WHERE id = coalesce(asked.merged_into, asked.id) OFFSET 0) a
        WHERE folded(asked.name) LIKE folded($4) AND folded(asked.name) LIKE ALL ({_TERMS})
          AND {visible("$2", "asked")} AND {_ELIGIBLE}
        UNION ALL
        SELECT a.id, 4 FROM asset a WHERE a.tags <> '{{}}' AND a.tags && ARRAY[$1, folded($1)] AND {_ELIGIBLE}
        UNION ALL
        SELECT a.id, CASE WHEN n.name = folded($1) THEN 5 ELSE 6 END FROM (
            SELECT folded($1) AS name UNION SELECT name FROM column_name
            WHERE length($1) >= {_SHORTEST_PART} AND name LIKE folded($4) AND name LIKE ALL ({_TERMS})
        ) n, {_WITH_COLUMN}
        UNION ALL
        SELECT a.id, 7 FROM asset a WHERE length($1) >= {_SHORTEST_PART} AND a.description IS NOT NULL
          AND lower(a.description) LIKE folded($4) AND lower(a.description) LIKE ALL ({_TERMS}) AND {_ELIGIBLE}
        UNION ALL
        SELECT a.id, l.rank FROM (
            SELECT asset_id, column_name, 8 FROM column_label WHERE tags <> '{{}}' AND tags && ARRAY[$1, folded($1)]
            UNION ALL
            SELECT asset_id, column_name, 9 FROM column_label
            WHERE length($1) >= {_SHORTEST_PART} AND description IS NOT NULL
              AND lower(description) LIKE folded($4) AND lower(description) LIKE ALL ({_TERMS})
        ) l (asset_id, column_name, rank), LATERAL (SELECT * FROM asset WHERE id = l.asset_id OFFSET 0) a
        WHERE {_ELIGIBLE}
          AND EXISTS (SELECT FROM asset_column c WHERE {names_column("l")} AND c.dropped_at IS NULL OFFSET 0)
    ), near (id, rank) AS (
        SELECT a.id, 10 + {_NAME_DISTANCE} FROM asset a WHERE {_NAME_IS_NEAR} AND {_ELIGIBLE}
        UNION ALL
        SELECT a.id, 160 + n.distance
        FROM (SELECT name, {_COLUMN_DISTANCE} AS distance FROM column_name WHERE {_COLUMN_IS_NEAR} OFFSET 0) n,
        {_WITH_COLUMN}
    ), found AS (
        SELECT id, min(rank) AS rank FROM (
            SELECT * FROM literal
            UNION ALL SELECT * FROM near WHERE length($1) >= {_SHORTEST_PART} AND NOT EXISTS (SELECT FROM literal)
        ) matches GROUP BY id
    )"""


def _swaps(text: str) -> list[str]:
    """LIKE patterns for the text with two neighbouring letters exchanged, a typo that leaves few trigrams whole."""
    if not _SHORTEST_PART < len(text) <= _LONGEST_SWAPPED:
        return []
    return [containing(text[:n] + text[n + 1] + text[n] + text[n + 2 :]) for n in range(len(text) - 1)]


async def matches(
    sql: Sql,
    text: str,
    kinds: Sequence[AssetKind] | None,
    patterns: list[str] | None,
    after: tuple[int, int, int] | None,
    limit: int,
) -> tuple[list[tuple[int, Asset]], int]:
    """Fetch a page of matches as (rank, asset), and how many match in all.

    They come in order of rank, length of name and id.
    """
    terms = text.split()
    await sql.fetch("SELECT set_config('pg_trgm.word_similarity_threshold', $1, true)", _LEAST_LIKENESS)
    records = await sql.fetch(
        f"""{_MATCHES} SELECT page.*, whole.total FROM (SELECT count(*) AS total FROM found) whole LEFT JOIN (
            SELECT {ASSET}, f.rank FROM found f JOIN asset a USING (id)
            WHERE (f.rank, length(a.name), a.id) > ($7::bigint, $8::bigint, $9::bigint)
            ORDER BY f.rank, length(a.name), a.id LIMIT $10) page ON true
        ORDER BY page.rank, length(page.name), page.id""",
        *(
            text,
            patterns,
            kinds,
            containing(max(terms, key=len)),
            list(map(containing, terms)),
            _swaps(text),
        ),
        *(after or (-1, 0, 0)),
        limit,
    )
    # An empty page still has one row, of nulls, which carries the total.
    found = [(record["rank"], to_asset(record)) for record in records if record["id"] is not None]
    return found, records[0]["total"]
