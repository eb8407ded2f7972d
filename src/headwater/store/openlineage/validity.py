"""Rewriting when the derivations and columns that events report were valid. The caller holds the graph lock."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from headwater.model.openlineage.observations import NO_SCHEMA
from headwater.model.openlineage.validity import ColumnValidity, ValidityPeriod, united
from headwater.store.db.batches import grouped, unzip
from headwater.store.db.database import Record, Transaction
from headwater.store.openlineage.observations import SINCE, Since, latest, unzip_since


async def periods(tx: Transaction, since: Since) -> list[list[ValidityPeriod]]:
    """Return each target's derivations from events that had not ended before its time in `since`, oldest first."""
    records = await tx.fetch(
        f"""SELECT d.*, n.id FROM {SINCE}, LATERAL (
            SELECT pipeline_id, sighted, created_at, valid_from, nullif(valid_to, 'infinity') AS ended_at, last_seen_at,
                id AS derivation_id
            FROM derivation WHERE target_id = n.id AND valid_to >= n.since AND sighted IS NOT NULL
            ORDER BY valid_from, valid_to, id) d""",
        *unzip_since(since),
    )
    return grouped(records, since, _to_period)


def _to_period(record: Record) -> ValidityPeriod:
    return ValidityPeriod(
        record["pipeline_id"],
        record["sighted"],
        record["created_at"],
        record["valid_from"],
        record["ended_at"],
        record["last_seen_at"],
        record["derivation_id"],
    )


async def retime(tx: Transaction, changed: Sequence[ValidityPeriod]) -> None:
    """Update the times of stored derivations and their edges. `fit_column_edges` does so for their column edges."""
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
            [
                (
                    period.derivation_id,
                    period.created_at,
                    period.valid_from,
                    period.valid_to,
                    period.last_seen_at,
                )
                for period in changed
            ],
            5,
        ),
    )


async def erase(tx: Transaction, derivation_ids: Collection[int]) -> list[tuple[int, int]]:
    """Delete derivations that turn out never to have held, with their edges.

    Returns (version id, target id) for each synced version that was pinned to one of them.
    """
    records = await tx.fetch(
        """WITH edges AS (DELETE FROM edge WHERE derivation_id = ANY ($1)),
        column_edges AS (DELETE FROM column_edge WHERE derivation_id = ANY ($1)),
        erased AS (DELETE FROM derivation WHERE id = ANY ($1) RETURNING id, target_id)
        SELECT DISTINCT pin.version_id, erased.target_id
        FROM erased JOIN version_derivation pin ON pin.derivation_id = erased.id
        WHERE (SELECT base_id FROM version WHERE id = pin.version_id) IS NOT NULL""",
        list(derivation_ids),
    )
    return [(record["version_id"], record["target_id"]) for record in records]


async def fit_column_edges(tx: Transaction, since: Since) -> None:
    """Make each column edge valid exactly while both its derivation and its target column are.

    An edge that is never valid keeps a row with an empty period, from which a later replay can restore it.
    """
    await tx.execute(
        f"""WITH unfit AS MATERIALIZED (
            SELECT d.id AS derivation_id, d.valid_from, d.valid_to, e.*, wanted FROM {SINCE},
            LATERAL (SELECT id, valid_from, valid_to FROM derivation
                     WHERE target_id = n.id AND valid_to >= n.since AND sighted IS NOT NULL OFFSET 0) d,
            LATERAL (SELECT source_id, source_asset_id, target_id, target_asset_id, flows, function, expression,
                            expressions, conditions, range_agg(tstzrange(valid_from, valid_to)) AS held,
                            array_agg(ctid) AS places
                     FROM column_edge WHERE derivation_id = d.id GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9) e,
            LATERAL (SELECT tstzmultirange(tstzrange(d.valid_from, d.valid_to)) * coalesce(
                (SELECT past + tstzmultirange(tstzrange(added_at, dropped_at))
                 FROM asset_column WHERE id = e.target_id), '{{(,)}}') AS wanted) w
            WHERE wanted <> held
        ), removed AS (DELETE FROM column_edge WHERE ctid = ANY (ARRAY(SELECT unnest(places) FROM unfit)))
        INSERT INTO column_edge (derivation_id, source_id, source_asset_id, target_id, target_asset_id, flows,
                                 function, expression, expressions, conditions, valid_from, valid_to, suspended)
        SELECT derivation_id, source_id, source_asset_id, target_id, target_asset_id, flows, function, expression,
            expressions, conditions, coalesce(lower(span), valid_from), coalesce(upper(span), valid_from),
            coalesce(upper(span) = upper(wanted) AND upper(span) < valid_to, true)
        FROM unfit LEFT JOIN unnest(wanted) span ON true""",
        *unzip_since(since),
    )


@dataclass(slots=True)
class StoredSchemaHistory:
    """A dataset's stored columns, and what had been observed of its schema before the time of a replay."""

    columns_known: bool
    dropped_at: datetime | None
    declared_at: datetime | None
    """When something other than an event last gave all of the columns."""
    schema_at: datetime | None
    """The time of the last SCHEMA observation."""
    schema_ended: bool
    """Whether that observation dropped the dataset, or there was none."""
    written_at: datetime | None
    """The time of the last WRITES or LISTS observation."""
    columns: dict[str, ColumnValidity]
    foreign: set[str]
    """The columns that something other than an event brought."""
    schema_withdrawn: bool = False
    """Whether the last SCHEMA observation withdrew the schema."""


async def schema_histories(tx: Transaction, since: Since) -> list[StoredSchemaHistory]:
    assets = await tx.fetch(
        f"""SELECT a.*, schema.at AS schema_at, schema.digest, greatest(written.at, listed.at) AS written_at, n.id
        FROM {SINCE}
        CROSS JOIN LATERAL (SELECT columns_known, dropped_at, declared_at FROM asset WHERE id = n.id OFFSET 0) a
        LEFT JOIN LATERAL {latest("'SCHEMA'", "< n.since")} schema ON true
        LEFT JOIN LATERAL {latest("'WRITES'", "< n.since")} written ON true
        LEFT JOIN LATERAL {latest("'LISTS'", "< n.since")} listed ON true""",
        *unzip_since(since),
    )
    found = {
        asset["id"]: StoredSchemaHistory(
            asset["columns_known"],
            asset["dropped_at"],
            asset["declared_at"],
            asset["schema_at"],
            asset["digest"] is None,
            asset["written_at"],
            {},
            set(),
            asset["digest"] == NO_SCHEMA,
        )
        for asset in assets
    }
    for record in await tx.fetch(
        """SELECT asset_id, name, data_type, position, added_at, dropped_at, past, sighted FROM asset_column
        WHERE asset_id = ANY ($1)""",
        list(since),
    ):
        history = found[record["asset_id"]]
        history.columns[record["name"]] = _to_validity(record)
        if not record["sighted"]:
            history.foreign.add(record["name"])
    return [found[asset_id] for asset_id in since]


async def in_use(tx: Transaction, dataset_ids: Collection[int]) -> set[int]:
    """Return those of the datasets whose columns anything but their own dataset events may have used."""
    records = await tx.fetch(
        """SELECT id FROM unnest($1::bigint[]) n (id)
        WHERE EXISTS (SELECT FROM edge e JOIN derivation d ON d.id = e.derivation_id
                      WHERE e.source_id = n.id AND d.sighted IS NULL)
            OR EXISTS (SELECT FROM derivation WHERE target_id = n.id AND sighted IS NULL)
            OR EXISTS (SELECT FROM asset WHERE id = n.id AND declared_at IS NOT NULL)
            OR EXISTS (SELECT FROM sighting WHERE asset_id = n.id
                       AND (topic IN ('READS', 'LISTS') OR pipeline_id IS NOT NULL))""",
        list(dataset_ids),
    )
    return {record["id"] for record in records}


def _to_validity(record: Record) -> ColumnValidity:
    spans = [(span.lower, span.upper) for span in record["past"]]
    if record["added_at"] != record["dropped_at"]:
        spans.append((record["added_at"], record["dropped_at"]))
    return ColumnValidity(united(spans), record["data_type"], record["position"])


async def save_columns(
    tx: Transaction, lives: Mapping[tuple[int, str], ColumnValidity], at: datetime
) -> None:
    """Store the validity of columns, given by (dataset id, column name).

    A column that never existed is stored as both added and dropped at `at`.
    """
    rows = []
    for (asset_id, name), column in lives.items():
        *past, last = column.spans or [(at, at)]
        ranges = ",".join(f"[{since},{until})" for since, until in past)
        rows.append((asset_id, name, column.data_type, column.position, *last, f"{{{ranges}}}"))
    await tx.execute(
        """INSERT INTO asset_column (asset_id, name, data_type, position, added_at, dropped_at, past, sighted)
        SELECT a, b, c, d, e, f, g::tstzmultirange, true FROM unnest($1::bigint[], $2::text[], $3::text[], $4::int[],
            $5::timestamptz[], $6::timestamptz[], $7::text[]) n (a, b, c, d, e, f, g)
        ON CONFLICT (asset_id, name) DO UPDATE SET (data_type, position, added_at, dropped_at, past) = (
            excluded.data_type, excluded.position, excluded.added_at, excluded.dropped_at, excluded.past)""",
        *unzip(rows, 7),
    )


async def save_datasets(tx: Transaction, states: Sequence[tuple[int, bool, datetime | None]]) -> None:
    """Update datasets from (id, whether its columns are known, when it was dropped) tuples."""
    await tx.execute(
        """UPDATE asset a SET columns_known = n.known, dropped_at = n.dropped_at
        FROM unnest($1::bigint[], $2::bool[], $3::timestamptz[]) n (id, known, dropped_at)
        WHERE a.id = n.id AND a.id = ANY ($1)""",
        *unzip(states, 3),
    )


async def outlived(tx: Transaction, dropped: Since) -> list[int]:
    """Return the ids of open derivations that did not come from events and predate the drop of their target."""
    records = await tx.fetch(
        f"""SELECT d.id FROM {SINCE} JOIN derivation d ON d.target_id = n.id
        WHERE d.valid_to = 'infinity' AND d.sighted IS NULL AND d.valid_from <= n.since""",
        *unzip_since(dropped),
    )
    return [record["id"] for record in records]
