"""Edits of objects and links, and posted telemetry."""

from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cache
from itertools import chain

from headwater.model.access.viewers import Right, Viewer
from headwater.model.errors import ForbiddenError, HeadwaterError, NotFoundError, suggest
from headwater.model.objects.keys import MAX_KEY_BYTES, object_key
from headwater.model.objects.ontology import ActionRun, Commit, CommitKind, Object, ObjectType, Property
from headwater.model.objects.values import entered_value
from headwater.model.paging import Window
from headwater.model.syncs.tables import Json, PropertyType
from headwater.store.db import locks
from headwater.store.db.database import Transaction
from headwater.store.history import commits
from headwater.store.objects import links, objects, ontology
from headwater.store.objects.objects import NewPoint
from headwater.writing.objects.moments import end_edit
from headwater.writing.writer import Writer, retried

# Points are stored in batches, so that other requests get a turn between the statements.
_POINTS_AT_ONCE = 10_000


class LinkChange(StrEnum):
    ADD = "ADD"
    REMOVE = "REMOVE"
    RESET = "RESET"


@dataclass(frozen=True, slots=True)
class _Editing:
    """One object under its type's lock, with the commit that will hold the change."""

    tx: Transaction
    viewer: Viewer
    type: ObjectType
    key: str
    stored: Object | None
    commit: Commit

    async def describe(
        self, kind: CommitKind, properties: Iterable[Property] = (), link_type_id: int | None = None
    ) -> Commit:
        """Record what the commit is about, and return it."""
        ids = tuple(prop.id for prop in properties)
        await commits.describe(self.tx, self.commit.id, kind, self.key, ids, link_type_id)
        return replace(self.commit, kind=kind, key=self.key, property_ids=ids, link_type_id=link_type_id)

    def known(self) -> Object:
        """The stored object, which may be deleted. Raises NotFoundError if there is none."""
        if self.stored is None or not (self.stored.present or self.stored.deleted_in):
            raise _no_object(self.type.identity.name, self.key)
        return self.stored

    def present(self) -> Object:
        self.refuse_deleted()
        return self.known()

    def refuse_deleted(self) -> None:
        if self.stored and self.stored.deleted_in:
            raise HeadwaterError(f"{self.type.identity.name} {self.key!r} is deleted. Restore it first.")

    def property(self, name: str, *, telemetry: bool = False) -> Property:
        prop = self.type.property_named(name)
        _require_clearance(self.viewer, prop.markings)
        if prop.telemetry and not telemetry:
            raise HeadwaterError(f"{name!r} is telemetry and cannot be edited. Use appendTelemetry.")
        if telemetry and not prop.telemetry:
            raise HeadwaterError(f"{name!r} is not a telemetry property. Use editObject.")
        return prop


def _no_object(type_name: str, key: str) -> NotFoundError:
    return NotFoundError(f"There is no {type_name} with the key {key!r}. Check the key, or create it first.")


def _require_clearance(viewer: Viewer, markings: Sequence[str]) -> None:
    if not viewer.cleared(markings):
        raise ForbiddenError("This needs a clearance that you lack. Ask an administrator for it.")


async def _editable(tx: Transaction, viewer: Viewer, type_name: str, key: str) -> tuple[ObjectType, str]:
    """Check that the viewer may edit the type's objects, and return the type and the key in its stored form."""
    # Editing shows what exists, so it takes both grants.
    viewer.require(Right.EDIT, ontology.type_name(type_name))
    viewer.require(Right.VIEW, ontology.type_name(type_name))
    await locks.lock_definitions(tx)
    return await type_and_key(tx, viewer, type_name, key)


async def type_and_key(tx: Transaction, viewer: Viewer, type_name: str, key: str) -> tuple[ObjectType, str]:
    """Find an object type that the viewer sees, and return it with the key in its stored form."""
    object_type = (await ontology.by_names(tx, [type_name]))[0]
    if object_type is None:
        known = [name for name in await ontology.names(tx) if viewer.sees(ontology.type_name(name))]
        raise NotFoundError(f"There is no object type {type_name!r}. {suggest(type_name, known)}")
    _require_clearance(viewer, object_type.primary_key.markings)
    stored_key = object_key(key, object_type.primary_key.data_type)
    if stored_key is None:
        whole = object_type.primary_key.data_type is PropertyType.INTEGER
        rule = "a whole number" if whole else f"text of 1 to {MAX_KEY_BYTES} bytes without NUL"
        raise HeadwaterError(f"The key of a {type_name} is {rule}. Correct `key`.")
    return object_type, stored_key


async def editable_object(
    tx: Transaction, viewer: Viewer, type_name: str, key: str
) -> tuple[ObjectType, Object]:
    """Find an existing object that the viewer may edit, and return its type and the object."""
    object_type, stored_key = await _editable(tx, viewer, type_name, key)
    found = (await objects.by_keys(tx, [(object_type.id, stored_key)]))[0]
    if found is None or not found.present:
        raise _no_object(type_name, key)
    return object_type, found


@asynccontextmanager
async def _editing(
    writer: Writer, type_name: str, key: str, action: ActionRun | None, *, relinks: bool = False
) -> AsyncIterator[_Editing]:
    """Open an edit of one object. `relinks` says that it can change links, even where the object exists."""
    viewer = writer.viewer
    async with writer.database.transaction() as tx:
        object_type, stored_key = await _editable(tx, viewer, type_name, key)
        await locks.lock_objects(tx, [object_type.id])
        stored = (await objects.by_keys(tx, [(object_type.id, stored_key)]))[0]
        if relinks := relinks or not (stored and stored.present):
            await locks.lock_links(tx, [object_type.id])
        commit = await objects.add_commit(tx, object_type.id, viewer.principal, action)
        yield _Editing(tx, viewer, object_type.as_seen_by(viewer), stored_key, stored, commit)
        await end_edit(tx, object_type, stored_key, commit, links=relinks)


@retried
async def edit_object(
    writer: Writer,
    type_name: str,
    key: str,
    *,
    values: Mapping[str, Json],
    unset: Sequence[str] = (),
    reset: Sequence[str] = (),
    action: ActionRun | None = None,
) -> Commit:
    """Set, unset or reset an object's properties. A missing object is created, unless the edit only resets."""
    async with _editing(writer, type_name, key, action) as editing:
        editing.refuse_deleted()
        # The first unknown name ends this, so the lists are short from here on.
        property_named = cache(editing.property)
        properties = {name: property_named(name) for name in chain(values, unset, reset)}
        unset, reset = list(dict.fromkeys(unset)), list(dict.fromkeys(reset))
        named = [*values, *unset, *reset]
        if twice := next((name for name, count in Counter(named).items() if count > 1), None):
            raise HeadwaterError(f"{twice!r} is in more than one of `set`, `unset` and `reset`. Keep one.")
        primary = editing.type.primary_key
        if primary.name in named and (
            primary.name not in values
            or object_key(str(values[primary.name]), primary.data_type) != editing.key
        ):
            raise HeadwaterError(f"{primary.name!r} is the primary key and cannot be edited. Leave it out.")
        edits = {
            properties[name].id: entered_value(properties[name], values.get(name))
            for name in (*values, *unset)
            if name != primary.name
        }
        tx, commit = editing.tx, editing.commit
        await objects.save_edits(tx, editing.key, commit.id, edits, [properties[name].id for name in reset])
        if not (editing.stored and editing.stored.present) and (edits or not reset):
            await objects.mark(tx, editing.type.id, editing.key, created_in=commit.id, deleted_in=None)
        return await editing.describe(CommitKind.EDIT, properties.values())


@retried
async def set_deleted(
    writer: Writer, type_name: str, key: str, deleted: bool, action: ActionRun | None = None
) -> Commit:
    """Delete or restore an object. Its edits and links are kept, and apply again when it is restored."""
    async with _editing(writer, type_name, key, action, relinks=True) as editing:
        stored = editing.known()
        deleted_in = (stored.deleted_in or editing.commit.id) if deleted else None
        await objects.mark(
            editing.tx, stored.type_id, stored.key, created_in=stored.created_in, deleted_in=deleted_in
        )
        return await editing.describe(CommitKind.DELETE if deleted else CommitKind.RESTORE)


@retried
async def append_telemetry(
    writer: Writer, type_name: str, key: str, property_name: str, points: Sequence[tuple[datetime, Json]]
) -> Commit:
    async with _editing(writer, type_name, key, None) as editing:
        prop = editing.property(property_name, telemetry=True)
        editing.present()
        for start in range(0, len(points), _POINTS_AT_ONCE):
            new = [
                NewPoint(prop.id, editing.key, at, entered_value(prop, value), place)
                for place, (at, value) in enumerate(points[start : start + _POINTS_AT_ONCE], start)
            ]
            await objects.add_points(editing.tx, new, editing.commit.id)
        return await editing.describe(CommitKind.TELEMETRY, [prop])


@retried
async def edit_link(
    writer: Writer,
    type_name: str,
    key: str,
    link: str,
    target_key: str,
    change: LinkChange,
    action: ActionRun | None = None,
) -> Commit:
    """Add or remove a link from an object, or reset it to what the projected rows say."""
    async with _editing(writer, type_name, key, action, relinks=True) as editing:
        tx, source, commit_id = editing.tx, editing.present(), editing.commit.id
        link_type = editing.type.link_named(link)
        _require_clearance(writer.viewer, link_type.markings)
        one_target, one_source = link_type.cardinality.one_target, link_type.cardinality.one_source
        other = object_key(target_key, link_type.target_key_type)
        target = None if other is None else (await objects.by_keys(tx, [(link_type.target_id, other)]))[0]
        if other is None or (change is LinkChange.ADD and not (target and target.present)):
            raise _no_object(link_type.ends[1].name, target_key)

        commit = await editing.describe(CommitKind.LINK, link_type_id=link_type.id)
        # Removing a link that is not there must not empty a slot that holds another.
        if change is LinkChange.REMOVE and (one_target or one_source):
            (existing,) = await links.page(tx, [(source, other)], [link_type], False, Window(1))
            if not existing:
                return commit
        slot = (source.key, None) if one_target else (None, other) if one_source else (source.key, other)
        await links.drop_edits(tx, link_type.id, *slot)
        if change is LinkChange.ADD and one_target and one_source:
            await links.unlink_sources(tx, link_type.id, other, commit_id)
        if change is not LinkChange.RESET:
            await links.save_edit(
                tx, link_type.id, source.key, other, commit_id, linked=change is LinkChange.ADD
            )
        return commit
