"""Changes of objects, their past states, and their telemetry points."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.connections import connection
from headwater.api.context import Info
from headwater.api.fields import After, First, argument, attribute, field, maybe
from headwater.api.hints import with_type_hint
from headwater.api.objects.explanations import LineageSource
from headwater.api.objects.objects import Incoming, Key, TypeName
from headwater.api.objects.ontology import object_type_of
from headwater.api.scalars import Json
from headwater.model.history import changes
from headwater.model.history.changes import ValueChangeKind
from headwater.reading.history import states

This = Parent[changes.ValueChange]


@strawberry.type(description="One real change of an object's existence, of a value or of a link.")
class ValueChange:
    kind: ValueChangeKind = attribute("What happened.")
    property: str | None = attribute(
        "The name of the property or link. Null where the whole object came or went."
    )
    before: Json | None = attribute(
        "The value before, a removed link's other key, or a deleted object's values. "
        "Of those, one that was pruned or is hidden is left out, and one that was empty is null."
    )
    after: Json | None = attribute(
        "The value after, a new link's other key, or the values that an object came with. "
        "Of those, one that was pruned or is hidden is left out, and one that was empty is null."
    )
    source: LineageSource | None = attribute(
        "Where `after` comes from. Where nothing is left: the edit, or the version that lacks the row."
    )
    incoming: bool = attribute("Whether it is about a link that leads to the object.")

    @field(datetime, "When it was committed.")
    @staticmethod
    def at(change: This) -> datetime:
        return change.moment.at

    @field(refs.Commit | None, "The edit that caused it, if one did and the caller may see it.")
    @staticmethod
    def commit(change: This, info: Info) -> object:
        return maybe(info.context.reader.objects.commit, change.moment.commit_id)

    @field(refs.Sync | None, "The sync that caused it, if one did and the caller may see it.")
    @staticmethod
    def sync(change: This, info: Info) -> object:
        return maybe(info.context.reader.runs.by_id, change.moment.sync_id)

    @field(bool, "Whether a change of definitions caused it, and no edit, sync or erasure.")
    @staticmethod
    def redefined(change: This) -> bool:
        moment = change.moment
        return moment.commit_id is None and moment.sync_id is None and not moment.erasure

    @field(
        bool,
        "Whether the erasure of another object caused it, by removing a row or a link edit that they shared.",
    )
    @staticmethod
    def by_erasure(change: This) -> bool:
        return change.moment.erasure


@strawberry.type(description="A link that an object had at a time.")
class PastLink:
    link_type: refs.LinkType = attribute("Its kind, as it is defined today.")
    object_type = field(refs.ObjectType, "The type of the object at its other end.")(object_type_of)
    key: str = attribute("The primary key of the object at its other end, which may since have gone.")


PastLinkConnection: Any = connection("PastLink", PastLink)


@strawberry.type(description="An object as it was at a time.")
class ObjectState:
    at: datetime = attribute("The time that was asked for.")
    properties: Json = attribute(
        "Its values then, without those that need a clearance that the caller lacks."
    )
    lineage: refs.ObjectLineage | None = attribute("Where it and each of those values came from.")
    title: str | None = attribute(
        "The value of its type's title property then. Without such a property, its key."
    )

    @field(
        PastLinkConnection,
        "Its links then, of the link types that exist today. An error with the code UNKNOWN_PAST where some may "
        "have been lost to an erasure or to a change of definitions.",
    )
    @staticmethod
    def links(
        state: Parent[states.ObjectState],
        info: Info,
        incoming: Incoming = False,
        first: First = 100,
        after: After = None,
    ) -> Awaitable[object]:
        return info.context.reader.states.links(state, incoming, first, after)


@strawberry.type(description="One reading of a telemetry property.")
class Point:
    at: datetime = attribute("When it was taken.")
    value: Json | None = attribute("What was read.")
    source: LineageSource | None = attribute("The write that appended it.")


@strawberry.type
class PastQuery:
    @field(
        ObjectState | None,
        "An object at a time, even if it is now deleted. Null where it did not exist then, or the caller may not "
        "see it. An error with the code UNKNOWN_PAST where that time was pruned, erased or never recorded.",
    )
    @staticmethod
    def object_at(
        info: Info,
        type: TypeName,
        key: Key,
        at: Annotated[datetime, argument("The time. What was committed at this very time counts.")],
    ) -> Awaitable[states.ObjectState | None]:
        return with_type_hint(info, type, info.context.reader.states.at(type, key, at))
