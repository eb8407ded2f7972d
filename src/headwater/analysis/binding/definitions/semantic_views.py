"""Reads Snowflake's semantic views and Databricks' metric views: a column for each dimension and measure."""

from typing import Any

import yaml

from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.definitions.phrases import after, before, clauses, column_list, take
from headwater.analysis.binding.definitions.places import expression, fill, new_name, new_place, query
from headwater.analysis.binding.names import Role
from headwater.analysis.binding.scopes import Scope, Table, without
from headwater.analysis.binding.values import Place, Ref, Relation, Value, all_of, either
from headwater.analysis.completeness.written_names import written_names
from headwater.analysis.parsing import parse
from headwater.analysis.tokens import STRING, Cursor
from headwater.model.lineage.reports import Flow

_COLUMNS = ("FACTS", "DIMENSIONS", "METRICS")
_AFTER_EXPRESSION = ("WITH", "COMMENT =", "SYNONYMS", "SAMPLE_VALUES", "IS_ENUM", "TAG (")


def create_semantic_view(cursor: Cursor, shift: int, binder: Binder) -> None:
    binder.late = True
    place = new_place(new_name(cursor), False, binder)
    parts = {
        kind: group.items()
        for kind, part in clauses(cursor, "TABLES", "RELATIONSHIPS", *_COLUMNS)[1:]
        if (group := part.group())
    }
    if "TABLES" not in parts:
        raise Unreadable("A semantic view needs `TABLES (...)`.")
    tables: dict[str, Relation] = {}
    keys: dict[str, list[str]] = {}
    for item in parts["TABLES"]:
        alias = item.column() if item.peek(1) == "AS" else ""
        item.take("AS")
        if inner := item.group():
            tables[alias] = query(inner, shift, Scope(binder))
        else:
            name = item.name()
            alias = alias or "".join(name[-1:])
            tables[alias] = relation_of(binder.table(name, Role.INPUT))
        keys[alias] = column_list(after(item, "PRIMARY KEY"))
        for _, listed in clauses(item, "PRIMARY KEY", "UNIQUE")[1:]:
            binder.note_named(_picked(tables, alias, column_list(listed), binder), None)
    binder.labels.update(alias.casefold() for alias in tables)
    rows = {ref for table in tables.values() for ref in table.rows}
    columns = _expressions([item for kind in _COLUMNS for item in parts.get(kind, ())], tables, shift, binder)
    for item in parts.get("RELATIONSHIPS", ()):
        rows |= _relationship(item, tables, keys, binder)
    fill(place, Relation(tuple(columns), frozenset(rows)), binder, view=True)


def _picked(tables: dict[str, Relation], alias: str, names: list[str], binder: Binder) -> list[Value]:
    if alias not in tables:
        raise Unreadable(f"This semantic view has no table {alias}. Add it to TABLES.")
    return [Scope(binder).column_of(tables[alias], name, None, alias) for name in names]


def _relationship(
    item: Cursor, tables: dict[str, Relation], keys: dict[str, list[str]], binder: Binder
) -> set[Ref]:
    if item.peek(1) == "AS":
        binder.labels.add(item.column().casefold())
        item.take("AS")
    rows: set[Ref] = set()
    for _, side in clauses(item, "REFERENCES"):
        alias, listed = side.column(), side.group()
        words = written_names(listed, 0) if listed else ()
        names = [w.parts[-1] for w in words if w.parts[-1] not in ("ASOF", "BETWEEN", "AND", "EXCLUSIVE")]
        rows |= all_of(_picked(tables, alias, names or keys.get(alias, []), binder), Flow.JOIN)
    return rows


def _expressions(items: list[Cursor], tables: dict[str, Relation], shift: int, binder: Binder) -> list[Value]:
    """Bind facts, dimensions and metrics, each after the others that it names. `tables` gains them as columns."""
    waiting = []
    for item in items:
        take(item, "PRIVATE", "PUBLIC")
        name, formula = item.name(), after(item, "AS")
        if not name or not formula:
            raise Unreadable("A fact, dimension or metric needs the form `table.name AS expression`.")
        formula = before(formula, *_AFTER_EXPRESSION)
        words = {word.parts[-1] for word in written_names(formula, 0)} - {name[-1]}
        waiting.append((name, formula, words))
    columns: dict[str, Value] = {}
    while waiting:
        pending = {name[-1] for name, _, _ in waiting}
        name, formula, _ = waiting.pop(
            next((i for i, (_, _, words) in enumerate(waiting) if not words & pending), 0)
        )
        scope = Scope(binder)
        scope.tables = [Table((alias,), relation) for alias, relation in tables.items()]
        own = tables.get(name[0]) if len(name) > 1 else None
        scope.columns = own.columns if own else list(columns.values())
        value = expression(formula, shift, scope).named(name[-1])
        columns[name[-1]] = either(columns[name[-1]], value) if name[-1] in columns else value
        if own:
            # A later expression that uses the name may mean this one, or a stored column.
            stored = [column for column in own.columns if column.name == name[-1]]
            merged = either(value, stored[0]) if stored else value
            tables[name[0]] = Relation((*without([name[-1]], own.columns), merged), own.rows, own.place)
    return list(columns.values())


def metric_view(place: Place, options: Cursor, shift: int, binder: Binder) -> None:
    """Read a metric view, whose YAML gives the parts of a query."""
    body = after(options, "AS")
    try:
        at = shift + (body or options).offset
        text = _metric_query(yaml.safe_load(body.literal()) if body and body.peek() == STRING else None)
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise Unreadable(
            "A metric view needs YAML with a `source`, and a `name` and `expr` for each column."
        ) from None
    fill(place, binder.query(parse(text, at, binder), Scope(binder)), binder, view=True)


def _metric_query(view: Any) -> str:
    def table(source: str) -> str:
        return f"({source})" if len(source.split()) > 1 else source

    joined, waiting = [], list(view.get("joins") or ())
    while waiting:
        join = waiting.pop(0)
        waiting += join.get("joins") or ()
        # YAML 1.1 reads a bare `on` as true.
        condition = join.get("on") or join.get(True)
        link = f"ON {condition}" if condition else f"USING ({', '.join(join['using'])})"
        joined.append(f"LEFT JOIN {table(join['source'])} AS {join['name']} {link}")
    columns = (c for kind in ("dimensions", "fields", "measures") for c in view.get(kind) or ())
    selected = ", ".join(f"{column['expr']}\nAS `{column['name']}`" for column in columns)
    where = f"WHERE {view['filter']}" if view.get("filter") else ""
    return f"SELECT {selected} FROM {table(view['source'])} AS source {' '.join(joined)} {where}"
