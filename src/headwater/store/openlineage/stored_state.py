"""Reading back the stored events and what was made of them, so that they can be interpreted again."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import NamedTuple

from headwater.model.openlineage.observations import ObservationRank, ObservationTopic
from headwater.store.db.database import Sql, Transaction
from headwater.store.openlineage.observations import StoredObservation
from headwater.store.openlineage.reported_versions import StoredUse

_EVENTS_PER_READ = 200


class StoredEvent(NamedTuple):
    reporter: str
    hash: str
    sender: str | None
    content: str
    """The digest of the content that was taken from it."""
    body: str


async def reporters_after(sql: Sql, reporter: str, limit: int) -> list[str]:
    """Return the reporters of the next `limit` events, in order."""
    records = await sql.fetch(
        "SELECT reporter FROM lineage_event WHERE reporter > $1 ORDER BY reporter LIMIT $2", reporter, limit
    )
    return list(dict.fromkeys(record["reporter"] for record in records))


async def event_count(sql: Sql) -> int:
    count: int = (await sql.fetch("SELECT count(*) FROM lineage_event"))[0]["count"]
    return count


async def reporters_of(sql: Sql, dataset_id: int) -> list[str]:
    """Return the reporters whose events describe, read or write a dataset."""
    records = await sql.fetch(
        """SELECT reporter FROM sighting WHERE asset_id = $1 AND reporter <> ''
        UNION SELECT reporter FROM run_dataset JOIN run ON run.id = run_id WHERE dataset_id = $1
        UNION SELECT s.reporter FROM edge e JOIN derivation d ON d.id = e.derivation_id
            JOIN sighting s ON (s.asset_id, s.topic, s.digest) = (d.target_id, 'LINEAGE', d.sighted)
            WHERE e.source_id = $1""",
        dataset_id,
    )
    return sorted(record["reporter"] for record in records if record["reporter"])


async def events_of(sql: Sql, reporters: Sequence[str]) -> AsyncIterator[list[StoredEvent]]:
    """Yield the events of these reporters, a few at a time: a streaming job's run can have any number."""
    after = "", ""
    while records := await sql.fetch(
        """SELECT reporter, hash, received_from, content, body FROM lineage_event
        WHERE reporter = ANY ($1) AND (reporter, hash) > ($2, $3) ORDER BY reporter, hash LIMIT $4""",
        *(reporters, *after, _EVENTS_PER_READ),
    ):
        yield [StoredEvent(*record) for record in records]
        after = records[-1]["reporter"], records[-1]["hash"]


async def replace_contents(tx: Transaction, digests: Mapping[str, str]) -> None:
    """Store the digest of each event's content, given by the event's hash."""
    await tx.execute(
        """UPDATE lineage_event e SET content = n.content FROM unnest($1::text[], $2::text[]) n (hash, content)
        WHERE e.hash = n.hash AND e.hash = ANY ($1)""",
        list(digests),
        list(digests.values()),
    )


async def administrators(sql: Sql, names: Collection[str | None]) -> set[str]:
    """Return those of the senders who hold an administrator's token that is not revoked."""
    records = await sql.fetch(
        "SELECT principal FROM token WHERE principal = ANY ($1) AND admin AND revoked_at IS NULL", list(names)
    )
    return {record["principal"] for record in records}


async def observations_of(sql: Sql, reporters: Sequence[str]) -> set[StoredObservation]:
    records = await sql.fetch(
        "SELECT asset_id, at, pipeline_id, rank, topic, digest, reporter FROM sighting WHERE reporter = ANY ($1)",
        reporters,
    )
    return {
        StoredObservation(asset_id, at, job, ObservationRank(rank), ObservationTopic[topic], digest, reporter)
        for asset_id, at, job, rank, topic, digest, reporter in records
    }


async def uses_of(sql: Sql, run_ids: Collection[int]) -> list[StoredUse]:
    records = await sql.fetch(
        """SELECT io.run_id, io.output, io.dataset_id, io.at, v.created_at, io.external_id, v.row_count, io.sighted,
            v.rows_written
        FROM run_dataset io LEFT JOIN version v ON v.id = io.version_id AND io.output WHERE io.run_id = ANY ($1)""",
        list(run_ids),
    )
    return [StoredUse(*record) for record in records]


async def observed_after(
    sql: Sql, asset_id: int, limit: int, column_topics: Collection[ObservationTopic]
) -> dict[int, bool]:
    """Return the ids of the next `limit` assets that events have shaped, each with whether they gave it columns."""
    records = await sql.fetch(
        """SELECT id, c.shaped FROM asset a, LATERAL (
            SELECT EXISTS (SELECT FROM sighting WHERE asset_id = a.id AND topic = ANY ($3))
                OR EXISTS (SELECT FROM asset_column WHERE asset_id = a.id AND sighted AND dropped_at IS NULL)
                AS shaped OFFSET 0) c
        WHERE id > $1 AND (c.shaped OR EXISTS (SELECT FROM sighting WHERE asset_id = a.id OFFSET 0)
            OR EXISTS (SELECT FROM derivation WHERE target_id = a.id AND sighted IS NOT NULL OFFSET 0))
        ORDER BY id LIMIT $2""",
        *(asset_id, limit, list(column_topics)),
    )
    return {record["id"]: record["shaped"] for record in records}


async def last_senders(sql: Sql, target_ids: Collection[int]) -> dict[int, str | None]:
    """Return who sent the events behind each target's latest derivation."""
    records = await sql.fetch(
        """SELECT DISTINCT ON (target_id) target_id, updated_by FROM derivation
        WHERE target_id = ANY ($1) AND sighted IS NOT NULL ORDER BY target_id, valid_from DESC""",
        list(target_ids),
    )
    return {record["target_id"]: record["updated_by"] for record in records}


async def derivations_naming(sql: Sql, dataset_id: int, target_ids: Collection[int]) -> dict[int, int]:
    """Return the target of each derivation from events that reads or writes a dataset, by the derivation's id.

    Among those into `target_ids`, one whose texts may name the dataset counts too.
    """
    records = await sql.fetch(
        """SELECT id, target_id FROM derivation WHERE sighted IS NOT NULL AND (
            target_id = $1 OR target_id = ANY ($2) AND $1 = ANY (mentions)
            OR id = ANY (ARRAY(SELECT derivation_id FROM edge WHERE source_id = $1)))""",
        dataset_id,
        list(target_ids),
    )
    return {record["id"]: record["target_id"] for record in records}


async def revive_read_columns(tx: Transaction, dataset_ids: Collection[int]) -> None:
    """Let the columns exist that imports read from these datasets, where no schema says otherwise any more."""
    await tx.execute(
        """UPDATE asset_column c SET dropped_at = NULL FROM asset a
        WHERE a.id = ANY ($1) AND NOT a.columns_known AND a.dropped_at IS NULL AND a.declared_at IS NULL
          AND c.asset_id = a.id AND NOT c.sighted AND c.dropped_at = c.added_at""",
        list(dataset_ids),
    )


async def mark_current(tx: Transaction, target_ids: Collection[int], but_of: Collection[str]) -> None:
    """Note that the derivations from events into these targets follow today's rules, except some reporters'."""
    await tx.execute(
        """UPDATE derivation SET outdated = false WHERE target_id = ANY ($1) AND sighted IS NOT NULL AND outdated
          AND sighted NOT IN (SELECT digest FROM sighting WHERE reporter = ANY ($2) AND digest IS NOT NULL)""",
        list(target_ids),
        list(but_of),
    )


async def finish(tx: Transaction) -> None:
    """Note that all events have been interpreted by today's rules."""
    await tx.execute("DELETE FROM outdated_events")
