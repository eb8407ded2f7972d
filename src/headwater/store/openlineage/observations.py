"""Storing and reading observations, by event time. The caller holds the graph lock.

Observations live in the table `sighting`. On `derivation` and `run_dataset`, the column `sighted` holds the digest
of the observed lineage. On `asset_column`, it says that only events brought the column.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, TypeAlias

from headwater.model.openlineage.observations import NO_SCHEMA, ObservationRank, ObservationTopic
from headwater.model.openlineage.validity import Observation
from headwater.store.db.batches import grouped, unzip
from headwater.store.db.database import Record, Transaction

Since: TypeAlias = Mapping[int, datetime]
"""For each asset id, the event time from which something about the asset may have changed."""

SINCE = "unnest($1::bigint[], $2::timestamptz[]) n (id, since)"
"""SQL that gives a `Since` as the rows `n`. Its two parameters come from `unzip_since`."""


class StoredObservation(NamedTuple):
    asset_id: int
    at: datetime
    pipeline_id: int | None
    rank: ObservationRank
    topic: ObservationTopic
    digest: str | None
    reporter: str


_GIVEN = """unnest($1::bigint[], $2::timestamptz[], $3::bigint[], $4::smallint[], $5::text[], $6::text[], $7::text[])
    WITH ORDINALITY n (id, at, pipeline_id, rank, topic, digest, reporter, place)"""


_TEXT = "nullif(c.body #>> '{}', '')"
_TAGS = "ARRAY(SELECT jsonb_array_elements_text(c.body))"
# How the asset `a` takes the observed value `c.body`. A null body takes away what events gave.
_LABELS = {
    ObservationTopic.DESCRIPTION: f"description = {_TEXT}",
    ObservationTopic.TYPE: f"dataset_type = coalesce({_TEXT}, 'TABLE')",
    ObservationTopic.TAGS: f"""reported_tags = {_TAGS}, tags = ARRAY(
        SELECT tag FROM unnest(a.tags || {_TAGS}) WITH ORDINALITY t (tag, place)
        WHERE tag <> ALL (a.reported_tags) OR c.body ? tag GROUP BY tag ORDER BY min(place))""",
    ObservationTopic.URL: f"""details = nullif(
        coalesce(a.details - 'url', '{{}}') || jsonb_strip_nulls(jsonb_build_object('url', {_TEXT})), '{{}}')""",
}


def latest(topic: str, until: str, asset_id: str = "n.id") -> str:
    """Return a subquery for an asset's last observation of `topic` whose time meets the condition `until`."""
    return f"""(SELECT at, digest FROM sighting WHERE asset_id = {asset_id} AND topic = {topic} AND at {until}
        ORDER BY at DESC, rank DESC, digest DESC LIMIT 1)"""


def unzip_since(since: Since) -> tuple[list[int], list[datetime]]:
    return list(since), list(since.values())


async def add(tx: Transaction, new: Sequence[StoredObservation]) -> list[StoredObservation]:
    """Store observations, and return those that may change the graph.

    The others repeat what already held at their time, and at most advance a derivation's `last_seen_at`.
    """
    records = await tx.fetch(
        f"""WITH n AS (SELECT * FROM {_GIVEN}),
        added AS (INSERT INTO sighting SELECT id, at, pipeline_id, rank, topic, digest, reporter FROM n),
        standing AS MATERIALIZED (
            SELECT n.place, n.at, d.id FROM n, LATERAL (
                SELECT id FROM derivation WHERE target_id = n.id AND valid_to > n.at AND valid_from <= n.at
                  AND sighted = n.digest LIMIT 1) d
            WHERE n.topic = 'LINEAGE'
        ), seen AS (
            UPDATE derivation d SET last_seen_at = s.at FROM (SELECT id, max(at) AS at FROM standing GROUP BY id) s
            WHERE d.id = s.id AND d.last_seen_at < s.at
        )
        SELECT place FROM n WHERE topic = 'LINEAGE' AND place NOT IN (SELECT place FROM standing)
        UNION ALL
        SELECT place FROM n LEFT JOIN LATERAL {latest("n.topic", "<= n.at")} own ON true
        LEFT JOIN LATERAL {
            latest("CASE n.topic WHEN 'SCHEMA' THEN 'WRITES' ELSE 'SCHEMA' END", "<= n.at")
        } rival ON n.topic IN ('SCHEMA', 'WRITES', 'READS', 'LISTS')
        WHERE n.topic <> 'LINEAGE' AND (CASE n.topic
            WHEN 'READS' THEN rival.digest <> '{NO_SCHEMA}' OR own.digest = n.digest AND rival.at IS NULL
            WHEN 'LISTS' THEN own.digest = n.digest AND (rival.at IS NULL OR rival.at < own.at)
                OR rival.digest = n.digest AND (own.at IS NULL OR own.at < rival.at OR own.digest = n.digest)
            WHEN 'CLEARS' THEN false
            ELSE own.digest = n.digest AND (rival.at IS NULL OR rival.at < own.at) AND (
                n.topic <> 'SCHEMA' OR NOT EXISTS (
                    SELECT FROM sighting WHERE asset_id = n.id AND topic = 'LISTS' AND at BETWEEN own.at AND n.at
                      AND digest <> n.digest OFFSET 0))
            END) IS NOT TRUE""",
        *unzip(new, 7),
    )
    return [new[record["place"] - 1] for record in records]


async def remove(tx: Transaction, old: Sequence[StoredObservation]) -> None:
    await tx.execute(
        f"""DELETE FROM sighting s USING {_GIVEN}
        WHERE (s.asset_id, s.topic, s.at, s.rank, s.reporter) = (n.id, n.topic, n.at, n.rank, n.reporter)
          AND s.digest IS NOT DISTINCT FROM n.digest""",
        *unzip(old, 7),
    )


async def from_then_on(
    tx: Transaction, since: Since, topics: Collection[ObservationTopic]
) -> list[list[Observation]]:
    """Return each asset's observations of `topics` from its time in `since` on, in order.

    With the LINEAGE topic come the drops of the dataset, since they end its lineage.
    """
    records = await tx.fetch(
        f"""SELECT s.at, s.topic, s.digest, s.pipeline_id, n.id FROM {SINCE}, LATERAL (
            SELECT * FROM sighting WHERE asset_id = n.id AND topic = ANY ($3) AND at >= n.since
            UNION ALL
            SELECT * FROM sighting WHERE asset_id = n.id AND topic = 'SCHEMA' AND at >= n.since AND digest IS NULL
              AND 'LINEAGE' = ANY ($3)
            ORDER BY at, rank, topic, digest) s""",
        *unzip_since(since),
        list(topics),
    )
    return grouped(records, since, _to_observation)


def _to_observation(record: Record) -> Observation:
    return Observation(
        record["at"], ObservationTopic[record["topic"]], record["digest"], record["pipeline_id"]
    )


async def first_times(tx: Transaction, asset_ids: Collection[int]) -> dict[int, datetime]:
    """Return the time of each asset's first observation."""
    records = await tx.fetch(
        "SELECT asset_id, min(at) AS first_at FROM sighting WHERE asset_id = ANY ($1) GROUP BY asset_id",
        list(asset_ids),
    )
    return {record["asset_id"]: record["first_at"] for record in records}


async def describe(tx: Transaction, asset_ids: Collection[int], topic: ObservationTopic) -> None:
    """Give each asset the description, type, tags or URL that was observed last. Tags from elsewhere stay."""
    await tx.execute(
        f"""UPDATE asset a SET {_LABELS[topic]}
        FROM unnest($1::bigint[]) n (id), LATERAL {latest("$2", "IS NOT NULL")} s,
            LATERAL (SELECT body FROM content WHERE digest = s.digest OFFSET 0) c
        WHERE a.id = n.id AND a.id = ANY ($1)""",
        list(asset_ids),
        topic,
    )


async def forget_labels(
    tx: Transaction, removed: Sequence[StoredObservation], topic: ObservationTopic
) -> None:
    """Take away the labels that only these removed observations gave. An edited description stays."""
    if removed:
        await tx.execute(
            f"""UPDATE asset a SET {_LABELS[topic]}
            FROM unnest($1::bigint[], $2::text[]) n (id, digest), (SELECT NULL::jsonb) c (body)
            WHERE a.id = n.id AND NOT EXISTS (SELECT FROM sighting WHERE asset_id = n.id AND topic = $3)
              AND ($3 <> 'DESCRIPTION'
                   OR to_jsonb(a.description) = (SELECT body FROM content WHERE digest = n.digest))""",
            *unzip(list({(old.asset_id, old.digest) for old in removed}), 2),
            topic,
        )
