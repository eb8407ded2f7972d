"""Checks on a dataset's data, and their history."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field, maybe
from headwater.api.node import Node, number_in
from headwater.api.scalars import BigInt
from headwater.model import records
from headwater.model.trust import checks
from headwater.model.trust.checks import CheckStatus
from headwater.reading.loader_group import Listing
from headwater.writing.trust.retiring import retire_check

This = Parent[checks.Check]

strawberry.enum(
    CheckStatus,
    description="WARNED: it found a fault that its settings call only a warning. FAILED: it found a fault, or ended in "
    "an error. NOT_RUN: it was skipped, or no result is known.",
)

_FAILURES = "How many rows failed, where the tool says."
_MESSAGE = "The tool's own words. Only administrators get them, since they can quote any cell."


@strawberry.type(description="How one run of a check came out.")
class CheckResult:
    status: CheckStatus = attribute("How it came out.")
    at: datetime = attribute("When it ran.")
    failures: BigInt | None = attribute(_FAILURES)
    message: str | None = attribute(_MESSAGE)


CheckResultConnection: Any = connection("CheckResult", CheckResult)


@strawberry.type(
    description="A check on a dataset's data: a dbt test, a source's freshness, or a job's assertion."
)
class Check(Node):
    name: str = attribute(
        "Its name. Where it also reads a dataset that is hidden from the caller, only its kind."
    )
    kind: str | None = attribute("Such as `not_null`, `unique` or `freshness`.")
    description: str | None = attribute("What it checks, for people.")
    status: CheckStatus = attribute("Its latest result. A skip does not replace an earlier one.")
    at: datetime | None = attribute("When it had that result.")
    failures: BigInt | None = attribute(_FAILURES)
    message: str | None = attribute(_MESSAGE)

    @field(refs.Asset, "The dataset that it checks.")
    @staticmethod
    def asset(check: This, info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(check.asset_id)

    @field(
        refs.Column | None,
        "The column that it checks. Null if it is on the whole dataset, or on an expression.",
    )
    @staticmethod
    def column(check: This, info: Info) -> object:
        return maybe(info.context.reader.columns.by_id, check.column_id)

    @field(CheckResultConnection, "Its results, newest first, skips too.")
    @staticmethod
    def history(
        check: This, info: Info, first: First = 100, after: After = None
    ) -> Listing[checks.CheckResult]:
        return info.context.reader.checks.results(check, first, after)


def dataset_checks_field() -> Any:
    def resolve(dataset: Parent[records.Asset], info: Info) -> Awaitable[list[checks.Check]]:
        return info.context.reader.checks.of_dataset(dataset.id)

    return field(list[Check], "The checks on it and on its columns, in order of name.")(resolve)


def column_checks_field() -> Any:
    def resolve(column: Parent[records.Column], info: Info) -> Awaitable[list[checks.Check]]:
        return info.context.reader.checks.of_column(column)

    return field(list[Check], "The checks on it, in order of name.")(resolve)


@strawberry.type
class CheckMutation:
    @field(
        bool,
        "Let a check count no more, until an import lists it again or it gets a newer result. Gives true.",
    )
    @staticmethod
    async def retire_check(info: Info, id: Annotated[strawberry.ID, argument("The check's `id`.")]) -> bool:
        async with info.context.writing() as writer:
            await retire_check(writer, number_in(id, "Check", "a check"))
        return True
