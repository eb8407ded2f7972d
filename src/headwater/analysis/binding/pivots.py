"""PIVOT, UNPIVOT and MATCH_RECOGNIZE, which make a new table out of the one before them."""

from itertools import product

from sqlglot import exp

from headwater.analysis.binding.expressions import chosen_columns, described, reads, value_of
from headwater.analysis.binding.scopes import Scope, Table, without
from headwater.analysis.binding.values import Relation, Value, all_of
from headwater.model.lineage.reports import Flow


def pivoted(node: exp.Expr, scope: Scope) -> Relation:
    """Return the result of a PIVOT or UNPIVOT. `scope` holds the table that goes in."""
    scope.note_star(scope.columns)
    return _unpivot(node, scope) if node.args.get("unpivot") else _pivot(node, scope)


def _named_in(nodes: list[exp.Expr], scope: Scope) -> list[str]:
    return [scope.binder.name(column) for node in nodes for column in node.find_all(exp.Column)]


def _pivot(node: exp.Expr, scope: Scope) -> Relation:
    binder = scope.binder
    # DuckDB's statement form is `PIVOT t ON fields USING aggregates`.
    fields = node.expressions if node.this else node.args.get("fields") or []
    aggregates = (node.args.get("using") or []) if node.this else node.expressions
    keys = [field.this if isinstance(field, exp.In) else field for field in fields]
    chooser = reads(keys, Flow.CONDITIONAL, scope)
    if group := node.args.get("group"):
        kept = [value_of(key, scope) for key in group.expressions]
    else:
        kept = without(_named_in([*keys, *aggregates], scope), scope.columns)
    totals = [described(aggregate, scope) for aggregate in aggregates] or [Value("")]
    if filler := node.args.get("default_on_null"):
        chooser |= reads([filler], Flow.TRANSFORMATION, scope)
    for field in (field for field in fields if isinstance(field, exp.In)):
        found = [item for item in field.iter_expressions() if isinstance(item, exp.PivotAny | exp.Query)]
        chooser |= reads(found, Flow.CONDITIONAL, scope)
    listed = [field.expressions if isinstance(field, exp.In) else [] for field in fields]
    if binder.rules.among("tsql"):
        # The values are written as names, but read no column.
        _named_in([value for values in listed for value in values], scope)
    if not all(listed) or any(isinstance(v, exp.PivotAny | exp.Query) for values in listed for v in values):
        made = [Value(None, all_of(totals, Flow.AGGREGATION) | chooser)]
    else:
        names = [binder.name(name) for name in node.args.get("columns") or ()] or [
            "_".join(filter(None, (*(value.alias_or_name for value in values), aggregate.alias)))
            for values in product(*listed)
            for aggregate in aggregates or [exp.Null()]
        ]
        if binder.rules.among("bigquery"):
            names = [f"_{name}" if name[:1].isdigit() else name for name in names]
        made = []
        for index, name in enumerate(names):
            total = totals[index % len(totals)]
            made.append(
                Value(name, total.refs | chooser, function=total.function, expression=total.expression)
            )
    return Relation((*kept, *made), all_of(kept, Flow.GROUP_BY))


def _items(node: exp.Expr) -> list[exp.Expr]:
    node = node.unalias().unnest()
    return list(node.expressions) if isinstance(node, exp.Tuple) else [node]


def _unpivot(node: exp.Expr, scope: Scope) -> Relation:
    binder = scope.binder
    if node.this:
        into = node.args.get("into")
        sources = node.expressions
        labels = [binder.name(into.this)] if into else ["name"]
        names = [binder.name(name) for name in into.expressions] if into else ["value"]
    else:
        field = node.args["fields"][0]
        sources = field.expressions
        labels = [binder.name(label) for label in _items(field.this)]
        names = [binder.name(name) for item in node.expressions for name in _items(item)]
    groups: list[list[Value]] = []
    for source in sources:
        if isinstance(source, exp.Columns):
            groups += [[column] for column in chosen_columns(source, scope)]
        else:
            groups.append([value_of(item, scope) for item in _items(source)])
    used = [value.name for group in groups for value in group if value.name]
    made = [
        Value(name, all_of((group[index] for group in groups if index < len(group)), Flow.IDENTITY))
        for index, name in enumerate(names)
    ]
    label_columns = [Value(label) for label in labels]
    values_first = binder.rules.among("tsql", "bigquery")
    columns = [*made, *label_columns] if values_first else [*label_columns, *made]
    rows = frozenset() if node.args.get("include_nulls") else all_of(made, Flow.FILTER)
    return Relation((*without(used, scope.columns), *columns), rows)


def recognized(node: exp.Expr, scope: Scope) -> Relation:
    """Return the result of a MATCH_RECOGNIZE. `scope` holds the table that goes in."""
    binder = scope.binder
    source = Relation(tuple(scope.columns))
    # Each symbol of the pattern stands for rows of the input.
    symbols = {binder.name(c.args["table"]) for c in node.find_all(exp.Column) if c.table}
    scope.tables += [Table((symbol,), source) for symbol in sorted(symbols)]
    keys = [value_of(key, scope) for key in node.args.get("partition_by") or ()]
    measures = [measure.this for measure in node.args.get("measures") or ()]
    made = [described(item, scope).named(binder.rules.fold(item.alias_or_name)) for item in measures]
    rows = all_of(keys, Flow.GROUP_BY) | reads([node.args.get("order")], Flow.SORT, scope)
    rows |= reads(node.args.get("define") or (), Flow.FILTER, scope)
    kept = source.columns if node.text("rows").upper().startswith("ALL") else keys
    return Relation((*kept, *made), rows)
