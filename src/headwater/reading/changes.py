"""What a subscription watches, and what its viewer may learn of each event."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import partial

from headwater.model.catalog.names import AssetKind
from headwater.model.errors import HeadwaterError, NotFoundError
from headwater.model.history.moments import Aspect, Moment
from headwater.model.objects.ontology import Commit, Object
from headwater.model.passwords import name_without_password
from headwater.model.records import Asset, Run, Version
from headwater.reading.event_streams import Interest
from headwater.reading.reader import Reader
from headwater.store.db.notifications import Notification, NotificationTopic
from headwater.store.history import moments


@dataclass(frozen=True, slots=True)
class Watch:
    """The events that a subscription listens for, and the function that turns one into its value."""

    interests: Collection[Interest]
    read: Callable[[Reader, Notification], Awaitable[object]]
    """Returns None where the event is hidden from the reader's viewer, or is not what was asked for."""


@dataclass(frozen=True, slots=True)
class LineageChange:
    target: Asset


@dataclass(frozen=True, slots=True)
class ObjectChange:
    object_type: Asset
    subject: Object | None
    """The object that changed, even if it is no longer present."""
    commit: Commit | None = None
    run: Run | None = None


@dataclass(slots=True)
class _Watched:
    """The key that a subscription watches, and the id that its object last had, which outlasts an erasure."""

    key: str
    object_id: int | None


async def watch_versions(reader: Reader, dataset: str | None, namespace: str | None) -> Watch:
    if dataset is None:
        return Watch(
            [(NotificationTopic.VERSION, None)],
            partial(_version, namespace and name_without_password(namespace)),
        )
    found = await reader.assets.named(AssetKind.DATASET, dataset, namespace)
    if found is None:
        raise NotFoundError(f"There is no dataset {dataset!r}. Check the name, or leave it out.")
    return Watch([(NotificationTopic.VERSION, found.id)], partial(_version, None))


async def _version(namespace: str | None, reader: Reader, event: Notification) -> Version | None:
    dataset = await reader.assets.by_id(event.asset_id)
    if dataset is None or namespace not in (None, dataset.namespace):
        return None
    return await reader.versions.by_id(event.subject_id)


async def watch_lineage(reader: Reader, asset_id: int | None) -> Watch:
    if asset_id is None:
        return Watch([(NotificationTopic.DERIVATION, None)], _lineage_change)
    found = await reader.assets.by_id(asset_id)
    if found is None:
        raise NotFoundError("There is no asset with that id. Check it, or leave it out.")
    return Watch(
        [(NotificationTopic.DERIVATION, found.id), (NotificationTopic.EDGE, found.id)], _lineage_change
    )


async def _lineage_change(reader: Reader, event: Notification) -> LineageChange | None:
    watched, target = reader.assets.by_id(event.asset_id), reader.assets.by_id(event.subject_id)
    seen = await target
    return LineageChange(seen) if await watched and seen and not reader.viewer.shared else None


async def watch_objects(reader: Reader, type_name: str | None, key: str | None) -> Watch:
    type_id, watched = None, None
    if type_name is not None:
        object_type = await reader.ontology.named(type_name)
        if object_type is None:
            raise NotFoundError(f"There is no object type {type_name!r}. Check the name, or leave it out.")
        type_id = object_type.id
        if key is not None:
            subject = await reader.objects.keyed(type_name, key, include_deleted=True)
            watched = _Watched(key, subject.id if subject else None)
    elif key is not None:
        raise HeadwaterError("A `key` means nothing without its object type. Give `type` too.")
    topics = (NotificationTopic.PROJECTION, NotificationTopic.EDIT, NotificationTopic.LINK)
    return Watch([(topic, type_id) for topic in topics], partial(_object_change, watched))


async def _object_change(
    watched: _Watched | None, reader: Reader, event: Notification
) -> ObjectChange | None:
    object_type = await reader.ontology.by_id(event.asset_id)
    asset = await reader.assets.by_id(event.asset_id)
    if object_type is None or asset is None or not reader.viewer.cleared(object_type.primary_key.markings):
        return None
    subject, shared, vanished = None, reader.viewer.shared, False
    if watched is not None:
        subject = await reader.objects.keyed(object_type.identity.name, watched.key, include_deleted=True)
        if subject is not None:
            watched.object_id = subject.id
        elif watched.object_id is None:
            return None
        else:
            subject, vanished = Object(watched.object_id, object_type.id, "", False, None, None), True
    is_edit, is_run = event.topic is NotificationTopic.EDIT, event.topic is NotificationTopic.PROJECTION
    object_id = subject.id if subject else shared.object_id if shared else None
    if is_edit and object_id not in (None, event.subject_id):
        return None
    # One object hears of a sync once, however many of its type's projections ran.
    if is_run and object_id and event.details[1]:
        return None
    object_id = event.subject_id if is_edit else object_id
    moment = (await moments.by_ids(reader.snapshot, [event.details[0]])).get(event.details[0])
    if moment is None or (vanished and not moment.erasure):
        return None
    if not await _changed(reader, moment, object_type.id, object_id, subject):
        return None
    if is_edit and subject is None:
        # A deleted object is not found by its id, and the id is all that the subscriber learns of it.
        subject = await reader.objects.by_id(object_type.id, event.subject_id) or Object(
            event.subject_id, object_type.id, "", False, None, None
        )
    commit = await reader.objects.commit(moment.commit_id) if moment.commit_id else None
    return ObjectChange(asset, subject, commit, await reader.runs.by_id(event.subject_id) if is_run else None)


async def _changed(
    reader: Reader, moment: Moment, type_id: int, object_id: int | None, subject: Object | None
) -> bool:
    """Whether the viewer sees a change in one object, or without its id, in any of the type."""
    aspects = await reader.affected.aspects(moment.id, type_id, object_id)
    if aspects != {Aspect.DEFINITION} or subject is None or reader.viewer.shared:
        return bool(aspects)
    history = await reader.changes.listed(subject, None, True, 1, None, moment)
    return bool(await history.page())
