"""Storing checks, their results, and the builds that come with them. The caller holds the graph lock."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.trust.checks import Build, CheckResult
from headwater.store.db.database import Sql, Transaction


def same_check(one: str, other: str) -> str:
    """The SQL condition that two rows name the same check."""
    return f"""({one}.asset_id = {other}.asset_id AND {one}.name = {other}.name
        AND folded({one}.column_name) = folded({other}.column_name)
        AND ({one}.variant = {other}.variant OR '' IN ({one}.variant, {other}.variant)))"""


def check_id(row: str, condition: str = "true") -> str:
    """SQL for the id of the stored check `k` that a row names, or null. One of the same variant comes first."""
    return f"""(SELECT id FROM data_check k WHERE {same_check("k", row)} AND {condition}
        ORDER BY k.variant <> {row}.variant, k.retired_at IS NOT NULL, id + 0 LIMIT 1)"""


class ListedCheck(NamedTuple):
    """A check as a report lists it, with ids in place of names."""

    asset_id: int
    name: str
    column_name: str
    variant: str
    kind: str | None
    description: str | None
    origin: str
    pipeline_id: int | None
    mentions: list[int]
    results: Sequence[CheckResult]


async def listed_by(sql: Sql, origins: Collection[str]) -> dict[int, int]:
    """Fetch the dataset of each check that these origins list, by the check's id."""
    records = await sql.fetch(
        "SELECT id, asset_id FROM data_check WHERE origin = ANY ($1) AND retired_at IS NULL", list(origins)
    )
    return {record["id"]: record["asset_id"] for record in records}


async def save(tx: Transaction, checks: Sequence[ListedCheck]) -> set[int]:
    """Store checks that differ in dataset, name, column or variant, add their results, and return their ids."""
    settings = "variant, kind, description, origin, pipeline_id, mentions"
    given, stored = (", ".join(f"{row}.{name}" for name in settings.split(", ")) for row in "nk")
    records = await tx.fetch(
        f"""WITH n AS MATERIALIZED (
            SELECT n.*, {check_id("n", "(k.variant = n.variant OR n.namesakes = 1)")} AS id FROM (
                SELECT *, count(*) OVER (PARTITION BY asset_id, name, folded(column_name)) AS namesakes
                FROM jsonb_to_recordset($1) n (
                    asset_id bigint, name text, column_name text, variant text, kind text, description text,
                    origin text, pipeline_id bigint, mentions bigint[], results jsonb)) n
        ), changed AS (
            UPDATE data_check k SET ({settings}, retired_at) = ({given}, NULL) FROM n
            WHERE k.id = n.id AND (({stored}) IS DISTINCT FROM ({given}) OR k.retired_at IS NOT NULL)
        ), added AS (
            INSERT INTO data_check (asset_id, name, column_name, {settings})
            SELECT asset_id, name, column_name, {settings} FROM n WHERE id IS NULL RETURNING *
        ), saved AS (
            SELECT id, results FROM n WHERE id IS NOT NULL
            UNION ALL SELECT added.id, n.results FROM added JOIN n USING (asset_id, name, column_name, variant)
        ), results AS (
            INSERT INTO check_result SELECT id, at, '', status, failures, message
            FROM saved, jsonb_to_recordset(results) r (at timestamptz, status text, failures bigint, message text)
            ON CONFLICT DO NOTHING
        )
        SELECT id FROM saved""",
        [check._asdict() for check in checks],
    )
    return {record["id"] for record in records}


async def retire(tx: Transaction, ids: Collection[int], at: datetime) -> None:
    """Let these checks count no more, until they are listed again or get a newer result."""
    if ids:
        await tx.execute(
            """UPDATE data_check k
            SET retired_at = greatest($2, (SELECT max(at) FROM check_result WHERE check_id = k.id))
            WHERE id = ANY ($1)""",
            list(ids),
            at,
        )


async def add_builds(tx: Transaction, builds: Sequence[tuple[Build, int, list[int]]]) -> None:
    """Store each (build, pipeline id, dataset ids) as a run that made no versions, unless it is stored already."""
    await tx.execute(
        """WITH n AS (
            SELECT * FROM jsonb_to_recordset($1) n (pipeline_id bigint, run_id text, started_at timestamptz,
                                                    ended_at timestamptz, error text, dataset_ids bigint[])
        ), added AS (
            INSERT INTO run (kind, asset_id, status, started_at, ended_at, error, external_id)
            SELECT 'PIPELINE', pipeline_id, CASE WHEN error IS NULL THEN 'COMMITTED' ELSE 'ABORTED' END,
                started_at, ended_at, error, run_id
            FROM n WHERE NOT EXISTS (
                SELECT FROM run WHERE (asset_id, listed_at, external_id) = (pipeline_id, n.started_at, run_id))
            RETURNING id, asset_id, external_id
        )
        INSERT INTO run_dataset (run_id, dataset_id, output)
        SELECT DISTINCT added.id, unnest(n.dataset_ids), true
        FROM added JOIN n ON (n.pipeline_id, n.run_id) = (added.asset_id, added.external_id)""",
        [
            {"pipeline_id": pipeline_id, "run_id": build.run_id, "dataset_ids": dataset_ids}
            | {"started_at": build.started_at, "ended_at": build.ended_at, "error": build.error}
            for build, pipeline_id, dataset_ids in builds
        ],
    )
