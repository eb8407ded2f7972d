"""The `usage` of datasets and columns."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Any

import strawberry
from strawberry import Parent

from headwater.api.context import Info
from headwater.api.fields import attribute, field
from headwater.api.scalars import BigInt
from headwater.model import records
from headwater.model.usage import usage
from headwater.model.usage.history import HistorySource

strawberry.enum(HistorySource, description="The system that a query history comes from. SQL is plain SQL.")


@strawberry.type(description="A stretch of time that imported query history covers. Between two lies a gap.")
class HistoryPeriod:
    namespace: str = attribute("The namespace that the history was imported into.")
    database: str | None = attribute(
        "The database that it covers. Null for the datasets whose names give none."
    )
    source: HistorySource = attribute("Where the history comes from.")
    since: datetime | None = attribute(
        "The time of the first statement. Null if the export does not give it."
    )
    until: datetime | None = attribute("The time of the last statement. Null if the export does not give it.")


@strawberry.type(description="The reads of one user of the database.")
class UserReads:
    name: str = attribute("The user, as the history names them.")
    reads: BigInt = attribute("How many of their statements read it.")
    last_read_at: datetime | None = attribute("When the last of those ran, if the history says.")


@strawberry.type(
    description="How much a dataset or a column is read, in all the query history that is imported."
)
class Usage:
    reads: int = attribute(
        "How many statements read it, directly or through views. It stops at 2,147,483,647."
    )
    readers: int = attribute("How many different users ran them. Plain SQL names no user.")
    last_read_at: datetime | None = attribute("When the last of them ran, if the history says.")
    all_reads: BigInt = attribute("As `reads`, without its limit.")
    direct_reads: BigInt = attribute("The reads that name it, and do not only reach it through a view.")
    complete: bool = attribute(
        "Whether a history covers it, and no statement there may have read it without being counted."
    )
    periods: list[HistoryPeriod] = attribute(
        "What the history covers. Empty if only another database's reads it."
    )
    top_readers: list[UserReads] | None = attribute(
        "The 20 users who read it most. Null unless the caller is an administrator."
    )


def dataset_usage_field() -> Any:
    def of_dataset(dataset: Parent[records.Asset], info: Info) -> Awaitable[usage.Usage | None]:
        return info.context.reader.usages.of_dataset(dataset.id)

    return field(Usage | None, "How much it is read. Null where no query history covers it.")(of_dataset)


def column_usage_field() -> Any:
    def of_column(column: Parent[records.Column], info: Info) -> Awaitable[usage.Usage | None]:
        return info.context.reader.usages.of_column(column)

    description = "How much it is read, by filters, joins and `*` too. Null where no query history covers it."
    return field(Usage | None, description)(of_column)
