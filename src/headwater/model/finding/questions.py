"""What a caller asks of a list of objects or rows, before its names and values are checked against their types."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from headwater.model.catalog.names import is_storable
from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.finding.sort_keys import fold
from headwater.model.syncs.tables import Json, PropertyType

MAX_CONDITIONS = 20
MAX_ORDERINGS = 5
MAX_SEARCH_LENGTH = 1000


class Operator(StrEnum):
    """Each value is the name of a field of GraphQL's `Condition`."""

    EQ = "eq"
    NE = "ne"
    IN = "in"
    GT = "gt"
    GTE = "gte"
    LT = "lt"
    LTE = "lte"
    CONTAINS = "contains"
    STARTS_WITH = "startsWith"
    IS_NULL = "isNull"


# Hashed by identity, since JSON cannot be. All the parents of one field get the same condition.
@dataclass(frozen=True, eq=False)
class Condition:
    """Comparisons of one property or column, which must all hold."""

    field: str
    operands: Mapping[Operator, Json]
    read_as: PropertyType | None = None
    """The type that a column's cells are read as."""

    def values(self) -> list[Json]:
        """The values that the field is compared with."""
        return [
            value
            for operator, operand in self.operands.items()
            if operator is not Operator.IS_NULL
            for value in (operand if operator is Operator.IN else [operand])
        ]


class Ordering(NamedTuple):
    field: str
    descending: bool = False
    read_as: PropertyType | None = None


class Question(NamedTuple):
    """The arguments that narrow and sort a list."""

    search: str | None = None
    keys: tuple[str, ...] | None = None
    where: tuple[Condition, ...] = ()
    order_by: tuple[Ordering, ...] = ()

    @property
    def is_plain(self) -> bool:
        """Whether it asks for the whole list in its usual order."""
        return not (self.where or self.order_by or self.keys is not None or (self.search or "").strip())

    @property
    def parts(self) -> list[Condition | Ordering]:
        return [*self.where, *self.order_by]

    @property
    def fields(self) -> list[str]:
        """The names of the properties or columns that it filters and sorts by."""
        return list(dict.fromkeys(asked.field for asked in self.parts))

    def check(self, most_values: int) -> None:
        """Refuse what is past a limit, and conditions that compare nothing."""
        for name, given, most in (
            ("where", self.where, MAX_CONDITIONS),
            ("orderBy", self.order_by, MAX_ORDERINGS),
        ):
            if len(given) > most:
                raise LimitError(
                    f"`{name}` has {len(given):,} entries, past the limit of {most}. Give fewer."
                )
        check_count("keys", self.keys or (), most_values)
        for condition in self.where:
            _check_condition(condition, most_values)


PLAIN = Question()


def check_count(name: str, values: Sized, most: int) -> None:
    """Refuse an argument that lists more values than a page may have items."""
    if len(values) > most:
        raise LimitError(
            f"`{name}` has {len(values):,} entries, past the limit of {most:,}. "
            "Ask in parts, or raise HEADWATER_MAX_PAGE_SIZE."
        )


def _check_condition(condition: Condition, most_values: int) -> None:
    about = f"The condition on {condition.field[:200]!r}"
    if not condition.operands:
        raise HeadwaterError(f"{about} compares nothing. Give it one of {', '.join(Operator)}.")
    for operator, operand in condition.operands.items():
        if operator is Operator.IN and operand is not None:
            check_count("in", operand, most_values)
        if operand is None or (operator is Operator.IN and None in operand):
            raise HeadwaterError(
                f"{about} has null in `{operator}`. Give a value, or use `isNull: true` to find those without one."
            )


def searched_text(text: str, name: str) -> str:
    """Fold a text that the argument `name` looks for."""
    if len(text) > MAX_SEARCH_LENGTH:
        raise LimitError(
            f"`{name}` has {len(text):,} characters, past the limit of {MAX_SEARCH_LENGTH:,}. Shorten it."
        )
    if not is_storable(text):
        raise HeadwaterError(f"`{name}` holds a NUL character or broken Unicode. Remove it.")
    return fold(text)


def words_of(folded: str) -> tuple[str, ...]:
    """The different words of a search."""
    return tuple(dict.fromkeys(folded.split()))
