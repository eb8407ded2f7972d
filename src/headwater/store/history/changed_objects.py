"""Which objects a moment changed. In the statements that record it, $1 is the moment."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from headwater.model.history.moments import Aspect
from headwater.model.objects.ontology import LinkType, Object
from headwater.model.paging import Count, Page, Window
from headwater.store.db.batches import counted, paged, places
from headwater.store.db.database import Sql, Transaction
from headwater.store.objects.links import overridden
from headwater.store.objects.objects import OBJECT, to_object


class Part(NamedTuple):
    """Something about the objects of a type that can change. `part_id` is a property or a link type, or else 0."""

    type_id: int
    aspect: Aspect
    part_id: int


def _was_present(alias: str) -> str:
    return f"""CASE WHEN {alias}.since <> $1 THEN {alias}.present ELSE coalesce((
        SELECT present FROM past_object WHERE type_id = {alias}.type_id AND key = {alias}.key AND until = $1
    ), false) END"""


def _earlier(table: str) -> str:
    """A table of evidence as it was before the moment."""
    return f"(SELECT * FROM {table}_period WHERE since <> $1 AND until >= $1)"


async def plan_lookups(tx: Transaction) -> None:
    """Have the statements here use indexes. To the planner's statistics, what was just written does not exist."""
    await tx.execute("SET LOCAL enable_seqscan = off")


async def record_existence_and_points(tx: Transaction, moment_id: int) -> None:
    await tx.execute(
        f"""INSERT INTO object_change
        SELECT $1::bigint, type_id, 'EXISTENCE', 0, array_agg(id) FROM object o
        WHERE -since = -$1::bigint AND present <> {_was_present("o")} GROUP BY type_id, id / 100000
        UNION ALL SELECT $1, o.type_id, 'POINTS', property_id, array_agg(DISTINCT o.id) FROM (
            SELECT DISTINCT property_id, key FROM (
                SELECT property_id, key FROM (
                    SELECT property_id, key, at, value, 1 AS sign FROM telemetry_point WHERE -since = -$1::bigint
                    UNION ALL SELECT property_id, key, at, value, -1 FROM past_telemetry_point
                    WHERE -until = -$1::bigint) t
                GROUP BY property_id, key, at, value HAVING sum(sign) <> 0) t
        ) t JOIN property p ON p.id = property_id,
        LATERAL (SELECT * FROM object WHERE type_id = p.type_id AND key = t.key AND present LIMIT 1) o
        GROUP BY o.type_id, property_id""",
        moment_id,
    )


def _linked(edits: str, projected: str) -> str:
    """The condition that these edits and projected links join the pair `l`, of the link type `t`."""
    # The index by target is kept out of this, since many links can share a target.
    same = "source_key = l.source_key AND link_type_id = t.id AND target_key || '' = l.target_key OFFSET 0"
    return f"""(EXISTS (SELECT FROM {edits} e WHERE linked AND {same})
        OR EXISTS (SELECT FROM {projected} p WHERE {same}) AND NOT {overridden(edits)})"""


async def record_links(tx: Transaction, moment_id: int, link_type: LinkType) -> None:
    """Record the objects that gained or lost a link of this type, and that neither came nor went themselves."""
    ends = [
        f"""SELECT l.* FROM (
            SELECT key FROM object WHERE -since = -$1::bigint AND type_id = {type_id}
            UNION SELECT {end}_key FROM link_edit WHERE -since = -$1::bigint AND link_type_id = $2 AND {single}
            UNION SELECT {end}_key FROM past_link_edit WHERE -until = -$1::bigint AND link_type_id = $2 AND {single}
        ) k, LATERAL (
            SELECT source_key, target_key FROM projected_link WHERE {end}_key = k.key AND link_type_id = $2
            UNION ALL SELECT source_key, target_key FROM link_edit WHERE {end}_key = k.key AND link_type_id = $2
            OFFSET 0) l"""
        for end, type_id, single in (
            ("source", "$3", link_type.cardinality.one_target),
            ("target", "$4", link_type.cardinality.one_source),
        )
    ]
    # A row that changed in another cell ends its link and begins it again, which changes nothing.
    own = [
        """SELECT source_key, target_key FROM (
            SELECT source_key, target_key, 1 AS sign FROM projected_link
            WHERE -since = -$1::bigint AND link_type_id = $2
            UNION ALL SELECT source_key, target_key, -1 FROM past_projected_link
            WHERE -until = -$1::bigint AND link_type_id = $2) l GROUP BY 1, 2 HAVING sum(sign) <> 0""",
        "SELECT source_key, target_key FROM link_edit WHERE -since = -$1::bigint AND link_type_id = $2",
        "SELECT source_key, target_key FROM past_link_edit WHERE -until = -$1::bigint AND link_type_id = $2",
    ]
    await tx.execute(
        f"""WITH pair AS MATERIALIZED (
            SELECT l.*, s.id AS source_id, s.present AS source_is, {_was_present("s")} AS source_was,
                o.id AS target_id, o.present AS target_is, {_was_present("o")} AS target_was
            FROM ({" UNION ".join([*own, *ends])}) l,
            LATERAL (SELECT * FROM object WHERE type_id = $3 AND key = l.source_key LIMIT 1) s,
            LATERAL (SELECT * FROM object WHERE type_id = $4 AND key = l.target_key LIMIT 1) o
        ), changed AS MATERIALIZED (
            SELECT l.* FROM pair l, link_type t WHERE t.id = $2
              AND (source_is AND source_was OR target_is AND target_was)
              AND (source_is AND target_is AND {_linked("link_edit", "projected_link")})
               <> (source_was AND target_was AND {_linked(_earlier("link_edit"), _earlier("projected_link"))}))
        INSERT INTO object_change
        SELECT $1, $3, 'LINK', $2, array_agg(DISTINCT source_id) FROM changed WHERE source_is AND source_was
        GROUP BY source_id / 100000
        UNION ALL SELECT $1, $4, 'INCOMING_LINK', $2, array_agg(DISTINCT target_id) FROM changed
        WHERE target_is AND target_was GROUP BY target_id / 100000""",
        *(moment_id, link_type.id, link_type.source_id, link_type.target_id),
    )


async def add(tx: Transaction, moment_id: int, changed: Mapping[Part, Sequence[int]]) -> None:
    """Record the ids of the objects in which each part changed."""
    if changed:
        await tx.execute(
            """INSERT INTO object_change SELECT $1, * FROM jsonb_to_recordset($2)
            c (type_id bigint, aspect text, part_id bigint, object_ids bigint[])""",
            moment_id,
            [part._asdict() | {"object_ids": ids} for part, ids in changed.items()],
        )


async def announce(tx: Transaction, moment_id: int, most_objects: int, *, by_object: bool = False) -> None:
    """Notify subscriptions of what a moment changed: see NotificationTopic.

    An edit is announced for each object that it changed, or for the type if that has more than `most_objects`.
    So is any other moment with `by_object`.
    """
    await tx.execute(
        """SELECT pg_notify(current_schema(), concat_ws(' ', topic, c.type_id, subject, $1::bigint, place))
        FROM (SELECT type_id, sum(cardinality(object_ids)) AS objects FROM object_change WHERE moment_id = $1
              GROUP BY type_id) c
        JOIN moment m ON m.id = $1 LEFT JOIN commit ON commit.id = m.commit_id, LATERAL (
            SELECT 'edit', id, 0 FROM object_change, unnest(object_ids) id
            WHERE moment_id = $1 AND type_id = c.type_id AND (m.commit_id IS NOT NULL OR $3) AND c.objects <= $2
            UNION ALL SELECT 'projection', id, row_number() OVER (ORDER BY id) - 1 FROM run
            WHERE moment_id = $1 AND asset_id = c.type_id
            UNION ALL SELECT 'link', 0, 0 WHERE NOT ((m.commit_id IS NOT NULL OR $3) AND c.objects <= $2)
              AND NOT EXISTS (SELECT FROM run WHERE moment_id = $1 AND asset_id = c.type_id)
        ) n (topic, subject, place) ORDER BY c.type_id <> commit.type_id, c.type_id, subject""",
        moment_id,
        most_objects,
        by_object,
    )


async def parts(sql: Sql, moment_id: int, type_id: int, object_id: int | None) -> list[Part]:
    """What a moment changed in one object, or without its id, in any of the type."""
    records = await sql.fetch(
        """SELECT DISTINCT kind, part_id FROM object_change WHERE moment_id = $1 AND type_id = $2
          AND ($3::bigint IS NULL OR kind = 'DEFINITION' OR $3 = ANY (object_ids))""",
        *(moment_id, type_id, object_id),
    )
    return [Part(type_id, Aspect(kind), part_id) for kind, part_id in records]


async def parts_of_syncs(sql: Sql, sync_ids: Sequence[int]) -> list[tuple[int, list[Part]]]:
    """Each sync's moment, and what it changed in any object."""
    records = await sql.fetch(
        """SELECT DISTINCT m.sync_id, m.id, type_id, kind, part_id FROM moment m JOIN object_change ON moment_id = m.id
        WHERE m.sync_id = ANY ($1)""",
        sync_ids,
    )
    found: dict[int, tuple[int, list[Part]]] = {}
    for sync_id, moment_id, type_id, kind, part_id in records:
        found.setdefault(sync_id, (moment_id, []))[1].append(Part(type_id, Aspect(kind), part_id))
    return [found.get(sync_id, (0, [])) for sync_id in sync_ids]


Changes = tuple[int, tuple[Part, ...]]
"""A moment's id, and the parts that count."""

_ASKED = "jsonb_array_elements($1) WITH ORDINALITY n (asked, place)"
_CHANGED_IDS = """SELECT DISTINCT type_id, id FROM object_change, unnest(object_ids) id
    WHERE moment_id = (n.asked ->> 0)::bigint
      AND jsonb_build_array(type_id, kind, part_id) IN (SELECT jsonb_array_elements(n.asked -> 1))"""


def _asked(keys: Sequence[Changes]) -> list[object]:
    return [[moment_id, [list(part) for part in counting]] for moment_id, counting in keys]


async def page(sql: Sql, keys: Sequence[Changes], window: Window) -> list[Page[Object]]:
    """A page of the objects that each moment changed, by type and in the order in which they first appeared."""
    records = await sql.fetch(
        f"""SELECT o.*, n.place FROM {_ASKED}, LATERAL (
            {_CHANGED_IDS} AND (type_id, id) > ($2, $3) ORDER BY 1, 2 LIMIT $4) c, LATERAL (
            SELECT {OBJECT} FROM object o WHERE type_id = c.type_id AND id = c.id AND present
            UNION ALL SELECT {OBJECT} FROM object o WHERE type_id = c.type_id AND id = c.id AND NOT present) o
        ORDER BY n.place, o.type_id, o.id""",
        *(_asked(keys), *(window.after or (0, 0)), window.first + 1),
    )
    return paged(records, places(keys), to_object, window)


async def count(sql: Sql, keys: Sequence[Changes]) -> list[Count]:
    records = await sql.fetch(
        f"SELECT (SELECT count(*) FROM ({_CHANGED_IDS}) c), 0, n.place FROM {_ASKED}", _asked(keys)
    )
    return counted(records, places(keys))
