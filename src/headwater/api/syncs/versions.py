"""Dataset versions, their rows, and the graph between them."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.connections import RowConnection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field, maybe
from headwater.api.finding.arguments import OrderBy, Where, question_of
from headwater.api.node import Node
from headwater.api.provenance.input_rows import of_row_field
from headwater.api.scalars import BigInt, Json
from headwater.api.syncs import diffs
from headwater.api.syncs.freshness import confirmed_at_field, out_of_date_field, out_of_date_reasons_field
from headwater.model import records
from headwater.model.records import SchemaChangeKind
from headwater.model.syncs.tables import Cells
from headwater.reading.loader_group import Listing
from headwater.reading.syncs import versions

This = Parent[records.Version]


@strawberry.type(description="A column as one version had it.")
class SchemaField:
    name: str = attribute("Its name.")
    data_type: str | None = attribute("Its type, where SQL or the source declared one.")


@strawberry.type(description="A difference between the columns of two versions.")
class SchemaChange:
    kind: SchemaChangeKind = attribute("What happened.")
    column: str = attribute("The column's name.")
    before: str | None = attribute("Its type before.")
    after: str | None = attribute("Its type after.")


@strawberry.type(description="A synced row.")
class Row:
    index: int = attribute("Its place within the sync that wrote it, from 0.")
    line: int = attribute("The line of the file, or the number of the record, that it came from. From 1.")
    input_rows = of_row_field()

    @field(Json, "Its cells by column, as they were written, without those that need a clearance.")
    @staticmethod
    def data(row: Parent[records.Row], info: Info) -> Awaitable[Cells]:
        return info.context.reader.versions.cells(row)

    @field(
        list[refs.Object],
        "The existing objects that it feeds through its dataset's projections, or fed until a later row replaced it. "
        "A join table's row has both ends of its link. Objects hidden from the caller are left out.",
    )
    @staticmethod
    def objects(row: Parent[records.Row], info: Info) -> Awaitable[object]:
        return info.context.reader.row_objects.fed_by(row)

    @field(refs.Sync | None, "The sync that wrote it.")
    @staticmethod
    def sync(row: Parent[records.Row], info: Info) -> Awaitable[records.Run | None]:
        return info.context.reader.versions.sync_of(row)


@strawberry.type(description="A version as one walk reached it.")
class VersionNode:
    version: refs.DatasetVersion = attribute("The version.")
    depth: int = attribute("Its least number of hops from the start.")


@strawberry.type(description="`target` was computed from `source`.")
class VersionEdge:
    source: refs.DatasetVersion = attribute("The input.")
    target: refs.DatasetVersion = attribute("What was made from it.")
    inferred: bool = attribute("No run reported this input: it was its dataset's latest version at the time.")
    hidden_steps: int = attribute("How many hidden versions it bridges.")


@strawberry.type(description="A version and those that it was computed from.")
class VersionGraph:
    nodes: list[VersionNode] = attribute("The start, then nearest first.")

    @field(
        bool,
        "Whether versions upstream are missing: the walk stopped at `depth` or at 100 versions, "
        "or an input got its first version only after it was read.",
    )
    @staticmethod
    def truncated(graph: Parent[versions.VersionGraph], info: Info) -> Awaitable[bool]:
        return info.context.reader.freshness.misses_versions(graph)

    @field(
        bool, "False if it is truncated, or an input had no version, even one that is hidden from the caller."
    )
    @staticmethod
    def complete(graph: Parent[versions.VersionGraph], info: Info) -> Awaitable[bool]:
        return info.context.reader.freshness.is_complete(graph)

    @field(
        list[refs.Dataset], "The datasets that are left out, since they had no version when they were read."
    )
    @staticmethod
    def unversioned_inputs(
        graph: Parent[versions.VersionGraph], info: Info
    ) -> Awaitable[list[records.Asset]]:
        return info.context.reader.freshness.unversioned_inputs(graph)

    @field(list[VersionEdge], "All edges between the nodes.")
    @staticmethod
    def edges(graph: Parent[versions.VersionGraph], info: Info) -> Awaitable[list[versions.VersionEdge]]:
        return info.context.reader.versions.edges(graph)

    @field(int, "How many versions the walk went through that are hidden from the caller.")
    @staticmethod
    def restricted(graph: Parent[versions.VersionGraph]) -> int:
        return len(graph.hidden)


@strawberry.type(description="A dataset as one sync or pipeline run left it.")
class DatasetVersion(Node):
    number: int = attribute("Its place among the dataset's versions, from 1.")
    external_id: str | None = attribute("The store's own version, such as a snapshot id.")
    created_at: datetime = attribute("When it was committed.")
    row_count: BigInt | None = attribute("How many rows it has, where that is known.")
    rows_written: BigInt | None = attribute("How many rows the pipeline's run that made it reports writing.")
    schema: list[SchemaField] = attribute("Its columns, in order.")
    confirmed_at = confirmed_at_field()
    out_of_date = out_of_date_field()
    out_of_date_reasons = out_of_date_reasons_field()

    @field(refs.Dataset, "The dataset that it is a version of.")
    @staticmethod
    def dataset(version: This, info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(version.dataset_id)

    @field(refs.Run | None, "The sync or pipeline run that made it.")
    @staticmethod
    def producer(version: This, info: Info) -> object:
        return maybe(info.context.reader.runs.by_id, version.run_id)

    @field(
        refs.Credential | None,
        "The credential with which its sync fetched rows, whichever the dataset has now. It is that of `producer`, "
        "and also shows to a caller who may see the credential but not the run.",
    )
    @staticmethod
    def credential(version: This, info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.credits.credential(version)

    @field(bool, "Whether its sync used a credential that is hidden from the caller.")
    @staticmethod
    def credential_restricted(version: This, info: Info) -> Awaitable[bool]:
        return info.context.reader.credits.credential_restricted(version)

    @field(
        list[refs.DatasetVersion],
        "The versions whose syncs may have brought its rows, newest first: itself for a snapshot, else all back to "
        "the last one. Of several with the same trigger, requester and credential, only the latest is listed.",
    )
    @staticmethod
    def loaded_in(version: This, info: Info) -> Awaitable[list[records.Version]]:
        return info.context.reader.credits.loaded_in(version.id)

    @field(list[SchemaChange], "How its columns differ from the version before. Empty for the first.")
    @staticmethod
    def schema_changes(version: This, info: Info) -> Awaitable[list[records.SchemaChange]]:
        return info.context.reader.versions.schema_changes(version)

    @field(datetime | None, "When its rows were dropped by `headwater prune`. Its record and lineage stay.")
    @staticmethod
    def pruned_at(version: This, info: Info) -> Awaitable[datetime | None]:
        return info.context.reader.versions.pruned_at(version.id)

    @field(
        RowConnection,
        "Its rows, in the order written unless `orderBy` gives another. Where they are stored elsewhere, or pruned, "
        "it is empty, and filtering or sorting it is an error.",
    )
    @staticmethod
    def rows(
        version: This,
        info: Info,
        first: First = 100,
        after: After = None,
        where: Where = None,
        order_by: OrderBy = None,
    ) -> Awaitable[Listing[records.Row]]:
        return info.context.reader.found_rows.listed(version, question_of(where, order_by), first, after)

    diff = field(
        diffs.RowChangeConnection,
        "How its rows differ from another version's, by key. An error where rows are pruned or stored elsewhere.",
    )(diffs.resolve_diff)
    diff_summary = field(diffs.DiffSummary, "How many rows `diff` lists, and how it compares them.")(
        diffs.resolve_diff_summary
    )

    @field(refs.DatasetVersion | None, "The version whose rows it has, if a revert made it.")
    @staticmethod
    def restored_from(version: This, info: Info) -> Awaitable[records.Version | None]:
        return info.context.reader.diffs.restored_from(version)

    @field(list[refs.DatasetVersion], "The versions that it was computed from, looking through views.")
    @staticmethod
    def inputs(version: This, info: Info) -> Awaitable[list[records.Version]]:
        return info.context.reader.versions.inputs(version)

    @field(VersionGraph, "It and the versions upstream of it, at most 100.")
    @staticmethod
    def lineage(
        version: This,
        info: Info,
        depth: Annotated[int, argument("Hops towards the sources, from 1 to 20.")] = 5,
    ) -> Awaitable[versions.VersionGraph]:
        return info.context.reader.versions.lineage(version, depth)
