"""Finds the empty items of lists, which SQLGlot passes over and most databases refuse."""

from collections.abc import Iterator, Sequence

from headwater.analysis.dialects import Rules
from headwater.analysis.review.meanings.shapes import Flaw
from headwater.analysis.review.sides.lives import Step
from headwater.analysis.scripts.splitting import Kind

_REFUSE_TRAILING = ("postgres", "mysql", "sqlite", "tsql", "oracle", "presto", "trino", "athena", "hive")
_CLAUSES = {"SELECT", "FROM", "WHERE", "HAVING", "INTO", "UNION", "INTERSECT", "EXCEPT", "VALUES", "SET"}
_ENDING = _CLAUSES - {"VALUES", "SET"}
# Where one of these follows a keyword, that is used as a name.
_AFTER_NAME = {"", ",", ".", ")", "=", "AS", "FROM"}
# These list privileges, of which SELECT is one.
_OF_PRIVILEGES = {"GRANT", "REVOKE", "DENY", "AUDIT", "NOAUDIT"}
_MISSING = "Nothing stands before this comma. Remove it, or add the missing item."
_TRAILING = "Nothing follows this comma in its list. Remove it, or add the missing item."
_MAY_TRAIL = (
    "Nothing follows this comma in its list, which most databases refuse. Remove it, or check the dialect."
)


def stray_commas(step: Step) -> Iterator[Flaw]:
    """Yield the commas of a statement that lack an item on one side, unless its dialect allows that."""
    keys, rules = step.keys, step.unit.rules
    if step.outcome.failed or step.piece.kind is Kind.SKIPPED or not _OF_PRIVILEGES.isdisjoint(keys):
        return
    # Jinja that could not be run may have left the item out.
    is_whole = not step.unit.definition.doubt
    clauses = [""]
    for index, key in enumerate(keys):
        if key in ("(", "[", "{"):
            clauses.append(key)
        elif key in (")", "]", "}"):
            clauses = clauses[:-1] or [""]
        elif _starts_clause(keys, index):
            clauses[-1] = key
        elif key == "," and clauses[-1] != "{" and not (clauses[-1] == "[" and rules.among("snowflake")):
            token, shift = step.cursor.tokens[index], step.piece.shift
            at = (shift + token.start, shift + token.end)
            if index and _expects_item(keys, index - 1):
                yield Flaw(_MISSING, at, is_whole)
            elif _ends_list(keys, index + 1) and not _may_trail(clauses, keys, rules):
                is_certain = is_whole and rules.name in _REFUSE_TRAILING
                yield Flaw(_TRAILING if is_certain else _MAY_TRAIL, at, is_certain)


def _key(keys: Sequence[str], index: int) -> str:
    return keys[index] if 0 <= index < len(keys) else ""


def _starts_clause(keys: Sequence[str], index: int) -> bool:
    key, before = keys[index], _key(keys, index - 1)
    if key == "BY":
        return before in ("GROUP", "ORDER", "PARTITION")
    is_part = (before, key) in (("DISTINCT", "FROM"), ("*", "EXCEPT"))
    return key in _CLAUSES and before not in (".", ":") and not is_part


def _expects_item(keys: Sequence[str], index: int) -> bool:
    key, before = keys[index], _key(keys, index - 1)
    if key == "SELECT":
        return before not in (".", ":", ",") and (before != "AS" or "SELECT" not in keys[:index])
    if key == "BY":
        return _starts_clause(keys, index)
    return key in (",", "(", "[") or (before, key) == ("SELECT", "DISTINCT")


def _ends_list(keys: Sequence[str], index: int) -> bool:
    key, after = _key(keys, index), _key(keys, index + 1)
    if key in ("GROUP", "ORDER"):
        return after == "BY"
    if key in ("LIMIT", "OFFSET"):
        return after.isdigit()
    return key in ("", ")", "]") or (key in _ENDING and after not in _AFTER_NAME)


def _may_trail(clauses: Sequence[str], keys: Sequence[str], rules: Rules) -> bool:
    """Whether a dialect is known to let a comma end the list of the innermost of these clauses."""
    if rules.among("duckdb"):
        return True
    if clauses[-1] == "SELECT":
        return rules.among("bigquery", "snowflake", "clickhouse")
    lists_columns = list(clauses) == ["", "("] and keys[0] == "CREATE" and "TABLE" in keys[:5]
    return lists_columns and rules.among("tsql", "bigquery", "clickhouse")
