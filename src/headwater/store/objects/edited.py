"""Which objects of a type have edits."""

from collections.abc import Sequence
from typing import NamedTuple

from headwater.model.objects.ontology import Object
from headwater.store.db.database import Sql
from headwater.store.objects.objects import OBJECT


class Edited(NamedTuple):
    certain: int
    """How many objects exist by an edit, or have one that no row can beat."""
    contested: list[Object]
    """The other objects with edits, each of which a newer row may have beaten."""


async def of_types(
    sql: Sql, type_ids: Sequence[int], property_ids: Sequence[int], limit: int
) -> list[Edited]:
    """Find the edited objects of each type, with at most `limit` contested ones. Only these properties count."""
    records = await sql.fetch(
        f"""SELECT count(*) FILTER (WHERE certain), jsonb_agg(object) FILTER (WHERE NOT certain AND rank <= $3)
        FROM unnest($1::bigint[]) WITH ORDINALITY t (id, place) LEFT JOIN LATERAL (
            SELECT e.certain, jsonb_build_array({OBJECT}) AS object,
                row_number() OVER (PARTITION BY e.certain ORDER BY o.id) AS rank
            FROM (
                SELECT key, bool_or(certain) AS certain FROM (
                    SELECT e.key, p.certain FROM (
                        SELECT c.id, NOT EXISTS (SELECT FROM projection WHERE type_id = t.id
                                                 AND conflicts = 'MOST_RECENT' AND columns ? c.name) AS certain
                        FROM asset_column c WHERE c.asset_id = t.id AND c.id = ANY ($2) OFFSET 0) p
                    JOIN property_edit e ON e.property_id = p.id
                    UNION ALL SELECT key, true FROM object o WHERE type_id = t.id AND created_in IS NOT NULL
                      AND NOT EXISTS (SELECT FROM projection p JOIN projected_row r ON r.projection_id = p.id
                                      WHERE p.type_id = t.id AND p.role = 'BACKING' AND r.key = o.key OFFSET 0)
                ) e GROUP BY key) e
            JOIN object o ON o.type_id = t.id AND o.key = e.key AND o.present) found ON true
        GROUP BY t.place ORDER BY t.place""",
        *(type_ids, property_ids, limit),
    )
    return [Edited(certain, [Object(*found) for found in contested or ()]) for certain, contested in records]
