"""Free texts that hold a key as a whole word. In each statement, $1 is the key and $2 its pattern."""

import re

from headwater.store.db.database import Sql, Transaction

_KEPT = {
    "name or description": ("asset", "concat_ws(' ', name, description)"),
    "column name": ("asset_column", "name"),
    "column description or tag": (
        "column_label",
        "concat_ws(' ', description, array_to_string(tags || meta, ' '))",
    ),
    "owner": ("ownership", "concat_ws(' ', name, email)"),
    "check": ("data_check", "concat_ws(' ', name, description)"),
    "definition": ("definition", "body::text"),
    "SQL script": ("script", "sql"),
    "derivation": ("derivation", "concat_ws(' ', sql, description)"),
    "OpenLineage event": ("lineage_event", "body"),
    "pipeline run": ("run", "CASE WHEN kind <> 'SYNC' THEN concat_ws(' ', error, external_id) END"),
    "token holder": ("token", "principal"),
    "commit author": ("commit", "principal_name"),
}


def _arguments(key: str) -> tuple[str, str]:
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", key)
    return key, f"(?<![[:alnum:]]){escaped}(?![[:alnum:]])"


def _holds(text: str) -> str:
    return f"(strpos({text}, $1) > 0 AND {text} ~ $2)"


def _without(text: str) -> str:
    return f"regexp_replace({text}, $2, '[erased]', 'g')"


async def redact(tx: Transaction, key: str) -> None:
    """Replace the key in commits' actions, syncs' errors and notices, checks' messages and tokens' descriptions."""
    await tx.execute(
        f"""WITH commits AS (
            UPDATE commit SET action = {_without("action")}, action_run = {_without("action_run")}
            WHERE {_holds("concat_ws(' ', action, action_run)")}
        ), tokens AS (UPDATE token SET description = {_without("description")} WHERE {_holds("description")}),
        results AS (UPDATE check_result SET message = {_without("message")} WHERE {_holds("message")})
        UPDATE run SET error = {_without("error")}, notices = (
            SELECT array_agg({_without("notice")} ORDER BY place)
            FROM unnest(notices) WITH ORDINALITY n (notice, place))
        WHERE kind = 'SYNC' AND {_holds("concat_ws(' ', error, array_to_string(notices, ' '))")}""",
        *_arguments(key),
    )


async def kept(sql: Sql, key: str) -> dict[str, int]:
    """How many texts of each kind hold the key and cannot be changed without changing their meaning."""
    counts = ", ".join(
        f"(SELECT count(*) FROM {table} WHERE {_holds(text)})" for table, text in _KEPT.values()
    )
    (record,) = await sql.fetch(f"SELECT {counts}", *_arguments(key))
    return {kind: count for kind, count in zip(_KEPT, record, strict=True) if count}
