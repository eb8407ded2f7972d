"""Reads the flows of Databricks' declarative pipelines: APPLY CHANGES, AUTO CDC and INSERT."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.definitions.phrases import after, clauses, take
from headwater.analysis.binding.definitions.places import expression, query
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.scopes import Scope, Table, without
from headwater.analysis.binding.targets import Target
from headwater.analysis.binding.values import Ref, Relation, Value, all_of, through
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow, SchemaField

_CHANGES = ("APPLY CHANGES", "AUTO CDC")
# The clauses that decide which rows the target has, each with its flow.
_DECIDING = {
    "WHERE": Flow.FILTER,
    "KEYS": Flow.JOIN,
    "APPLY AS DELETE WHEN": Flow.FILTER,
    "APPLY AS TRUNCATE WHEN": Flow.FILTER,
    "SEQUENCE BY": Flow.SORT,
}
_OTHERS = ("FROM", "COLUMNS", "IGNORE NULL UPDATES", "STORED AS", "TRACK HISTORY", "COLUMNS TO UPDATE")


def create_flow(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.labels.update(word.casefold() for word in cursor.name())
    body = after(cursor, "AS") or cursor
    if body.peek() != "INSERT":
        apply_changes(body, shift, binder)
        return
    binder.late = True
    take(body, "INSERT INTO", "INSERT ONCE INTO", "INSERT INTO ONCE")
    table = _target(body, binder)
    take(body, "BY NAME")
    source = query(body, shift, Scope(binder))
    _write(table, list(source.columns), set(source.rows), binder)


def _target(cursor: Cursor, binder: Binder) -> Bound:
    # `LIVE.` stands for the pipeline's own schema.
    take(cursor, "LIVE .")
    return binder.table(cursor.name(), Role.TARGET)


def apply_changes(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read `APPLY CHANGES INTO target FROM source KEYS (...) SEQUENCE BY ...`, or the same with AUTO CDC."""
    if not take(cursor, *_CHANGES) or not take(cursor, "INTO", "ONCE INTO"):
        raise Unreadable("A flow needs `AUTO CDC INTO table` or `INSERT INTO table BY NAME`.")
    binder.late = True
    table = _target(cursor, binder)
    parts = dict(clauses(cursor, *_DECIDING, *_OTHERS))
    if "FROM" not in parts:
        raise Unreadable("These changes have no source. Name it after FROM.")
    source = query(parts["FROM"], shift, Scope(binder), "SELECT * FROM ")
    scope = Scope(binder)
    scope.columns = source.columns
    scope.tables = [Table(tuple(bound.place.name.split(".")), source) for bound in binder.tables]

    def values(part: Cursor) -> list[Value]:
        rest = part.part(part.index)
        listed = rest.group()
        return [
            expression(item, shift, scope)
            for item in (listed if listed and not rest.peek() else part).items()
        ]

    decided = {kind: values(parts[kind]) for kind in _DECIDING if kind in parts}
    rows = set(source.rows).union(*(all_of(found, _DECIDING[kind]) for kind, found in decided.items()))
    columns = list(source.columns)
    if chosen := parts.get("COLUMNS"):
        if take(chosen, "* EXCEPT"):
            columns = without([value.name or "" for value in values(chosen)], columns)
        elif not chosen.take("*"):
            columns = values(chosen)
    for kind in ("TRACK HISTORY", "IGNORE NULL UPDATES"):
        if kind in parts and take(parts[kind], "ON", "ON * EXCEPT") and parts[kind].peek() != "*":
            values(parts[kind])
    if "STORED AS" in parts and parts["STORED AS"].find("2") is not None:
        times = through(
            Flow.TRANSFORMATION, (r for value in decided.get("SEQUENCE BY", ()) for r in value.refs)
        )
        columns += [Value(binder.rules.fold(name), times) for name in ("__START_AT", "__END_AT")]
    _write(table, columns, rows, binder)


def _write(table: Bound, columns: list[Value], rows: set[Ref], binder: Binder) -> None:
    """Write a flow's columns. The target has every column that one of its flows gives."""
    if not Relation(tuple(columns)).has_gap:
        given = {value.name or "": SchemaField(value.name or "", value.data_type) for value in columns}
        fields = {field.name.casefold(): field for field in table.columns or ()}
        fields |= {name.casefold(): field for name, field in given.items() if name.casefold() not in fields}
        table = Bound(table.place, tuple(fields.values()))
        binder.effects.append(do.Reshape(table.place, table.columns))
    target = Target(relation_of(table), (), binder)
    target.set_by_name(columns)
    target.finish(rows)
