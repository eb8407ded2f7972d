"""Undoing an alias: making some of a dataset's names a dataset of their own. The caller holds the graph lock."""

from collections.abc import Collection, Sequence
from itertools import product

from headwater.model.catalog.labels import LabelSource
from headwater.model.catalog.names import AssetName, dataset_name, last_word
from headwater.model.lineage.reports import Problem
from headwater.store.db.batches import unzip
from headwater.store.db.database import Sql, Transaction


def _dataset_of(namespace: str, name: str) -> str:
    return f"""(SELECT coalesce(merged_into, id) FROM asset
        WHERE (kind, namespace, name) = ('DATASET', {namespace}, {name}))"""


async def names_of(sql: Sql, dataset_id: int) -> dict[AssetName, int]:
    """Return all of a dataset's names, each with the id of the row that holds it. Its own name comes first."""
    records = await sql.fetch(
        "SELECT namespace, name, id FROM asset WHERE id = $1 OR merged_into = $1 ORDER BY id <> $1, id",
        dataset_id,
    )
    return {dataset_name(record["name"], record["namespace"]): record["id"] for record in records}


async def add(tx: Transaction, names: Collection[AssetName], others: Collection[AssetName]) -> None:
    """Record that none of `names` is the same dataset as any of `others`."""
    pairs = [*product(names, others), *product(others, names)]
    await tx.execute(
        "INSERT INTO separated_name SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[])",
        *unzip([(one.namespace, one.name, other.namespace, other.name) for one, other in pairs], 4),
    )


async def keep_apart(sql: Sql, name: AssetName, other: AssetName) -> bool:
    """Return whether joining the datasets of these names would join two names that were separated."""
    own, others = _dataset_of("$1", "$2"), _dataset_of("$3", "$4")
    return bool(
        await sql.fetch(
            f"""SELECT FROM separated_name s WHERE {own} <> {others}
              AND {_dataset_of("s.namespace", "s.name")} = {own}
              AND {_dataset_of("s.other_namespace", "s.other_name")} = {others} LIMIT 1""",
            *(name.namespace, name.name, other.namespace, other.name),
        )
    )


async def release(tx: Transaction, kept: int, row_ids: Sequence[int]) -> None:
    """Make these aliases of `kept` one empty dataset, whose id is the first of `row_ids`.

    What was retracted from `kept` stays retracted from both. Both get the owners and column labels that imports
    gave, until those run again: which name they used is not stored.
    """
    await tx.execute(
        f"""WITH freed AS (
            UPDATE asset SET merged_into = nullif($2, id), name_rank = '', columns_known = false, declared_at = NULL,
                declared_digest = NULL, dataset_type = 'TABLE', details = NULL, unmarked = '{{}}', row_count = NULL
            WHERE id = ANY ($3)
        ), columns AS (
            UPDATE asset_column SET merged_into = NULL, sighted = true, past = '{{}}', dropped_at = added_at,
                data_type = NULL, position = NULL, unmarked = '{{}}', lapsed_markings = NULL
            WHERE asset_id = $2
        ), owners AS (
            INSERT INTO ownership SELECT $2, source, origin, name, email FROM ownership
            WHERE asset_id = $1 AND source = {LabelSource.REPORT}
        ), labels AS (
            INSERT INTO column_label (asset_id, source, origin, column_name, description, tags, meta)
            SELECT $2, source, origin, column_name, description, tags, meta FROM column_label
            WHERE asset_id = $1 AND source = {LabelSource.REPORT}
        )
        INSERT INTO sighting (asset_id, at, pipeline_id, rank, topic, reporter)
        SELECT $2, at, pipeline_id, rank, topic, reporter FROM sighting WHERE asset_id = $1 AND reporter = ''""",
        *(kept, row_ids[0], row_ids),
    )


async def share_imported(
    tx: Transaction, kept: int, freed: int, names: Collection[AssetName], problem: Problem
) -> set[int]:
    """Give `freed` the imported edges of `kept` that may have used one of its `names`, and return their targets.

    Which name they used is not stored. So their columns become unknown, their next import replaces them, and their
    scripts count as depending on `kept`.
    """
    ids: list[int] = await tx.value(
        """WITH doubted AS (
            UPDATE derivation d SET columns_known = false, digest = '', mentions = mentions || $2::bigint,
                problems = CASE WHEN problems @> $4 THEN problems ELSE problems || $4 END
            WHERE id = ANY (ARRAY(SELECT derivation_id FROM edge WHERE source_id = $1 OR target_id = $1))
              AND valid_to = 'infinity' AND sighted IS NULL AND capture NOT IN ('MANUAL', 'SYNC', 'PROJECTION')
              AND (sql IS NULL OR EXISTS (SELECT FROM unnest($3::text[]) word WHERE strpos(lower(sql), word) > 0))
            RETURNING id, origin
        ), scripts AS (
            UPDATE script SET depends_on = depends_on || $1::bigint
            WHERE origin IN (SELECT origin FROM doubted) AND $1 <> ALL (depends_on)
        )
        SELECT ARRAY(SELECT id FROM doubted)""",
        *(kept, freed, [last_word(name.name) for name in names], [problem]),
    )
    await tx.execute(
        """INSERT INTO edge (derivation_id, source_id, target_id, leads_up, leads_down, valid_from)
        SELECT derivation_id, $2, target_id, leads_up, leads_down, valid_from FROM edge
        WHERE derivation_id = ANY ($3) AND source_id = $1""",
        *(kept, freed, ids),
    )
    records = await tx.fetch(
        """WITH twin AS MATERIALIZED (
            SELECT d, d.id AS old_id, nextval(pg_get_serial_sequence('derivation', 'id')) AS id
            FROM derivation d WHERE id = ANY ($3) AND target_id = $1
        ), copied AS (
            INSERT INTO derivation SELECT copy.* FROM twin,
                jsonb_populate_record(twin.d, jsonb_build_object('id', twin.id, 'target_id', $2::bigint)) copy
        ), edges AS (
            INSERT INTO edge (derivation_id, source_id, target_id, leads_up, leads_down, valid_from)
            SELECT twin.id, source_id, CASE target_id WHEN $1 THEN $2 ELSE target_id END, leads_up, leads_down,
                valid_from
            FROM twin JOIN edge ON derivation_id = twin.old_id
        )
        SELECT target_id FROM derivation WHERE id = ANY ($3)""",
        *(kept, freed, ids),
    )
    return {record["target_id"] for record in records}


async def ruled_out(sql: Sql, dataset_ids: Collection[int], problem: Problem) -> list[int]:
    """Return the derivations from `share_imported` whose origin has since been found to write another of the parts."""
    records = await sql.fetch(
        """SELECT id FROM derivation d WHERE target_id = ANY ($1) AND valid_to = 'infinity' AND problems @> $2
          AND EXISTS (SELECT FROM derivation WHERE target_id = ANY ($1) AND valid_to = 'infinity' AND NOT problems @> $2
              AND (capture, origin) = (d.capture, d.origin) AND pipeline_id IS NOT DISTINCT FROM d.pipeline_id)""",
        list(dataset_ids),
        [problem],
    )
    return [record["id"] for record in records]


async def delete_if_unused(tx: Transaction, dataset_id: int) -> None:
    """Delete a dataset that `release` made, if it has no other name and nothing refers to it."""
    if await tx.value(
        """SELECT EXISTS (SELECT FROM edge WHERE source_id = $1) OR EXISTS (SELECT FROM asset WHERE merged_into = $1)
            OR EXISTS (SELECT FROM derivation WHERE target_id = $1) OR EXISTS (SELECT FROM sighting WHERE asset_id = $1)
            OR EXISTS (SELECT FROM reference WHERE $1 IN (source_asset_id, holder_id))
            OR EXISTS (SELECT FROM run_dataset WHERE dataset_id = $1)
            OR EXISTS (SELECT FROM asset WHERE id = $1 AND declared_at IS NOT NULL)""",
        dataset_id,
    ):
        return
    await tx.execute(
        """WITH former AS (DELETE FROM former_column_name WHERE dataset_id = $1),
        columns AS (DELETE FROM asset_column WHERE asset_id = $1)
        DELETE FROM asset WHERE id = $1""",
        dataset_id,
    )
