"""Binds INSERT, UPDATE, DELETE and MERGE. Each adds its writes to the binder, and gives what it returns."""

from collections.abc import Iterable
from dataclasses import replace

from sqlglot import exp

from headwater.analysis.binding.binder import Binder, Unreadable, relation_of
from headwater.analysis.binding.computed.conditions import condition_reads, using
from headwater.analysis.binding.computed.writing_out import as_data
from headwater.analysis.binding.constructs.built_ins import built_in_table
from headwater.analysis.binding.constructs.files import file_named
from headwater.analysis.binding.expressions import described, expand_star, reads
from headwater.analysis.binding.joins import FromClause, alias_of, renamed, table_name
from headwater.analysis.binding.locations import location
from headwater.analysis.binding.names import Bound, Role
from headwater.analysis.binding.projections import project
from headwater.analysis.binding.scopes import Scope, Table, without
from headwater.analysis.binding.targets import Target
from headwater.analysis.binding.values import (
    Place,
    PlaceKind,
    Ref,
    Refs,
    Relation,
    Value,
    all_of,
    matching,
    reading,
)
from headwater.analysis.effects import Empty
from headwater.model.lineage.reports import Flow


def bind_write(node: exp.Expr, scope: Scope) -> Relation:
    """Bind a writing statement, and return the rows of its RETURNING or OUTPUT clause."""
    if isinstance(node, exp.MultitableInserts):
        return _insert_many(node, scope)
    if isinstance(node, exp.Insert):
        return _insert(node, scope)
    if isinstance(node, exp.Merge):
        return _merge(node, scope)
    return _change(node, scope)


def _target(node: exp.Expr, scope: Scope) -> tuple[Target, list[str]]:
    """The table that a node names, and the columns listed after it."""
    binder = scope.binder
    if isinstance(node, exp.Directory):
        option = node.args.get("row_format")
        if not (path := node.name or (option.name if isinstance(option, exp.Literal) else "")):
            raise Unreadable("This names no directory. Write its path after DIRECTORY.")
        return Target(relation_of(Bound(location(path))), (), binder), []
    listed = [binder.name(name) for name in node.expressions] if isinstance(node, exp.Schema) else []
    table = node.this if isinstance(node, exp.Schema) else node
    alias, columns = alias_of(table, binder)
    if isinstance(table, exp.Func):
        # ClickHouse's INSERT INTO FUNCTION.
        relation = built_in_table(table, scope) or Relation()
        places = {ref.place for ref in relation.rows}
        return Target(replace(relation, place=places.pop() if len(places) == 1 else None), (), binder), listed
    parts, at = table_name(table, binder)
    files = file_named(table, binder)
    relation = relation_of(Bound(files) if files else binder.table(parts, Role.TARGET, at))
    binder.changed.update(Ref(relation.place, name, Flow.UNSPECIFIED) for name in listed if relation.place)
    return Target(relation, (alias,) if alias else parts, binder), listed or columns


def _target_scope(target: Target, scope: Scope) -> Scope:
    inner = scope.child(target.table.relation.columns)
    inner.tables = [target.table]
    return inner


def _insert(
    node: exp.Insert, scope: Scope, rows: Refs = frozenset(), shared: Relation | None = None
) -> Relation:
    binder = scope.binder
    target, names = _target(node.this, scope)
    query = node.expression or node.args.get("source")
    source = binder.query(query, scope) if query else shared or Relation()
    holder = node.args.get("partition") or getattr(node.this.find(exp.Table), "args", {}).get("partition")
    keys = holder.expressions if isinstance(holder, exp.Partition) and not binder.rules.among("mysql") else []
    fixed = [binder.name(key.this) for key in keys if isinstance(key, exp.EQ)]
    dynamic = [binder.name(key) for key in keys if isinstance(key, exp.Column)]
    if names:
        names += [name for name in dynamic if name not in names]
    if node.args.get("by_name") or (target.place.kind is PlaceKind.LOCATION and not names):
        target.set_by_name(source.columns)
    elif source.columns:
        target.set_in_order(names, source.columns, fixed)
    for name in fixed:
        target.set(name, Value(name))
    if conflict := node.args.get("conflict"):
        _upsert(conflict, query, target, scope)
    _replaced_rows(node, target, scope)
    target.finish(rows | source.rows)
    return _returning(node, target, _target_scope(target, scope))


def _replaced_rows(node: exp.Insert, target: Target, outer: Scope) -> None:
    """Add the reads of REPLACE WHERE and REPLACE USING, which choose the rows that make way for the new ones."""
    binder, scope = outer.binder, _target_scope(target, outer)
    target.rows |= condition_reads([node.args.get("where")], Flow.FILTER, scope)
    for key in node.args.get("using") or ():
        column = scope.resolve((binder.name(key),), binder.where(key))
        target.rows |= all_of([column, *matching(binder.name(key), target.columns.values())], Flow.JOIN)


def _upsert(conflict: exp.Expr, query: exp.Expr | None, target: Target, outer: Scope) -> None:
    binder = outer.binder
    stored = target.table.relation
    given = [value for value in target.columns.values() if value.name]
    defaults = without([value.name or "" for value in given], stored.columns)
    proposed = Relation((*given, *(Value(column.name) for column in defaults)))
    if conflict.args.get("duplicate") and isinstance(query, exp.Select | exp.Subquery):
        # MySQL also lets the assignments read the tables of the SELECT.
        tables = FromClause(outer.child())
        if source := query.unnest().args.get("from_"):
            tables.add(source.this)
            tables.extend(query.unnest())
        outer = tables.scope
    scope = _target_scope(target, outer)
    scope.tables.append(Table(("excluded",), proposed))
    if isinstance(query, exp.Values) and query.alias:
        alias, names = alias_of(query, binder)
        scope.tables.append(Table((alias,), renamed(proposed, names)))
        scope.implied = renamed(proposed, names).columns if names else ()
    for call in list(conflict.find_all(exp.Anonymous)):
        if call.name.upper() in ("VALUES", "VALUE") and (name := call.find(exp.Identifier)):
            call.replace(exp.Column(this=name, table=exp.to_identifier("excluded")))
    keys = conflict.args.get("conflict_keys") or []
    target.rows |= reads(keys, Flow.JOIN, scope) | reads(keys, Flow.JOIN, outer.child(proposed.columns))
    target.rows |= condition_reads(
        [conflict.args.get("where"), conflict.args.get("index_predicate")], Flow.FILTER, scope
    )
    for assignment in conflict.expressions:
        target.assign(assignment, scope)


def _insert_many(node: exp.MultitableInserts, outer: Scope) -> Relation:
    tables = FromClause(outer.child())
    tables.add(node.args["source"])
    scope, rows = tables.scope, frozenset(tables.rows)
    source = Relation(tuple(scope.columns), rows)
    current: Refs = frozenset()
    earlier: Refs = frozenset()
    for branch in node.expressions:
        if isinstance(branch, exp.ConditionalInsert):
            if branch.expression:
                own = reads([branch.expression], Flow.FILTER, scope)
                earlier |= own
                current = earlier if node.text("kind").upper() == "FIRST" else own
            elif branch.args.get("else_"):
                current = earlier
            branch = branch.this
        _insert(branch, scope, rows | current, source)
    return Relation()


def _change(node: exp.Expr, outer: Scope) -> Relation:
    """Bind UPDATE or DELETE. The target may be an alias that FROM defines, or any of MySQL's joined tables."""
    binder = outer.binder
    tables = FromClause(outer.child())
    scope = tables.scope
    source = node.args.get("from_")
    others = [source.this] if source else list(node.args.get("using") or ())
    named = list(node.args.get("tables") or ())
    if named and node.this:
        others.insert(0, node.this)
    named = named or [node.this]
    first = named[0]
    redeclared = binder.rules.among("tsql", "mysql", "teradata", "redshift") or node.args.get("tables")
    if not (redeclared and not first.alias and any(_declares(other, first) for other in others)):
        if isinstance(first, exp.Table) and not scope.cte(table_name(first, binder)[0]):
            own, _ = _target(first, scope)
            scope.tables, scope.columns = [own.table], own.table.relation.columns
            tables.extend(first)
        else:
            tables.add(first)
    for other in others:
        tables.add(other)
    rows = tables.rows | condition_reads([node.args.get("where")], Flow.FILTER, scope)
    rows |= reads([node.args.get("order")], Flow.SORT, scope)

    targets = [_declared(table, scope) for table in named]
    joined = binder.rules.among("mysql") and len(scope.tables) > 1
    if isinstance(node, exp.Update):
        for assignment in node.expressions:
            (_owner(assignment.this, targets, scope) if joined else targets[0]).assign(assignment, scope)
        targets = [target for target in targets if target.columns] or targets
    if isinstance(node, exp.Delete) and not rows and not node.args.get("returning"):
        binder.effects.append(Empty(targets[0].place))
        return Relation()
    for target in targets:
        target.finish(rows - reading(target.place))
    return _returning(node, targets[0], scope, rows)


def _declares(item: exp.Expr, target: exp.Expr) -> bool:
    listed = [item, *(join.this for join in item.args.get("joins") or ())]
    return any(target.name.casefold() in (t.alias.casefold(), t.name.casefold()) for t in listed)


def _declared(node: exp.Expr, scope: Scope) -> Target:
    binder = scope.binder
    alias, _ = alias_of(node, binder)
    names = (alias,) if alias else table_name(node, binder)[0] if isinstance(node, exp.Table) else ()
    relation = (scope.table(names) or scope.table(names[-1:])) if names else scope.tables[0].relation
    if relation is None:
        relation = relation_of(binder.table(names, Role.INPUT))
    if relation.place is None and len(places := _tables_behind(relation, node, binder)) == 1:
        # T-SQL and Oracle write through a CTE or subquery.
        table = binder.table(tuple(places.pop().name.split(".")), Role.INPUT)
        target = Target(relation_of(table), names, binder)
        plain = ((c.name, ref) for c in relation.columns for ref in c.refs if ref.flow is Flow.IDENTITY)
        target.behind = {name: ref.column for name, ref in plain if name and ref.column}
        return target
    return Target(relation, names, binder)


def _tables_behind(relation: Relation, node: exp.Expr, binder: Binder) -> set[Place]:
    """Return the tables that a query reads or, of a join, those whose columns the UPDATE around `node` sets."""
    places = {ref.place for ref in relation.rows if ref.column is None}
    if len(places) < 2 or not isinstance(node.parent, exp.Update):
        return places
    names = [binder.name(item.this) for item in node.parent.expressions if isinstance(item.this, exp.Column)]
    columns = [column for name in names for column in matching(name, relation.columns)]
    return {ref.place for column in columns for ref in column.refs if ref.flow is Flow.IDENTITY}


def _owner(column: exp.Expr, targets: list[Target], scope: Scope) -> Target:
    """Return the target that holds a column set by MySQL's joined UPDATE, adding it to `targets` if need be."""
    name = scope.binder.name(column)
    stored = [table for table in scope.tables if table.relation.place]
    if qualifier := column.text("table").casefold():
        found = [table for table in stored if table.names[-1].casefold() == qualifier]
    else:
        found = [t for t in stored if matching(name, t.relation.columns)] or [
            t for t in stored if t.relation.has_gap
        ]
    if len(found) != 1:
        raise Unreadable(f"Headwater cannot tell which table's column {name} is set. Qualify it.")
    if not any(target.place == found[0].relation.place for target in targets):
        targets.append(Target(found[0].relation, found[0].names, scope.binder))
    return next(target for target in targets if target.place == found[0].relation.place)


def _merge(node: exp.Merge, outer: Scope) -> Relation:
    binder = outer.binder
    target, _ = _target(node.this, outer)
    tables = FromClause(outer.child())
    tables.add(node.args["using"])
    source = tables.scope
    both = outer.child([*target.table.relation.columns, *source.columns])
    both.tables = [target.table, *source.tables]
    # A row that is not matched has no target side, so bare names are the source's.
    unmatched = outer.child(source.columns)
    unmatched.tables = both.tables
    target.rows |= tables.rows | condition_reads([node.args.get("on")], Flow.JOIN, both)
    for side in (source, _target_scope(target, outer)):
        for key in node.args.get("using_cond") or ():
            name, at = binder.name(key), binder.where(key)
            target.rows |= using(name, at, all_of([side.resolve((name,), at)], Flow.JOIN), binder)
    for when in node.args["whens"].expressions:
        action = when.args["then"]
        scope = (
            both
            if when.args.get("matched")
            else _target_scope(target, outer)
            if when.args.get("source")
            else unmatched
        )
        target.rows |= condition_reads(
            [when.args.get("condition"), action.args.get("where")], Flow.FILTER, scope
        )
        if isinstance(action, exp.Insert) and isinstance(action.expression, exp.Tuple):
            names = [binder.name(name) for name in action.this.expressions] if action.this else []
            row = [described(item, scope) for item in action.expression.expressions]
            # A row that takes nothing from the source's tables is data, like one of INSERT ... VALUES.
            target.set_in_order(names, row if any(cell.refs for cell in row) else list(map(as_data, row)))
        elif isinstance(action, exp.Update) and action.expressions and not action.expressions[0].is_star:
            for assignment in action.expressions:
                target.assign(assignment, scope)
        elif isinstance(action, exp.Insert | exp.Update):
            source.note_star(source.columns)
            stored = target.table.relation
            star = action.find(exp.Star)
            if binder.rules.among("bigquery", "duckdb") and not star:
                listed = action.this.expressions if action.this else []
                target.set_in_order([binder.name(name) for name in listed], source.columns)
            else:
                kept = (
                    c
                    for c in (expand_star(star, source) if star else source.columns)
                    if not c.name or stored.has_gap or target.evolves or matching(c.name, stored.columns)
                )
                target.set_by_name(kept)
    target.finish()
    return _returning(node, target, both)


def _returning(node: exp.Expr, target: Target, outer: Scope, rows: Iterable[Ref] = ()) -> Relation:
    clause = node.args.get("returning")
    if not clause:
        return Relation()
    scope = outer.child(outer.columns)
    versions = [Table((name,), target.table.relation) for name in ("inserted", "deleted", "new", "old")]
    scope.tables = [*outer.tables, *(table for table in versions if not outer.table(table.names))]
    columns: list[Value] = []
    for item in clause.expressions:
        columns += project(item, scope, len(columns))
    if into := clause.args.get("into"):
        second, names = _target(into, outer)
        second.set_in_order(names, columns)
        second.finish(rows)
    return Relation(tuple(columns), reading(target.place).union(rows))
