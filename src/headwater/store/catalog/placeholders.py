"""Datasets that exist only because SQL read a name that nothing was known of, such as `mill.sack`.

Once a dataset with known columns has a fuller form of that name, such as `bakery.mill.sack`, SQL binds to that one.
"""

from headwater.store.catalog.assets import visible


def may_mean(read: str, real: str) -> str:
    """Return the SQL condition that the name of the asset `read` could stand for the asset `real`."""
    return f"""({read}.last_word, {read}.namespace, {read}.kind) = ({real}.last_word, {real}.namespace, {real}.kind)
        AND NOT {read}.columns_known AND {real}.columns_known AND {real}.dropped_at IS NULL
        AND (right(folded({real}.name), length({read}.name) + 1) = '.' || folded({read}.name)
             OR {real}.name LIKE '%.%'
                AND right(folded({read}.name), length({real}.name) + 1) = '.' || folded({real}.name))"""


def superseded(patterns: str) -> str:
    """Return the SQL condition that the asset `a` is a placeholder for a dataset that the viewer sees.

    A dataset stands for itself if anything writes or marks it, or if its namesake is made from it.
    """
    return f"""CASE WHEN a.columns_known OR a.kind <> 'DATASET' THEN false ELSE coalesce((
        SELECT bool_and(NOT EXISTS (
            WITH RECURSIVE reached (id) AS (
                SELECT a.id UNION SELECT e.target_id FROM reached JOIN edge e ON e.source_id = reached.id
                WHERE e.valid_to = 'infinity' AND e.leads_down)
            SELECT FROM reached WHERE id = namesake.id))
        FROM asset namesake WHERE {may_mean("a", "namesake")} AND namesake.merged_into IS NULL
          AND {visible(patterns, "namesake")} AND a.last_sync_at IS NULL AND a.markings = '{{}}'
          AND NOT EXISTS (SELECT FROM derivation WHERE target_id = a.id)
          AND NOT EXISTS (SELECT FROM asset_column WHERE asset_id = a.id AND markings <> '{{}}')), false) END"""
