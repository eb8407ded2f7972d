"""What the generator knows of a query, which decides the checks that a right answer must pass."""

from dataclasses import dataclass
from enum import IntEnum


class Fidelity(IntEnum):
    """What a query returns when it runs only on the inputs of some of its rows.

    The row before is an input of `lag`. Run on those two rows, the query also gives the row before a wrong
    value. That is harmless until a sum or a LIMIT above takes the wrong row in.
    """

    LOST = 0
    """Perhaps not those rows."""
    WITH_FALSE_ROWS = 1
    """Those rows, and perhaps some that it does not return from all the data."""
    WITH_TRUE_ROWS = 2
    """Those rows, and perhaps others that it does return from all the data."""
    EXACT = 3
    """Only those rows."""


@dataclass(frozen=True)
class Relation:
    """A SELECT, or a table's name, with the columns k, g, v and m."""

    sql: str
    fidelity: Fidelity
    monotonic: bool
    """Whether fewer input rows can only give fewer rows."""
    additive: bool
    """Whether m is a sum of the inputs' m, and nothing else depends on those."""
    unique: bool = False
    """Whether k, g and v order its rows totally."""


def matched(*sides):
    """The fidelity of rows that pair the rows of these sides."""
    return min(Fidelity.WITH_TRUE_ROWS, *(side.fidelity for side in sides))


def merged(source, at_best=Fidelity.EXACT):
    """The fidelity of rows that each depend on all of some set of the source's rows, such as a group."""
    if source.fidelity < Fidelity.WITH_TRUE_ROWS:
        return Fidelity.LOST
    return at_best if source.fidelity == Fidelity.EXACT else Fidelity.WITH_FALSE_ROWS


def looked_up(outer, inner, at_best=Fidelity.EXACT):
    """The fidelity of the outer rows, when each depends on all of its matches among the inner rows."""
    if inner.fidelity < Fidelity.WITH_TRUE_ROWS:
        return Fidelity.LOST
    if outer.fidelity == Fidelity.EXACT and inner.monotonic:
        return at_best
    return min(outer.fidelity, Fidelity.WITH_FALSE_ROWS)
