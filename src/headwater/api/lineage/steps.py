"""The fields that give the steps by which a value was made."""

from typing import Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.context import Info
from headwater.api.fields import field
from headwater.model.objects.values import Decision
from headwater.model.records import ColumnEdge
from headwater.reading.lineage.steps import StepGap

strawberry.enum(
    StepGap,
    description="A dataset on the way is written without column lineage, or may be by a blind spot; an input, or a "
    "version that a revert restored, also holds older rows that other SQL made; "
    "or a step or its expression is hidden from the caller.",
)


def steps_field() -> Any:
    async def resolve(decision: Parent[Decision], info: Info) -> list[ColumnEdge]:
        return (await info.context.reader.steps.of_value(decision)).edges

    return field(
        list[refs.ColumnEdge],
        "The edges from its origins to the property, origins first, by the SQL that made this value and not today's. "
        "Empty for a value that no dataset gave.",
    )(resolve)


def steps_complete_field() -> Any:
    async def resolve(decision: Parent[Decision], info: Info) -> bool:
        return not (await info.context.reader.steps.of_value(decision)).gaps

    return field(bool, "False where `steps` may lack an edge or an expression. `stepGaps` says why.")(resolve)


def step_gaps_field() -> Any:
    async def resolve(decision: Parent[Decision], info: Info) -> list[StepGap]:
        return (await info.context.reader.steps.of_value(decision)).gaps

    return field(list[StepGap], "Why `steps` may be incomplete.")(resolve)
