"""The family of an expression's type, and the uses of a type that a database refuses."""

import re
from collections.abc import Sequence

from sqlglot import exp

from headwater.analysis.binding.run_time_names import has_variable
from headwater.analysis.review.meanings.scopes import Context
from headwater.analysis.review.meanings.shapes import Term
from headwater.model.catalog.data_types import Family, family_of

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Round, exp.Sum, exp.Avg)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In, exp.NullSafeEQ)
_ON_TEXT = (exp.Lower, exp.Upper, exp.Like, exp.ILike, exp.Trim, exp.Length)
_LOGIC = (exp.And, exp.Or, exp.Not)
_CHOICES = (exp.Coalesce, exp.Greatest, exp.Least, exp.Nullif, exp.Case)
_KEEP_TYPE = (
    *(exp.Min, exp.Max, exp.AnyValue, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue),
    *(exp.Window, exp.Filter, exp.IgnoreNulls, exp.Ordered),
)
_TAKE_ANY = (exp.Cast, exp.Count, exp.Is, exp.Distinct, exp.Order, exp.Tuple, exp.ArrayAgg, *_KEEP_TYPE)
_COUNTERS = (exp.Count, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Length)
# A string that does not match is surely no value of the family.
_MAY_SPELL = {
    Family.NUMBER: re.compile(r"(?i)[-+]?(nan|inf(inity)?|[\d_.]+(e[-+]?\d+)?|0[xob]\w+)"),
    Family.BOOLEAN: re.compile(r"(?i)t(r(ue?)?)?|f(a(l(se?)?)?)?|y(es?)?|no?|on|off?|[01]"),
    Family.TIME: re.compile(r"(?is).*(\d|now|today|tomorrow|yesterday|epoch|infinity).*"),
}


def is_strict(context: Context) -> bool:
    """Whether the database refuses to mix families, where others convert the values or fail on some."""
    return context.rules.among("postgres", "bigquery", "presto") and not context.rules.among("redshift")


def family(node: exp.Expr, operands: Sequence[tuple[exp.Expr, Term]], context: Context) -> Family | None:
    """Return the family of an operator's or function's result, and note the operands that it does not take."""
    if isinstance(node, exp.Case | exp.If):
        operands = [(child, term) for child, term in operands if child.arg_key != "this"]
    families = [term.family for _, term in operands]
    known = [found for found in families if found]
    if known and not isinstance(node, _TAKE_ANY):
        _check(node, operands, context)
    for child, term in operands:
        if term.old_family and child.arg_key == "this" and _may_refuse(node, term, context):
            check_retyped(term, child, context)
    if isinstance(node, exp.Cast):
        return family_of(node.to.sql(context.rules.dialect))
    if isinstance(node, _COUNTERS) or (node.is_number and isinstance(node, exp.Literal)):
        return Family.NUMBER
    if isinstance(node, (exp.Boolean, exp.Is, exp.Exists, exp.Like, exp.ILike, *_COMPARISONS, *_LOGIC)):
        # These have no boolean type, or one that is a number.
        return None if context.rules.among("mysql", "sqlite", "clickhouse") else Family.BOOLEAN
    if isinstance(node, _ARITHMETIC):
        return Family.NUMBER if families and all(found is Family.NUMBER for found in families) else None
    if isinstance(node, exp.Lower | exp.Upper | exp.Trim | exp.DPipe | exp.Concat | exp.GroupConcat):
        return Family.TEXT if Family.TEXT in known and Family.OTHER not in known else None
    if isinstance(node, (*_CHOICES, exp.If)):
        return known[0] if len(set(known)) == 1 else None
    return (
        next((term.family for child, term in operands if child.arg_key == "this"), None)
        if isinstance(node, _KEEP_TYPE)
        else None
    )


def _may_refuse(node: exp.Expr, term: Term, context: Context) -> bool:
    """Whether something that takes most types may not take this one, as a cast of a number to a date."""
    if isinstance(node, exp.Cast):
        families = {term.family, family_of(node.to.sql(context.rules.dialect))}
        return Family.TEXT not in families and (len(families) > 1 or Family.OTHER in families)
    if isinstance(node, exp.Is):
        return isinstance(node.expression, exp.Boolean) and term.family is not Family.BOOLEAN
    return isinstance(node, exp.Min | exp.Max) and term.family in (Family.BOOLEAN, Family.OTHER)


def _check(node: exp.Expr, operands: Sequence[tuple[exp.Expr, Term]], context: Context) -> None:
    has_signatures = is_strict(context) or context.rules.among("duckdb")
    for child, term in operands:
        is_refused = (
            (isinstance(node, _ARITHMETIC) and term.family is Family.TEXT)
            or (isinstance(node, _ON_TEXT) and term.family in (Family.NUMBER, Family.BOOLEAN, Family.TIME))
            or (
                isinstance(node, _LOGIC)
                and is_strict(context)
                and term.family in (Family.NUMBER, Family.TEXT)
            )
        )
        if is_refused and has_signatures:
            message = f"{_label(child, context)} is {term.family}, which cannot be used in this way. Cast it."
            context.flaw(message, child, name=term.name or None)
            return
    if isinstance(node, (*_COMPARISONS, *_CHOICES)) and (
        check_alike([t for _, t in operands], node, context) or _check_strings(operands, context)
    ):
        return
    for child, term in operands:
        check_retyped(term, child, context)


def _check_strings(operands: Sequence[tuple[exp.Expr, Term]], context: Context) -> bool:
    """Note, and return whether, a string has to be a value of another operand's type, and cannot be one."""
    strings = [child.name for child, _ in operands if child.is_string and not has_variable(child.name)]
    for child, term in operands if is_strict(context) else ():
        pattern = _MAY_SPELL.get(term.family) if term.family else None
        for text in strings:
            if pattern and not pattern.fullmatch(text.strip()):
                label = _label(child, context)
                message = f"{label} is {term.family}, which {text[:40]!r} is not. Change one of them."
                context.flaw(message, child, name=term.name or None)
                return True
    return False


def check_retyped(term: Term, node: exp.Expr, context: Context) -> None:
    """Note the use of a column whose type the change put into another family, by SQL that was not adapted."""
    if term.old_family and not context.is_edited:
        context.flaw(may_fail(term.name or _label(node, context), term), node, False, term.name or None)


def may_fail(label: str, term: Term) -> str:
    return f"The change makes {label} {term.family}, so this may fail. Check it."


def check_alike(terms: Sequence[Term], node: exp.Expr, context: Context) -> bool:
    """Note, and return whether, values that must have one type are of families that the database does not mix."""
    families = sorted({term.family for term in terms if term.family and term.family is not Family.OTHER})
    if len(families) < 2 or not is_strict(context):
        return False
    names = " and ".join(dict.fromkeys(term.name for term in terms if term.name and term.family))
    message = f"This mixes {families[0]} with {families[1]}{f', in {names}' if names else ''}. Cast one."
    context.flaw(message, node, name=next((term.name for term in terms if term.old_family), None))
    return True


def check_lined_up(first: Term, second: Term, node: exp.Expr, context: Context) -> None:
    """Note two columns that a set operation lines up, and whose types do not go together or may not."""
    if first.family is second.family or check_alike([first, second], node, context):
        return
    check_retyped(first if first.old_family else second, node, context)
    is_untyped = not context.untyped.isdisjoint((first.meaning, second.meaning))
    if {first.family, second.family} == {Family.TEXT, None} and is_strict(context) and not is_untyped:
        context.flaw(
            "Text is lined up here with a column whose type is not known, which may fail.", node, False
        )


def check_condition(term: Term, node: exp.Expr, context: Context) -> None:
    if is_strict(context) and term.family in (Family.NUMBER, Family.TEXT, Family.TIME):
        message = (
            f"{_label(node, context)} is {term.family}, and so is no condition. Compare it with a value."
        )
        context.flaw(message, node, name=term.name or None)
    else:
        check_retyped(term, node, context)


def _label(node: exp.Expr, context: Context) -> str:
    return node.sql(context.rules.dialect, comments=False)[:60]
