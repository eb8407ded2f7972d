"""What a value needs of a SELECT's sources and subqueries, given what it needs of the SELECT's rows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.provenance.relations import Nested, Relation, Select, reachable
from headwater.model.provenance.graphs import Need


class SubqueryUse(NamedTuple):
    """How an expression uses a subquery."""

    nested: Nested
    is_test: bool = False
    """Whether only its matches count, as under EXISTS, IN, ANY and ALL."""
    compared: tuple[exp.Expr, ...] = ()
    """What its rows are compared with, if only those that match count."""
    operator: type[exp.Expr] = exp.EQ
    is_negated: bool = False
    """Whether a further row in it could make the test fail."""
    has_no_match: bool = False
    """Whether it is certain to have no match for a row that passed."""


def subqueries_in(expressions: Iterable[exp.Expr]) -> Iterator[SubqueryUse]:
    for expression in expressions:
        yield from (_use(nested) for nested in expression.find_all(Nested) if "outputs" in nested.meta)


def _around(node: exp.Expr, *passed: type[exp.Expr]) -> exp.Expr | None:
    around = node.parent
    while around and isinstance(around, (exp.Subquery, exp.Paren, *passed)):
        around = around.parent
    return around


def _use(nested: Nested) -> SubqueryUse:
    test = _around(nested)
    operator: type[exp.Expr] = exp.EQ
    if isinstance(test, exp.All):
        return SubqueryUse(nested, is_test=True, is_negated=True)
    if isinstance(test, exp.Any) and (comparison := test.parent):
        test, operator = comparison, type(comparison)
    elif not isinstance(test, exp.Exists) and not (
        isinstance(test, exp.In) and _holds(test.args.get("query"), nested)
    ):
        return SubqueryUse(nested)
    left = (
        None
        if isinstance(test, exp.Exists)
        else test.this.unnest()
        if isinstance(test.this, exp.Paren)
        else test.this
    )
    compared = () if left is None else tuple(left.expressions) if isinstance(left, exp.Tuple) else (left,)
    is_plain = operator is exp.EQ or (
        len(compared) == 1 and operator in (exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE)
    )
    negation = _around(test)
    filters = isinstance(negation, exp.Not) and isinstance(_around(negation, exp.And), exp.Where)
    return SubqueryUse(
        nested,
        is_test=True,
        compared=compared if is_plain and len(compared) == len(nested.meta["outputs"]) else (),
        operator=operator,
        is_negated=bool(test.find_ancestor(exp.Not)),
        has_no_match=filters,
    )


def _holds(expression: exp.Expr | None, nested: Nested) -> bool:
    return expression is not None and expression.unnest() is nested


def subquery_needs(select: Select, need: Need) -> list[tuple[SubqueryUse, Need]]:
    """Return each subquery that is needed. A scalar one in a flowing output flows, and all others decide."""
    found = []
    flowing = _flowing_parts(select, need)
    for use in subqueries_in(_deciding_parts(select, need)):
        outputs = frozenset(use.nested.meta["outputs"])
        flows = not use.is_test and any(node is use.nested for part in flowing for node in part.walk())
        found.append((use, Need(outputs if flows else frozenset(), outputs)))
    return found


def source_needs(select: Select, need: Need) -> dict[str, Need]:
    """Return what is needed of each source, by alias."""
    sources = select.sources()
    flowing = {
        (column.table, column.name) for part in _flowing_parts(select, need) for column in _flowing(part)
    }
    for alias, nested in reversed(sources.items()):
        if any(table == alias for table, _ in flowing):
            flowing |= {(column.table, column.name) for column in _flowing(nested, is_read=True)}
    named = {(c.table, c.name) for part in _deciding_parts(select, need) for c in part.find_all(exp.Column)}

    def of(alias: str, columns: set[tuple[str, str]]) -> frozenset[str]:
        return frozenset(name for table, name in columns if table == alias)

    return {alias: Need(of(alias, flowing), of(alias, named), need.counted) for alias in sources}


def _deciding_parts(select: Select, need: Need) -> list[exp.Expr]:
    needed = need.columns.union(select.multiplying())
    return [select.clauses, *(value for name, value in select.outputs.items() if name in needed)]


def _flowing_parts(select: Select, need: Need) -> list[exp.Expr]:
    """The flowing outputs, and what makes the generated columns in them."""
    parts = [value for name, value in select.outputs.items() if name in need.flowing]
    seen: set[str] = set()
    for part in parts:
        made = {column.name for column in _flowing(part)}.intersection(select.generated) - seen
        seen |= made
        parts += (select.generated[name] for name in sorted(made))
    return parts


def _flowing(expression: exp.Expr, is_read: bool = False) -> Iterator[exp.Column]:
    """Yield the columns whose values flow into an expression. Those that only correlate a subquery do not."""
    for node in expression.walk(prune=lambda node: isinstance(node, Nested)):
        if isinstance(node, exp.Column):
            yield node
        elif isinstance(node, Nested) and (is_read or not _use(node).is_test):
            selected = _selected_parameters(node.relation)
            for name, argument in node.arguments.items():
                if name in selected:
                    yield from argument.find_all(exp.Column)


def _selected_parameters(relation: Relation) -> set[str]:
    outputs = (
        value
        for found in reachable(relation)
        if isinstance(found, Select)
        for value in found.outputs.values()
    )
    return {parameter.name for value in outputs for parameter in value.find_all(exp.Placeholder)}
