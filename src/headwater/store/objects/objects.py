"""Objects, and the edits, telemetry and commits behind their values."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from headwater.model.access.viewers import Principal, PrincipalType
from headwater.model.objects.ontology import ActionRun, Commit, CommitKind, Object
from headwater.model.objects.values import EarlierRow, Edit, Evidence, Point, ProjectedRow
from headwater.model.paging import Page, Window
from headwater.model.syncs.tables import Cells, Json
from headwater.store.db.batches import paged, places, single, unzip
from headwater.store.db.database import Record, Sql, Transaction

OBJECT = "o.id, o.type_id, o.key, o.present, o.created_in, o.deleted_in"
COMMIT = """id, type_id, committed_at, principal_type, principal_name, action, action_run, kind, key, property_ids,
    link_type_id"""

STORED_ROW = """LEFT JOIN LATERAL (
    SELECT data, inherited FROM dataset_row WHERE version_id = k.version_id AND index = k.row_index LIMIT 1
) r ON true"""
"""The join from a projected row `k` to its stored row `r`."""
PROJECTED_ROW = """k.run_id, k.version_id, k.row_index, r.data, CASE WHEN r.inherited IS NOT NULL THEN (
    SELECT jsonb_agg(jsonb_build_array(
        (SELECT coalesce(min(id), 0) FROM run WHERE projection_id = k.projection_id AND version_id = e.version_id),
        e.version_id, e.index, (SELECT data FROM dataset_row WHERE version_id = e.first_id AND index = e.first_index),
        e.columns))
    FROM (SELECT (value ->> 0)::bigint AS first_id, (value ->> 1)::int AS first_index,
              (value ->> -2)::bigint AS version_id, (value ->> -1)::int AS index, array_agg(key) AS columns
          FROM jsonb_each(r.inherited) GROUP BY 1, 2, 3, 4) e) END"""
"""The arguments of `to_projected_row`."""


def to_projected_row(run_id: int, version_id: int, index: int, cells: Cells, earlier: Json) -> ProjectedRow:
    if earlier is None:
        return ProjectedRow(run_id, version_id, index, cells)
    rows = [EarlierRow(row[0], row[1], row[2], row[3] or {}, row[4]) for row in earlier]
    return ProjectedRow(run_id, version_id, index, cells, rows)


def to_object(r: Record) -> Object:
    # By position, for speed: a request can read tens of thousands of objects.
    return Object(r[0], r[1], r[2], r[3], r[4], r[5])


def to_commit(record: Record) -> Commit:
    principal_type, action = record["principal_type"], record["action"]
    return Commit(
        id=record["id"],
        type_id=record["type_id"],
        committed_at=record["committed_at"],
        requested_by=Principal(PrincipalType[principal_type], record["principal_name"])
        if principal_type
        else None,
        action=ActionRun(action, record["action_run"]) if action is not None else None,
        kind=record["kind"] and CommitKind[record["kind"]],
        key=record["key"],
        property_ids=tuple(record["property_ids"]),
        link_type_id=record["link_type_id"],
    )


async def by_keys(sql: Sql, keys: Sequence[tuple[int, str]]) -> list[Object | None]:
    """The object for each (type id, key), whether it is present or not."""
    records = await sql.fetch(
        f"""SELECT {OBJECT}, n.place FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY n (type_id, key, place),
        LATERAL (SELECT * FROM object WHERE type_id = n.type_id AND key = n.key LIMIT 1) o""",
        *unzip(keys, 2),
    )
    return single(records, places(keys), to_object)


async def by_ids(sql: Sql, keys: Sequence[tuple[int, int]]) -> list[Object | None]:
    """The object for each (type id, object id), if it is present."""
    records = await sql.fetch(
        f"""SELECT {OBJECT}, n.place FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY n (type_id, id, place),
        LATERAL (SELECT * FROM object WHERE type_id = n.type_id AND id = n.id AND present LIMIT 1) o""",
        *unzip(keys, 2),
    )
    return single(records, places(keys), to_object)


async def page(sql: Sql, type_ids: Sequence[int], window: Window) -> list[Page[Object]]:
    """A page of each type's objects, in the order in which they first appeared."""
    records = await sql.fetch(
        f"""SELECT {OBJECT}, p.id FROM unnest($1::bigint[]) p (id), LATERAL (
            SELECT * FROM object WHERE type_id = p.id AND present AND id > $2 ORDER BY id LIMIT $3) o""",
        type_ids,
        *(window.after or (0,)),
        window.first + 1,
    )
    return paged(records, type_ids, to_object, window)


async def evidence(sql: Sql, objects: Sequence[Object]) -> list[Evidence]:
    """The projected rows, edits and latest telemetry points of each object."""
    records = await sql.fetch(
        f"""SELECT (
            SELECT jsonb_agg(jsonb_build_array(p.id, {PROJECTED_ROW}))
            FROM projection p,
                LATERAL (SELECT * FROM projected_row WHERE projection_id = p.id AND key = o.key LIMIT 1) k
                {STORED_ROW}
            WHERE p.type_id = o.type_id
        ), (
            SELECT jsonb_agg(jsonb_build_array(
                e.property_id, e.commit_id, (SELECT committed_at FROM commit WHERE id = e.commit_id), e.value))
            FROM property_edit e WHERE e.key = o.key
              AND e.property_id = ANY (ARRAY(SELECT id FROM property WHERE type_id = o.type_id))
        ), (
            SELECT jsonb_agg(jsonb_build_array(p.id, t.commit_id, t.at AT TIME ZONE 'UTC', t.value,
                                               t.projection_id, coalesce(t.brought_in, t.version_id),
                                               t.version_id, t.row_index))
            FROM property p, LATERAL (
                SELECT * FROM telemetry_point WHERE property_id = p.id AND key = o.key
                ORDER BY at DESC, commit_id DESC, version_id DESC, row_index DESC LIMIT 1) t
            WHERE p.type_id = o.type_id AND p.telemetry
        ) FROM unnest($1::bigint[], $2::text[]) WITH ORDINALITY o (type_id, key, place) ORDER BY o.place""",
        *unzip([(obj.type_id, obj.key) for obj in objects], 2),
    )
    time = datetime.fromisoformat
    # Arrays and not JSON objects, for speed: a request can read tens of thousands of objects.
    return [
        Evidence(
            {row[0]: to_projected_row(*row[1:]) for row in rows or ()},
            {edit[0]: Edit(edit[1], time(edit[2]), edit[3]) for edit in edits or ()},
            {point[0]: Point(point[1], time(point[2] + "Z"), *point[3:]) for point in points or ()},
        )
        for rows, edits, points in records
    ]


async def commits(sql: Sql, ids: Sequence[int]) -> list[Commit | None]:
    records = await sql.fetch(f"SELECT {COMMIT}, id FROM commit WHERE id = ANY ($1)", ids)
    return single(records, ids, to_commit)


async def add_commit(tx: Transaction, type_id: int, by: Principal | None, action: ActionRun | None) -> Commit:
    records = await tx.fetch(
        f"""INSERT INTO commit (type_id, principal_type, principal_name, action, action_run)
        VALUES ($1, $2, $3, $4, $5) RETURNING {COMMIT}""",
        *(type_id, by and by.type, by and by.name, action and action.action, action and action.run),
    )
    return to_commit(records[0])


async def mark(
    tx: Transaction, type_id: int, key: str, *, created_in: int | None, deleted_in: int | None
) -> None:
    """Record which commits, if any, created and deleted an object."""
    await tx.execute(
        """INSERT INTO object (type_id, key, present, created_in, deleted_in) VALUES ($1, $2, false, $3, $4)
        ON CONFLICT (type_id, key) DO UPDATE SET created_in = $3, deleted_in = $4""",
        *(type_id, key, created_in, deleted_in),
    )
    await settle_presence(tx, type_id, [key])


async def settle_presence(tx: Transaction, type_id: int, keys: Sequence[str] | None = None) -> None:
    """Bring `present` and the type's count in line with rows and edits, for some keys or for all."""
    backing = await tx.value(
        "SELECT ARRAY(SELECT id FROM projection WHERE type_id = $1 AND role = 'BACKING')", type_id
    )
    await tx.execute(
        f"""WITH flipped AS (
            UPDATE object o SET present = NOT present
            WHERE type_id = $1 AND {"$3::text[] IS NULL" if keys is None else "key = ANY ($3)"}
              AND present <> (deleted_in IS NULL AND (created_in IS NOT NULL OR EXISTS (
                  SELECT FROM projected_row WHERE projection_id = ANY ($2) AND key = o.key OFFSET 0)))
            RETURNING CASE WHEN present THEN 1 ELSE -1 END AS change)
        UPDATE object_type SET object_count = object_count + (SELECT sum(change) FROM flipped)
        WHERE id = $1 AND EXISTS (SELECT FROM flipped)""",
        *(type_id, backing, keys),
    )


async def save_edits(
    tx: Transaction, key: str, commit_id: int, values: Mapping[int, Json], reset_ids: Sequence[int]
) -> None:
    """Store an object's edited `values`, by property id, and delete the edits of the properties in `reset_ids`."""
    await tx.execute(
        """WITH reset AS (DELETE FROM property_edit WHERE key = $1 AND property_id = ANY ($4))
        INSERT INTO property_edit SELECT id, $1, $2, value FROM jsonb_to_recordset($3) e (id bigint, value jsonb)
        ON CONFLICT (property_id, key) DO UPDATE SET commit_id = $2, value = excluded.value""",
        *(
            key,
            commit_id,
            [{"id": property_id, "value": value} for property_id, value in values.items()],
            reset_ids,
        ),
    )


class NewPoint(NamedTuple):
    """A telemetry point that is about to be stored."""

    property_id: int
    key: str
    at: datetime
    value: Json
    row_index: int
    version_id: int | None = None


async def add_points(
    tx: Transaction, points: Sequence[NewPoint], commit_id: int, projection_id: int | None = None
) -> None:
    await tx.execute(
        """INSERT INTO telemetry_point (commit_id, projection_id, property_id, key, at, value, row_index, version_id,
                                     brought_in)
        SELECT $2, $3, (p ->> 0)::bigint, p ->> 1, (p ->> 2)::timestamptz, p -> 3, (p ->> 4)::int, (p ->> 5)::bigint,
            CASE WHEN EXISTS (SELECT FROM dataset_row WHERE inherited IS NOT NULL
                              AND dataset_id = (SELECT dataset_id FROM projection WHERE id = $3)) THEN (
                SELECT (r.inherited -> (columns ->> c.name) ->> 0)::bigint
                FROM dataset_row r, projection, asset_column c
                WHERE r.version_id = (p ->> 5)::bigint AND r.index = (p ->> 4)::int
                  AND projection.id = $3 AND c.id = (p ->> 0)::bigint) END
        FROM jsonb_array_elements($1) p""",
        [(*point[:2], point.at.isoformat(), *point[3:]) for point in points],
        commit_id,
        projection_id,
    )
