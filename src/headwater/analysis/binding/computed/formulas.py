"""The ways in which a column is computed, each as SQL over stored columns."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from headwater.model.lineage.expressions import CUT, MAX_EXPRESSIONS, bounded

Arms = tuple[tuple[int, int], ...]
"""For each set operation that a formula came through: its id, and a bit for each arm that gives the formula."""


class Formula(NamedTuple):
    text: str
    is_name: bool = False
    """Whether it only names a column."""
    is_closed: bool = True
    """Whether it can be an operand without parentheses."""
    arms: Arms = ()
    over: int = 0
    """If it aggregates rows, the id of the query whose rows those are."""
    is_constant: bool = False
    """Whether it is known to read no column."""
    follows_nulls: bool = True
    """Whether it is NULL where its columns all are, as in a row that an outer join finds no match for."""
    may_be_missing: bool = False
    """Whether an outer join can put NULL in its place although the formula would give a value."""
    label: str = ""
    """For a step, whose text is `name = formula`, the name. A step explains a name that a formula keeps."""


Formulas = tuple[Formula, ...]
"""Those of each branch, and then their steps."""
MORE = Formula(CUT)
"""Stands for the formulas that are past the bound."""


_MORE_STEPS = Formula(CUT, label=CUT)


def branches(formulas: Iterable[Formula]) -> Formulas:
    return tuple(formula for formula in formulas if not formula.label)


def steps(formulas: Iterable[Formula]) -> Formulas:
    return tuple(formula for formula in formulas if formula.label)


def merged(formulas: Iterable[Formula]) -> Formulas:
    """Return one formula for each text, in order, with the steps last."""
    by_text: dict[tuple[str, str], Formula] = {}
    for formula in formulas:
        if (same := by_text.setdefault(key := (formula.label, formula.text), formula)) is not formula:
            more = dict(formula.arms)
            by_text[key] = same._replace(
                arms=tuple((union, bits | more[union]) for union, bits in same.arms if union in more),
                is_constant=same.is_constant or formula.is_constant,
                may_be_missing=same.may_be_missing or formula.may_be_missing,
            )
    return (*_cut(branches(by_text.values()), MORE), *_cut(steps(by_text.values()), _MORE_STEPS))


def _cut(formulas: Formulas, mark: Formula) -> Formulas:
    kept = tuple(formula for formula in formulas if formula.text != CUT)[:MAX_EXPRESSIONS]
    return kept if len(kept) == len(formulas) else (*kept, mark)


def is_named_in(name: str, texts: Iterable[str]) -> bool:
    """Whether one of the texts has this name, other than as a part of a longer one."""
    return bool(re.search(rf"(?i)(?<![\w.]){re.escape(name)}(?![\w#])", "\n".join(texts)))


def common_arms(first: Arms, second: Arms) -> Arms | None:
    """Return the arms in which two formulas both hold, or None if no row can have both."""
    if not first or not second:
        return first or second
    both = dict(first)
    for union, bits in second:
        both[union] = both.get(union, bits) & bits
    return tuple(both.items()) if all(both.values()) else None


def texts(formulas: Formulas) -> tuple[str, ...]:
    """Return the texts to show. A column that is only copied has none."""
    if len(formulas) == 1 and formulas[0].is_name:
        return ()
    return bounded(formula.text for formula in formulas)


def constants(formulas: Formulas) -> tuple[str, ...]:
    """Return the texts of the branches that read no column, with their steps."""
    found = [formula.text for formula in branches(formulas) if formula.is_constant]
    left = [step for step in steps(formulas) if step.is_constant]
    while used := [step for step in left if is_named_in(step.label, found)]:
        found += (step.text for step in used)
        left = [step for step in left if step not in used]
    return bounded([*found, CUT] if found and any(formula.text == CUT for formula in formulas) else found)
