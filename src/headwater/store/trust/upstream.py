"""Reading the assets upstream of some others, with what tells whether each is sound."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.lineage.ways import Way, WayKind
from headwater.model.records import PRESENT, Run
from headwater.model.trust.checks import Check
from headwater.model.trust.troubles import UpstreamAsset
from headwater.store.catalog.assets import visible
from headwater.store.db.batches import grouped, places
from headwater.store.db.database import Sql
from headwater.store.lineage.ways import KIND, inputs_of
from headwater.store.syncs.runs import RUN, run_visible, to_run


class Writes(NamedTuple):
    """When a dataset was last written, and when it should be."""

    version_id: int | None
    """Its latest version, if it is made from other datasets."""
    synced_at: datetime | None
    schedule: str | None
    timezone: str | None


# The columns of `Writes` for the asset `a`, and the join that they need.
_WRITES = """(SELECT id FROM version WHERE dataset_id = a.id AND EXISTS (
        SELECT FROM derivation WHERE target_id = a.id AND capture <> 'SYNC') ORDER BY number DESC LIMIT 1),
    a.last_sync_at, c.details ->> 'schedule', c.details ->> 'timezone'"""
_CREDENTIAL = "LEFT JOIN LATERAL (SELECT details FROM asset WHERE id = a.credential_id OFFSET 0) c ON true"


async def writes(sql: Sql, asset_ids: Collection[int]) -> dict[int, Writes]:
    """Fetch the writes of just these assets."""
    records = await sql.fetch(
        f"SELECT a.id, {_WRITES} FROM asset a {_CREDENTIAL} WHERE a.id = ANY ($1)", list(asset_ids)
    )
    return {r[0]: Writes(*r[1:]) for r in records}


async def assets(
    sql: Sql, start_ids: Collection[int], patterns: list[str] | None
) -> tuple[dict[int, UpstreamAsset], dict[int, Writes]]:
    """Fetch these assets and all that they read or may read, hidden ones too."""
    sources = f"""ARRAY(SELECT source_id FROM {inputs_of("ARRAY[n.id]")} e UNION
        SELECT source_id FROM edge WHERE target_id = n.id AND valid_to = 'infinity' AND leads_up AND NOT leads_down)"""
    records = await sql.fetch(
        f"""WITH RECURSIVE found (id, sources) AS (
            SELECT n.id, {sources} FROM unnest($1::bigint[]) n (id)
            UNION SELECT n.id, {sources} FROM (SELECT DISTINCT unnest(sources) FROM found) n (id))
        SELECT DISTINCT ON (a.id) a.id, f.sources, a.kind = 'DATASET', {visible("$2")},
            EXISTS (SELECT FROM blind_spots_on(ARRAY[a.id], true, $3)), {_WRITES}
        FROM found f, LATERAL (SELECT * FROM asset WHERE id = f.id OFFSET 0) a {_CREDENTIAL}""",
        *(list(start_ids), patterns, PRESENT),
    )
    return {r[0]: UpstreamAsset(*r[1:5]) for r in records}, {r[0]: Writes(*r[5:]) for r in records}


_ENDED = "status <> 'IN_PROGRESS' ORDER BY listed_at DESC, id DESC LIMIT 1"


async def failed_runs(
    sql: Sql, asset_ids: Collection[int], patterns: list[str] | None
) -> list[tuple[int, Run, bool]]:
    """Fetch (asset id, run, whether the viewer sees the run) for each failure that nothing has made good.

    That is an asset's own last run, and each pipeline's last attempt to write a dataset. A run that names no outputs
    counts for all that its pipeline writes. A pipeline without lineage into the dataset may have been replaced, so
    any later version makes its failure good.
    """
    records = await sql.fetch(
        f"""WITH writer AS (
            SELECT n.id, w.pipeline_id, bool_or(w.stands) AS stands FROM unnest($1::bigint[]) n (id), LATERAL (
                SELECT pipeline_id, true FROM derivation WHERE target_id = n.id AND valid_to = 'infinity'
                UNION SELECT r.asset_id, false FROM run_dataset io, LATERAL (
                    SELECT asset_id FROM run WHERE id = io.run_id AND status = 'ABORTED' OFFSET 0) r
                WHERE io.dataset_id = n.id AND io.output AND io.at IS NULL) w (pipeline_id, stands)
            WHERE (SELECT dropped_at IS NULL FROM asset WHERE id = w.pipeline_id) AND w.pipeline_id <> n.id
            GROUP BY 1, 2
        ), last AS (
            SELECT n.id AS troubled_id, own.id AS run_id FROM unnest($1::bigint[]) n (id),
                LATERAL (SELECT id FROM run WHERE asset_id = n.id AND {_ENDED}) own
            UNION ALL
            SELECT w.id, attempt.id FROM writer w, LATERAL (
                SELECT id, listed_at FROM run r WHERE asset_id = w.pipeline_id AND (
                    EXISTS (SELECT FROM run_dataset WHERE (run_id, output, dataset_id) = (r.id, true, w.id) OFFSET 0)
                    OR w.stands AND NOT EXISTS (SELECT FROM run_dataset WHERE run_id = r.id AND output OFFSET 0))
                  AND {_ENDED}) attempt
            WHERE w.stands OR NOT EXISTS (
                SELECT FROM version WHERE dataset_id = w.id AND created_at > attempt.listed_at AND base_id IS NULL)
        )
        SELECT {RUN}, troubled_id, {run_visible("$2")} AS is_seen
        FROM last, LATERAL (SELECT * FROM run WHERE id = last.run_id OFFSET 0) r
        WHERE r.status = 'ABORTED' ORDER BY r.listed_at, r.id""",
        list(asset_ids),
        patterns,
    )
    return [(record["troubled_id"], to_run(record), record["is_seen"]) for record in records]


async def ways_into_readers(sql: Sql, asset_ids: Collection[int]) -> list[Way]:
    """Fetch what pipelines and object types read as a whole. `ways_into` leaves that out, since they have no rows."""
    records = await sql.fetch(
        f"""WITH step AS (
            SELECT a.id AS reader_id, d.id, d.columns_known FROM asset a, LATERAL (
                SELECT * FROM derivation WHERE (pipeline_id = a.id OR target_id = a.id) AND valid_to = 'infinity') d
            WHERE a.id = ANY ($1) AND a.kind IN ('PIPELINE', 'OBJECT_TYPE')
        ), input AS (
            SELECT step.*, e.source_id FROM step JOIN edge e ON e.derivation_id = step.id AND e.leads_up
        )
        SELECT e.source_id, -reader_id, {KIND} FROM step JOIN column_edge e ON e.derivation_id = step.id
        WHERE e.valid_to = 'infinity'
        UNION SELECT -source_id, -reader_id, CASE WHEN columns_known THEN 'ROWS' ELSE 'UNKNOWN' END FROM input
        UNION SELECT c.id, -reader_id, 'UNKNOWN' FROM input JOIN asset_column c ON c.asset_id = input.source_id
        WHERE NOT columns_known""",
        list(asset_ids),
    )
    return [Way(source, target, WayKind[kind], []) for source, target, kind in records]


async def aggregating(sql: Sql, asset_ids: Collection[int]) -> set[int]:
    """Fetch the columns of these assets that are, or may be, computed from several rows."""
    records = await sql.fetch(
        """WITH step AS (SELECT * FROM derivation WHERE target_id = ANY ($1) AND valid_to = 'infinity')
        SELECT e.target_id FROM step JOIN column_edge e ON e.derivation_id = step.id
        WHERE e.flows && '{AGGREGATION,WINDOW,UNSPECIFIED}' AND e.target_id IS NOT NULL
        UNION SELECT r.target_id FROM step JOIN counted_rows r ON r.derivation_id = step.id""",
        list(asset_ids),
    )
    return {record["target_id"] for record in records}


async def inlined(sql: Sql, dataset_ids: Collection[int]) -> set[int]:
    """Fetch those of the datasets that are dbt's ephemeral models. Events name them, but trace columns past them."""
    records = await sql.fetch(
        """SELECT id FROM asset a WHERE id = ANY ($1) AND EXISTS (
            SELECT FROM edge e, LATERAL (SELECT sql FROM derivation WHERE id = e.derivation_id OFFSET 0) d
            WHERE e.source_id = a.id AND e.valid_to = 'infinity'
              AND d.sql ~* ('__dbt__cte__' || a.last_word || '\\M'))""",
        list(dataset_ids),
    )
    return {record["id"] for record in records}


async def feeding(sql: Sql, checks: Sequence[Check]) -> list[list[tuple[int, int]]]:
    """Fetch, for each check, (asset id, column id) of the columns that it reads and of all that feed those."""
    records = await sql.fetch(
        """WITH RECURSIVE found (place, id) AS (
            SELECT place, read.id FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY n (id, pipeline_id, place),
                LATERAL (SELECT n.id UNION SELECT source_id FROM reference
                         WHERE holder_id = n.pipeline_id AND valid_to = 'infinity') read (id)
            UNION SELECT place, e.source_id FROM found, LATERAL (
                SELECT source_id FROM column_edge WHERE target_id = found.id AND valid_to = 'infinity' OFFSET 0) e)
        SELECT (SELECT asset_id FROM asset_column WHERE id = found.id), id, place FROM found WHERE id IS NOT NULL""",
        [check.column_id for check in checks],
        [check.pipeline_id for check in checks],
    )
    return grouped(records, places(checks), lambda record: (record[0], record[1]))
