"""Reading the part of the graph that an open transaction has written, from inside it and from outside."""

from collections.abc import Collection

from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.changes import AssetState, DerivationState
from headwater.model.lineage.reports import Capture, Problem, Span
from headwater.store.db.database import Record, Sql, Transaction


async def written_assets(tx: Transaction) -> list[int]:
    """The ids of the assets whose row, columns, derivations or references this transaction wrote, or a few more."""
    # A row's `xmin` is the transaction that wrote it. It has no age if that is this one, or one that began later.
    records = await tx.fetch(
        """SELECT id FROM asset WHERE age(xmin) <= 0 UNION SELECT asset_id FROM asset_column WHERE age(xmin) <= 0
        UNION SELECT target_id FROM derivation WHERE age(xmin) <= 0
        UNION SELECT holder_id FROM reference WHERE age(xmin) <= 0 AND holder_id IS NOT NULL"""
    )
    return [record["id"] for record in records]


async def states(sql: Sql, asset_ids: Collection[int]) -> dict[int, AssetState]:
    """The present state of those of the assets that exist, by id."""
    records = await sql.fetch(
        """SELECT a.id, a.kind, a.namespace, a.name, a.merged_into, a.dropped_at IS NOT NULL AS dropped,
            (SELECT jsonb_agg(jsonb_build_array(id, name, data_type) ORDER BY position, id) FROM asset_column
             WHERE asset_id = a.id AND dropped_at IS NULL) AS columns,
            (SELECT jsonb_agg(jsonb_build_object('id', id, 'capture', capture, 'origin', origin,
                    'pipeline_id', pipeline_id, 'problems', problems) ORDER BY id)
             FROM derivation WHERE target_id = a.id AND valid_to = 'infinity') AS derivations,
            (SELECT jsonb_agg(jsonb_build_array(s.id, c.id, concat_ws('.', s.name, c.name))) FROM reference r
             JOIN asset s ON s.id = r.source_asset_id LEFT JOIN asset_column c ON c.id = r.source_id
             WHERE r.holder_id = a.id AND r.valid_to = 'infinity') AS named
        FROM asset a WHERE a.id = ANY ($1)""",
        list(asset_ids),
    )
    return {record["id"]: _to_state(record) for record in records}


def _to_state(record: Record) -> AssetState:
    derivations = {
        (Capture[found["capture"]], found["origin"], found["pipeline_id"]): DerivationState(
            found["id"],
            tuple(
                Problem(problem["message"], problem["span"] and Span(**problem["span"]), problem["file"])
                for problem in found["problems"]
            ),
        )
        for found in record["derivations"] or ()
    }
    return AssetState(
        AssetName(AssetKind[record["kind"]], record["namespace"], record["name"]),
        record["dropped"],
        record["merged_into"],
        {column_id: (name, data_type) for column_id, name, data_type in record["columns"] or ()},
        derivations,
        {(asset_id, column_id): name for asset_id, column_id, name in record["named"] or ()},
    )
