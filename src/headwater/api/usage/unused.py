"""The `unused` query, which lists the datasets and columns that nothing reads."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field, maybe
from headwater.api.usage.usage import HistoryPeriod
from headwater.model import records
from headwater.model.usage import usage
from headwater.model.usage.usage import Omission
from headwater.reading.usage.unused import UnusedListing

This = Parent[UnusedListing]

strawberry.enum(
    Omission,
    description="No history covers it; an asset reads or names it; it has a blind spot; a step without column "
    "lineage reads its dataset; a statement that was not fully understood may read it; or a statement whose text is "
    "missing, cut short or built at run time may read anything.",
)


@strawberry.type(description="A dataset that nothing reads, or such a column of a dataset that is in use.")
class Unused:
    @field(refs.Dataset, "The dataset, or the one that has the column.")
    @staticmethod
    def dataset(item: Parent[usage.UnusedItem], info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(item.dataset_id)

    @field(refs.Column | None, "The column. Null where the whole dataset is unused.")
    @staticmethod
    def column(item: Parent[usage.UnusedItem], info: Info) -> object:
        return maybe(info.context.reader.columns.by_id, item.column_id)


@strawberry.type(
    description="How much is not listed as unused for one reason, although no statement reads it."
)
class LeftOut:
    reason: Omission = attribute("The first reason that applies.")
    datasets: int = attribute("How many datasets.")
    columns: int = attribute("How many columns.")


@strawberry.type(description="A statement that may read any dataset.")
class UnreadableStatement:
    namespace: str = attribute("The namespace of its history.")
    sql: str = attribute(
        "The start of its text, without literals. It ends in … where the export has no more."
    )
    last_run_at: datetime | None = attribute("When it last ran. A later `since` leaves it out.")


def _periods(listing: This) -> Awaitable[list[usage.Period]]:
    return listing.periods()


def _left_out(listing: This) -> Awaitable[list[usage.LeftOut]]:
    return listing.left_out()


def _undefined(listing: This) -> Awaitable[list[records.Asset]]:
    return listing.undefined()


def _unreadable(listing: This) -> Awaitable[list[usage.UnreadableStatement] | None]:
    return listing.unreadable()


UnusedConnection: Any = connection(
    "Unused",
    Unused,
    more={
        "periods": field(list[HistoryPeriod], "What the history covers. Nothing is known of other times.")(
            _periods
        ),
        "left_out": field(list[LeftOut], "What may be read, and is therefore not listed.")(_left_out),
        "undefined": field(
            list[refs.Dataset],
            "The first 100 datasets that statements read and nothing defines. If one is a view, what it reads may "
            "be listed although it is in use.",
        )(_undefined),
        "unreadable": field(
            list[UnreadableStatement] | None,
            "The latest 100 statements that may read anything. Null unless the caller is an administrator.",
        )(_unreadable),
    },
)


@strawberry.type
class UnusedQuery:
    @field(
        UnusedConnection, "The datasets and columns that no imported statement and no asset reads, by name."
    )
    @staticmethod
    def unused(
        info: Info,
        namespace: Annotated[str | None, argument("Only the datasets of this namespace.")] = None,
        since: Annotated[
            datetime | None, argument("Leave out the statements that last ran before this time.")
        ] = None,
        first: First = 100,
        after: After = None,
    ) -> UnusedListing:
        return info.context.reader.unused.listing(namespace, since, first, after)
