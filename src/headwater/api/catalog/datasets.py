"""The Dataset type, and the queries that find datasets."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry

from headwater.api import refs
from headwater.api.catalog.assets import Asset, Name, OfNamespace, OfSchema, OwnedBy, Tag, This, ThisOrBrief
from headwater.api.connections import (
    DatasetConnection,
    DatasetVersionConnection,
    RunConnection,
    SyncConnection,
)
from headwater.api.context import Info
from headwater.api.fields import (
    After,
    AsOf,
    First,
    InNamespace,
    NameSearch,
    argument,
    attribute,
    field,
    maybe,
)
from headwater.api.hints import with_asset_hint, with_column_hint
from headwater.api.provenance.input_rows import of_key_field
from headwater.api.scalars import BigInt
from headwater.api.trust.checks import dataset_checks_field
from headwater.api.usage.usage import dataset_usage_field
from headwater.model import records
from headwater.model.catalog.names import AssetKind
from headwater.model.lineage.reports import DatasetType
from headwater.model.records import PRESENT
from headwater.reading.lineage.origins import ColumnSet
from headwater.reading.loader_group import Listing


@strawberry.type(
    description="A table, view, file or stream. Its rows may be synced here, or only its lineage."
)
class Dataset(Asset):
    dataset_type: DatasetType = attribute("What it is in its own store.")
    row_count: BigInt | None = attribute("The rows of its latest version, where that is known.")
    last_sync_at: datetime | None = attribute("When a sync last committed.")
    checks = dataset_checks_field()
    input_rows = of_key_field()
    usage = dataset_usage_field()

    @field(refs.Credential | None, "The credential that fetches it now. Each version names its own.")
    @staticmethod
    def credential(dataset: This, info: Info) -> object:
        return maybe(info.context.reader.assets.by_id, dataset.credential_id)

    @field(int, "How many columns it is known to have.")
    @staticmethod
    def column_count(dataset: This, info: Info) -> Awaitable[int]:
        return info.context.reader.columns.count(dataset.id)

    @field(list[refs.Column], "Its columns, in order.")
    @staticmethod
    def columns(dataset: ThisOrBrief, info: Info, as_of: AsOf = None) -> Awaitable[list[records.Column]]:
        return info.context.reader.columns.of_dataset(dataset.id, as_of or PRESENT)

    @field(refs.Column | None, "One column. Without `asOf`, a dropped one is found too.")
    @staticmethod
    def column(
        dataset: ThisOrBrief,
        info: Info,
        name: Annotated[str, argument("Its name. Letter case matters only between two that differ in it.")],
        as_of: AsOf = None,
    ) -> Awaitable[records.Column | None]:
        lookup = info.context.reader.columns.find(dataset.id, name, as_of)
        return with_column_hint(info, dataset, name, as_of, lookup)

    @field(refs.ColumnSet, "The origins of every filter, join, grouping and sort column, here and upstream.")
    @staticmethod
    def row_origins(dataset: This, info: Info, as_of: AsOf = None) -> Awaitable[ColumnSet]:
        return info.context.reader.origins.of_rows((dataset.id, 0), as_of or PRESENT)

    @field(refs.DatasetVersion | None, "One committed version.")
    @staticmethod
    def version(
        dataset: This,
        info: Info,
        number: Annotated[int | None, argument("The default is the latest.")] = None,
        as_of: Annotated[
            datetime | None, argument("The latest that was committed by this time. Not with `number`.")
        ] = None,
    ) -> Awaitable[records.Version | None]:
        return info.context.reader.versions.chosen(dataset.id, number, as_of)

    @field(DatasetVersionConnection, "Its versions, newest first.")
    @staticmethod
    def versions(
        dataset: This, info: Info, first: First = 100, after: After = None
    ) -> Listing[records.Version]:
        return info.context.reader.versions.listed(dataset.id, first, after)

    @field(SyncConnection, "Its syncs, newest first, aborted ones too.")
    @staticmethod
    def syncs(dataset: This, info: Info, first: First = 100, after: After = None) -> Listing[records.Run]:
        return info.context.reader.runs.of_asset(dataset.id, first, after)

    @field(RunConnection, "All syncs and pipeline runs that wrote it, or tried to, newest first.")
    @staticmethod
    def runs(dataset: This, info: Info, first: First = 100, after: After = None) -> Listing[records.Run]:
        return info.context.reader.runs.writing(dataset.id, first, after)

    @field(list[refs.ObjectType], "The object types that project its rows.")
    @staticmethod
    def object_types(dataset: This, info: Info) -> Awaitable[list[records.Asset]]:
        return info.context.reader.assets.object_types_reading(dataset.id)


@strawberry.type
class DatasetQuery:
    @field(Dataset | None, "A dataset by name, or by any alias.")
    @staticmethod
    def dataset(info: Info, name: Name, namespace: InNamespace = None) -> Awaitable[records.AnyAsset | None]:
        context = info.context
        lookup: Awaitable[records.AnyAsset | None]
        if walk := context.plans.lookahead.walk(info):
            lookup = context.reader.graphs.dataset_to_walk(name, namespace, walk)
        else:
            lookup = context.reader.assets.named(AssetKind.DATASET, name, namespace)
        return with_asset_hint(info, AssetKind.DATASET, name, namespace, lookup)

    @field(
        Dataset | None,
        "The dataset with this name, or else the only visible one whose dotted name ends in it, in any letter case: "
        "`orders` finds `shop.marts.orders`. If several do, it is an error that lists them.",
    )
    @staticmethod
    def find_dataset(
        info: Info, name: Name, namespace: InNamespace = None
    ) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.dataset_meant(name, namespace)

    @field(DatasetConnection, "Datasets in order of name.")
    @staticmethod
    def datasets(
        info: Info,
        namespace: OfNamespace = None,
        tag: Tag = None,
        first: First = 100,
        after: After = None,
        owner: OwnedBy = None,
        schema: OfSchema = None,
        search: NameSearch = None,
    ) -> Listing[records.Asset]:
        return info.context.reader.assets.listed(
            first, after, [AssetKind.DATASET], namespace, tag, owner, schema, search
        )
