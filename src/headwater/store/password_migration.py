"""The part of migration 14 that SQL cannot do: dropping passwords from stored names and SQL.

It runs on the tables as that migration leaves them, whatever later ones change.
"""

import json
from itertools import count
from typing import Any

from headwater.model.passwords import changed_by_dropping_passwords, name_without_password

_NAMESPACES = ("asset", "definition", "imported_asset", "script")
# The (table, column, type) of JSON that holds namespaces.
_DOCUMENTS = (
    ("definition", "body", "json"),
    ("content", "body", "jsonb"),
    ("lineage_event", "body", "text"),
    ("run", "state", "jsonb"),
)
_TEXTS = (
    ("derivation", "sql"),
    ("derivation", "description"),
    ("column_edge", "expression"),
    ("script", "sql"),
)


async def drop_passwords(connection: Any) -> None:
    stored = await connection.fetch("SELECT DISTINCT namespace FROM asset ORDER BY 1")
    # Longest first, since one may be the start of another.
    for old in sorted((record["namespace"] for record in stored), key=len, reverse=True):
        if (cleaned := name_without_password(old)) != old:
            await _rename_namespace(connection, old, await _free_namespace(connection, old, cleaned))
    for table, column in _TEXTS:
        suspects = await connection.fetch(
            f"SELECT DISTINCT {column} FROM {table} WHERE may_hold_password({column})"
        )
        if changed := changed_by_dropping_passwords(record[column] for record in suspects):
            await connection.execute(
                f"UPDATE {table} SET {column} = n.new FROM unnest($1::text[], $2::text[]) n (old, new) "
                f"WHERE {column} = n.old",
                list(changed),
                list(changed.values()),
            )
    await connection.execute("DROP FUNCTION may_hold_password")


async def _free_namespace(connection: Any, old: str, cleaned: str) -> str:
    """The namespace to rename `old` to: `cleaned`, with a number added if an asset's name would clash there."""
    clash = """SELECT FROM asset a JOIN asset twin USING (kind, name)
        WHERE a.namespace = $1 AND twin.namespace = $2 LIMIT 1"""
    new, numbers = cleaned, count(2)
    while await connection.fetch(clash, old, new):
        new = f"{cleaned};{next(numbers)}"
    return new


async def _rename_namespace(connection: Any, old: str, new: str) -> None:
    for table in _NAMESPACES:
        await connection.execute(f"UPDATE {table} SET namespace = $2 WHERE namespace = $1", old, new)
    for table, column in (("derivation", "origin"), ("asset", "name_rank")):
        await connection.execute(
            f"UPDATE {table} SET {column} = replace({column}, $1, $2) WHERE strpos({column}, $1) > 0",
            old,
            new,
        )
    for table, column, kind in _DOCUMENTS:
        await connection.execute(
            f"""UPDATE {table} SET {column} = replace({column}::text, $1, $2)::{kind}
            WHERE strpos({column}::text, $1) > 0""",
            *(json.dumps(namespace, ensure_ascii=False)[1:-1] for namespace in (old, new)),
        )
