"""Writes out the columns of CTEs and subqueries in an expression: `sum(doubled)` becomes `sum(kg * 2)`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.computed.formulas import (
    MORE,
    Formula,
    Formulas,
    branches,
    common_arms,
    merged,
    steps,
)
from headwater.analysis.binding.computed.kept_names import as_kept, kept_names
from headwater.analysis.binding.computed.traits import is_outer_joined, is_session_word, traits_of
from headwater.analysis.binding.values import NamedColumn, Offsets, Refs, Relation, Value, formulas_of
from headwater.model.lineage.expressions import MAX_EXPRESSIONS, MAX_LENGTH, shortened

_CLOSED = (
    *(exp.Column, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.Subquery),
    *(exp.Case, exp.Cast, exp.Window, exp.Filter, exp.WithinGroup),
)
_OPENS_OPERAND = re.compile(r"(?i)([(,]|\b(then|else|select|distinct))\s*$")
_ENDS_OPERAND = re.compile(r"(?i)\s*([),]|(as|when|else|end|from)\b)")


def note_column(node: exp.Column, value: Value, binder: Binder) -> None:
    """Remember a column's name, with what it stands for if that says more than the name."""
    formulas, args = formulas_of(value), node.args
    says_more = formulas and (value.formulas or formulas[0].text.casefold() != node.name.casefold())
    first = args.get("catalog") or args.get("db") or args.get("table") or args["this"]
    if at := binder.where(first, args["this"]):
        binder.spelled.append(NamedColumn(at, node, value, formulas if says_more else ()))


def has_formulas(binder: Binder, since: int) -> bool:
    """Whether any column that was noted after the first `since` stands for more than its name."""
    return any(name.formulas for name in binder.spelled[since:])


def as_named(node: exp.Expr, value: Value, binder: Binder, since: int) -> Value:
    """Give a bare column its name as its formula, unless it stands for others."""
    if value.formulas or has_formulas(binder, since) or not isinstance(node, exp.Column):
        return value
    extent = node.meta_get("text")
    text = binder.text[extent[0] : extent[1]] if extent else node.name
    is_constant = not value.refs and is_session_word(node)
    return value.computed_by((Formula(text, True, is_constant=is_constant, follows_nulls=not is_constant),))


def written_out(
    node: exp.Expr, text: str, refs: Refs, binder: Binder, since: int, extent: Offsets | None = None
) -> Formulas:
    """Return the formulas of an expression that reads `refs`, and their steps.

    `since` is how many columns had been noted before it was bound.
    """
    extent = extent or node.meta_get("text")
    start = binder.shift + extent[0] if extent else 0
    by_place = {name.at: name for name in binder.spelled[since:]} if extent else {}
    names = [by_place[at] for at in sorted(by_place) if start <= at[0] and at[1] <= start + len(text)]
    traits = traits_of(node, {id(name.node): name.formulas for name in names})
    query = id(node.parent_select)
    whole = Formula(
        "",
        is_closed=isinstance(node, _CLOSED) or bool(node.meta_get("function")),
        over=query if traits.spans_rows else 0,
        is_constant=traits.reads_only_names and _all_through(names, refs),
        follows_nulls=traits.follows_nulls,
    )
    kept = kept_names(names, traits, query)
    choices = []
    for place, name in enumerate(names):
        at = name.at[0] - start, name.at[1] - start
        if name.formulas:
            choices.append(
                (at, as_kept(name, text[at[0] : at[1]], binder) if place in kept else name.formulas)
            )
    variants, is_cut = _variants(whole, text, choices)
    behind = (step for _, formulas in choices for step in steps(formulas))
    return merged([*variants, *([MORE] if is_cut else []), *behind])


def _all_through(names: Sequence[NamedColumn], refs: Refs) -> bool:
    """Whether every read is made by one of the names that are written out."""
    return not refs or {ref[:2] for ref in refs} <= {
        ref[:2] for name in names if name.formulas for ref in name.value.refs
    }


def _variants(
    whole: Formula, text: str, names: Sequence[tuple[Offsets, Formulas]]
) -> tuple[list[Formula], bool]:
    """Return `whole` with each choice of formulas in place of the text's names, and whether choices were left out."""
    variants = [whole]
    done, is_cut = 0, False
    for (start, end), formulas in names:
        if start < done:
            continue
        if all(len(head.text) > MAX_LENGTH for head in variants):
            break
        before = text[done:start]
        stands_alone = _ENDS_OPERAND.match(text, end) and _OPENS_OPERAND.search(
            text, max(0, start - 40), start
        )
        grown = [
            head._replace(
                text=head.text + before + (part.text if part.is_closed or stands_alone else f"({part.text})"),
                arms=both,
                over=head.over or part.over,
                is_constant=head.is_constant and part.is_constant,
            )
            for head in variants
            for part in branches(formulas)
            if part != MORE and (both := common_arms(head.arms, part.arms)) is not None
        ]
        is_cut = is_cut or len(grown) > MAX_EXPRESSIONS or MORE in formulas
        if grown:
            variants, done = grown[:MAX_EXPRESSIONS], end
    is_whole = not names or done == names[-1][0][1]
    return [
        head._replace(text=shortened(head.text + text[done:]), is_constant=head.is_constant and is_whole)
        for head in variants
    ], is_cut


def row_of(binder: Binder, since: int, columns: Sequence[Value]) -> int:
    """Return the `row` of an expression, given how many columns had been noted before it and those of its FROM."""
    rows = {name.value.row for name in binder.spelled[since:]} or {c.row for c in columns[:1]}
    return next(iter(rows)) if len(rows) == 1 else hash(frozenset(rows))


def in_item(relation: Relation, item: exp.Expr, name: str) -> Relation:
    """Mark the columns of a CTE or subquery as those of one item of FROM, which has rows of its own."""
    if relation.place:
        return relation
    is_optional = is_outer_joined(item)

    def marked(column: Value) -> Value:
        formulas = column.formulas
        if is_optional:
            formulas = tuple(f if f.follows_nulls else f._replace(may_be_missing=True) for f in formulas)
        return column.computed_by(formulas, hash((id(item), column.row)), name)

    return replace(relation, columns=tuple(map(marked, relation.columns)))


def in_arm(relation: Relation, union: exp.Expr, number: int) -> Relation:
    """Mark the formulas of one arm of a set operation, so that they are not combined with those of another."""
    arm = (id(union), 1 << number)

    def marked(column: Value) -> Value:
        # Without a formula for this arm, those of the others would pass for the whole.
        formulas = formulas_of(column) or ((Formula(column.name, True),) if column.name else ())
        return column.computed_by(
            tuple(f if f == MORE or f.label else f._replace(arms=(*f.arms, arm)) for f in formulas)
        )

    return Relation(tuple(map(marked, relation.columns)), relation.rows, relation.place)


def as_data(value: Value) -> Value:
    """Return a cell of a row of VALUES, which is data and so never shows as a constant."""
    return value.computed_by(tuple(formula._replace(is_constant=False) for formula in value.formulas))


def by_name_only(relation: Relation) -> Relation:
    """Return a relation whose columns are not written out, as those of a CTE within its own recursion."""
    columns = (c.computed_by((Formula(c.name, True),)) if c.name else c for c in relation.columns)
    return replace(relation, columns=tuple(columns))
