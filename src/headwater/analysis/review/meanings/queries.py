"""The meaning of SELECT, set operations and WITH."""

from collections.abc import Sequence
from itertools import zip_longest

from sqlglot import exp

from headwater.analysis.review.meanings import types
from headwater.analysis.review.meanings.expressions import condition, makes_rows, term_of, written_name
from headwater.analysis.review.meanings.grouping import Keys, check_grouped, grouping
from headwater.analysis.review.meanings.joins import FromClause, aliased
from headwater.analysis.review.meanings.scopes import Scope
from headwater.analysis.review.meanings.shapes import (
    Shape,
    Term,
    Unsupported,
    digest,
    named_meanings,
    one_of,
    with_name,
    without,
)
from headwater.model.catalog.data_types import Family

_ORDERING = {"with_", "order", "limit", "offset"}
_SELECT = {"expressions", "from_", "joins", "laterals", "where", "group", "having", "qualify", "distinct"}
_SELECT |= {"windows", "into", "hint", "locks", "options", "sort", "cluster", "distribute", *_ORDERING}
_SET_OPERATION = {"this", "expression", "distinct", "by_name", *_ORDERING}


def shape_of(node: exp.Expr, scope: Scope) -> Shape:
    """Return the shape of a query's result, or raise Unsupported."""
    scope = with_ctes(node, scope)
    if isinstance(node, exp.Select):
        require(node, _SELECT)
        return _select(node, scope)
    if isinstance(node, exp.Values):
        return _values(node, scope)
    if isinstance(node, exp.SetOperation):
        shape = _set_operation(node, scope)
    elif isinstance(node, exp.Subquery | exp.Paren):
        require(node, {"this", "alias", *_ORDERING})
        shape = shape_of(node.this, scope)
    else:
        raise Unsupported
    after = Scope(scope.context, scope)
    after.columns = list(shape.terms)
    return Shape(_then(shape.rows, _ordering(node, shape.terms, after)), shape.terms)


def require(node: exp.Expr, known: set[str]) -> None:
    """Raise Unsupported if a node has any argument but these."""
    if any(value and key not in known for key, value in node.args.items()):
        raise Unsupported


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
    tables = FromClause(scope, "grouped " if args.get("group") else "" if is_joined else None)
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
        items.append((item, _project(item, scope, len(outputs))))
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


def _project(item: exp.Expr, scope: Scope, position: int) -> list[Term]:
    if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
        return _star(item, scope)
    if isinstance(item, exp.Aliases | exp.Apply | exp.QueryTransform) or (
        isinstance(item, exp.Dot) and item.is_star
    ):
        raise Unsupported
    value = item.unalias()
    term = term_of(value, scope)
    if value.is_string or isinstance(value, exp.Null):
        scope.context.untyped.add(term.meaning)
    if value.is_string:
        # A string takes the type of the column that it is lined up with, and is text where there is none.
        holder = item.find_ancestor(exp.SetOperation, exp.Insert, exp.CTE, exp.From, exp.Join)
        is_lined_up = isinstance(holder, exp.SetOperation | exp.Insert)
        term = term._replace(family=None if is_lined_up else Family.TEXT)
    if isinstance(item, exp.Alias):
        return [term.named(scope.context.name(item.args["alias"]))]
    while isinstance(value, exp.Cast | exp.Paren):
        value = value.this
    if isinstance(value, exp.Column):
        name = scope.context.name(value)
        return [term if term.name == name else term.named(name)]
    is_named = scope.context.rules.among("postgres")
    return [
        term.named(
            (is_named and written_name(value.this if isinstance(value, exp.Window) else value))
            or f"_col_{position}"
        )
    ]


def _star(item: exp.Expr, scope: Scope) -> list[Term]:
    star, name = item.this if isinstance(item, exp.Column) else item, scope.context.name
    terms = scope.table(tuple(map(name, item.parts[:-1]))) if isinstance(item, exp.Column) else scope.columns
    require(star, {"except_", "replace"})
    if terms is None or any(column.text("table") for column in star.args.get("except_") or ()):
        raise Unsupported
    replaced = [(name(new.args["alias"]), new) for new in star.args.get("replace") or ()]
    for left_out, node in [*((name(column), column) for column in star.args.get("except_") or ()), *replaced]:
        if not Shape("", tuple(terms)).find(left_out):
            scope.context.flaw(f"Column {left_out} is gone. Remove it here, or keep it.", node, name=left_out)
    terms = without(map(name, star.args.get("except_") or ()), terms)
    for own, new in replaced:
        term, old = term_of(new.this, scope).named(own), with_name(own, terms)
        terms = (
            [term if other is old[0] else other for other in terms] if old else [*without([own], terms), term]
        )
    return terms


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


def _set_operation(node: exp.SetOperation, scope: Scope) -> Shape:
    # A long chain of UNIONs leans to the left, and is read without recursion.
    chain = [node]
    while isinstance(left := chain[-1].this, exp.SetOperation) and not _ORDERING & {
        k for k, v in left.args.items() if v
    }:
        chain.append(left)
    shape = shape_of(chain[-1].this, scope)
    for step in reversed(chain):
        require(step, _SET_OPERATION)
        right = shape_of(step.expression, scope)
        terms = (
            _by_name(shape, right) if step.args.get("by_name") else _by_position(shape, right, step, scope)
        )
        compares = step.args.get("distinct") or not isinstance(step, exp.Union)
        compared = sorted({term.whole for term in terms}) if compares else None
        shape = Shape(digest(step.key, step.args.get("distinct"), shape.rows, right.rows, compared), terms)
    return shape


def _either(left: Term, right: Term) -> Term:
    family = left.family if left.family is right.family else None
    return left._replace(meaning=digest("arms", left.whole, right.whole), family=family)


def _by_position(left: Shape, right: Shape, step: exp.Expr, scope: Scope) -> tuple[Term, ...]:
    arms = left.terms, right.terms
    sure = min(next((i for i, term in enumerate(arm) if term.name is None), len(arm)) for arm in arms)
    for first, second in zip(left.terms[:sure], right.terms, strict=False):
        types.check_lined_up(first, second, step.expression, scope.context)
    if left.gaps or right.gaps:
        known = [
            sum(term.name is not None for term in arm) - sum(len(term.lacks) for term in arm) for arm in arms
        ]
        if known[0] != known[1] and not scope.context.is_edited:
            message = (
                f"The arms of this UNION have {known[0]} and {known[1]} known columns, and may not line up."
            )
            scope.context.flaw(message, step.expression, False)
    # Past a gap, nothing says which columns line up.
    rest = digest([named_meanings(arm[sure:]) for arm in arms])
    unsure = (
        term._replace(meaning=digest(rest, place), family=None)
        for place, term in enumerate(left.terms[sure:])
    )
    return (*map(_either, left.terms[:sure], right.terms), *unsure)


def _by_name(left: Shape, right: Shape) -> tuple[Term, ...]:
    names = dict.fromkeys(term.name for term in (*left.terms, *right.terms) if term.name)
    terms = [
        _either(*(one_of(arm.find(name) or [Term(name, "null")], name) for arm in (left, right)))
        for name in names
    ]
    gaps = [[gap.whole for gap in arm.gaps] for arm in (left, right)]
    return (*terms, Term(None, digest("arms", gaps))) if any(gaps) else tuple(terms)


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
