"""The meaning of UNION, INTERSECT and EXCEPT."""

from sqlglot import exp

from headwater.analysis.review.meanings import types
from headwater.analysis.review.meanings.scopes import Scope
from headwater.analysis.review.meanings.shapes import (
    AROUND_QUERY,
    Shape,
    Term,
    digest,
    named_meanings,
    one_of,
    require,
)

_KNOWN = {"this", "expression", "distinct", "by_name", *AROUND_QUERY}


def set_operation(node: exp.SetOperation, scope: Scope) -> Shape:
    # A long chain of UNIONs leans to the left, and is read without recursion.
    chain = [node]
    while isinstance(left := chain[-1].this, exp.SetOperation) and not any(map(left.args.get, AROUND_QUERY)):
        chain.append(left)
    shape = scope.context.query(chain[-1].this, scope)
    for step in reversed(chain):
        require(step, _KNOWN)
        right = scope.context.query(step.expression, scope)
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
