"""SQL for the derivations and input versions that a version cites, now or at an earlier time.

The arguments are SQL expressions. `version_derivation` and `version_input` hold the present, and `former_citation`
what a confirmation, or lineage that became known late, has replaced.
"""


def derivation_ids(version_id: str) -> str:
    return f"ARRAY(SELECT derivation_id FROM version_derivation WHERE version_id = {version_id} ORDER BY 1)"


def input_ids(version_id: str) -> str:
    return f"ARRAY(SELECT input_id FROM version_input WHERE version_id = {version_id} ORDER BY 1)"


def _former(column: str, version_id: str, as_of: str) -> str:
    return f"""(SELECT {column} FROM former_citation WHERE version_id = {version_id} AND until > {as_of}
                ORDER BY until LIMIT 1)::bigint[]"""


def derivation_ids_at(version_id: str, as_of: str) -> str:
    return f"coalesce({_former('derivation_ids', version_id, as_of)}, {derivation_ids(version_id)})"


def input_ids_at(version_id: str, as_of: str) -> str:
    return f"coalesce({_former('input_ids', version_id, as_of)}, {input_ids(version_id)})"


def cites(version_id: str, derivation_id: str, as_of: str) -> str:
    """Return the condition that the version cited the derivation at `as_of`."""
    return f"""coalesce({derivation_id} = ANY ({_former("derivation_ids", version_id, as_of)}), EXISTS (
        SELECT FROM version_derivation pin
        WHERE pin.version_id = {version_id} AND pin.derivation_id = {derivation_id} OFFSET 0))"""


def keep_former(version_ids: str, until: str) -> str:
    """Return the statement that keeps what these versions cite, before it is replaced. `version_ids` is a query."""
    return f"""INSERT INTO former_citation
        SELECT kept.id, {until}, {derivation_ids("kept.id")}, {input_ids("kept.id")}
        FROM ({version_ids}) kept (id) ON CONFLICT DO NOTHING"""
