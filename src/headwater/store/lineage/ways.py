"""Every way by which one column, or an asset's rows, bears on another. Markings and troubles spread along them."""

from collections.abc import Collection

from headwater.model.lineage.ways import Way, WayKind
from headwater.model.records import PRESENT
from headwater.store.db.database import Sql

_CURRENT = "e.valid_to = 'infinity' AND e.leads_up AND e.leads_down"
_NOW = f"'{PRESENT.isoformat()}'"
KIND = """CASE WHEN e.flows && '{IDENTITY,TRANSFORMATION,AGGREGATION}' THEN 'VALUES'
    WHEN 'UNSPECIFIED' = ANY (e.flows) THEN CASE WHEN e.target_id IS NULL THEN 'UNKNOWN' ELSE 'VALUES' END
    WHEN e.flows && '{CONDITIONAL,WINDOW}' THEN 'CONDITION' ELSE 'ROWS' END"""
"""SQL for the `WayKind` of the column edge `e`."""


def _through_blind_spots(ids: str, downstream: bool) -> str:
    """Return SQL for the (near, far, far column) assets that a blind spot may connect, given an array of near ones."""
    return f"""SELECT s.asset_id AS near_id, o.asset_id AS far_id, o.column_name
        FROM blind_spots_on({ids}, {not downstream}, {_NOW}) s, blind_side(s.spot_id, {downstream}) o
        WHERE NOT s.outdated"""


def inputs_of(ids: str) -> str:
    """Return SQL for the `source_id` of all that the assets in an array read, or may read."""
    return f"""(SELECT source_id FROM edge e WHERE target_id = ANY ({ids}) AND {_CURRENT}
        UNION ALL SELECT far_id FROM ({_through_blind_spots(ids, False)}) blind)"""


def readers_of(ids: str) -> str:
    """Return SQL for the `target_id` of all that reads the assets in an array, or may read them."""
    return f"""(SELECT target_id FROM edge e WHERE source_id = ANY ({ids}) AND {_CURRENT}
        UNION ALL SELECT far_id FROM ({_through_blind_spots(ids, True)}) blind)"""


async def ways_into(sql: Sql, asset_ids: Collection[int], *, ever: bool = False) -> list[Way]:
    """Fetch every way into these assets. With `ever`, also those of lineage that has ended.

    An object type has no rows of its own: a property is marked by the columns mapped to it, and by those
    that choose their row: the projection's key, and its time where that decides. Projections read cells by name.
    So may lineage that is older than a rename, which therefore reaches both the column and its old name's holder.

    A view or a copy made with `*` keeps a column that its input has renamed or dropped, though analysing it
    again says otherwise. So a column is also marked by an input's column that had its name, and
    a dropped column stays marked by the lineage that would return with it.

    What a blind spot may read marks all of what it may write.
    """
    holds = "true" if ever else "valid_to = 'infinity'"
    records = await sql.fetch(
        f"""WITH step AS (
            SELECT d.id, d.target_id, d.columns_known, d.valid_from, a.kind <> 'OBJECT_TYPE' AS has_rows
            FROM (SELECT * FROM derivation WHERE target_id = ANY ($1) AND {holds}) d JOIN asset a ON a.id = d.target_id
        ), input AS (
            SELECT e.source_id, step.* FROM step JOIN edge e ON e.derivation_id = step.id
            WHERE step.has_rows AND {holds} AND e.leads_up AND e.leads_down
        ), mapping AS (
            SELECT e.source_id, coalesce(e.target_id, -step.target_id) AS target_id, step.valid_from, {KIND} AS kind
            FROM step JOIN column_edge e ON e.derivation_id = step.id
            WHERE ({holds} OR e.suspended) AND (e.target_id IS NOT NULL OR step.has_rows)
        ), blind AS (
            SELECT DISTINCT * FROM ({_through_blind_spots("$1", False)}) spots
            WHERE far_id <> near_id OR column_name IS NOT NULL
        ), namesake AS (
            SELECT pair.*, f.renamed_at
            FROM former_column_name f JOIN asset_column c ON (c.asset_id, c.name) = (f.dataset_id, f.name),
                LATERAL (VALUES (f.column_id, c.id), (c.id, f.column_id)) pair (id, other_id)
            WHERE f.dataset_id = ANY ($1::bigint[] || ARRAY(SELECT source_id FROM input))
        )
        SELECT c.id, flow.target_id, flow.kind, c.markings FROM (
            SELECT source_id, target_id, kind FROM mapping
            UNION ALL SELECT m.source_id, n.other_id, m.kind FROM mapping m JOIN namesake n ON n.id = m.target_id
            WHERE m.valid_from < n.renamed_at
            UNION ALL SELECT n.other_id, m.target_id, m.kind FROM mapping m JOIN namesake n ON n.id = m.source_id
            WHERE m.valid_from < n.renamed_at
            UNION ALL SELECT had.id, c.id, 'UNKNOWN' FROM input, LATERAL (
                SELECT column_id, name, renamed_at FROM former_column_name WHERE dataset_id = input.source_id
                UNION ALL SELECT id, name, '-infinity' FROM asset_column
                WHERE asset_id = input.source_id AND dropped_at IS NOT NULL) had (id, name, renamed_at)
            JOIN asset_column c ON c.name = had.name
            WHERE c.asset_id = input.target_id
              AND (c.added_at < had.renamed_at OR c.id NOT IN (SELECT target_id FROM mapping))
        ) flow, LATERAL (SELECT id, markings FROM asset_column WHERE id = flow.source_id OFFSET 0) c
        UNION ALL SELECT -a.id, -input.target_id, CASE WHEN input.columns_known THEN 'ROWS' ELSE 'UNKNOWN' END,
            a.markings
        FROM input JOIN asset a ON a.id = input.source_id
        UNION ALL SELECT c.id, -input.target_id, 'UNKNOWN', c.markings
        FROM input JOIN asset_column c ON c.asset_id = input.source_id
        WHERE NOT input.columns_known AND c.dropped_at IS NULL
        UNION ALL SELECT -a.id, -blind.near_id, 'UNKNOWN', a.markings FROM blind JOIN asset a ON a.id = blind.far_id
        WHERE far_id <> near_id
        UNION ALL SELECT c.id, -blind.near_id, 'UNKNOWN', c.markings
        FROM blind JOIN asset_column c ON c.asset_id = blind.far_id
        WHERE c.dropped_at IS NULL AND coalesce(folded(c.name) = blind.column_name, true)
        UNION ALL SELECT c.id, property.id, read.kind, c.markings
        FROM projection p JOIN object_type t ON t.id = p.type_id
        JOIN asset_column property ON property.asset_id = t.id
            AND CASE WHEN property.name = t.primary_key THEN p.role = 'BACKING' ELSE p.columns ? property.name END,
        LATERAL (VALUES
            ('VALUES', CASE WHEN property.name = t.primary_key THEN p.key_columns
                            ELSE ARRAY[p.columns ->> property.name] END),
            ('ROWS', CASE WHEN property.name <> t.primary_key THEN p.key_columns
                || CASE WHEN p.role = 'TELEMETRY' OR p.conflicts = 'MOST_RECENT' THEN p.time_column END END)
        ) read (kind, names), LATERAL columns_named(p.dataset_id, read.names) c
        WHERE p.type_id = ANY ($1)
        UNION ALL SELECT -asset_id, id, 'OWN_ROWS', '{{}}' FROM asset_column WHERE asset_id = ANY ($1)""",
        list(asset_ids),
    )
    return [Way(source, target, WayKind[kind], markings) for source, target, kind, markings in records]
