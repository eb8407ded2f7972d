"""Joining two datasets into one, so that one becomes an alias. The caller holds the graph lock.

The table `sighting` holds observations, and the columns `sighted` belong with it.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from headwater.model.catalog.names import AssetName, last_word
from headwater.store.db.batches import unzip
from headwater.store.db.database import Transaction
from headwater.store.trust.check_writes import check_id


class DatasetContents(NamedTuple):
    """What is stored about a dataset, as far as it matters for joining it to another."""

    has_rows: bool
    """Whether it has synced rows, or a sync is writing some."""
    projected: bool
    declared: bool
    """Whether something other than an event gave its columns."""
    used: bool
    """Whether anything refers to it."""


async def contents_of(tx: Transaction, ids: Collection[int]) -> dict[int, DatasetContents]:
    records = await tx.fetch(
        """SELECT a.id, EXISTS (SELECT FROM sync_state WHERE dataset_id = a.id)
                OR EXISTS (SELECT FROM run WHERE asset_id = a.id AND status = 'IN_PROGRESS' AND kind = 'SYNC')
                AS has_rows,
            EXISTS (SELECT FROM projection WHERE dataset_id = a.id) AS projected,
            a.declared_at IS NOT NULL AND a.columns_known AS declared,
            EXISTS (SELECT FROM edge WHERE source_id = a.id) OR EXISTS (SELECT FROM derivation WHERE target_id = a.id)
                OR EXISTS (SELECT FROM asset_column WHERE asset_id = a.id)
                OR EXISTS (SELECT FROM reference WHERE a.id IN (source_asset_id, holder_id))
                OR EXISTS (SELECT FROM sighting WHERE asset_id = a.id) OR EXISTS (SELECT FROM run WHERE asset_id = a.id)
                OR EXISTS (SELECT FROM run_dataset WHERE dataset_id = a.id)
                OR EXISTS (SELECT FROM projection WHERE dataset_id = a.id) AS used
        FROM asset a WHERE a.id = ANY ($1)""",
        list(ids),
    )
    return {
        record["id"]: DatasetContents(
            record["has_rows"], record["projected"], record["declared"], record["used"]
        )
        for record in records
    }


async def first_rename(tx: Transaction, digest: str) -> bool:
    """Record a rename by its digest, and return whether it is new."""
    return bool(await tx.execute("INSERT INTO rename VALUES ($1) ON CONFLICT DO NOTHING", digest))


def _union(column: str) -> str:
    return f"ARRAY(SELECT unnest(k.{column}) UNION SELECT unnest(g.{column}) ORDER BY 1)"


# A marking that was stopped under one name only must not be stopped for what arrives under the other.
_UNMARKED = "ARRAY(SELECT unnest(k.unmarked) INTERSECT SELECT unnest(g.unmarked) ORDER BY 1)"

# In these statements, $1 (`k`, kept) is the dataset that stays and $2 (`g`, gone) the one that becomes its alias.
_MAKE_ALIAS = (
    f"""UPDATE asset k SET description = coalesce(k.description, g.description), tags = {_union("tags")},
        reported_tags = {_union("reported_tags")},
        details = coalesce(g.details || k.details, k.details, g.details),
        dataset_type = coalesce(nullif(k.dataset_type, 'TABLE'), g.dataset_type),
        credential_id = coalesce(k.credential_id, g.credential_id), markings = {_union("markings")},
        unmarked = {_UNMARKED}, columns_known = k.columns_known OR g.columns_known, declared_digest = NULL,
        declared_at = greatest(k.declared_at, g.declared_at),
        dropped_at = CASE WHEN k.dropped_at IS NOT NULL AND g.dropped_at IS NOT NULL
                          THEN greatest(k.dropped_at, g.dropped_at) END
    FROM asset g WHERE k.id = $1 AND g.id = $2""",
    f"""WITH owners AS (UPDATE ownership SET asset_id = $1 WHERE asset_id = $2),
    labels AS (UPDATE column_label SET asset_id = $1 WHERE asset_id = $2),
    twice AS (
        SELECT g.id AS gone, {check_id("g")} AS kept
        FROM (SELECT id, $1::bigint AS asset_id, name, column_name, variant FROM data_check WHERE asset_id = $2) g
    ), results AS (
        INSERT INTO check_result SELECT kept, at, reporter, status, failures, message
        FROM twice JOIN check_result ON check_id = gone WHERE kept IS NOT NULL ON CONFLICT DO NOTHING
    ), doubles AS (DELETE FROM data_check USING twice WHERE id = gone AND kept IS NOT NULL)
    UPDATE data_check SET asset_id = $1 FROM twice WHERE id = gone AND kept IS NULL""",
    """UPDATE asset SET merged_into = $1, credential_id = NULL, tags = '{}', markings = '{}', description = NULL,
        dropped_at = NULL, reported_tags = '{}'
    WHERE id = $2 OR merged_into = $2""",
)
_MOVE_REFERENCES = (
    """UPDATE derivation SET mentions = array_replace(mentions, $2, $1)
    WHERE $2 = ANY (mentions) AND md5(origin) = ANY (ARRAY(
        SELECT md5(origin) FROM derivation
        WHERE target_id = $2 OR id = ANY (ARRAY(SELECT derivation_id FROM edge WHERE source_id = $2))))""",
    """UPDATE column_edge SET source_asset_id = CASE source_asset_id WHEN $2 THEN $1 ELSE source_asset_id END,
        target_asset_id = CASE target_asset_id WHEN $2 THEN $1 ELSE target_asset_id END
    WHERE $2::bigint IN (source_asset_id, target_asset_id) AND derivation_id = ANY (ARRAY(
        SELECT derivation_id FROM edge WHERE source_id = $2 OR target_id = $2))""",
    """DELETE FROM edge g WHERE g.source_id = $2 AND EXISTS (
        SELECT FROM edge k WHERE (k.source_id, k.target_id, k.derivation_id) = ($1, g.target_id, g.derivation_id))""",
    "UPDATE counted_rows SET source_asset_id = $1 WHERE source_asset_id = $2",
    "UPDATE edge SET source_id = $1 WHERE source_id = $2",
    "UPDATE edge SET target_id = $1 WHERE target_id = $2",
    "UPDATE derivation SET target_id = $1 WHERE target_id = $2",
    "UPDATE reference SET holder_id = $1 WHERE holder_id = $2",
    "UPDATE reference SET source_asset_id = $1 WHERE source_asset_id = $2",
    "UPDATE sighting SET asset_id = $1 WHERE asset_id = $2",
    "UPDATE projection SET dataset_id = $1 WHERE dataset_id = $2",
    "UPDATE script SET depends_on = array_replace(depends_on, $2, $1) WHERE depends_on && ARRAY[$2::bigint]",
    "UPDATE run SET asset_id = $1 WHERE asset_id = $2",
    # A run that used both names used one dataset, and made one version of it.
    """WITH twice AS (
        DELETE FROM run_dataset g WHERE g.dataset_id = $2 AND EXISTS (
            SELECT FROM run_dataset k WHERE (k.run_id, k.output, k.dataset_id) = (g.run_id, g.output, $1))
        RETURNING g.*
    )
    UPDATE run_dataset k SET at = greatest(k.at, g.at), sighted = greatest(k.sighted, g.sighted),
        external_id = greatest(k.external_id COLLATE "C", g.external_id),
        version_id = coalesce(k.version_id, g.version_id)
    FROM twice g WHERE (k.run_id, k.output, k.dataset_id) = (g.run_id, g.output, $1)""",
    """WITH twice AS (
        DELETE FROM version g WHERE g.dataset_id = $2
          AND EXISTS (SELECT FROM version k WHERE k.run_id = g.run_id AND k.dataset_id = $1) RETURNING g.*
    )
    UPDATE version k SET created_at = least(k.created_at, g.created_at), row_count = greatest(k.row_count, g.row_count),
        rows_written = greatest(k.rows_written, g.rows_written),
        external_id = greatest(k.external_id COLLATE "C", g.external_id)
    FROM twice g WHERE k.run_id = g.run_id AND k.dataset_id = $1""",
    "UPDATE run_dataset SET dataset_id = $1 WHERE dataset_id = $2",
    """WITH moved AS (DELETE FROM indirect_read WHERE dataset_id = $2 RETURNING run_id, at)
    INSERT INTO indirect_read SELECT run_id, $1, at FROM moved ON CONFLICT DO NOTHING""",
    """UPDATE version SET dataset_id = $1,
        number = number + (SELECT coalesce(max(number), 0) FROM version WHERE dataset_id = $1)
    WHERE dataset_id = $2""",
)


async def point(tx: Transaction, kept: int, gone: int) -> None:
    """Make `gone` an alias of `kept`. That is all it takes while nothing refers to `gone`."""
    for statement in _MAKE_ALIAS:
        await tx.execute(statement, kept, gone)


async def move(tx: Transaction, kept: int, gone: int, same_columns: Sequence[tuple[int, int]]) -> None:
    """Make `gone` an alias of `kept`, and move all that it has to `kept`.

    `same_columns` pairs each column of `kept` with the column of `gone` that has the same name.
    """
    await tx.execute(
        f"""WITH pair AS (SELECT * FROM unnest($3::bigint[], $4::bigint[]) p (kept, gone)),
        joined AS (
            UPDATE asset_column k SET data_type = coalesce(k.data_type, g.data_type),
                position = coalesce(k.position, g.position), sighted = k.sighted AND g.sighted,
                past = k.past + g.past + tstzmultirange(tstzrange(k.added_at, coalesce(k.dropped_at, k.added_at)),
                                                        tstzrange(g.added_at, coalesce(g.dropped_at, g.added_at))),
                added_at = CASE WHEN k.dropped_at IS NULL AND g.dropped_at IS NULL THEN least(k.added_at, g.added_at)
                                WHEN g.dropped_at IS NULL THEN g.added_at ELSE k.added_at END,
                dropped_at = CASE WHEN g.dropped_at IS NOT NULL THEN k.dropped_at END,
                own_markings = {_union("own_markings")}, markings = {_union("markings")}, unmarked = {_UNMARKED},
                tag_markings = {_union("tag_markings")}
            FROM pair JOIN asset_column g ON g.id = pair.gone WHERE k.id = pair.kept
        ), aliased AS (
            UPDATE asset_column c SET merged_into = pair.kept, dropped_at = coalesce(dropped_at, added_at),
                markings = '{{}}', own_markings = '{{}}', tag_markings = '{{}}'
            FROM pair WHERE pair.gone = coalesce(c.merged_into, c.id)
              AND c.asset_id = ANY (ARRAY(SELECT id FROM asset WHERE id = $2 OR merged_into = $2))
        ), types AS (
            UPDATE column_type SET column_id = pair.kept FROM pair
            WHERE column_id = pair.gone AND NOT EXISTS (SELECT FROM column_type WHERE column_id = pair.kept)
        ), named AS (
            UPDATE reference SET source_id = pair.kept FROM pair WHERE source_id = pair.gone
        ), former AS (
            INSERT INTO former_column_name
            SELECT pair.kept, $1, name, renamed_at, last_version_id
            FROM pair JOIN former_column_name ON column_id = pair.gone ON CONFLICT DO NOTHING
        ), former_moved AS (
            UPDATE former_column_name SET dataset_id = $1 WHERE dataset_id = $2 AND column_id <> ALL ($4)
        ), counted AS (
            UPDATE counted_rows SET target_id = pair.kept FROM pair WHERE target_id = pair.gone
        ), constants AS (
            UPDATE constant_column SET target_id = pair.kept FROM pair WHERE target_id = pair.gone
        ), edges AS (
            UPDATE column_edge e SET source_id = coalesce((SELECT kept FROM pair WHERE gone = source_id), source_id),
                target_id = coalesce((SELECT kept FROM pair WHERE gone = target_id), target_id)
            WHERE source_id = ANY ($4) OR target_id = ANY ($4)
        )
        UPDATE asset_column SET asset_id = $1 WHERE asset_id = $2::bigint AND id <> ALL ($4)""",
        kept,
        gone,
        *unzip(same_columns, 2),
    )
    for statement in (*_MAKE_ALIAS, *_MOVE_REFERENCES):
        await tx.execute(statement, kept, gone)


async def name_ranks(tx: Transaction, ids: Collection[int]) -> dict[int, str]:
    records = await tx.fetch("SELECT id, name_rank FROM asset WHERE id = ANY ($1)", list(ids))
    return {record["id"]: record["name_rank"] for record in records}


async def go_by(tx: Transaction, asset_id: int, current: AssetName, name: AssetName, rank: str) -> None:
    """Make `name` the dataset's own name, with this rank.

    The dataset swaps names with its alias, so that nothing that refers to it has to move.
    """
    rename = "UPDATE asset SET (kind, namespace, name, last_word) = ($2, $3, $4, $5) WHERE id = $1"
    if name != current:
        alias_id = await tx.value(
            "UPDATE asset SET kind = '' WHERE (kind, namespace, name) = ($1, $2, $3) RETURNING id",
            *(name.kind, name.namespace, name.name),
        )
        for row, new in ((asset_id, name), (alias_id, current)):
            await tx.execute(rename, row, new.kind, new.namespace, new.name, last_word(new.name))
    await tx.execute("UPDATE asset SET name_rank = $2 WHERE id = $1", asset_id, rank)
