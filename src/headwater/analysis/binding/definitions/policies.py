"""Reads the policies that filter a table's rows or mask its columns, and publications of its columns."""

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder, Unreadable
from headwater.analysis.binding.definitions.phrases import (
    after,
    before,
    clauses,
    column_list,
    phrase_at,
    take,
)
from headwater.analysis.binding.definitions.places import (
    column_refs,
    expression,
    named_table,
    new_name,
    own_columns,
    pipeline,
    refer,
    routine_place,
    table_scope,
    unrefer,
)
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Place, Value, reading, through
from headwater.analysis.tokens import Cursor
from headwater.model.lineage.reports import Flow

_ATTACHED = (
    "ROW ACCESS POLICY",
    "ROW FILTER",
    "AGGREGATION POLICY",
    "JOIN POLICY",
    "STORAGE LIFECYCLE POLICY",
)


def policy_labels(name: str) -> dict[str, str]:
    """Return the label of each clause of a PostgreSQL policy. ALTER POLICY replaces them one by one."""
    return {"USING": f"policy {name}", "WITH CHECK": f"policy {name} (WITH CHECK)"}


def row_policy(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the CREATE or ALTER of `POLICY name ON table`, as PostgreSQL, ClickHouse and BigQuery have it."""
    take(cursor, "IF NOT EXISTS", "IF EXISTS", "OR REPLACE")
    name = cursor.column()
    rest = after(cursor, "ON")
    if rest and rest.take("CLUSTER"):
        rest = after(rest, "ON")
    if not rest or phrase_at(rest, ("SCHEMA", "CATALOG")) or binder.rules.among("spark"):
        # Databricks' policies choose their columns by tag.
        binder.moves_no_data = True
        return
    table = named_table(rest.name(), binder)
    binder.labels.update(
        word.casefold() for word in (name, *own_columns(before(rest, "USING", "WITH"), Bound(table.place)))
    )
    binder.late, binder.fixes_stars = True, binder.rules.fixes_stars_in_views
    labels = policy_labels(name)
    for kind, part in clauses(rest, *labels)[1:]:
        if cursor.tokens[0].key == "ALTER":
            unrefer(table.place, labels[kind], binder)
        _condition(table, table.place, before(part, "TO", "AS"), labels[kind], shift, binder)


def _condition(table: Bound, holder: Place, part: Cursor, label: str, shift: int, binder: Binder) -> None:
    """Make all that a condition on a table's rows names a reference."""
    earlier, binder.named = binder.named, set()
    refs = expression(part, shift, table_scope(table, binder)).refs
    refer(holder, refs | binder.named, label, binder, direct=False)
    binder.named |= earlier


def drop_row_policy(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read `DROP POLICY name ON table`."""
    binder.moves_no_data = True
    take(cursor, "IF EXISTS")
    name, rest = cursor.column(), after(cursor, "ON")
    if rest and not binder.rules.among("spark") and (parts := rest.name()):
        for label in policy_labels(name).values():
            unrefer(binder.table(parts, Role.TARGET).place, label, binder)


def policy_body(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read a policy that is an object of its own, with a body that may read tables, as a pipeline."""
    if cursor.find("ON") is not None and not binder.rules.among("snowflake"):
        row_policy(cursor, shift, binder)
        return
    take(cursor, "IF EXISTS")
    parts, body = new_name(cursor), after(cursor, "- >", "USING")
    if not body:
        binder.moves_no_data = True
        return
    scope = Scope(binder)
    declared = after(cursor, "AS", "WITH")
    # ALTER gives the body without its parameters, so any bare name outside a subquery may be one.
    scope.columns = [Value(name) for name in column_list(declared)] or [Value(None)]
    binder.labels.update(value.name.casefold() for value in scope.columns if value.name)
    with pipeline(parts, binder):
        value = expression(before(body, "COMMENT", "EXEMPT_OTHER_POLICIES", "ARCHIVE_TIER"), shift, scope)
        binder.effects.append(do.Write(None, (), through(Flow.FILTER, value.refs), complete=True))


def attached_policies(table: Bound, options: Cursor, binder: Binder) -> None:
    """Record the columns that a table hands to its row filter or row access policy."""
    for kind, part in clauses(options, *_ATTACHED)[1:]:
        binder.labels.update(word.casefold() for word in part.name())
        if take(part, "ON", "ENTITY KEY", "ALLOWED JOIN KEYS"):
            refer(table.place, column_refs(table, column_list(part)), kind.lower(), binder, direct=False)


def detach_policy(table: Bound, item: Cursor, binder: Binder) -> bool:
    """Read what follows the DROP or UNSET of a table's policy. Return False for anything else."""
    kind = take(item, *_ATTACHED, "ALL ROW ACCESS POLICIES")
    if kind:
        binder.labels.update(word.casefold() for word in item.name())
        unrefer(table.place, (kind if kind in _ATTACHED else _ATTACHED[0]).lower(), binder)
    return bool(kind)


def column_mask(table: Bound, column: str, definition: Cursor, binder: Binder) -> None:
    """Record or end the other columns that a column's mask reads."""
    label = f"mask of {column}"
    if after(definition, "DROP MASK", "UNSET MASKING POLICY"):
        unrefer(table.place, label, binder)
    elif mask := after(definition, "MASKING POLICY", "MASK"):
        binder.labels.update(word.casefold() for word in mask.name())
        if take(mask, "USING", "USING COLUMNS") and (listed := mask.group()):
            others = set(own_columns(listed, table)) - {column}
            refer(table.place, column_refs(table, others), label, binder, direct=False)


def security_policy(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the CREATE or ALTER of SQL Server's SECURITY POLICY, a pipeline that hands columns to functions."""
    policy = _holder(cursor, binder)
    for verb, part in clauses(cursor, "ADD", "ALTER", "DROP")[1:]:
        kind, on = part.peek().lower(), after(part, "ON")
        if not (on and take(part, "FILTER PREDICATE", "BLOCK PREDICATE")):
            raise Unreadable("A security policy needs `ADD FILTER PREDICATE function(columns) ON table`.")
        table = named_table(on.name(), binder)
        label = f"{kind} predicate on {table.place.name}"
        if verb == "DROP":
            unrefer(policy, label, binder)
            continue
        function = routine_place(part.name(), Role.INPUT, binder)
        columns = column_refs(table, own_columns(part.group() or part, table))
        refer(policy, columns | reading(table.place), label, binder, direct=False)
        binder.effects.append(do.Write(policy, (), reading(function), complete=True))


def _holder(cursor: Cursor, binder: Binder) -> Place:
    """Pass the name of a publication or security policy, and define its pipeline if this creates it."""
    creates = cursor.tokens[0].key == "CREATE"
    parts = cursor.name()
    place = routine_place(parts, Role.NEW if creates else Role.TARGET, binder)
    binder.labels.update(word.casefold() for word in parts)
    if creates or phrase_at(cursor, ("SET TABLE",)):
        binder.effects.append(do.Define(place))
    return place


def publication(cursor: Cursor, shift: int, binder: Binder) -> None:
    """Read the CREATE or ALTER of a PostgreSQL publication, which holds the columns that it lists or filters by."""
    if cursor.find("TABLE") is None:
        binder.moves_no_data = True
        return
    holder = _holder(cursor, binder)
    verb, in_tables = take(cursor, "FOR", "ADD", "SET", "DROP"), True
    for item in before(cursor, "WITH").items():
        if kind := take(item, "TABLE", "TABLES IN SCHEMA"):
            in_tables = kind == "TABLE"
        item.take("ONLY")
        if not in_tables:
            binder.labels.add(item.column().casefold())
            continue
        table = named_table(item.name(), binder)
        item.take("*")
        if verb == "DROP":
            unrefer(holder, table.place.name, binder)
            continue
        listed = column_refs(table, column_list(item))
        refer(holder, listed or reading(table.place), table.place.name, binder, direct=False)
        if item.take("WHERE"):
            _condition(table, holder, item, table.place.name, shift, binder)
