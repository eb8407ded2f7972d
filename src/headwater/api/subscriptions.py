"""Subscriptions. A resolver here only says what to watch: `engine.streaming` runs the selection per event."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any, NamedTuple

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.context import Info
from headwater.api.fields import argument, attribute, field
from headwater.api.node import asset_number, id_of
from headwater.reading import changes


class Watching(NamedTuple):
    """A Watch, wrapped as the stream that GraphQL wants from a subscription's resolver. It is never iterated."""

    watch: changes.Watch

    def __aiter__(self) -> AsyncIterator[object]:
        raise TypeError("Subscriptions run through headwater.api.engine.streaming.")


def _subscription(graphql_type: Any, description: str) -> Callable[[Any], Any]:
    return lambda resolver: strawberry.subscription(
        resolver, description=description, graphql_type=graphql_type
    )


@strawberry.type(description="A derivation of one asset was added, replaced or closed.")
class LineageChange:
    target: refs.Asset = attribute("The asset whose inputs or column mappings changed.")


@strawberry.type(
    description="An object or its links changed. Without an `objectId`, one or more of a type did."
)
class ObjectChange:
    object_type: refs.ObjectType = attribute("The type of what changed.")
    commit: refs.Commit | None = attribute("The edit, link change or posted telemetry. Null for a sync.")
    run: refs.ProjectionRun | None = attribute(
        "What the sync ran, if the caller may see it. Null for an edit."
    )

    @field(
        strawberry.ID | None,
        "The object's id, even once it is deleted. Without `key`, null for a sync or for over 100 objects.",
    )
    @staticmethod
    def object_id(change: Parent[changes.ObjectChange]) -> str | None:
        return id_of(change.subject) if change.subject else None

    @field(refs.Object | None, "The object as it is now. Null once it is gone, or without an id.", "object")
    @staticmethod
    def present(change: Parent[changes.ObjectChange]) -> object:
        return change.subject if change.subject and change.subject.present else None


@strawberry.type(description="Changes as they commit, over graphql-transport-ws. Hidden ones send nothing.")
class Subscription:
    @_subscription(refs.DatasetVersion, "Each new version, whether synced here or reported by a pipeline.")
    @staticmethod
    async def version_committed(
        info: Info,
        dataset: Annotated[str | None, argument("Only those of the dataset with this name.")] = None,
        namespace: Annotated[str | None, argument("Only those in this namespace.")] = None,
    ) -> Watching:
        return Watching(await changes.watch_versions(info.context.reader, dataset, namespace))

    @_subscription(LineageChange, "One event for each asset whose derivations a transaction changed.")
    @staticmethod
    async def lineage_changed(
        info: Info,
        asset: Annotated[
            strawberry.ID | None, argument("Only changes to this asset and to those that read it directly.")
        ] = None,
    ) -> Watching:
        asset_id = None if asset is None else asset_number(asset)
        return Watching(await changes.watch_lineage(info.context.reader, asset_id))

    @_subscription(
        ObjectChange,
        "Real changes of objects and their links. Without `key`, a sync sends one event for each projection.",
    )
    @staticmethod
    async def object_changed(
        info: Info,
        type: Annotated[str | None, argument("Only objects of the type with this name.")] = None,
        key: Annotated[str | None, argument("Only the object of that type with this primary key.")] = None,
    ) -> Watching:
        return Watching(await changes.watch_objects(info.context.reader, type, key))
