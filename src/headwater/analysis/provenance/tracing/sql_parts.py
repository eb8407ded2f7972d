"""Putting SELECTs together from named values."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias, TypeVar

from sqlglot import exp

from headwater.analysis.provenance.relations import operand

E = TypeVar("E", bound=exp.Expr)

Values: TypeAlias = dict[str, exp.Expr]
"""Expressions by the name of the column that they give."""


def selecting(query: exp.Query, values: Mapping[str, exp.Expr]) -> exp.Select:
    """Return a copy of a SELECT with this select list."""
    select = query.copy()
    assert isinstance(select, exp.Select)
    named = [
        value.copy()
        if isinstance(value, exp.Column) and value.name == name
        else exp.Alias(this=value.copy(), alias=exp.to_identifier(name))
        for name, value in values.items()
    ]
    select.set("expressions", named or [exp.alias_(exp.Literal.number(1), "one")])
    return select


def derived(query: exp.Query, alias: str) -> exp.Subquery:
    return exp.Subquery(this=query, alias=exp.TableAlias(this=exp.to_identifier(alias)))


def reading(item: exp.Expr, names: Iterable[str]) -> tuple[exp.Select, Values]:
    """Return a SELECT from one aliased source, and that source's columns."""
    return exp.Select(from_=exp.From(this=item)), {name: exp.column(name, item.alias) for name in names}


def with_values(expression: exp.Expr, values: Mapping[str, exp.Expr]) -> exp.Expr:
    """Return a copy of an expression with a value in the place of each column."""

    def value(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        found = operand(values[node.name])
        found.type = node.type or found.type
        return found

    return expression.transform(value)


def with_arguments(query: E, arguments: Mapping[str, exp.Expr]) -> E:
    """Put values in the place of a query's parameters. This changes the query."""
    for parameter in list(query.find_all(exp.Placeholder)) if arguments else ():
        if parameter.name in arguments:
            parameter.replace(operand(arguments[parameter.name])).type = parameter.type
    return query


def sort_key(value: exp.Expr, *, descending: bool = False) -> exp.Ordered:
    """Return a sort key that the rewrite adds. Its nulls may go wherever the dialect puts them."""
    key = exp.Ordered(this=value.copy(), desc=descending or None, nulls_first=False)
    key.meta["added"] = True
    return key


def always_selected(value: exp.Expr) -> exp.Expr:
    """Flag a value without which a SELECT would have other rows."""
    value.meta["always"] = True
    return value


def statement(query: exp.Query, ctes: Mapping[str, exp.Query]) -> exp.Query:
    """Return a query with the CTEs that it reads, each selecting only the columns that something names."""
    query = query.copy()
    tables: set[str] = set()
    columns: set[str] = set()

    def note(part: exp.Expr) -> None:
        for node in part.find_all(exp.Table, exp.Column):
            (tables if isinstance(node, exp.Table) else columns).add(node.name)

    note(query)
    kept = []
    for name, whole in reversed(list(ctes.items())):
        if name in tables:
            body, alias = whole.copy(), exp.TableAlias(this=exp.to_identifier(name))
            if whole.meta.get("recursive"):
                alias.set("columns", [exp.to_identifier(column) for column in whole.named_selects])
            else:
                _narrow(body, columns)
            note(body)
            kept.append(exp.CTE(this=body, alias=alias))
    if kept:
        recursive = any(cte.this.meta.get("recursive") for cte in kept)
        for cte in kept if recursive else ():
            if isinstance(cte.this, exp.Union) and not cte.this.meta.get("recursive"):
                # Beside a recursive CTE, DuckDB gives any union the types of its first arm.
                cte.set("this", exp.select("*").from_(derived(cte.this, "united"), copy=False))
        query.set("with_", exp.With(expressions=kept[::-1], recursive=recursive or None))
    return query


def _narrow(query: exp.Expr, named: set[str]) -> None:
    for select in (query.this, query.expression) if isinstance(query, exp.Union) else (query,):
        items = select.expressions
        kept = [item for item in items if item.alias_or_name in named or item.unalias().meta.get("always")]
        select.set("expressions", kept or items[:1])
