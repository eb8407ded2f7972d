"""Object types and their parts."""

from collections.abc import Awaitable
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.access.markings import reasons_field, unmarked_field
from headwater.api.catalog.assets import Asset, Name, This
from headwater.api.connections import ObjectConnection, ObjectTypeConnection, ProjectionRunConnection
from headwater.api.context import Info
from headwater.api.fields import After, First, NameSearch, argument, attribute, field
from headwater.api.finding.arguments import Keys, OrderBy, Search, Where, question_of
from headwater.api.hints import with_asset_hint, with_property_hints
from headwater.api.node import Node
from headwater.api.scalars import BigInt
from headwater.model import records
from headwater.model.catalog.names import AssetKind
from headwater.model.history.links import PastLink
from headwater.model.objects import ontology
from headwater.model.objects.ontology import Cardinality, ConflictRule, ProjectionRole
from headwater.model.syncs.tables import PropertyType
from headwater.reading.lineage.origins import ColumnSet
from headwater.reading.loader_group import Listing

PropertyName = Annotated[str, argument("The property's name.")]
WithEdits = Annotated[bool, argument("Also draw the edits that make objects exist or decide their values.")]


def object_type_of(
    part: Parent[ontology.Property | ontology.Projection | ontology.Object | PastLink], info: Info
) -> Awaitable[records.Asset | None]:
    return info.context.reader.assets.by_id(part.type_id)


@strawberry.type(description="A typed, named value that every object of a type can have.")
class Property(Node):
    name: str = attribute("Its name.")
    display_name: str = attribute("Its name for people.")
    data_type: PropertyType = attribute("What its cells are converted to.")
    telemetry: bool = attribute("Whether it holds the latest of a series of points, and cannot be edited.")
    markings: list[str] = attribute("The clearances that its values need: its own, and those it inherits.")
    indexed: bool = attribute("Whether any number of objects can be filtered and sorted by it.")
    marking_reasons = reasons_field()
    unmarked = unmarked_field()
    object_type = field(refs.ObjectType, "The type that it belongs to.")(object_type_of)

    @field(list[refs.Column], "The columns that are mapped to it.")
    @staticmethod
    def columns(prop: Parent[ontology.Property], info: Info) -> Awaitable[list[records.Column]]:
        return info.context.reader.column_graphs.mapped_to(prop.id)

    @field(refs.ColumnSet, "The root columns that its projected values come from.")
    @staticmethod
    def origins(prop: Parent[ontology.Property], info: Info) -> Awaitable[ColumnSet]:
        return info.context.reader.origins.of_property(prop.id)


@strawberry.type(description="How one dataset's rows become objects, values, links or telemetry.")
class Projection(Node):
    name: str = attribute("Unique within its object type.")
    role: ProjectionRole = attribute("What its rows contribute.")
    conflicts: ConflictRule = attribute("Who wins between its rows and edits.")
    object_type = field(refs.ObjectType, "The type that it belongs to.")(object_type_of)

    @field(refs.Dataset | None, "The dataset that it reads. Null where hidden.")
    @staticmethod
    def source_dataset(
        projection: Parent[ontology.Projection], info: Info
    ) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(projection.dataset_id)

    @field(refs.Column | None, "The column with each object's key; of several, the first. Null where hidden.")
    @staticmethod
    def key_column(projection: Parent[ontology.Projection], info: Info) -> Awaitable[records.Column | None]:
        return info.context.reader.columns.named((projection.dataset_id, projection.key_columns[0]))

    @field(ProjectionRunConnection, "Its runs, newest first.")
    @staticmethod
    def runs(
        projection: Parent[ontology.Projection], info: Info, first: First = 100, after: After = None
    ) -> Listing[records.Run]:
        return info.context.reader.runs.of_projection(projection.id, first, after)


@strawberry.type(description="A kind of link from the objects of one type to those of another.")
class LinkType(Node):
    name: str = attribute("Unique within its source type.")
    cardinality: Cardinality = attribute("How many links each end may have.")

    @field(refs.ObjectType, "The type that its links start from.")
    @staticmethod
    def source(link_type: Parent[ontology.LinkType], info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(link_type.source_id)

    @field(refs.ObjectType, "The type that its links lead to.")
    @staticmethod
    def target(link_type: Parent[ontology.LinkType], info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(link_type.target_id)


@strawberry.type(
    description="A kind of thing, such as Customer, whose objects are made from datasets and edits."
)
class ObjectType(Asset):
    @field(str | None, "Its colour in diagrams.")
    @staticmethod
    def color(asset: This) -> object:
        return asset.detail("color")

    @field(str | None, "Its icon's name.")
    @staticmethod
    def icon(asset: This) -> object:
        return asset.detail("icon")

    @field(Property, "The property that identifies an object.")
    @staticmethod
    async def primary_key(asset: This, info: Info) -> ontology.Property:
        return (await info.context.reader.ontology.of(asset.id)).primary_key

    @field(Property | None, "The property that names an object for people.")
    @staticmethod
    async def title_property(asset: This, info: Info) -> ontology.Property | None:
        return (await info.context.reader.ontology.of(asset.id)).title

    @field(list[Property], "Its properties, in the order declared.")
    @staticmethod
    async def properties(asset: This, info: Info) -> list[ontology.Property]:
        return list((await info.context.reader.ontology.of(asset.id)).properties.values())

    @field(Property | None, "One property.")
    @staticmethod
    async def property(asset: This, info: Info, name: PropertyName) -> ontology.Property | None:
        found = (await info.context.reader.ontology.of(asset.id)).properties.get(name)
        return await with_property_hints(info, asset.id, [name], found)

    @field(
        list[Projection],
        "Its projections, in the order declared: a later one's value wins. One that makes only links to hidden "
        "types is left out.",
    )
    @staticmethod
    async def projections(asset: This, info: Info) -> tuple[ontology.Projection, ...]:
        return (await info.context.reader.ontology.of(asset.id)).projections

    @field(list[LinkType], "The link types that start or end here.")
    @staticmethod
    async def link_types(asset: This, info: Info) -> tuple[ontology.LinkType, ...]:
        return (await info.context.reader.ontology.of(asset.id)).link_types

    @field(
        int, "How many of its link types lead to a hidden type, or need a clearance that the caller lacks."
    )
    @staticmethod
    def restricted_link_types(asset: This, info: Info) -> Awaitable[int]:
        return info.context.reader.ontology.hidden_link_types(asset.id)

    @field(refs.Diagram, "What makes it, and the types that it links with.")
    @staticmethod
    def diagram(asset: This, info: Info, edits: WithEdits = False) -> Awaitable[object]:
        return info.context.reader.diagrams.of_type(asset.id, edits=edits)

    @field(BigInt, "How many objects it has.")
    @staticmethod
    async def object_count(asset: This, info: Info) -> int:
        return (await info.context.reader.ontology.of(asset.id)).object_count

    @field(
        ObjectConnection,
        "Its objects, in the order in which they first appeared unless `orderBy` gives another.",
    )
    @staticmethod
    def objects(
        asset: This,
        info: Info,
        first: First = 100,
        after: After = None,
        search: Search = None,
        keys: Keys = None,
        where: Where = None,
        order_by: OrderBy = None,
    ) -> Awaitable[Listing[ontology.Object]]:
        question = question_of(where, order_by, search, keys)
        return info.context.reader.found_objects.listed(asset.id, question, first, after)


@strawberry.type
class OntologyQuery:
    @field(ObjectType | None, "An object type by name.")
    @staticmethod
    def object_type(info: Info, name: Name) -> Awaitable[records.Asset | None]:
        lookup = info.context.reader.assets.named(AssetKind.OBJECT_TYPE, name, None)
        return with_asset_hint(info, AssetKind.OBJECT_TYPE, name, None, lookup)

    @field(ObjectTypeConnection, "Object types in order of name.")
    @staticmethod
    def object_types(
        info: Info, first: First = 100, after: After = None, search: NameSearch = None
    ) -> Listing[records.Asset]:
        return info.context.reader.assets.listed(first, after, [AssetKind.OBJECT_TYPE], search=search)
