"""Changing the past of derivations and columns that events report. The caller holds the graph lock."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from headwater.model.openlineage.validity import ColumnValidity, ValidityPeriod, united
from headwater.store.db.batches import grouped, unzip
from headwater.store.db.database import Record, Transaction
from headwater.store.openlineage.observations import SINCE, Since, latest, unzip_since


async def periods(tx: Transaction, since: Since) -> list[list[ValidityPeriod]]:
    """For each target, the derivations from events that had not ended by then, oldest first."""
    records = await tx.fetch(
        f"""SELECT d.*, n.id FROM {SINCE}, LATERAL (
            SELECT pipeline_id, sighted, created_at, valid_from, nullif(valid_to, 'infinity'), last_seen_at, id
            FROM derivation WHERE target_id = n.id AND valid_to >= n.since AND sighted IS NOT NULL
            ORDER BY valid_from, valid_to, id) d""",
        *unzip_since(since),
    )
    return grouped(records, since, lambda r: ValidityPeriod(r[0], r[1], r[2], r[3], r[4], r[5], r[6]))


async def retime(tx: Transaction, changed: Sequence[ValidityPeriod]) -> None:
    """Their column edges follow in `fit_column_edges`."""
    await tx.execute(
        """WITH n AS (
            SELECT id, created_at, valid_from, coalesce(valid_to, 'infinity') AS valid_to, last_seen_at
            FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[], $4::timestamptz[], $5::timestamptz[])
                n (id, created_at, valid_from, valid_to, last_seen_at)
        ), edges AS (
            UPDATE edge e SET valid_from = n.valid_from, valid_to = n.valid_to FROM n
            WHERE e.derivation_id = n.id AND e.derivation_id = ANY ($1)
              AND (e.valid_from, e.valid_to) <> (n.valid_from, n.valid_to)
        )
        UPDATE derivation d SET created_at = n.created_at, valid_from = n.valid_from, valid_to = n.valid_to,
            last_seen_at = coalesce(n.last_seen_at, (
                SELECT max(s.at) FROM sighting s WHERE s.asset_id = d.target_id AND s.topic = 'LINEAGE'
                  AND s.at >= n.valid_from AND s.at < n.valid_to AND s.digest = d.sighted), n.valid_from)
        FROM n WHERE d.id = n.id AND d.id = ANY ($1)""",
        *unzip(
            [(p.derivation_id, p.created_at, p.valid_from, p.valid_to, p.last_seen_at) for p in changed], 5
        ),
    )


async def erase(tx: Transaction, derivation_ids: Collection[int]) -> list[tuple[int, int]]:
    """For derivations that turn out never to have held. Returns the synced (version, target) that had one."""
    records = await tx.fetch(
        """WITH edges AS (DELETE FROM edge WHERE derivation_id = ANY ($1)),
        column_edges AS (DELETE FROM column_edge WHERE derivation_id = ANY ($1)),
        erased AS (DELETE FROM derivation WHERE id = ANY ($1) RETURNING id, target_id)
        SELECT DISTINCT pin.version_id, erased.target_id
        FROM erased JOIN version_derivation pin ON pin.derivation_id = erased.id
        WHERE (SELECT base_id FROM version WHERE id = pin.version_id) IS NOT NULL""",
        list(derivation_ids),
    )
    return [(record[0], record[1]) for record in records]


async def fit_column_edges(tx: Transaction, since: Since) -> None:
    """A column edge holds while both its derivation and its target column do.

    One that never holds keeps a row of no length, from which it can come back.
    """
    await tx.execute(
        f"""WITH unfit AS MATERIALIZED (
            SELECT d.id AS derivation_id, d.valid_from, d.valid_to, e.*, wanted FROM {SINCE},
            LATERAL (SELECT id, valid_from, valid_to FROM derivation
                     WHERE target_id = n.id AND valid_to >= n.since AND sighted IS NOT NULL OFFSET 0) d,
            LATERAL (SELECT source_id, source_asset_id, target_id, target_asset_id, flows, function, expression,
                            range_agg(tstzrange(valid_from, valid_to)) AS held, array_agg(ctid) AS places
                     FROM column_edge WHERE derivation_id = d.id GROUP BY 1, 2, 3, 4, 5, 6, 7) e,
            LATERAL (SELECT tstzmultirange(tstzrange(d.valid_from, d.valid_to)) * coalesce(
                (SELECT past + tstzmultirange(tstzrange(added_at, dropped_at))
                 FROM asset_column WHERE id = e.target_id), '{{(,)}}') AS wanted) w
            WHERE wanted <> held
        ), removed AS (DELETE FROM column_edge WHERE ctid = ANY (ARRAY(SELECT unnest(places) FROM unfit)))
        INSERT INTO column_edge (derivation_id, source_id, source_asset_id, target_id, target_asset_id, flows,
                                 function, expression, valid_from, valid_to, suspended)
        SELECT derivation_id, source_id, source_asset_id, target_id, target_asset_id, flows, function, expression,
            coalesce(lower(span), valid_from), coalesce(upper(span), valid_from),
            coalesce(upper(span) = upper(wanted) AND upper(span) < valid_to, true)
        FROM unfit LEFT JOIN unnest(wanted) span ON true""",
        *unzip_since(since),
    )


@dataclass(slots=True)
class StoredSchemaHistory:
    """A dataset as it is stored, and what had been sighted of it before some time."""

    columns_known: bool
    dropped_at: datetime | None
    declared_at: datetime | None
    schema_at: datetime | None
    schema_ended: bool
    written_at: datetime | None
    columns: dict[str, ColumnValidity]
    foreign: set[str]
    """The columns that something other than an event brought."""


async def schema_histories(tx: Transaction, since: Since) -> list[StoredSchemaHistory]:
    assets = await tx.fetch(
        f"""SELECT a.*, schema.at, schema.digest IS NULL, written.at, n.id FROM {SINCE}
        CROSS JOIN LATERAL (SELECT columns_known, dropped_at, declared_at FROM asset WHERE id = n.id OFFSET 0) a
        LEFT JOIN LATERAL {latest("'SCHEMA'", "< n.since")} schema ON true
        LEFT JOIN LATERAL {latest("'WRITES'", "< n.since")} written ON true""",
        *unzip_since(since),
    )
    found = {r[-1]: StoredSchemaHistory(r[0], r[1], r[2], r[3], r[4], r[5], {}, set()) for r in assets}
    for r in await tx.fetch(
        """SELECT asset_id, name, data_type, position, added_at, dropped_at, past, sighted FROM asset_column
        WHERE asset_id = ANY ($1)""",
        list(since),
    ):
        found[r[0]].columns[r[1]] = _to_life(r)
        found[r[0]].foreign.update(() if r["sighted"] else (r[1],))
    return [found[asset_id] for asset_id in since]


def _to_life(r: Record) -> ColumnValidity:
    spans = [(each.lower, each.upper) for each in r["past"]]
    if r["added_at"] != r["dropped_at"]:
        spans.append((r["added_at"], r["dropped_at"]))
    return ColumnValidity(united(spans), r["data_type"], r["position"])


async def save_columns(
    tx: Transaction, lives: Mapping[tuple[int, str], ColumnValidity], at: datetime
) -> None:
    """By dataset and name. One that never existed is stored as added and dropped `at` once."""
    rows = []
    for (asset_id, name), life in lives.items():
        *past, last = life.spans or [(at, at)]
        ranges = ",".join(f"[{since},{until})" for since, until in past)
        rows.append((asset_id, name, life.data_type, life.position, *last, f"{{{ranges}}}"))
    await tx.execute(
        """INSERT INTO asset_column (asset_id, name, data_type, position, added_at, dropped_at, past, sighted)
        SELECT a, b, c, d, e, f, g::tstzmultirange, true FROM unnest($1::bigint[], $2::text[], $3::text[], $4::int[],
            $5::timestamptz[], $6::timestamptz[], $7::text[]) n (a, b, c, d, e, f, g)
        ON CONFLICT (asset_id, name) DO UPDATE SET (data_type, position, added_at, dropped_at, past) = (
            excluded.data_type, excluded.position, excluded.added_at, excluded.dropped_at, excluded.past)""",
        *unzip(rows, 7),
    )


async def save_datasets(tx: Transaction, states: Sequence[tuple[int, bool, datetime | None]]) -> None:
    """Each is (dataset, whether its columns are known, when it was dropped)."""
    await tx.execute(
        """UPDATE asset a SET columns_known = n.known, dropped_at = n.dropped_at
        FROM unnest($1::bigint[], $2::bool[], $3::timestamptz[]) n (id, known, dropped_at)
        WHERE a.id = n.id AND a.id = ANY ($1)""",
        *unzip(states, 3),
    )


async def outlived(tx: Transaction, dropped: Since) -> list[int]:
    """The current derivations from elsewhere that are older than the drop of their target."""
    records = await tx.fetch(
        f"""SELECT d.id FROM {SINCE} JOIN derivation d ON d.target_id = n.id
        WHERE d.valid_to = 'infinity' AND d.sighted IS NULL AND d.valid_from <= n.since""",
        *unzip_since(dropped),
    )
    return [record[0] for record in records]
