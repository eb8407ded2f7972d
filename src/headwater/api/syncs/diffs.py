"""The differences between two versions, and the mutation that goes back to one."""

from collections.abc import Awaitable
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, First, InNamespace, argument, attribute, field
from headwater.api.scalars import BigInt, Json
from headwater.model import records
from headwater.model.syncs import diffs
from headwater.model.syncs.diffs import RowChangeKind
from headwater.reading.loader_group import Listing
from headwater.reading.syncs.diffs import Diff
from headwater.writing.syncs.background import start_revert

strawberry.enum(RowChangeKind, description="What happened to a row between two versions.")

From = Annotated[
    int | None,
    argument(
        "The number of the version to compare with. The default is the last synced one before it.", "from"
    ),
]
AllowRemoval = Annotated[
    bool, argument("The rows that go are meant to: go past `max_removed`, and leave no finding in `health`.")
]


@strawberry.type(description="A row that only one of two versions has, or that has other cells in each.")
class RowChange:
    kind: RowChangeKind = attribute("What happened. Only rows with a key can be CHANGED.")
    key: str | None = attribute("Its key. Null where it has none, or the key needs a clearance.")
    before: Json | None = attribute(
        "Its cells in `from`, without those that need a clearance. Null if ADDED."
    )
    after: Json | None = attribute("Its cells in this version, likewise. Null if REMOVED.")


RowChangeConnection: Any = connection("RowChange", RowChange)


def _count(name: str, description: str) -> Any:
    async def resolve(diff: Parent[Diff], info: Info) -> int:
        count: int = getattr(await info.context.reader.diffs.counts(diff.comparison), name)
        return count

    return field(BigInt, description)(resolve)


@strawberry.type(description="How many rows differ between two versions, counting what `diff` lists.")
class DiffSummary:
    added = _count("added", "How many rows are ADDED.")
    changed = _count("changed", "How many rows are CHANGED.")
    removed = _count("removed", "How many rows are REMOVED.")

    @field(refs.DatasetVersion | None, "The version compared with. Null for the first synced one.", "from")
    @staticmethod
    def before(diff: Parent[Diff]) -> records.Version | None:
        return diff.before

    @field(
        list[str], "The columns by which rows are paired. Without any, a changed row is REMOVED and ADDED."
    )
    @staticmethod
    def key_columns(diff: Parent[Diff]) -> tuple[str, ...]:
        return diff.comparison.key_columns

    @field(list[str], "The columns that were not compared, because they need a clearance in either version.")
    @staticmethod
    def hidden_columns(diff: Parent[Diff]) -> tuple[str, ...]:
        return diff.comparison.hidden


def resolve_diff(
    version: Parent[records.Version], info: Info, from_: From = None, first: First = 100, after: After = None
) -> Awaitable[Listing[diffs.RowChange]]:
    return info.context.reader.diffs.changes(version, from_, first, after)


def resolve_diff_summary(version: Parent[records.Version], info: Info, from_: From = None) -> Awaitable[Diff]:
    return info.context.reader.diffs.between(version, from_)


def sync_count(name: str) -> Any:
    """The field of a Sync for one of its `RowCounts`."""

    async def resolve(run: Parent[records.Run], info: Info) -> int | None:
        counts = await info.context.reader.diffs.of_sync(run)
        return None if counts is None else getattr(counts, name)

    return field(
        BigInt | None,
        f"How many rows it {name}, as `diff` shows them to the caller. Null unless it committed, and where unknown.",
    )(resolve)


@strawberry.type
class RevertMutation:
    @field(
        refs.Sync,
        "Make a new version with an earlier one's rows. Rows that no longer fit give an ABORTED sync.",
    )
    @staticmethod
    async def revert_dataset(
        info: Info,
        dataset: Annotated[str, argument("The dataset's name.")],
        *,
        namespace: InNamespace = None,
        to_version: Annotated[int, argument("The number of the version to restore.")],
        wait: Annotated[
            float,
            argument("Seconds to wait for its end. After them it is returned IN_PROGRESS, and goes on."),
        ] = 20,
        allow_removal: AllowRemoval = False,
    ) -> records.Run:
        async with info.context.writing() as writer:
            return await start_revert(
                writer, dataset, namespace, to_version, wait, allow_removal=allow_removal
            )
