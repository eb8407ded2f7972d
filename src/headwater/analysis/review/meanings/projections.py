"""The meanings of the items of a select list."""

from sqlglot import exp

from headwater.analysis.review.meanings.expressions import term_of, written_name
from headwater.analysis.review.meanings.scopes import Scope
from headwater.analysis.review.meanings.shapes import (
    Shape,
    Term,
    Unsupported,
    require,
    with_name,
    without,
)
from headwater.model.catalog.data_types import Family


def project(item: exp.Expr, scope: Scope, position: int) -> list[Term]:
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
    call = value.this if isinstance(value, exp.Window) else value
    name = written_name(call) if scope.context.rules.among("postgres") else ""
    return [term.named(name or f"_col_{position}")]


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
