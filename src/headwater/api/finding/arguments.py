"""The inputs and arguments by which lists of objects, links and rows are narrowed and sorted."""

from functools import cached_property
from typing import Annotated, Any

import strawberry
from strawberry import UNSET

from headwater.api.fields import argument, attribute
from headwater.api.scalars import Json
from headwater.model.finding import questions
from headwater.model.finding.questions import PLAIN, Operator, Question
from headwater.model.syncs.tables import PropertyType

_FIELD = "The name of a property, or for rows of a column."


def _operand(description: str, name: str | None = None) -> Any:
    return strawberry.field(description=description, name=name, default=UNSET)


def _read_as(otherwise: str) -> Any:
    return strawberry.field(
        description=f"For rows only: the type that the cells are read as. Without it, {otherwise}.",
        default=None,
    )


@strawberry.input(
    description="Comparisons of one property or column, which must all hold. Values are read as its type. "
    "Comparing one that needs a clearance which the caller lacks is an error."
)
class Condition:
    field: str = attribute(_FIELD)
    eq: Json | None = _operand("It has exactly this value.")
    ne: Json | None = _operand("It has another value, or none.")
    in_: list[Json] | None = _operand("It has exactly one of these values.", "in")
    gt: Json | None = _operand("It comes after this value.")
    gte: Json | None = _operand("It is this value, or comes after it.")
    lt: Json | None = _operand("It comes before this value.")
    lte: Json | None = _operand("It is this value, or comes before it.")
    contains: str | None = _operand(
        "Its text contains this, whatever the case and accents. There are no wildcards."
    )
    starts_with: str | None = _operand("Its text starts with this, whatever the case and accents.")
    is_null: bool | None = _operand("Whether it has no value.")
    read_as: PropertyType | None = _read_as("that of the values which they are compared with")

    @cached_property
    def asked(self) -> questions.Condition:
        given = (self.eq, self.ne, self.in_, self.gt, self.gte, self.lt, self.lte)
        operands = zip(Operator, (*given, self.contains, self.starts_with, self.is_null), strict=True)
        return questions.Condition(
            self.field, {operator: value for operator, value in operands if value is not UNSET}, self.read_as
        )


@strawberry.input(
    description="A property or column to sort by. Text sorts without regard to case and accents, and what has no "
    "value comes last in both directions."
)
class Ordering:
    field: str = attribute(_FIELD)
    descending: bool = strawberry.field(description="Whether the greatest comes first.", default=False)
    read_as: PropertyType | None = _read_as("numbers or times if all of them are, and otherwise text")


Search = Annotated[
    str | None,
    argument("Only objects whose key or title contains each of these words, whatever the case and accents."),
]
Keys = Annotated[list[str] | None, argument("Only the objects with these primary keys.")]
Where = Annotated[list[Condition] | None, argument("Only those that meet all of these conditions.")]
OrderBy = Annotated[
    list[Ordering] | None, argument("Sort by the first of these, ties by the second, and so on.")
]


def question_of(
    where: list[Condition] | None,
    order_by: list[Ordering] | None,
    search: str | None = None,
    keys: list[str] | None = None,
) -> Question:
    if not (where or order_by or search or keys is not None):
        return PLAIN
    return Question(
        search,
        None if keys is None else tuple(keys),
        tuple(condition.asked for condition in where or ()),
        tuple(questions.Ordering(given.field, given.descending, given.read_as) for given in order_by or ()),
    )
