"""Mutations of objects, links and telemetry."""

from datetime import datetime
from typing import Annotated

import strawberry

from headwater.api import refs
from headwater.api.context import Info
from headwater.api.fields import argument, attribute, field
from headwater.api.objects.objects import Key, LinkName, TargetKey, TypeName
from headwater.api.objects.ontology import PropertyName
from headwater.api.scalars import Json
from headwater.model.errors import HeadwaterError
from headwater.model.objects import ontology
from headwater.writing.objects import edits
from headwater.writing.objects.edits import LinkChange


@strawberry.input(description="The application action on whose behalf a change is made.")
class ActionInput:
    action: str = attribute("Its name, such as `rename-customer`.")
    run: str | None = strawberry.field(description="The application's id for this run of it.", default=None)


@strawberry.input(description="A telemetry reading.")
class PointInput:
    at: datetime = attribute("When it was taken.")
    value: Json = attribute("What was read.")


Action = Annotated[ActionInput | None, argument("Recorded with the commit, and shown in explanations.")]


def _action(given: ActionInput | None) -> ontology.ActionRun | None:
    return ontology.ActionRun(given.action, given.run) if given else None


@strawberry.type
class EditMutation:
    @field(refs.Object | None, "Edit an object's values, creating the object where there is none.")
    @staticmethod
    async def edit_object(
        info: Info,
        type: TypeName,
        key: Key,
        set: Annotated[Json | None, argument("New values by property.")] = None,
        unset: Annotated[list[str] | None, argument("Properties to clear, whatever their rows say.")] = None,
        reset: Annotated[list[str] | None, argument("Properties whose edit is dropped.")] = None,
        action: Action = None,
    ) -> ontology.Object | None:
        if not isinstance(set, dict | None):
            raise HeadwaterError('`set` maps properties to values. Write it as {name: "Acme"}.')
        async with info.context.writing() as writer:
            await edits.edit_object(
                writer,
                type,
                key,
                values=set or {},
                unset=unset or (),
                reset=reset or (),
                action=_action(action),
            )
        return await info.context.reader.objects.keyed(type, key)

    @field(refs.Commit, "Delete an object. It stays deleted through syncs, until it is restored.")
    @staticmethod
    async def delete_object(info: Info, type: TypeName, key: Key, action: Action = None) -> ontology.Commit:
        async with info.context.writing() as writer:
            return await edits.set_deleted(writer, type, key, True, _action(action))

    @field(refs.Commit, "Undo a deletion. The object returns with its edits and links.")
    @staticmethod
    async def restore_object(info: Info, type: TypeName, key: Key, action: Action = None) -> ontology.Commit:
        async with info.context.writing() as writer:
            return await edits.set_deleted(writer, type, key, False, _action(action))

    @field(refs.Commit, "Add or remove a link. On a to-one link the edit owns the slot until it is reset.")
    @staticmethod
    async def edit_link(
        info: Info,
        type: TypeName,
        key: Key,
        link: LinkName,
        target_key: TargetKey,
        change: Annotated[LinkChange, argument("What to do.")] = LinkChange.ADD,
        action: Action = None,
    ) -> ontology.Commit:
        async with info.context.writing() as writer:
            return await edits.edit_link(writer, type, key, link, target_key, change, _action(action))

    @field(refs.Commit, "Add readings to a telemetry property, which holds the one with the latest `at`.")
    @staticmethod
    async def append_telemetry(
        info: Info,
        type: TypeName,
        key: Key,
        property: PropertyName,
        points: Annotated[list[PointInput], argument("In any order.")],
    ) -> ontology.Commit:
        async with info.context.writing() as writer:
            return await edits.append_telemetry(
                writer, type, key, property, [(point.at, point.value) for point in points]
            )
