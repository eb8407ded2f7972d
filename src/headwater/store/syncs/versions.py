"""Dataset versions, and which derivations and inputs made each."""

from collections.abc import Collection, Sequence
from datetime import datetime

from headwater.model.lineage.reports import SchemaField
from headwater.model.paging import Count, Page, Window
from headwater.model.records import PRESENT, Version
from headwater.store.db.batches import counted, grouped, paged, places, single, unzip
from headwater.store.db.database import Record, Sql, Transaction
from headwater.store.lineage import citations

# No version is known before the first, so that one is taken to have the rows that its run wrote.
VERSION = """v.id, v.dataset_id, v.number, v.external_id, v.created_at, v.row_count, v.run_id,
    v.base_id, v.schema, v.rows_written"""

# When the rows of the version `v` were last made or confirmed. A revert only copies them.
MADE_AT = """coalesce((SELECT at FROM confirmation WHERE version_id = v.id),
    (SELECT rows_made_at FROM synced_version WHERE version_id = v.id), v.created_at)"""

_PAST_LAST = 2**62


def to_version(r: Record) -> Version:
    # By position, for speed: walks read versions by the thousand.
    return Version(
        r[0],
        r[1],
        r[2],
        r[3],
        r[4],
        r[5],
        r[6],
        r[7],
        tuple(SchemaField(*field) for field in r[8]),
        r[9],
    )


async def by_ids(sql: Sql, ids: Sequence[int]) -> list[Version | None]:
    records = await sql.fetch(f"SELECT {VERSION}, v.id FROM version v WHERE v.id = ANY ($1)", ids)
    return single(records, ids, to_version)


async def by_numbers(sql: Sql, keys: Sequence[tuple[int, int | None]]) -> list[Version | None]:
    """The version for each (dataset id, number). Where the number is None, the dataset's latest."""
    records = await sql.fetch(
        f"""SELECT {VERSION}, n.place FROM unnest($1::bigint[], $2::int[]) WITH ORDINALITY n (id, number, place),
        LATERAL (SELECT * FROM version WHERE dataset_id = n.id
                 AND number BETWEEN coalesce(n.number, 1) AND coalesce(n.number, 2147483647)
                 ORDER BY number DESC LIMIT 1) v""",
        *unzip(keys, 2),
    )
    return single(records, places(keys), to_version)


async def latest_at(sql: Sql, dataset_ids: Sequence[int], at: datetime) -> list[Version | None]:
    """Each dataset's latest version that was committed by a time."""
    records = await sql.fetch(
        f"""SELECT {VERSION}, p.id FROM unnest($1::bigint[]) p (id), LATERAL (
            SELECT * FROM version WHERE dataset_id = p.id AND created_at <= $2
            ORDER BY created_at DESC, number DESC LIMIT 1) v""",
        dataset_ids,
        at,
    )
    return single(records, dataset_ids, to_version)


async def page(sql: Sql, dataset_ids: Sequence[int], window: Window) -> list[Page[Version]]:
    records = await sql.fetch(
        f"""SELECT {VERSION}, p.id FROM unnest($1::bigint[]) p (id), LATERAL (
            SELECT * FROM version WHERE dataset_id = p.id AND number < $2::bigint ORDER BY number DESC LIMIT $3) v""",
        dataset_ids,
        *(window.after or (_PAST_LAST,)),
        window.first + 1,
    )
    return paged(records, dataset_ids, to_version, window)


async def count(sql: Sql, dataset_ids: Sequence[int]) -> list[Count]:
    records = await sql.fetch(
        "SELECT count(*), 0, dataset_id FROM version WHERE dataset_id = ANY ($1) GROUP BY dataset_id",
        dataset_ids,
    )
    return counted(records, dataset_ids)


async def inputs(sql: Sql, ids: Sequence[int]) -> list[list[tuple[Version, bool]]]:
    """Each version's inputs, and whether they were inferred."""
    records = await sql.fetch(
        f"""SELECT {VERSION}, i.inferred, i.version_id FROM version_input i JOIN version v ON v.id = i.input_id
        WHERE i.version_id = ANY ($1) ORDER BY v.id""",
        ids,
    )
    return grouped(records, ids, lambda record: (to_version(record), record["inferred"]))


async def walk(sql: Sql, ids: Sequence[int], depth: int, limit: int) -> list[list[tuple[int, Version]]]:
    """The versions upstream of each version, as (depth, version), nearest first.

    The start is left out. A walk that was cut off has one version too many.
    """
    records = await sql.fetch(
        f"""SELECT {VERSION}, w.depth, p.id FROM unnest($1::bigint[]) p (id), walk('VERSION', p.id, $2, $3, $4) w,
        LATERAL (SELECT * FROM version WHERE id = ANY (w.ids) ORDER BY id) v""",
        *(ids, depth, limit, PRESENT),
    )
    return grouped(records, ids, lambda record: (record["depth"], to_version(record)))


async def reserve_id(tx: Transaction) -> int:
    """Take the id for a version that is not stored yet."""
    version_id: int = await tx.value("SELECT nextval(pg_get_serial_sequence('version', 'id'))")
    return version_id


async def add_synced(
    tx: Transaction,
    version_id: int,
    dataset_id: int,
    *,
    base_id: int,
    run_id: int,
    row_count: int,
    schema: Sequence[SchemaField],
    at: datetime,
) -> None:
    """Store the next version of a dataset. The caller holds the graph lock."""
    await tx.execute(
        """WITH fresh AS (UPDATE asset SET row_count = $5, last_sync_at = $7 WHERE id = $2)
        INSERT INTO version (id, dataset_id, number, base_id, run_id, row_count, schema, created_at)
        SELECT $1, $2, coalesce(max(number), 0) + 1, $3, $4, $5, $6, $7 FROM version WHERE dataset_id = $2""",
        *(version_id, dataset_id, base_id, run_id, row_count),
        [(field.name, field.data_type) for field in schema],
        at,
    )
    await pin(tx, [(version_id, dataset_id)])


def _steps(condition: str) -> str:
    """Return SQL for `step`: today's derivations into the versions $1 of the datasets $2, with what each reads.

    It looks through datasets that have no versions, such as views. `condition` is on the derivation `d`.
    """
    return f"""WITH RECURSIVE step (version_id, derivation_id, source_id) AS (
        SELECT version_id, NULL::bigint, dataset_id FROM unnest($1::bigint[], $2::bigint[]) s (version_id, dataset_id)
        UNION
        SELECT step.version_id, next.* FROM step, LATERAL (
            SELECT d.id, e.source_id FROM derivation d
            LEFT JOIN edge e ON e.derivation_id = d.id AND e.leads_up AND e.leads_down
            WHERE d.target_id = step.source_id AND d.valid_to = 'infinity' AND d.capture <> 'SYNC' AND {condition}
            OFFSET 0) next
        WHERE step.derivation_id IS NULL
           OR NOT EXISTS (SELECT FROM version WHERE dataset_id = step.source_id OFFSET 0))"""


# The version of each dataset that `step` reads: the one that the last run to write the dataset read, or else the
# latest. With $3, the latest when the reader was made or confirmed comes first.
_STEP_INPUTS = f"""SELECT v.id AS version_id, coalesce(reported.version_id, earlier.id, latest.id) AS input_id,
        reported.version_id IS NULL AS inferred
    FROM (SELECT DISTINCT version_id, source_id FROM step WHERE derivation_id IS NOT NULL) s
    JOIN version v ON v.id = s.version_id
    CROSS JOIN LATERAL (
        SELECT id FROM version WHERE dataset_id = s.source_id
          AND (dataset_id <> v.dataset_id OR number < v.number) ORDER BY number DESC LIMIT 1) latest
    LEFT JOIN LATERAL (
        SELECT id FROM version WHERE $3 AND dataset_id = s.source_id
          AND created_at < {MADE_AT}
          AND (dataset_id <> v.dataset_id OR number < v.number) ORDER BY number DESC LIMIT 1) earlier ON true
    LEFT JOIN run_dataset reported ON NOT reported.output AND reported.dataset_id = s.source_id
        AND reported.run_id = (SELECT run.id FROM version w JOIN run ON run.id = w.run_id
                               WHERE w.dataset_id = v.dataset_id AND run.kind = 'PIPELINE'
                               ORDER BY w.number DESC LIMIT 1)"""

_NOT_REPLACING_A_PIN = """NOT EXISTS (
    SELECT FROM version_derivation pin JOIN derivation old ON old.id = pin.derivation_id
    WHERE pin.version_id = step.version_id AND old.target_id = d.target_id AND old.valid_to <> 'infinity')"""


async def pin(tx: Transaction, starts: Sequence[tuple[int, int]], *, late: bool = False) -> None:
    """For each (version, dataset), record today's lineage of the dataset as what made the version.

    It looks through datasets that have no versions, such as views. An input's version is the one that the
    last run to write the dataset read, or else its latest. What a version has recorded already stays.
    Where the lineage comes `late`, that is the latest which the input had at the time, if it had any.
    """
    await tx.execute(
        f"""{_steps(_NOT_REPLACING_A_PIN)}, pinned AS (
            INSERT INTO version_derivation SELECT DISTINCT version_id, derivation_id FROM step
            WHERE derivation_id IS NOT NULL ON CONFLICT DO NOTHING
        )
        INSERT INTO version_input {_STEP_INPUTS}
        WHERE NOT EXISTS (SELECT FROM version_input i JOIN version w ON w.id = i.input_id
                          WHERE i.version_id = v.id AND w.dataset_id = s.source_id)
        ON CONFLICT DO NOTHING""",
        *unzip(starts, 2),
        late,
    )


async def would_pin(tx: Transaction, version: Version) -> tuple[list[int], list[int]]:
    """The ids of the derivations and of the inputs that the version would cite if it were made now, in order."""
    (record,) = await tx.fetch(
        f"""{_steps("true")}
        SELECT ARRAY(SELECT DISTINCT derivation_id FROM step WHERE derivation_id IS NOT NULL ORDER BY 1),
            ARRAY(SELECT DISTINCT input_id FROM ({_STEP_INPUTS}) i ORDER BY 1)""",
        *([version.id], [version.dataset_id], False),
    )
    return record[0], record[1]


async def learn_lineage(
    tx: Transaction, opened: Collection[int], replaced: Sequence[tuple[int, int]]
) -> None:
    """Give versions the lineage that was always theirs, but has only now become known.

    That is the first lineage ever reported for a dataset, and a better analysis of the very same SQL.
    `replaced` holds (old, new) derivations. What the versions cited until now is kept.
    """
    records = await tx.fetch(
        f"""WITH reread AS (
            UPDATE version_derivation pin SET derivation_id = new.id
            FROM unnest($2::bigint[], $3::bigint[]) pair (old_id, new_id)
            JOIN derivation old ON old.id = pair.old_id JOIN derivation new ON new.id = pair.new_id
            WHERE pin.derivation_id = old.id AND NOT old.columns_known AND old.sql = new.sql
            RETURNING pin.version_id, new.target_id
        ), first AS (
            SELECT DISTINCT d.target_id FROM derivation d WHERE d.id = ANY ($1) AND d.capture <> 'SYNC'
              AND NOT EXISTS (SELECT FROM derivation old WHERE old.target_id = d.target_id
                              AND old.capture <> 'SYNC' AND old.valid_from < d.valid_from OFFSET 0)
        ), learning AS (
            SELECT * FROM reread
            UNION SELECT v.id, v.dataset_id FROM first JOIN version v ON v.dataset_id = first.target_id
            WHERE v.base_id = (SELECT w.base_id FROM sync_state s JOIN version w ON w.id = s.version_id
                               WHERE s.dataset_id = first.target_id)
            UNION SELECT pin.version_id, first.target_id FROM first JOIN edge e ON e.source_id = first.target_id
            JOIN version_derivation pin ON pin.derivation_id = e.derivation_id
            JOIN sync_state s ON s.dataset_id = (SELECT dataset_id FROM version WHERE id = pin.version_id)
            WHERE (SELECT base_id FROM version WHERE id = pin.version_id)
                = (SELECT base_id FROM version WHERE id = s.version_id)
              AND NOT EXISTS (SELECT FROM version WHERE dataset_id = first.target_id)
        ), kept AS ({citations.keep_former("SELECT DISTINCT version_id FROM learning", "clock_timestamp()")})
        SELECT * FROM learning""",
        list(opened),
        *unzip(replaced, 2),
    )
    if records:
        await pin(tx, [(version_id, dataset_id) for version_id, dataset_id in records], late=True)


async def delete_all(tx: Transaction, dataset_id: int) -> None:
    """Delete a dataset's versions, with their rows and the dataset's finished syncs."""
    await tx.execute(
        """WITH versions AS (DELETE FROM version WHERE dataset_id = $1 RETURNING id),
        cleared AS (UPDATE asset SET row_count = NULL, last_sync_at = NULL WHERE id = $1)
        DELETE FROM dataset_row WHERE version_id IN (SELECT id FROM versions)""",
        dataset_id,
    )
    await tx.execute("DELETE FROM run WHERE asset_id = $1 AND status <> 'IN_PROGRESS'", dataset_id)
