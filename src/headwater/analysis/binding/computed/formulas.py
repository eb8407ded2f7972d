"""The ways in which a column is computed, each as SQL over stored columns."""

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


Formulas = tuple[Formula, ...]
MORE = Formula(CUT)
"""Stands for the formulas that are past the bound."""


def merged(formulas: Iterable[Formula]) -> Formulas:
    """Return one formula for each text, in order."""
    by_text: dict[str, Formula] = {}
    for formula in formulas:
        if (same := by_text.setdefault(formula.text, formula)) is not formula and same.arms:
            more = dict(formula.arms)
            arms = tuple((union, bits | more[union]) for union, bits in same.arms if union in more)
            by_text[formula.text] = same._replace(arms=arms)
    kept = tuple(by_text.values())
    return kept if len(kept) <= MAX_EXPRESSIONS else (*kept[:MAX_EXPRESSIONS], MORE)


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
