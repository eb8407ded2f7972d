"""Finding which tables a trigger function is run for. A trigger's own derivation reads both."""

from collections.abc import Collection
from datetime import datetime

from headwater.model.lineage.reports import Problem
from headwater.store.catalog.assets import visible
from headwater.store.db.database import Sql, Transaction

_IS_TRIGGER = r"""d.valid_to = 'infinity' AND d.pipeline_id = d.target_id
    AND d.sql ~* '^create(\s+\w+){0,3}\s+trigger\s.*\sexecute\s+(function|procedure)\s'"""


async def tables_of(
    sql: Sql,
    namespace: str,
    functions: Collection[str],
    replaced: Collection[str],
    patterns: list[str] | None,
) -> dict[str, tuple[str, ...]]:
    """Return the visible tables whose triggers run each of these functions, but for those of `replaced` origins."""
    records = await sql.fetch(
        f"""SELECT f.name, array_agg(DISTINCT a.name ORDER BY a.name) AS tables
        FROM asset f JOIN edge run ON run.source_id = f.id JOIN derivation d ON d.id = run.derivation_id
        JOIN edge e ON e.derivation_id = d.id JOIN asset a ON a.id = e.source_id
        WHERE (f.kind, f.namespace) = ('PIPELINE', $1) AND f.name = ANY ($2) AND {_IS_TRIGGER} AND d.origin <> ALL ($3)
          AND a.kind = 'DATASET' AND a.dropped_at IS NULL AND {visible("$4")}
        GROUP BY 1 ORDER BY 1""",
        *(namespace, list(functions), list(replaced), patterns),
    )
    return {record["name"]: tuple(record["tables"]) for record in records}


async def functions_changed(
    tx: Transaction, origins: Collection[str], at: datetime, problem: Problem
) -> set[int]:
    """Return the functions of the triggers that these origins added at `at`.

    Where no stored script defines the function, nothing can be analysed again, and the trigger gets the problem.
    """
    records = await tx.fetch(
        f"""WITH added AS (
            SELECT d.id, e.source_id AS function_id FROM derivation d JOIN edge e ON e.derivation_id = d.id
            WHERE md5(d.origin) = ANY (ARRAY(SELECT md5(unnest($1::text[])))) AND d.valid_from = $2 AND {_IS_TRIGGER}
              AND (SELECT kind FROM asset WHERE id = e.source_id) = 'PIPELINE'
        ), doubted AS (
            UPDATE derivation d SET columns_known = false, problems = problems || $3 FROM added
            WHERE d.id = added.id AND d.columns_known AND NOT EXISTS (
                SELECT FROM routine_summary r JOIN script s ON s.origin = r.origin WHERE r.asset_id = function_id))
        SELECT function_id FROM added""",
        *(list(origins), at, [problem]),
    )
    return {record["function_id"] for record in records}
