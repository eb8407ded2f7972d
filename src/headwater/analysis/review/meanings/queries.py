"""The meaning of SELECT, VALUES and WITH."""

from collections.abc import Sequence
from itertools import zip_longest

from sqlglot import exp

from headwater.analysis.review.meanings.expressions import (
    condition,
    makes_rows,
    may_aggregate,
    term_of,
    written_name,
)
from headwater.analysis.review.meanings.grouping import Keys, check_grouped, grouping, grouping_sets
from headwater.analysis.review.meanings.joins import FromClause, aliased
from headwater.analysis.review.meanings.projections import project
from headwater.analysis.review.meanings.scopes import Scope
from headwater.analysis.review.meanings.set_operations import set_operation
from headwater.analysis.review.meanings.shapes import (
    AROUND_QUERY,
    Shape,
    Term,
    Unsupported,
    digest,
    require,
)

_SELECT = {"expressions", "from_", "joins", "laterals", "where", "group", "having", "qualify", "distinct"}
_SELECT |= {"windows", "into", "hint", "locks", "options", "sort", "cluster", "distribute", *AROUND_QUERY}


def shape_of(node: exp.Expr, scope: Scope) -> Shape:
    """Return the shape of a query's result, or raise Unsupported."""
    scope = with_ctes(node, scope)
    if isinstance(node, exp.Select):
        require(node, _SELECT)
        return _select(node, scope)
    if isinstance(node, exp.Values):
        return _values(node, scope)
    if isinstance(node, exp.SetOperation):
        shape = set_operation(node, scope)
    elif isinstance(node, exp.Subquery | exp.Paren):
        require(node, {"this", "alias", *AROUND_QUERY})
        shape = shape_of(node.this, scope)
    else:
        raise Unsupported
    after = Scope(scope.context, scope)
    after.columns = list(shape.terms)
    return Shape(_then(shape.rows, _ordering(node, shape.terms, after)), shape.terms)


def _then(rows: str, *steps: object) -> str:
    """Return the meaning of rows after further steps. A query that takes none has the rows of its input."""
    for step in filter(None, steps):
        rows = digest(rows, step)
    return rows


def with_ctes(node: exp.Expr, outer: Scope) -> Scope:
    if not (clause := node.args.get("with_")):
        return outer
    require(clause, {"expressions", "recursive"})
    scope = outer.with_ctes(dict(outer.ctes))
    for cte in clause.expressions:
        require(cte, {"this", "alias", "materialized"})
        name, seed = cte.alias.casefold(), cte.this.unnest()
        relations = scope.context.parsed.relations
        own = (table for table in cte.find_all(exp.Table) if not table.db and table.name.casefold() == name)
        is_recursive = isinstance(seed, exp.SetOperation) and any(
            id(table) in relations and not relations[id(table)].place for table in own
        )
        if not is_recursive:
            scope.ctes[name] = aliased(shape_of(cte.this, scope), cte, scope)
            continue
        if name in scope.ctes or seed.args.get("with_"):
            raise Unsupported
        while isinstance(seed, exp.SetOperation):
            seed = seed.this
        # A value can reach any column, or decide the rows, in a later step of the recursion.
        first = scope.ctes[name] = _scrambled(aliased(shape_of(seed, scope), cte, scope))
        scope.ctes[name] = _scrambled(first._replace(rows=shape_of(cte.this, scope).whole))
    return scope


def _scrambled(shape: Shape) -> Shape:
    whole = shape.whole
    return Shape(
        whole, tuple(t._replace(meaning=digest(whole, place)) for place, t in enumerate(shape.terms))
    )


def _select(node: exp.Select, outer: Scope) -> Shape:
    scope, args, rules = Scope(outer.context, outer), node.args, outer.context.rules
    is_joined = args.get("joins") or args.get("laterals")
    prefix = "grouped " if args.get("group") else "" if is_joined else None
    # A grouping set makes a key null and leaves its copy as it is, so the two must not share a meaning.
    tables = FromClause(scope, prefix, numbers_copies=bool(grouping_sets(node)))
    if source := args.get("from_"):
        tables.add(source.this)
    tables.extend(node)
    rows = str(tables.steps[0]) if len(tables.steps) == 1 else digest("from", tables.steps)
    scope.windows = {window.name.casefold(): window for window in args.get("windows") or ()}
    where = args["where"].this if args.get("where") else None
    names_outputs = rules.reuses_aliases and where and _names_an_output(where, node, scope)
    scope.rows = rows if names_outputs else _then(rows, _filter(where, scope))

    items: list[tuple[exp.Expr, list[Term]]] = []
    outputs: list[Term] = []
    scope.outputs, scope.outputs_compete = outputs if rules.reuses_aliases else (), rules.among("clickhouse")
    for item in node.expressions:
        items.append((item, project(item, scope, len(outputs))))
        outputs += items[-1][1]
    scope.outputs = outputs
    rows = _then(rows, _filter(where, scope)) if names_outputs else scope.rows

    keys: set[str] = set()
    if args.get("group"):
        grouped, keys = grouping(node, items, scope)
        rows = _then(rows, ("group", grouped))
    scope.outputs_compete = not rules.among("postgres") or rules.among("redshift")
    having, qualify = (
        _filter(args[key].this, scope) if args.get(key) else None for key in ("having", "qualify")
    )
    ordering = _ordering(node, outputs, scope)
    if args.get("group") or scope.aggregates or having:
        check_grouped([*items, *([(args["having"].this, [])] if having else [])], keys, scope)
        rows = _then(rows, "aggregated")
    elif may_aggregate(node.expressions) and not any(
        scope.context.routine(written_name(call)) for call in node.find_all(exp.Anonymous)
    ):
        rows = _then(rows, "perhaps aggregated")
    multiplied = sorted(term.meaning for item, terms in items if makes_rows(item, scope) for term in terms)
    rows = _then(rows, having, multiplied, qualify and ("qualify", qualify), _distinct(node, outputs, scope))
    return Shape(
        _then(rows, ordering),
        tuple(term._replace(may_be_keyed=False) if term.may_be_keyed else term for term in outputs),
    )


def _filter(node: exp.Expr | None, scope: Scope) -> tuple[str, str] | None:
    return ("where", found) if (found := condition(node, scope)) else None


def _names_an_output(where: exp.Expr, select: exp.Select, scope: Scope) -> bool:
    aliases = {item.alias.casefold() for item in select.expressions if item.alias}
    bare = {column.name.casefold() for column in where.find_all(exp.Column) if not column.table}
    return any(
        scope.context.rules.among("clickhouse") or not scope.has_column(name) for name in aliases & bare
    )


def _distinct(node: exp.Select, outputs: Sequence[Term], scope: Scope) -> object:
    if not (distinct := node.args.get("distinct")):
        return None
    if on := distinct.args.get("on"):
        return "distinct on", Keys(outputs, scope, True).meaning(on)
    return "distinct", sorted({term.whole for term in outputs})


def _ordering(node: exp.Expr, outputs: Sequence[Term], scope: Scope) -> object:
    """Return the meaning of ORDER BY and LIMIT. The order of a whole table's rows alone counts for nothing."""
    clauses = filter(None, (node.args.get(key) for key in ("order", "sort", "cluster", "distribute")))
    keys = Keys(outputs, scope, True)
    order = [keys.meaning(key) for clause in clauses for key in clause.expressions]
    cut = [term_of(node.args[key], scope).meaning for key in ("limit", "offset") if node.args.get(key)]
    distinct = node.args.get("distinct")
    chooses = (
        cut or node.parent is not None or (isinstance(distinct, exp.Distinct) and distinct.args.get("on"))
    )
    return ("order", order, cut) if chooses and (order or cut) else None


def _values(node: exp.Values, scope: Scope) -> Shape:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    named = scope.context.parsed.relations.get(id(node))
    names = [column.name for column in named.columns] if named else []
    terms = (
        Term(
            name or f"column{number}",
            digest("values", [cell and term_of(cell, scope).meaning for cell in cells]),
        )
        for number, (cells, name) in enumerate(zip_longest(zip_longest(*rows), names), 1)
    )
    return Shape(digest("values", len(rows)), tuple(terms))
