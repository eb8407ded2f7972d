"""Changing the graph by hand."""

from typing import Annotated, Any

import strawberry

from headwater.api import refs
from headwater.api.catalog.assets import Dashboard, MlModel, Pipeline
from headwater.api.catalog.owners import OwnerInput
from headwater.api.context import Info
from headwater.api.fields import argument, field
from headwater.api.node import asset_number, number_in
from headwater.model import records
from headwater.model.catalog.labels import Owner
from headwater.model.catalog.names import DEFAULT_NAMESPACE, AssetKind, AssetName
from headwater.model.lineage.reports import Capture
from headwater.writing.catalog import curation
from headwater.writing.catalog.column_curation import describe_column
from headwater.writing.lineage import manual
from headwater.writing.openlineage import separating

Id = Annotated[strawberry.ID, argument("The asset's `id`.")]
Source = Annotated[strawberry.ID, argument("The `id` of the upstream asset.")]
Target = Annotated[strawberry.ID, argument("The `id` of the downstream asset.")]
Name = Annotated[str, argument("Its name.")]
Namespace = Annotated[str, argument("The system that it lives in.")]
Description = Annotated[str | None, argument("What it is, for people.")]
Tags = Annotated[list[str] | None, argument("All its tags.")]

_IF_THERE = "One that exists takes what is given. `addLineage` connects it."


@strawberry.input(description="How one column of the target is made from columns of the source.")
class ColumnMappingInput:
    from_columns: list[str] = strawberry.field(description="Names of the source's columns.")
    to_column: str = strawberry.field(
        description="The target's column or property. A dashboard or ML model reads the columns as a whole."
    )
    function: str | None = strawberry.field(default=None, description="Such as LOWER, or DIRECT for a copy.")


def _creating(kind: AssetKind, graphql_type: type) -> Any:
    async def create(
        info: Info,
        name: Name,
        namespace: Namespace = DEFAULT_NAMESPACE,
        description: Description = None,
        tags: Tags = None,
    ) -> records.Asset:
        async with info.context.writing() as writer:
            return await curation.create_asset(writer, AssetName(kind, namespace, name), description, tags)

    return field(graphql_type, f"Create the {kind.label} of this name. {_IF_THERE}")(create)


@strawberry.type
class CurationMutation:
    @field(refs.LineageEdge, "Assert an edge. It replaces the pair's manual edge, and no import removes it.")
    @staticmethod
    async def add_lineage(
        info: Info,
        source: Source,
        target: Target,
        description: Description = None,
        sql: Annotated[str | None, argument("The SQL that does it. It is stored, not analysed.")] = None,
        columns: Annotated[
            list[ColumnMappingInput] | None,
            argument("All its mappings. Without any, its columns are unknown."),
        ] = None,
        pipeline: Annotated[strawberry.ID | None, argument("The `id` of the job that does it.")] = None,
        capture: Annotated[Capture, argument("How it became known.")] = Capture.MANUAL,
    ) -> records.Edge:
        mappings = [
            manual.ColumnMapping(mapping.from_columns, mapping.to_column, mapping.function)
            for mapping in columns or ()
        ]
        async with info.context.writing() as writer:
            return await manual.add_lineage(
                writer,
                asset_number(source),
                asset_number(target),
                columns=mappings,
                description=description,
                sql=sql,
                pipeline=None if pipeline is None else asset_number(pipeline),
                capture=capture,
            )

    @field(bool, "Remove the pair's manual edge, and say whether it had one. What others assert stays.")
    @staticmethod
    async def remove_lineage(info: Info, source: Source, target: Target) -> bool:
        async with info.context.writing() as writer:
            return await manual.remove_lineage(writer, asset_number(source), asset_number(target))

    @field(refs.Asset, "Change an asset's description, tags and owners.")
    @staticmethod
    async def describe_asset(
        info: Info,
        id: Id,
        description: Annotated[str | None, argument("An empty text clears it. Null leaves it.")] = None,
        add_tags: Annotated[list[str] | None, argument("Tags to add.")] = None,
        remove_tags: Annotated[list[str] | None, argument("Tags to take away.")] = None,
        add_owners: Annotated[
            list[OwnerInput] | None, argument("Owners to add. No import removes them.")
        ] = None,
        remove_owners: Annotated[
            list[str] | None,
            argument(
                "The names or addresses of owners to take away. An import that names one brings it back."
            ),
        ] = None,
    ) -> records.Asset:
        added = [Owner(owner.name, owner.email) for owner in add_owners or ()]
        async with info.context.writing() as writer:
            return await curation.describe_asset(
                writer,
                asset_number(id),
                description,
                add_tags or (),
                remove_tags or (),
                added,
                remove_owners or (),
            )

    @field(refs.Column, "Change a column's description and tags. No import replaces what is given here.")
    @staticmethod
    async def describe_column(
        info: Info,
        id: Annotated[strawberry.ID, argument("The column's `id`.")],
        description: Annotated[
            str | None, argument("An empty text takes back the one that was given here. Null leaves it.")
        ] = None,
        add_tags: Annotated[list[str] | None, argument("Tags to add.")] = None,
        remove_tags: Annotated[
            list[str] | None,
            argument("Tags to take away. Unless an administrator does it, their markings stay."),
        ] = None,
    ) -> records.Column | None:
        async with info.context.writing() as writer:
            column_id = await describe_column(
                writer, number_in(id, "Column", "a column"), description, add_tags or (), remove_tags or ()
            )
        return await info.context.reader.columns.by_id(column_id)

    @field(Dashboard, f"Create the dashboard of this name. {_IF_THERE}")
    @staticmethod
    async def create_dashboard(
        info: Info,
        name: Name,
        namespace: Namespace = DEFAULT_NAMESPACE,
        description: Description = None,
        tags: Tags = None,
        url: Annotated[str | None, argument("Where to open it.")] = None,
    ) -> records.Asset:
        async with info.context.writing() as writer:
            identity = AssetName(AssetKind.DASHBOARD, namespace, name)
            return await curation.create_asset(writer, identity, description, tags, url)

    create_ml_model = _creating(AssetKind.ML_MODEL, MlModel)
    create_pipeline = _creating(AssetKind.PIPELINE, Pipeline)

    @field(
        bool,
        "Delete a dashboard, ML model or pipeline, with every edge that it is an end of or carries out. "
        "History keeps them. False where it had been deleted before.",
    )
    @staticmethod
    async def delete_asset(info: Info, id: Id) -> bool:
        async with info.context.writing() as writer:
            return await curation.delete_asset(writer, asset_number(id))

    @field(
        refs.Dataset,
        "Undo an alias: make one of a dataset's names a dataset of its own, with the lineage that events "
        "reported under that name. No event joins them again.",
    )
    @staticmethod
    async def separate_dataset(
        info: Info,
        name: Annotated[str, argument("The name that was joined to another dataset by mistake.")],
        namespace: Annotated[str, argument("That name's namespace.")] = DEFAULT_NAMESPACE,
    ) -> records.Asset:
        async with info.context.writing() as writer:
            return await separating.separate_name(writer, AssetName(AssetKind.DATASET, namespace, name))

    @field(int, "Close what one origin reported, until it reports again. Gives the number of derivations.")
    @staticmethod
    async def retract_origin(
        info: Info,
        origin: Annotated[str, argument("A derivation's `origin`.")],
        capture: Annotated[Capture | None, argument("Only what became known in this way.")] = None,
        target: Annotated[
            strawberry.ID | None, argument("Only what leads into the asset with this `id`.")
        ] = None,
    ) -> int:
        async with info.context.writing() as writer:
            target_id = None if target is None else asset_number(target)
            return await curation.retract_origin(writer, origin, capture, target_id)
