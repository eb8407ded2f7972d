"""Comparing what versions were made from with today's inputs and lineage."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.syncs.freshness import Comparison, OutOfDateKind, Reason
from headwater.store.catalog.assets import visible
from headwater.store.catalog.listings import LIVE
from headwater.store.db.batches import grouped, single
from headwater.store.db.database import Sql
from headwater.store.lineage import citations
from headwater.store.syncs.versions import MADE_AT

# The version `n.id`, with the derivations and inputs that stood when it was last made or confirmed.
_BASIS = f"""SELECT v.id, v.dataset_id, v.number, v.base_id IS NOT NULL AS synced,
        {MADE_AT} AS checked_at,
        coalesce(c.derivation_ids, {citations.derivation_ids("v.id")}) AS derivation_ids,
        coalesce(c.input_ids, {citations.input_ids("v.id")}) AS input_ids
    FROM version v LEFT JOIN confirmation c ON c.version_id = v.id WHERE v.id = n.id OFFSET 0"""


def _sources(derivation_ids: str) -> str:
    return (
        f"SELECT source_id FROM edge WHERE derivation_id = ANY ({derivation_ids}) AND leads_up AND leads_down"
    )


def _rows(version: str) -> str:
    """Return SQL for a text that is equal for two versions of a dataset if they are known to have the same rows."""
    return f"coalesce({version}.rows_digest, 'external ' || {version}.external_id, {version}.id::text)"


# For each input of the basis `b` that has versions now: its latest version, and the kind of change, if any.
_INPUTS = f"""SELECT s.source_id, latest.id AS latest_id, latest.created_at, CASE
        -- Lineage that arrives late can cite a version that did not exist yet.
        WHEN cited.id IS NULL OR b.synced AND cited.base_id IS NOT NULL AND cited.created_at > b.checked_at
            THEN 'INPUT_FIRST_VERSION'
        WHEN {_rows("cited")} = {_rows("latest")} THEN NULL
        -- One run wrote both the input and its reader.
        WHEN EXISTS (SELECT FROM version own WHERE own.run_id = latest.run_id
                     AND own.dataset_id + 0 = b.dataset_id AND own.number <= b.number) THEN NULL
        -- A pipeline wrote the input, and a sync then fetched what it wrote.
        WHEN cited.base_id IS NULL AND cited.run_id IS NOT NULL AND latest.base_id IS NOT NULL
            AND latest.number = cited.number + 1 AND coalesce(cited.row_count = latest.row_count, true)
            AND (SELECT trigger FROM run WHERE id = latest.run_id) IN ('SOURCE', 'SCHEDULE') THEN NULL
        ELSE 'INPUT_CHANGED' END AS change
    FROM (SELECT DISTINCT source_id FROM ({_sources("b.derivation_ids")}) e WHERE source_id <> b.dataset_id) s
    CROSS JOIN LATERAL (SELECT * FROM version WHERE dataset_id = s.source_id ORDER BY number DESC LIMIT 1) latest
    LEFT JOIN LATERAL (SELECT * FROM version WHERE id = ANY (b.input_ids) AND dataset_id + 0 = s.source_id
                       ORDER BY number DESC LIMIT 1) cited ON true"""


def _content(derivation: str) -> str:
    """Return SQL for what a derivation does. It leaves out who reported it, and how well its SQL was analysed."""
    return f"""(ARRAY(SELECT DISTINCT * FROM ({_sources(f"ARRAY[{derivation}.id]")}) e ORDER BY 1)::text || coalesce(
        {derivation}.sql, ARRAY(SELECT DISTINCT (source_id, target_id, flows, expression)::text FROM column_edge
                                WHERE derivation_id = {derivation}.id ORDER BY 1)::text))"""


# The datasets whose lineage differs from that in the basis `b`, and since when. A run's version cites only that run's
# derivation, so other writers of its dataset are no change. Nor is a partition or synonym that comes or goes.
_LINEAGE_CHANGES = f"""SELECT target_id, max(at) FROM (
        SELECT old.target_id, old.valid_to FROM derivation old
        WHERE old.id = ANY (b.derivation_ids) AND old.valid_to <> 'infinity' AND old.capture <> 'WRITE_THROUGH'
          AND NOT EXISTS (SELECT FROM derivation new WHERE new.target_id = old.target_id AND new.valid_to = 'infinity'
                          AND {_content("new")} = {_content("old")} OFFSET 0)
        UNION ALL
        SELECT new.target_id, new.valid_from FROM (
            SELECT b.dataset_id UNION SELECT source_id FROM ({_sources("b.derivation_ids")}) e
            WHERE NOT EXISTS (SELECT FROM version WHERE dataset_id = e.source_id OFFSET 0)) t (id),
            LATERAL (SELECT * FROM derivation WHERE target_id = t.id AND valid_to = 'infinity' OFFSET 0) new
        WHERE b.synced AND new.capture NOT IN ('SYNC', 'WRITE_THROUGH') AND new.id <> ALL (b.derivation_ids)
          AND NOT EXISTS (SELECT FROM derivation old WHERE old.id = ANY (b.derivation_ids)
                          AND old.target_id + 0 = new.target_id AND {_content("new")} = {_content("old")} OFFSET 0)
    ) changed (target_id, at) GROUP BY 1"""


class Compared(NamedTuple):
    comparisons: dict[int, Comparison]
    """By version id."""
    hidden_ids: set[int]
    """The datasets in them that the viewer may not see."""


async def compare(sql: Sql, version_ids: Sequence[int], patterns: list[str] | None) -> Compared:
    """Compare these versions with the present, and so on upstream through the inputs that have not changed."""
    records = await sql.fetch(
        f"""WITH RECURSIVE found (version_id, dataset_id, change, at, latest_id) AS (
            SELECT NULL::bigint, NULL::bigint, NULL::text, NULL::timestamptz, unnest($1::bigint[])
            UNION
            SELECT b.id, f.* FROM (
                SELECT DISTINCT latest_id FROM found
                WHERE version_id IS NULL OR latest_id NOT IN (SELECT unnest($1::bigint[]))
            ) n (id), LATERAL ({_BASIS}) b, LATERAL (
                SELECT source_id, change, created_at, CASE WHEN change IS NULL THEN latest_id END
                FROM ({_INPUTS} OFFSET 0) i
                UNION ALL SELECT target_id, 'LINEAGE_CHANGED', at, NULL FROM ({_LINEAGE_CHANGES}) l (target_id, at)) f)
        SELECT *, $2::text[] IS NULL OR (SELECT {visible("$2")} FROM asset a WHERE a.id = dataset_id) AS seen
        FROM found WHERE version_id IS NOT NULL ORDER BY change, dataset_id""",
        *(version_ids, patterns),
    )
    ids = {*version_ids, *(record["latest_id"] for record in records if record["latest_id"])}
    changes: dict[int, list[Reason]] = {version_id: [] for version_id in ids}
    unchanged: dict[int, dict[int, int]] = {version_id: {} for version_id in ids}
    for version_id, dataset_id, change, at, latest_id, _ in records:
        if change:
            changes[version_id].append(Reason(OutOfDateKind[change], dataset_id, at))
        else:
            unchanged[version_id][dataset_id] = latest_id
    return Compared(
        {version_id: Comparison(changes[version_id], unchanged[version_id]) for version_id in ids},
        {record["dataset_id"] for record in records if not record["seen"]},
    )


async def latest_derived(sql: Sql, patterns: list[str] | None) -> dict[int, int]:
    """By dataset id, the latest version of each dataset that the viewer sees and that has or had lineage."""
    records = await sql.fetch(
        f"""SELECT a.id, v.id FROM asset a,
            LATERAL (SELECT id FROM version WHERE dataset_id = a.id ORDER BY number DESC LIMIT 1) v
        WHERE a.id IN (SELECT dataset_id FROM version WHERE number = 1) AND {LIVE}
          AND EXISTS (SELECT FROM derivation WHERE target_id = a.id AND capture <> 'SYNC')""",
        patterns,
    )
    return {record[0]: record[1] for record in records}


async def confirmed_at(sql: Sql, version_ids: Sequence[int]) -> list[datetime | None]:
    records = await sql.fetch(
        "SELECT at, version_id FROM confirmation WHERE version_id = ANY ($1)", version_ids
    )
    return single(records, version_ids, lambda record: record["at"])


async def unversioned_inputs(
    sql: Sql, version_ids: Collection[int], as_of: datetime
) -> list[list[tuple[int, bool]]]:
    """The datasets that each version read without citing a version, as (dataset id, whether it has versions now).

    Its own dataset does not count, nor a view that it looks through, nor a partition or synonym that it merely has.
    """
    records = await sql.fetch(
        f"""SELECT a.id, EXISTS (SELECT FROM version WHERE dataset_id = a.id OFFSET 0), b.id FROM (
            SELECT v.id, v.dataset_id, {citations.derivation_ids_at("v.id", "$2")} AS derivation_ids,
                {citations.input_ids_at("v.id", "$2")} AS input_ids
            FROM version v WHERE v.id = ANY ($1) OFFSET 0) b,
        LATERAL (SELECT * FROM asset WHERE id = ANY (ARRAY(
            {_sources("b.derivation_ids")}
              AND (SELECT capture FROM derivation WHERE id = derivation_id) <> 'WRITE_THROUGH'
            EXCEPT SELECT dataset_id FROM version WHERE id = ANY (b.input_ids || b.id))) OFFSET 0) a
        WHERE a.kind = 'DATASET' AND NOT (a.dataset_type = 'VIEW' AND EXISTS (
            SELECT FROM derivation WHERE id = ANY (b.derivation_ids) AND target_id + 0 = a.id OFFSET 0))""",
        *(list(version_ids), as_of),
    )
    return grouped(records, version_ids, lambda record: (record[0], record[1]))


async def mixing_lineage(sql: Sql, version_ids: Collection[int], as_of: datetime) -> dict[int, bool]:
    """Those of the versions that hold rows which were made by other lineage than they cite.

    Such rows are those of earlier appends and updates. The value says whether the version itself wrote them anew,
    as a revert does.
    """
    records = await sql.fetch(
        f"""WITH RECURSIVE holder (asked_id, id, base_id, rewritten) AS (
            SELECT id, id, base_id, false FROM version WHERE id = ANY ($1)
            UNION
            SELECT h.asked_id, v.id, v.base_id, h.rewritten OR h.asked_id = h.base_id FROM holder h, LATERAL (
                SELECT * FROM version
                WHERE id = (SELECT restored_id FROM synced_version WHERE version_id = h.base_id) OFFSET 0) v)
        SELECT asked_id, bool_or(rewritten) FROM (
            SELECT h.*, (SELECT dataset_id FROM version WHERE id = h.id),
                {citations.derivation_ids_at("h.id", "$2")} AS derivation_ids
            FROM holder h WHERE h.base_id < h.id OFFSET 0) v
        WHERE EXISTS (
            SELECT FROM derivation old WHERE old.id = ANY (ARRAY(
                SELECT unnest({citations.derivation_ids_at("w.id", "$2")}) FROM version w
                WHERE w.dataset_id = v.dataset_id AND w.base_id = v.base_id AND w.id < v.id
                EXCEPT SELECT unnest(v.derivation_ids)))
              AND old.capture <> 'WRITE_THROUGH' AND NOT EXISTS (
                SELECT FROM derivation new WHERE new.id = ANY (v.derivation_ids) AND new.target_id + 0 = old.target_id
                  AND {_content("new")} = {_content("old")} OFFSET 0))
        GROUP BY asked_id""",
        *(list(version_ids), as_of),
    )
    return {record[0]: record[1] for record in records}
