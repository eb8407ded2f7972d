"""The ways in which a database may have settled what its SQL leaves open."""

from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.provenance.relations import Slice
from headwater.analysis.provenance.rewriting import Definition
from headwater.analysis.provenance.tracing.usage import Usage

IGNORING_CASE, BY_LANGUAGE = "nocase.noaccent", "en_us"
_BY_ORDER = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)


class Reading(NamedTuple):
    collation: str | None = None
    ignores_trailing_spaces: bool = False
    reverses_ties: bool = False
    is_rival: bool = False
    """Whether it may give the same value from other rows, so that it is tried even after one that gave the value."""


def readings(definition: Definition, usage: Usage) -> list[Reading]:
    """Return those that may apply to some SQL, the most usual first."""
    rules = definition.datasets.rules[0]
    found = [Reading(), Reading(BY_LANGUAGE)] if rules.name == "postgres" else [Reading()]
    if rules.among("mysql", "tsql"):
        found = [Reading(IGNORING_CASE, True), Reading(IGNORING_CASE, is_rival=True), Reading(is_rival=True)]
    if orders := usage.orders():
        # A last LIMIT only decides whether a row is there, and not what it is made of.
        root = definition.root
        only_limits = len(orders) == 1 and isinstance(root, Slice) and not root.distinct_on
        found.append(found[0]._replace(reverses_ties=True, is_rival=not only_limits))
    return found


def compares_text_by_order(usage: Usage) -> bool:
    """Whether the order of texts may decide which rows are behind a value, and not only the value."""
    expressions = (expression for relation in usage.columns for expression in usage.expressions(relation))
    tests = (test for expression in expressions for test in expression.find_all(*_BY_ORDER))
    return any(part.is_type(*exp.DataType.TEXT_TYPES) for test in tests for part in _compared(test))


def _compared(test: exp.Expr) -> list[exp.Expr]:
    return [part for part in test.iter_expressions() if not isinstance(part, exp.Literal)]
