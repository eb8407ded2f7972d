"""Finding the queries in the statements that write a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import SqlglotError

from headwater.analysis.dialects import check_dialect, rules_for
from headwater.analysis.provenance.building.context import refuse_others
from headwater.analysis.scripts.drafts import MORE_STATEMENTS
from headwater.model.errors import HeadwaterError
from headwater.model.provenance.graphs import UntraceableError

_GUESSES = ("postgres", "duckdb", "snowflake", "bigquery", "databricks", "mysql", "tsql", "oracle")
_ROUTINE = "is a routine, and only queries are replayed"
_MOVING_NO_ROWS = (
    exp.Drop,
    exp.TruncateTable,
    exp.Use,
    exp.Transaction,
    exp.Commit,
    exp.Comment,
    exp.Semicolon,
)


@dataclass(frozen=True, eq=False)
class Write:
    statement: exp.Expr
    query: exp.Expr
    target: str = ""
    """Empty for a bare query."""
    columns: Sequence[str] = ()
    is_insert: bool = False
    adds: bool = False
    """Whether the target keeps rows that it had."""


def parse_writes(sql: str, dialect: str | None) -> tuple[list[Write], str]:
    """Return the writes in a derivation's SQL, and the dialect that it was read in."""
    if sql.endswith(MORE_STATEMENTS):
        raise UntraceableError("has more statements than are stored")
    try:
        known = check_dialect(dialect)
    except HeadwaterError:
        known = None
    for name in (known,) if known else _GUESSES:
        try:
            statements = [statement for statement in rules_for(name).dialect.parse(sql) if statement]
        except SqlglotError:
            continue
        deleted = {_name(statement.this) for statement in statements if isinstance(statement, exp.Delete)}
        writes = [write for statement in statements if (write := _write(statement))]
        if deleted & {write.target for write in writes[:-1]} - {write.target for write in writes[-1:]}:
            raise UntraceableError("deletes rows of a table that it fills on the way")
        return writes, name
    raise UntraceableError("is a routine, or has syntax that can be analysed but not replayed")


def _name(table: exp.Expr | None) -> str:
    return ".".join(part.name for part in table.parts) if isinstance(table, exp.Table) else ""


def _write(statement: exp.Expr) -> Write | None:
    if isinstance(statement, exp.Query):
        into = statement.args.get("into")
        return Write(statement, statement, _name(into.this) if into else "")
    # Deleting rows changes nothing about where the others came from.
    if isinstance(statement, (exp.Delete, *_MOVING_NO_ROWS)):
        return None
    if not isinstance(statement, exp.Create | exp.Insert):
        verb = statement.name if isinstance(statement, exp.Command) else statement.key
        is_routine = verb.upper() in ("CREATE", "DO", "BEGIN", "DECLARE")
        raise UntraceableError(
            _ROUTINE if is_routine else f"changes rows with {verb.upper()}, and only queries are replayed"
        )
    target, query = statement.this, statement.expression
    listed = target.expressions if isinstance(target, exp.Schema) else []
    columns = [column.name for column in listed if isinstance(column, exp.Identifier | exp.ColumnDef)]
    name = _name(target.this if isinstance(target, exp.Schema) else target)
    if isinstance(statement, exp.Create):
        if statement.kind not in ("TABLE", "VIEW"):
            raise UntraceableError(_ROUTINE)
        return Write(statement, query, name, columns) if query else None
    refuse_others(statement, "hint with_ this expression returning overwrite exists by_name")
    if query is None or target.args.get("partition"):
        raise UntraceableError("has an INSERT into a partition, or without a query")
    by_place = not statement.args.get("by_name")
    return Write(statement, query, name, columns, by_place, adds=not statement.args.get("overwrite"))
