"""Writes out the columns of CTEs and subqueries in an expression: `sum(doubled)` becomes `sum(kg * 2)`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.computed.formulas import (
    MORE,
    Arms,
    Formula,
    Formulas,
    common_arms,
    merged,
)
from headwater.analysis.binding.values import Offsets, Relation, Value, formulas_of
from headwater.model.lineage.expressions import MAX_EXPRESSIONS, MAX_LENGTH, shortened

_CLOSED = (
    *(exp.Column, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.Subquery),
    *(exp.Case, exp.Cast, exp.Window, exp.Filter, exp.WithinGroup),
)
_OPENS_OPERAND = re.compile(r"(?i)([(,]|\b(then|else|select|distinct))\s*$")
_ENDS_OPERAND = re.compile(r"(?i)\s*([),]|(as|when|else|end|from)\b)")


def note_column(node: exp.Column, value: Value, binder: Binder) -> None:
    """Remember what a column's name stands for, if that says more than the name."""
    formulas, args = formulas_of(value), node.args
    if formulas and (value.formulas or formulas[0].text.casefold() != node.name.casefold()):
        first = args.get("catalog") or args.get("db") or args.get("table") or args["this"]
        if at := binder.where(first, args["this"]):
            binder.spelled.append((at, formulas))


def as_named(node: exp.Expr, value: Value, binder: Binder, since: int) -> Value:
    """Give a bare column its name as its formula, unless it stands for others."""
    if value.formulas or len(binder.spelled) > since or not isinstance(node, exp.Column):
        return value
    extent = node.meta_get("text")
    return value.computed_by((Formula(binder.text[extent[0] : extent[1]] if extent else node.name, True),))


def written_out(
    node: exp.Expr, text: str, binder: Binder, since: int, extent: Offsets | None = None
) -> Formulas:
    """Return the formulas of an expression. `since` is how many columns had been noted before it was bound."""
    is_closed = isinstance(node, _CLOSED) or bool(node.meta_get("function"))
    extent = extent or node.meta_get("text")
    if not extent or len(binder.spelled) == since:
        return (Formula(shortened(text), False, is_closed),)
    start = binder.shift + extent[0]
    inside = {(at[0] - start, at[1] - start): formulas for at, formulas in binder.spelled[since:]}
    variants, is_cut = _variants(text, sorted(inside.items()))
    formulas = [Formula(shortened(variant), False, is_closed, arms) for variant, arms in variants]
    return merged([*formulas, MORE] if is_cut else formulas)


def _variants(text: str, names: Sequence[tuple[Offsets, Formulas]]) -> tuple[list[tuple[str, Arms]], bool]:
    """Return the text with each choice of formulas in place of the names, and whether choices were left out."""
    variants: list[tuple[str, Arms]] = [("", ())]
    done, is_cut = 0, False
    for (start, end), formulas in names:
        if start < done or end > len(text):
            continue
        if all(len(head) > MAX_LENGTH for head, _ in variants):
            break
        before = text[done:start]
        stands_alone = _ENDS_OPERAND.match(text, end) and _OPENS_OPERAND.search(
            text, max(0, start - 40), start
        )
        grown = [
            (
                f"{head}{before}{formula.text if formula.is_closed or stands_alone else f'({formula.text})'}",
                both,
            )
            for head, arms in variants
            for formula in formulas
            if formula != MORE and (both := common_arms(arms, formula.arms)) is not None
        ]
        is_cut = is_cut or len(grown) > MAX_EXPRESSIONS or formulas[-1] == MORE
        if grown:
            variants, done = grown[:MAX_EXPRESSIONS], end
    return [(head + text[done:], arms) for head, arms in variants], is_cut


def in_arm(relation: Relation, union: exp.Expr, number: int) -> Relation:
    """Mark the formulas of one arm of a set operation, so that they are not combined with those of another."""
    arm = (id(union), 1 << number)

    def marked(column: Value) -> Value:
        formulas = formulas_of(column)
        return column.computed_by(
            tuple(f if f == MORE else Formula(*f[:3], (*f.arms, arm)) for f in formulas)
        )

    return Relation(tuple(map(marked, relation.columns)), relation.rows, relation.place)


def by_name_only(relation: Relation) -> Relation:
    """Return a relation whose columns are not written out, as those of a CTE within its own recursion."""
    columns = (c.computed_by((Formula(c.name, True),)) if c.name else c for c in relation.columns)
    return replace(relation, columns=tuple(columns))
