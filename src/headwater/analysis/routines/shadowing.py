"""Tells a variable from a column of the same name, where the table's columns are not known."""

import re
from collections.abc import Sequence

from sqlglot import exp

from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.values import Offsets, PlaceKind, Value
from headwater.analysis.effects import Unaccounted

# In the other dialects the variable comes first, or the clash is an error.
_COLUMN_FIRST = ("oracle", "bigquery", "snowflake", "spark")
# The marks that people give variables in order to keep them apart from columns.
_MARKED = re.compile(
    r"(?i)([a-z]|[pvlg][a-z]|in|out|io|arg|var|par|param)?_.*|.*_(in|out|var|param)?|.|\W.*|.* .*"
)
# What stands before the right side of a comparison, which may be within calls, as in `>= DATE(since)`.
_COMPARISON = re.compile(
    r"(?i)([=<>]|\b(IN|LIKE|LIMIT|OFFSET|BETWEEN|BETWEEN\b((?!\bAND\b)[\s\S])*\bAND)\b)\s*(\w*\s*\(\s*)*$"
)


def is_column(name: str, binder: Binder) -> bool:
    """Whether the statement makes sense only if the name is a column's, as `SELECT kg INTO kg` and `id = id` do."""
    word, text = re.escape(name), binder.statement
    if binder.rules.among("mysql", "tsql"):
        return False
    if name.casefold() in (variable.casefold() for variable in binder.into):
        item = rf"{word}|(SUM|MIN|MAX|AVG|COUNT)\s*\(\s*{word}\s*\)"
        if re.search(rf"(?i)(\bSELECT|\bDISTINCT|,)\s*({item})\s*(,[^()]*?\b)?(INTO|FROM)\b", text):
            return True
    compared = rf"(?i)(?<![\w.:$#]){word}\s*=\s*{word}(?![\w.$#(])"
    return binder.rules.among(*_COLUMN_FIRST) and bool(re.search(compared, text))


def note_doubt(name: str, gaps: Sequence[Value], at: Offsets | None, binder: Binder) -> None:
    """Leave a blind spot on the column that a variable may hide, where the database would take the column.

    A variable that something else is only compared with, as in `grade = wanted`, is taken at its word. Outside Oracle
    few variables are marked, so there only one that is selected as it is, without an alias, is in doubt.
    """
    if not binder.rules.among("oracle") and not _is_selected(name, binder):
        return
    if binder.rules.among(*_COLUMN_FIRST) and not _MARKED.fullmatch(name) and not _is_compared(at, binder):
        refs = frozenset(ref for gap in gaps for ref in gap.pick(name).refs)
        tables = " or ".join(sorted({ref.place.name for ref in refs if ref.place.kind is PlaceKind.DATASET}))
        if tables:
            message = (
                f"The variable {name} could also be a column of {tables}, whose columns are not known. "
                "Rename it, or import the table's definition."
            )
            binder.unaccounted.append(Unaccounted(message, at or binder.at, refs))


def _is_compared(at: Offsets | None, binder: Binder) -> bool:
    start = max(0, at[0] - binder.shift) if at else 0
    return bool(_COMPARISON.search(binder.text[max(0, start - 120) : start]))


def _is_selected(name: str, binder: Binder) -> bool:
    items = (
        item for tree in binder.trees for query in tree.find_all(exp.Select) for item in query.expressions
    )
    return any(isinstance(item, exp.Column) and item.name.casefold() == name.casefold() for item in items)
