"""Counting and deleting what is stored about an object: first the present, which adds to the past, then the past.

In the statements about one object, $1 is its type and $2 its key.
"""

from collections.abc import Collection
from typing import NamedTuple

from headwater.model.history.erasures import ERASED_END, VACANT_END
from headwater.store.db.database import Sql, Transaction
from headwater.store.erasure.stored_rows import PLACES, Place, arrays
from headwater.store.history.moments import ALL_PROJECTIONS, PROJECTIONS_OF_TYPE

_OF_PROPERTIES = "key = $2 AND property_id = ANY (ARRAY(SELECT id FROM property WHERE type_id = $1))"
_FROM_IT = "(source_key = $2 AND link_type_id = ANY (ARRAY(SELECT id FROM link_type WHERE source_id = $1)))"
_TO_IT = "(target_key = $2 AND link_type_id = ANY (ARRAY(SELECT id FROM link_type WHERE target_id = $1)))"
_AT_IT = f"({_FROM_IT} OR {_TO_IT})"
_EXISTED = "EXISTS (SELECT FROM object_period WHERE type_id = $1 AND key = $2 AND present)"
_COMMITS = f"""(type_id = $1 AND key = $2 OR id = ANY (ARRAY(
    SELECT commit_id FROM link_edit_period WHERE {_AT_IT})))"""
_READ_FROM = f"version_id = ANY ($1) AND (version_id, row_index) IN (SELECT * FROM {PLACES})"


class Counts(NamedTuple):
    edits: int
    points: int
    links: int
    commits: int


async def count(sql: Sql, type_id: int, key: str) -> Counts:
    (record,) = await sql.fetch(
        f"""SELECT (SELECT count(DISTINCT (property_id, commit_id)) FROM property_edit_period WHERE {_OF_PROPERTIES})
                + (SELECT count(*) FROM link_edit_period WHERE {_AT_IT}),
            (SELECT count(DISTINCT (property_id, at, value)) FROM telemetry_point_period
             WHERE {_OF_PROPERTIES} AND value IS NOT NULL),
            (SELECT count(*) FROM (
                SELECT link_type_id, source_key, target_key FROM projected_link_period WHERE {_AT_IT} AND {_EXISTED}
                UNION SELECT link_type_id, source_key, target_key FROM link_edit_period WHERE {_AT_IT} AND linked) l),
            (SELECT count(*) FROM commit WHERE {_COMMITS})""",
        *(type_id, key),
    )
    return Counts(*record)


async def made_from(sql: Sql, places: Collection[Place]) -> dict[int, list[str]]:
    """By type id, the keys to which these rows give values or points, or once did."""
    records = await sql.fetch(
        f"""SELECT type_id, array_agg(key ORDER BY key) FROM (
            SELECT p.type_id, key FROM projected_row_period JOIN ({ALL_PROJECTIONS}) p ON p.id = projection_id
            WHERE {_READ_FROM}
            UNION SELECT p.type_id, key FROM telemetry_point_period JOIN property p ON p.id = property_id
            WHERE {_READ_FROM}) k GROUP BY type_id ORDER BY type_id""",
        *arrays(places),
    )
    return {record[0]: record[1] for record in records}


async def detach_commits(tx: Transaction, type_id: int, key: str) -> None:
    """Take the key and the action out of the object's commits, and the action out of those that linked to it."""
    await tx.execute(
        f"""UPDATE commit SET action = NULL, action_run = NULL,
            key = CASE WHEN (type_id, key) <> ($1, $2) THEN key END WHERE {_COMMITS}""",
        *(type_id, key),
    )


async def end_projected(tx: Transaction, places: Collection[Place]) -> None:
    """End all that projections have made of these rows, for whichever object."""
    await tx.execute(
        f"""WITH rows AS (DELETE FROM projected_row WHERE {_READ_FROM}),
        links AS (DELETE FROM projected_link WHERE {_READ_FROM})
        DELETE FROM telemetry_point WHERE {_READ_FROM}""",
        *arrays(places),
    )


async def end_entered(tx: Transaction, type_id: int, key: str) -> None:
    """End the object's edits, link edits and points, and what made it exist.

    Where an edit gave the object another's only link, that slot stays edited, so that the link which the edit had
    overridden does not come back. The slot of a one-to-one link is its source's, and so goes with that.
    """
    await tx.execute(
        f"""WITH edits AS (DELETE FROM property_edit WHERE {_OF_PROPERTIES}),
        points AS (DELETE FROM telemetry_point WHERE {_OF_PROPERTIES}),
        made AS (UPDATE object SET created_in = NULL WHERE type_id = $1 AND key = $2),
        links AS (DELETE FROM link_edit WHERE {_AT_IT} RETURNING *, {_FROM_IT} AS outgoing, {_TO_IT} AS incoming)
        INSERT INTO link_edit (link_type_id, source_key, target_key, commit_id, linked)
        SELECT t.id, CASE WHEN outgoing THEN vacant ELSE source_key END,
            CASE WHEN incoming THEN vacant ELSE target_key END, commit_id, false
        FROM links JOIN link_type t ON t.id = link_type_id, concat($3::text, current_moment()) vacant
        WHERE CASE WHEN outgoing THEN NOT incoming AND cardinality = 'ONE_TO_MANY' ELSE cardinality LIKE '%ONE' END""",
        *(type_id, key, VACANT_END),
    )


async def forget_links(tx: Transaction, type_id: int, key: str, moment_id: int) -> None:
    """Take the key out of the past of links. Each other end keeps only that it had a link then, and to nobody known.

    A link that is read from a row which stays is kept with that row, as any link to a key without an object is.
    """
    ends = f"""CASE WHEN {_FROM_IT} THEN $3 ELSE source_key END, CASE WHEN {_TO_IT} THEN $3 ELSE target_key END"""
    await tx.execute(
        f"""WITH edits AS (UPDATE past_link_edit SET (source_key, target_key) = ({ends}) WHERE {_AT_IT}),
        links AS (DELETE FROM past_projected_link WHERE {_AT_IT})
        INSERT INTO past_projected_link (
            link_type_id, source_key, target_key, run_id, version_id, row_index, since, until)
        SELECT link_type_id, {ends}, 0, 0, 0, min(since), least(max(until), $4) FROM projected_link_period
        WHERE {_AT_IT} AND {_EXISTED} GROUP BY 1, 2, 3""",
        *(type_id, key, f"{ERASED_END}{moment_id}", moment_id),
    )


async def forget_object(tx: Transaction, type_id: int, key: str, moment_id: int) -> None:
    """Delete an object that is no longer present, with its past, and revoke its shared links.

    Only the erasure's own moment keeps its id, for subscriptions.
    """
    await tx.execute(
        """WITH gone AS (DELETE FROM object WHERE type_id = $1 AND key = $2 RETURNING id), links AS (
            UPDATE token SET revoked_at = coalesce(revoked_at, now()), description = NULL FROM gone
            WHERE (shared_type_id, shared_object_id) = ($1, gone.id))
        UPDATE object_change SET object_ids = array_remove(object_ids, gone.id) FROM gone
        WHERE type_id = $1 AND moment_id <> $3 AND gone.id = ANY (object_ids)""",
        *(type_id, key, moment_id),
    )
    await tx.execute(
        f"""WITH edits AS (DELETE FROM past_property_edit WHERE {_OF_PROPERTIES}),
        points AS (DELETE FROM past_telemetry_point WHERE {_OF_PROPERTIES}),
        rows AS (DELETE FROM past_projected_row WHERE key = $2
                 AND projection_id = ANY (ARRAY({PROJECTIONS_OF_TYPE}))),
        changes AS (DELETE FROM object_change WHERE type_id = $1 AND kind <> 'DEFINITION' AND object_ids = '{{}}')
        DELETE FROM past_object WHERE type_id = $1 AND key = $2""",
        *(type_id, key),
    )


async def blank_past_points(tx: Transaction, places: Collection[Place]) -> None:
    """Drop the values of other objects' past points that were read from these rows."""
    await tx.execute(
        f"UPDATE past_telemetry_point SET value = NULL WHERE value IS NOT NULL AND {_READ_FROM}",
        *arrays(places),
    )
