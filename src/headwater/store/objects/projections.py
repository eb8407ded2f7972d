"""Turning a dataset's rows into objects, links and telemetry, a whole set at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import asyncpg

from headwater.model.objects.ontology import LinkType, Projection, ProjectionRole
from headwater.model.syncs.tables import PropertyType
from headwater.store.db.database import Transaction
from headwater.store.objects.keys import key_sql


@dataclass(frozen=True, slots=True)
class ProjectionPass:
    """One run of a projection over the rows that some versions wrote."""

    projection: Projection
    key_type: PropertyType
    run_id: int
    version_ids: Sequence[int]
    whole: bool
    """Whether these are all the dataset's rows, so that all that the projection made before is removed.

    Otherwise only what came from the rows that they replaced is removed.
    """
    snapshot_id: int | None = None
    """The snapshot whose order and lines the rows have, if it may have carried some of them over."""

    @property
    def key(self) -> str:
        """The SQL for the object key of the row `r`."""
        return key_sql("$2", len(self.projection.key_columns), self.key_type)

    @property
    def arguments(self) -> tuple[object, ...]:
        """The values of $1 and $2 in `key` and `keyed`."""
        return self.version_ids, self.projection.key_columns

    def keyed(self, *, replaced: bool = False) -> str:
        """A subquery `r` of the pass's rows, or of those that they replaced, each with its `object_key`.

        Its parameters are `arguments`. `ORDER BY written_in, position` gives the dataset's order.
        """
        rows = "replaced_in = ANY ($1)" if replaced else "version_id = ANY ($1) AND replaced_in IS NULL"
        placed = "version_id AS written_in, index AS position, line"
        if self.snapshot_id is not None and not replaced:
            position = f"index_in_snapshot({self.snapshot_id:d}, number)"
            placed = f"""greatest(version_id, {self.snapshot_id:d}) AS written_in,
                coalesce({position}, index) AS position,
                coalesce(line_in_snapshot({self.snapshot_id:d}, {position}), line) AS line"""
        return f"(SELECT version_id, index, data, {placed}, {self.key} AS object_key FROM dataset_row r WHERE {rows}) r"


@dataclass(frozen=True, slots=True)
class KeyConflict:
    """A key that occurs more often than it may, and the line of a row that has it."""

    key: str
    line: int


async def save_base(tx: Transaction, run: ProjectionPass, base_id: int) -> None:
    """Record that a run stands for all rows of its version, also for those that it had no need to touch."""
    await tx.execute("INSERT INTO applied_base VALUES ($1, $2, $3)", run.projection.id, run.run_id, base_id)


async def count_keyed(tx: Transaction, run: ProjectionPass) -> int:
    """Count the pass's rows whose key is not blank."""
    count: int = await tx.value(f"SELECT count(object_key) FROM {run.keyed()}", *run.arguments)
    return count


async def project_rows(tx: Transaction, run: ProjectionPass) -> int | KeyConflict:
    """Record which row belongs to each object key. Returns the number of rows, or a conflict if a key repeats."""
    projection = run.projection
    if run.whole:
        await tx.execute("DELETE FROM projected_row WHERE projection_id = $1", projection.id)
    else:
        await tx.execute(
            f"""DELETE FROM projected_row WHERE projection_id = $3
            AND key = ANY (ARRAY(SELECT object_key FROM {run.keyed(replaced=True)}))""",
            *run.arguments,
            projection.id,
        )
    try:
        async with tx.savepoint():
            return await tx.execute(
                f"""INSERT INTO projected_row (projection_id, run_id, version_id, row_index, key)
                SELECT $3, $4, * FROM (SELECT version_id, index, object_key FROM {run.keyed()} OFFSET 0) r
                WHERE object_key IS NOT NULL""",
                *run.arguments,
                projection.id,
                run.run_id,
            )
    except asyncpg.UniqueViolationError:
        records = await tx.fetch(
            f"""SELECT object_key, line FROM (
                SELECT object_key, line, row_number() OVER (PARTITION BY object_key ORDER BY written_in, position)
                FROM {run.keyed()} WHERE object_key IS NOT NULL) r
            WHERE row_number > 1
               OR EXISTS (SELECT FROM projected_row WHERE projection_id = $3 AND key = object_key OFFSET 0)
            ORDER BY line LIMIT 1""",
            *run.arguments,
            projection.id,
        )
        return KeyConflict(*records[0])


async def add_objects(tx: Transaction, run: ProjectionPass, *, all_new: bool) -> None:
    """Add an object for each key of a backing projection that has never had one, in the order of the rows."""
    await tx.execute(
        f"""WITH added AS (
            INSERT INTO object (type_id, key, present)
            SELECT $3, object_key, true FROM (SELECT object_key FROM {run.keyed()} ORDER BY written_in, position) r
            WHERE object_key IS NOT NULL AND ($4 OR NOT EXISTS (
                SELECT FROM object WHERE type_id = $3 AND key = object_key OFFSET 0))
            RETURNING 1)
        UPDATE object_type SET object_count = object_count + (SELECT count(*) FROM added) WHERE id = $3""",
        *run.arguments,
        run.projection.type_id,
        all_new,
    )


async def has_no_objects(tx: Transaction, type_id: int) -> bool:
    """Whether the type has never had an object."""
    return await tx.value("SELECT key FROM object WHERE type_id = $1 ORDER BY key LIMIT 1", type_id) is None


async def touched_keys(tx: Transaction, run: ProjectionPass) -> list[str]:
    """The object keys of the pass's rows, and of the rows that they replaced."""
    records = await tx.fetch(
        f"""SELECT object_key FROM {run.keyed()} WHERE object_key IS NOT NULL
        UNION SELECT object_key FROM {run.keyed(replaced=True)} WHERE object_key IS NOT NULL""",
        *run.arguments,
    )
    return [record["object_key"] for record in records]


async def project_links(tx: Transaction, run: ProjectionPass, link_type: LinkType) -> KeyConflict | None:
    """Store the links in the pass's rows. Returns a conflict if an object gets two where the cardinality allows one."""
    marks = run.projection.spelling(link_type.columns[0]).missing
    target = key_sql("$4", len(link_type.columns), link_type.target_key_type, marks)
    arguments = (*run.arguments, link_type.id, link_type.columns)
    if run.whole:
        await clear_links(tx, link_type.id)
    else:
        await tx.execute(
            f"""DELETE FROM projected_link WHERE ctid = ANY (ARRAY(
                SELECT l.ctid FROM {run.keyed(replaced=True)}, LATERAL (
                    SELECT ctid FROM projected_link WHERE source_key = object_key AND link_type_id = $3
                    AND version_id = r.version_id AND row_index = r.index OFFSET 0) l))""",
            *arguments[:3],
        )
    pairs = (
        f"(SELECT version_id, index, line, object_key, {target} AS other_key FROM {run.keyed()} OFFSET 0) r"
    )
    await tx.execute(
        f"""INSERT INTO projected_link (link_type_id, run_id, version_id, row_index, source_key, target_key)
        SELECT $3, $5, version_id, index, object_key, other_key FROM {pairs}
        WHERE object_key IS NOT NULL AND other_key IS NOT NULL""",
        *arguments,
        run.run_id,
    )
    rivals = []
    # Other projections have one row for a key, so they cannot give it two targets.
    if link_type.cardinality.one_target and run.projection.role is ProjectionRole.LINK:
        rivals.append(("object_key", "source_key = object_key AND target_key <> other_key"))
    if link_type.cardinality.one_source:
        rivals.append(("other_key", "target_key = other_key AND source_key <> object_key"))
    for key, rival in rivals:
        if records := await tx.fetch(
            f"""SELECT {key}, line FROM {pairs}
            WHERE EXISTS (SELECT FROM projected_link WHERE link_type_id = $3 AND {rival} OFFSET 0)
            ORDER BY line DESC LIMIT 1""",
            *arguments,
        ):
            return KeyConflict(*records[0])
    return None


async def clear_links(tx: Transaction, link_type_id: int) -> None:
    await tx.execute("DELETE FROM projected_link WHERE link_type_id = $1", link_type_id)


async def clear_points(tx: Transaction, run: ProjectionPass, property_ids: Sequence[int]) -> None:
    """Delete the telemetry points of the rows that the pass replaces."""
    if run.whole:
        await tx.execute(
            "DELETE FROM telemetry_point WHERE property_id = ANY ($1) AND projection_id = $2",
            property_ids,
            run.projection.id,
        )
    else:
        await tx.execute(
            f"""DELETE FROM telemetry_point WHERE ctid = ANY (ARRAY(
                SELECT p.ctid FROM {run.keyed(replaced=True)}, LATERAL (
                    SELECT ctid FROM telemetry_point WHERE property_id = ANY ($3) AND key = object_key
                    AND projection_id = $4 AND version_id = r.version_id AND row_index = r.index OFFSET 0) p))""",
            *run.arguments,
            property_ids,
            run.projection.id,
        )
