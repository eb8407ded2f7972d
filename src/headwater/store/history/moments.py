"""Moments, and the definitions that object types had at them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from headwater.model.history.moments import BEGINNING, DroppedPast, Moment, Span, TypePast
from headwater.model.objects.ontology import Applied
from headwater.model.syncs.tables import Spelling
from headwater.store.db.batches import single, unzip
from headwater.store.db.database import Record, Sql, Transaction
from headwater.store.objects.ontology import to_past_type

_MOMENT = """m.at, m.id, m.commit_id, m.sync_id, (SELECT version_id FROM run WHERE id = m.sync_id),
    (SELECT id FROM erasure WHERE moment_id = m.id) IS NOT NULL"""

ALL_PROJECTIONS = """SELECT DISTINCT type_id, id::bigint
    FROM type_definition, jsonb_path_query(body, '$.projections[*].id') id"""
"""Every projection that a type has ever had."""
PROJECTIONS_OF_TYPE = f"SELECT id FROM ({ALL_PROJECTIONS}) p WHERE type_id = $1"


def _to_moment(record: Record) -> Moment:
    return Moment(record[0], record[1], record[2], record[3], record[4], record[5])


async def record(tx: Transaction, type_ids: Sequence[int], commit_id: int | None, sync_id: int | None) -> int:
    """Record the cause and the object types of the transaction's moment, and return its id.

    A commit's moment has the commit's time. Later changes in the transaction belong to a new moment.
    """
    moment_id: int = await tx.value("SELECT current_moment()")
    await tx.execute(
        """WITH caused AS (
            UPDATE moment SET commit_id = $3, sync_id = $4,
                at = coalesce((SELECT committed_at FROM commit WHERE id = $3), clock_timestamp())
            WHERE id = $1 RETURNING at, set_config('headwater.moment', '', true))
        INSERT INTO type_moment SELECT unnest($2::bigint[]), $1, at FROM caused""",
        *(moment_id, type_ids, commit_id, sync_id),
    )
    return moment_id


async def set_time(tx: Transaction, moment_id: int, at: datetime) -> None:
    await tx.execute(
        """WITH types AS (UPDATE type_moment SET at = $2 WHERE moment_id = $1)
        UPDATE moment SET at = $2 WHERE id = $1""",
        moment_id,
        at,
    )


async def save_definitions(
    tx: Transaction,
    moment_id: int,
    type_ids: Sequence[int],
    dataset_id: int | None = None,
    spellings: Mapping[str, Spelling] | None = None,
) -> list[int]:
    """Keep the definitions that differ from those last kept, and return their types. A sync gives its spellings."""
    records = await tx.fetch(
        """INSERT INTO type_definition SELECT id, $1, body FROM unnest($2::bigint[]) id, definition_of(id, $3, $4) body
        WHERE body IS DISTINCT FROM (
            SELECT d.body FROM type_definition d WHERE type_id = id ORDER BY since DESC LIMIT 1)
        RETURNING type_id""",
        *(moment_id, type_ids, dataset_id, spellings),
    )
    return [record["type_id"] for record in records]


async def by_ids(sql: Sql, ids: Collection[int]) -> dict[int, Moment]:
    records = await sql.fetch(f"SELECT {_MOMENT} FROM moment m WHERE id = ANY ($1)", list(ids))
    return {record["id"]: _to_moment(record) for record in records}


async def of_commits(sql: Sql, commit_ids: Sequence[int]) -> list[Moment | None]:
    records = await sql.fetch(
        f"SELECT {_MOMENT}, commit_id FROM moment m WHERE commit_id = ANY ($1)", commit_ids
    )
    return single(records, commit_ids, _to_moment)


async def last_ids(sql: Sql, keys: Sequence[tuple[int, datetime]]) -> list[int]:
    """For each (type id, time), the id of the type's last moment up to that time, or BEGINNING."""
    records = await sql.fetch(
        """SELECT (SELECT moment_id FROM type_moment WHERE type_id = n.type_id AND at <= n.at
                   ORDER BY at DESC, moment_id DESC LIMIT 1)
        FROM unnest($1::bigint[], $2::timestamptz[]) WITH ORDINALITY n (type_id, at, place) ORDER BY place""",
        *unzip(keys, 2),
    )
    return [BEGINNING if record[0] is None else record[0] for record in records]


async def type_pasts(sql: Sql, spans: Collection[Span]) -> dict[int, TypePast]:
    """By type id, the definitions and projection bases that held during any of the spans."""
    by_type = defaultdict(list)
    for span in spans:
        by_type[span.type_id].append(span)
    whole = [
        (type_id, min(span.start for span in found), max(span.end for span in found))
        for type_id, found in by_type.items()
    ]
    records = await sql.fetch(
        """SELECT n.type_id, (SELECT name FROM asset WHERE id = n.type_id), d.definitions, (
            SELECT jsonb_agg(jsonb_build_array(b.projection_id, b.since, b.run_id, b.version_id)
                             ORDER BY b.since, b.run_id)
            FROM (SELECT DISTINCT id::bigint FROM jsonb_path_query(d.definitions, '$[*][1].projections[*].id') id) p,
                applied_base b
            WHERE b.projection_id = p.id AND b.since <= n.last AND b.since >= coalesce((
                SELECT max(since) FROM applied_base WHERE projection_id = p.id AND since <= n.first), 0)), (
            SELECT jsonb_agg(jsonb_build_array(m.at AT TIME ZONE 'UTC', m.id, property_id, link_type_id, coalesce(
                link_name, (SELECT name FROM property JOIN asset_column USING (id) WHERE id = property_id)
            )) ORDER BY m.id)
            FROM dropped_past JOIN moment m ON m.id = moment_id WHERE type_id = n.type_id)
        FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) n (type_id, first, last), LATERAL (
            SELECT jsonb_agg(jsonb_build_array(since, body) ORDER BY since) AS definitions FROM type_definition
            WHERE type_id = n.type_id AND since <= n.last AND since >= coalesce((
                SELECT max(since) FROM type_definition WHERE type_id = n.type_id AND since <= n.first), 0)) d""",
        *unzip(whole, 3),
    )
    pasts = {}
    for type_id, name, definitions, stored_bases, drops in records:
        bases = defaultdict(list)
        for projection_id, since, run_id, version_id in stored_bases or ():
            bases[projection_id].append((since, Applied(run_id, version_id)))
        defined = [(since, to_past_type(type_id, name, body)) for since, body in definitions or ()]
        dropped = [
            DroppedPast(Moment(datetime.fromisoformat(at + "Z"), moment_id, None, None, None), *part)
            for at, moment_id, *part in drops or ()
        ]
        pasts[type_id] = TypePast(defined, bases, dropped)
    return pasts
