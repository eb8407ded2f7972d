"""Objects and links."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.connections import LinkConnection, PointConnection, ValueChangeConnection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field
from headwater.api.finding.arguments import Keys, OrderBy, Search, Where, question_of
from headwater.api.hints import object_with_hint, with_type_hint
from headwater.api.node import Node
from headwater.api.objects.ontology import PropertyName, WithEdits, object_type_of
from headwater.api.scalars import Json
from headwater.model import records
from headwater.model.objects import ontology
from headwater.model.objects.ontology import CreatedBy
from headwater.model.objects.values import Explanation
from headwater.reading.loader_group import Listing

This = Parent[ontology.Object]
TypeName = Annotated[str, argument("The object type's name.")]
Key = Annotated[str, argument("The object's primary key, as text.")]
LinkName = Annotated[str, argument("The link type's name.")]
Incoming = Annotated[bool, argument("Those that lead to it, instead of from it.")]
TargetKey = Annotated[str, argument("The primary key of the link's target, as text.")]


@strawberry.type(description="One thing, such as a customer, with the values that rows and edits give it.")
class Object(Node):
    key: str = attribute("Its primary key, as text.")
    object_type = field(refs.ObjectType, "Its type.")(object_type_of)

    @field(
        bool,
        "Whether it exists now. One that is deleted, or has lost its rows, has only its key and its past.",
    )
    @staticmethod
    def exists(subject: This) -> bool:
        return subject.present

    @field(str | None, "The value of its type's title property. Without such a property, its key.")
    @staticmethod
    def title(subject: This, info: Info) -> Awaitable[str | None]:
        return info.context.reader.objects.title(subject)

    @field(Json, "Its values by property, without those that need a clearance that the caller lacks.")
    @staticmethod
    def properties(subject: This, info: Info) -> Awaitable[object]:
        return info.context.reader.objects.values(subject)

    @field(
        str,
        "An opaque text that changes when one of its values, or a source of one, changes. It is for caches.",
    )
    @staticmethod
    def revision(subject: This, info: Info) -> Awaitable[str]:
        return info.context.reader.revisions.of_object(subject)

    @field(Json | None, "One property's value.")
    @staticmethod
    def value(subject: This, info: Info, property: PropertyName) -> Awaitable[object]:
        return info.context.reader.objects.value(subject, property)

    @field(CreatedBy, "What brought it into being.")
    @staticmethod
    def created_by(subject: This, info: Info) -> Awaitable[CreatedBy]:
        return info.context.reader.objects.created_by(subject.created_in, CreatedBy.DATASET_SYNC)

    @field(list[refs.Dataset], "The datasets that have a row for it.")
    @staticmethod
    def source_datasets(subject: This, info: Info) -> Awaitable[list[records.Asset]]:
        return info.context.reader.objects.source_datasets(subject)

    @field(
        LinkConnection,
        "Its links. A link needs both of its ends to exist. `search`, `keys`, `where` and `orderBy` are about the "
        "objects at their other ends.",
    )
    @staticmethod
    def links(
        subject: This,
        info: Info,
        link: Annotated[str | None, argument("Only those of the link type with this name.")] = None,
        incoming: Incoming = False,
        first: First = 100,
        after: After = None,
        type: Annotated[
            str | None, argument("Only those with an object of this type at their other end.")
        ] = None,
        search: Search = None,
        keys: Keys = None,
        where: Where = None,
        order_by: OrderBy = None,
    ) -> Awaitable[Listing[ontology.Link]]:
        question = question_of(where, order_by, search, keys)
        return info.context.reader.links.listed(subject, link, incoming, first, after, type, question)

    @field(
        refs.ObjectLineage | None, "Where it and each of its values come from. Null through a shared link."
    )
    @staticmethod
    def lineage(subject: This, info: Info) -> Awaitable[Explanation | None]:
        return info.context.reader.explanations.of_object(subject)

    @field(ValueChangeConnection, "Each real change of its existence, values and links, newest first.")
    @staticmethod
    def history(
        subject: This,
        info: Info,
        property: Annotated[
            str | None, argument("Only those of the property or link with this name.")
        ] = None,
        incoming: Annotated[bool, argument("Also those of the links that lead to it.")] = False,
        first: First = 100,
        after: After = None,
    ) -> Awaitable[object]:
        return info.context.reader.changes.listed(subject, property, incoming, first, after)

    @field(PointConnection, "The readings of a telemetry property, latest first.")
    @staticmethod
    def points(
        subject: This,
        info: Info,
        property: PropertyName,
        since: Annotated[datetime | None, argument("Only those taken at this time or later.")] = None,
        until: Annotated[datetime | None, argument("Only those taken before this time.")] = None,
        first: First = 100,
        after: After = None,
    ) -> Awaitable[object]:
        return info.context.reader.points.listed(subject, property, since, until, first, after)

    @field(refs.Diagram | None, "Only what made this object. Null through a shared link.")
    @staticmethod
    def diagram(subject: This, info: Info, edits: WithEdits = False) -> Awaitable[object]:
        return info.context.reader.diagrams.of_object(subject, edits=edits)


@strawberry.type(description="A link from one object to another.")
class Link(Node):
    link_type: refs.LinkType = attribute("Its kind.")
    source: Object = attribute("The object that it starts from.")
    target: Object = attribute("The object that it leads to.")

    @field(CreatedBy, "What brought it into being.")
    @staticmethod
    def created_by(link: Parent[ontology.Link], info: Info) -> Awaitable[CreatedBy]:
        return info.context.reader.objects.created_by(link.commit_id, CreatedBy.FK_RESOLUTION)

    @field(str, "An opaque text that changes when its source changes. It is for caches.")
    @staticmethod
    def revision(link: Parent[ontology.Link], info: Info) -> Awaitable[str]:
        return info.context.reader.revisions.of_link(link)

    @field(refs.LinkLineage | None, "Where it comes from.")
    @staticmethod
    def lineage(link: Parent[ontology.Link], info: Info) -> Awaitable[Explanation]:
        return info.context.reader.explanations.of_link(link)


@strawberry.type
class ObjectQuery:
    @field(
        Object | None,
        "An object by key. Null where it does not exist, or the caller may not see it.",
        "object",
    )
    @staticmethod
    def one_object(
        info: Info,
        type: TypeName,
        key: Key,
        include_deleted: Annotated[bool, argument("Also one that is gone, to read its `history`.")] = False,
    ) -> Awaitable[ontology.Object | None]:
        return object_with_hint(info, type, key, include_deleted)

    @field(Link | None, "A link by its ends.")
    @staticmethod
    def link(
        info: Info, type: TypeName, key: Key, link: LinkName, target_key: TargetKey
    ) -> Awaitable[ontology.Link | None]:
        return with_type_hint(info, type, info.context.reader.links.keyed(type, key, link, target_key))
