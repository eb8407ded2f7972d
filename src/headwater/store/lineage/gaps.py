"""Reading what lies behind the gaps of an impact."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.reports import Span
from headwater.store.catalog.assets import visible
from headwater.store.catalog.texts import naming_hidden
from headwater.store.catalog.wildcards import fits
from headwater.store.db.batches import grouped, single
from headwater.store.db.database import Sql
from headwater.store.lineage.derivations import texts_visible
from headwater.store.lineage.edges import valid


class UnknownStep(NamedTuple):
    """A derivation without column lineage."""

    target_id: int
    target_kind: AssetKind
    has_readers: bool
    """Whether any other asset is made from its target."""
    has_problems: bool


class SpotText(NamedTuple):
    message: str
    origin: str
    span: Span | None


async def unknown_steps(sql: Sql, ids: Sequence[int], as_of: datetime) -> list[UnknownStep | None]:
    records = await sql.fetch(
        f"""SELECT d.target_id, a.kind, d.problems <> '[]' AS has_problems, EXISTS (
            SELECT FROM edge e WHERE e.source_id = d.target_id AND e.target_id <> d.target_id AND e.leads_down
              AND {valid("$2")} OFFSET 0) AS has_readers, d.id
        FROM derivation d JOIN asset a ON a.id = d.target_id WHERE d.id = ANY ($1)""",
        ids,
        as_of,
    )
    return single(
        records,
        ids,
        lambda record: UnknownStep(
            record["target_id"], AssetKind[record["kind"]], record["has_readers"], record["has_problems"]
        ),
    )


async def spot_texts(sql: Sql, ids: Sequence[int], patterns: list[str] | None) -> list[SpotText | None]:
    """Return what each blind spot says, or None where that could name an asset that the viewer may not see."""
    records = await sql.fetch(
        f"""SELECT s.message, s.origin, s.span, s.id FROM blind_spot s WHERE s.id = ANY ($1) AND ($2::text[] IS NULL OR
            NOT EXISTS (SELECT FROM blind_asset b JOIN asset a ON a.id = b.asset_id
                        WHERE b.spot_id = s.id AND NOT {visible("$2")})
            AND NOT EXISTS (SELECT FROM derivation d WHERE d.id = s.derivation_id AND NOT {texts_visible("$2")}))""",
        ids,
        patterns,
    )
    texts = (text for record in records for text in (record["message"], record["origin"]))
    hidden = await naming_hidden(sql, texts, patterns)
    return single(
        [record for record in records if hidden.isdisjoint((record["message"], record["origin"]))],
        ids,
        lambda record: SpotText(
            record["message"], record["origin"], record["span"] and Span(**record["span"])
        ),
    )


class Namesake(NamedTuple):
    """A dataset that is read, and may stand for another."""

    id: int
    is_wildcard: bool


async def namesakes(
    sql: Sql, ids: Sequence[int], as_of: datetime, patterns: list[str] | None
) -> list[list[Namesake]]:
    """Return, for each dataset, those that may be the same one under a shorter or longer name.

    They are the datasets that something reads, while nothing defines or writes them. So is a wildcard that the
    dataset fits, if a reader of it was analysed without the dataset.
    """
    records = await sql.fetch(
        f"""SELECT a.id AS namesake_id, false AS is_wildcard, own.id FROM asset own
        JOIN asset a ON (a.last_word, a.namespace, a.kind) = (own.last_word, own.namespace, 'DATASET')
        WHERE a.id <> own.id AND own.id = ANY ($1) AND own.kind = 'DATASET' AND NOT a.columns_known
          AND a.merged_into IS NULL AND a.dropped_at IS NULL AND {visible("$3")}
          AND strpos(a.name || own.name, '/') = 0
          AND (right(folded(own.name), length(a.name) + 1) = '.' || folded(a.name)
               OR right(folded(a.name), length(own.name) + 1) = '.' || folded(own.name))
          AND EXISTS (SELECT FROM edge e WHERE e.source_id = a.id AND {valid("$2")})
          AND NOT EXISTS (SELECT FROM edge e WHERE e.target_id = a.id AND {valid("$2")})
        UNION SELECT w.id, true, own.id FROM asset own,
            LATERAL (SELECT * FROM asset WHERE namespace = own.namespace AND last_word = ANY (
                ARRAY(SELECT left(own.last_word, n) FROM generate_series(1, length(own.last_word)) n)
                || regexp_split_to_array(folded(own.name), '\\W+')) OFFSET 0) w
        WHERE own.id = ANY ($1) AND {fits("own", "w")} AND EXISTS (
            SELECT FROM (SELECT derivation_id FROM edge e WHERE e.source_id = w.id AND {valid("$2")}
                UNION ALL
                SELECT derivation_id FROM held_reference e WHERE e.source_asset_id = w.id AND {valid("$2")}) r
            WHERE r.derivation_id IS NOT NULL
              AND NOT EXISTS (
                  SELECT FROM derivation d WHERE d.id = r.derivation_id AND own.id = ANY (d.mentions)))
        ORDER BY 1""",
        *(ids, as_of, patterns),
    )
    return grouped(records, ids, lambda record: Namesake(record["namesake_id"], record["is_wildcard"]))
