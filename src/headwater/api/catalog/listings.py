"""Questions about everything at once: search, lists and totals."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated, Any

import strawberry

from headwater.api import refs
from headwater.api.catalog.assets import Kinds
from headwater.api.connections import AssetConnection, RunConnection, connection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, field
from headwater.model import records
from headwater.model.records import RunStatus
from headwater.reading.loader_group import Listing

ColumnConnection: Any = connection("Column", refs.Column)


def _total(name: str, description: str) -> Any:
    def count(info: Info) -> Awaitable[int]:
        return info.context.reader.listings.total(name)

    return field(int, description)(count)


@strawberry.type(description="The size of what the caller can see. Only what is selected is counted.")
class Summary:
    datasets = _total("DATASETS", "How many datasets there are.")
    columns = _total("COLUMNS", "How many columns they have.")
    pipelines = _total("PIPELINES", "How many pipelines there are.")
    edges = _total("EDGES", "How many pairs of assets an edge joins.")
    column_edges = _total("COLUMN_EDGES", "How many edges lead from a column.")

    @field(list[refs.Asset], "The assets with the most edges, most first.")
    @staticmethod
    def most_connected(info: Info, first: First = 10) -> Awaitable[list[records.Asset]]:
        return info.context.reader.listings.most_connected(first)


@strawberry.type
class CatalogQuery:
    @field(
        AssetConnection,
        "Assets by their own or a column's name, tag or description, best first. Where nothing holds the text, near "
        "spellings are tried.",
    )
    @staticmethod
    def search(
        info: Info,
        text: Annotated[str, argument("Words or parts of words, in any letter case.")],
        kinds: Kinds = None,
        first: First = 20,
        after: After = None,
    ) -> Listing[records.Asset]:
        return info.context.reader.search.find(text, kinds, first, after)

    @field(ColumnConnection, "The current columns of all datasets, oldest first.")
    @staticmethod
    def columns(
        info: Info,
        marking: Annotated[str | None, argument("Only those that have or inherit this marking.")] = None,
        name: Annotated[str | None, argument("Only those of this name, in any letter case.")] = None,
        first: First = 100,
        after: After = None,
        values_only: Annotated[
            bool,
            argument(
                "With `marking`: only those that hold the marked values, or may, and not just marked rows."
            ),
        ] = False,
        tag: Annotated[str | None, argument("Only those with this tag.")] = None,
        search: Annotated[
            str | None,
            argument("Only those with each of these words in their name, own description or tags."),
        ] = None,
    ) -> Listing[records.Column]:
        return info.context.reader.listings.columns(marking, name, first, after, values_only, tag, search)

    @field(RunConnection, "Syncs, projection runs and pipeline runs, newest first.")
    @staticmethod
    def runs(
        info: Info,
        status: Annotated[RunStatus | None, argument("Only those that stand so.")] = None,
        since: Annotated[datetime | None, argument("Only those that started at or after this time.")] = None,
        first: First = 100,
        after: After = None,
    ) -> Listing[records.Run]:
        return info.context.reader.listings.runs(status, since, first, after)

    @field(Summary, "How much there is.")
    @staticmethod
    def summary() -> object:
        return ()
