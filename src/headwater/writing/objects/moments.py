"""Ending a transaction's change to objects: recording its cause and whom it changed, indexing and announcing it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from headwater.model.cells import convert
from headwater.model.history.moments import Aspect, Span, TypePast
from headwater.model.history.timelines import same_value, states
from headwater.model.objects.ontology import Commit, ObjectType, Projection, ProjectionRole
from headwater.model.records import PRESENT
from headwater.model.syncs.tables import Spelling
from headwater.store.db import locks
from headwater.store.db.database import Transaction
from headwater.store.history import changed_objects, moments, timelines, touched
from headwater.store.history.changed_objects import Part
from headwater.store.objects import ontology
from headwater.writing.finding import indexing

# An edit that changes more objects of a type, such as the deletion of one that many link to, is announced once.
_MOST_ANNOUNCED = 100


async def end_edit(
    tx: Transaction, object_type: ObjectType, key: str, commit: Commit, *, links: bool
) -> None:
    """End the moment of an edit. If it can change `links`, the caller has held their lock since before the commit."""
    await changed_objects.plan_lookups(tx)
    moment_id = await moments.record(tx, [object_type.id], commit.id, None)
    span = Span(object_type.id, moment_id - 1, moment_id)
    await _record_values(tx, span, await moments.type_pasts(tx, [span]), [key])
    await _finish(tx, moment_id, [object_type] if links else [])
    await indexing.index_keys(tx, object_type.id, [key])


async def end_sync(
    tx: Transaction,
    object_types: Sequence[ObjectType],
    sync_id: int,
    dataset_id: int,
    spellings: Mapping[str, Spelling],
) -> int:
    """End the moment of a sync whose projections have run, and return its id."""
    type_ids = [object_type.id for object_type in object_types]
    await changed_objects.plan_lookups(tx)
    moment_id = await moments.record(tx, type_ids, None, sync_id)
    respelled = await moments.save_definitions(tx, moment_id, type_ids, dataset_id, spellings)
    spans = [Span(type_id, moment_id - 1, moment_id) for type_id in type_ids]
    pasts = await moments.type_pasts(tx, spans)
    for span, object_type in zip(spans, object_types, strict=True):
        for projection in object_type.projections:
            if projection.dataset_id != dataset_id or not projection.columns:
                continue
            if projection.role is ProjectionRole.TELEMETRY:
                async for keys in touched.keys_with_points(tx, moment_id, span.type_id):
                    await _record_values(tx, span, pasts, keys)
            else:
                await _record_rows(tx, span, pasts, object_type, projection, span.type_id in respelled)
    await changed_objects.record_existence_and_points(tx, moment_id)
    # Before the lock on links, for which the writers of other types would wait meanwhile.
    await indexing.index_sync(tx, moment_id, type_ids, dataset_id, spellings, respelled)
    await locks.lock_links(tx, type_ids)
    await _link_and_announce(tx, moment_id, object_types)
    return moment_id


async def end_redefinition(tx: Transaction) -> None:
    """End the moment of a change of definitions. That can change every object, so values are not compared."""
    object_types = await ontology.all_types(tx)
    type_ids = [object_type.id for object_type in object_types]
    await changed_objects.plan_lookups(tx)
    moment_id = await moments.record(tx, type_ids, None, None)
    redefined = await moments.save_definitions(tx, moment_id, type_ids)
    await changed_objects.add(
        tx, moment_id, {Part(type_id, Aspect.DEFINITION, 0): [] for type_id in redefined}
    )
    changed = [object_type for object_type in object_types if object_type.id in redefined]
    await _finish(tx, moment_id, changed)
    await indexing.index_redefinition(tx, changed)


async def _record_rows(
    tx: Transaction,
    span: Span,
    pasts: Mapping[int, TypePast],
    object_type: ObjectType,
    projection: Projection,
    respelled: bool,
) -> None:
    """Record the values that a projection's new rows changed.

    A cell that has no rival is the value, so comparing the two cells will do. Deciding the whole object twice is much
    slower, and is left for the rest.
    """
    shared = {name for other in object_type.projections if other is not projection for name in other.columns}
    async for found in touched.rows(tx, span.end, projection, even_equal=respelled):
        changed, rest = defaultdict(list), []
        for row in found:
            if respelled or row.edited or not shared.isdisjoint(row.cells):
                rest.append(row.key)
                continue
            for name, cells in row.cells.items():
                prop, spelling = object_type.properties[name], projection.spelling(projection.columns[name])
                before, after = (convert(cell, prop.data_type, spelling) for cell in cells)
                if prop != object_type.primary_key and not same_value(before, after):
                    changed[Part(span.type_id, Aspect.VALUE, prop.id)].append(row.object_id)
        await changed_objects.add(tx, span.end, changed)
        if rest:
            await _record_values(tx, span, pasts, rest)


async def end_erasure(
    tx: Transaction, object_types: Sequence[ObjectType], keys: Mapping[int, Sequence[str]]
) -> int:
    """End the moment of an erasure, and return its id. `keys` are, by type id, the other objects that may change."""
    await changed_objects.plan_lookups(tx)
    moment_id = await moments.record(tx, [object_type.id for object_type in object_types], None, None)
    for type_id, changed in keys.items():
        if changed:
            span = Span(type_id, moment_id - 1, moment_id)
            await _record_values(tx, span, await moments.type_pasts(tx, [span]), changed)
    await _finish(tx, moment_id, object_types, by_object=True)
    return moment_id


async def _record_values(
    tx: Transaction, span: Span, pasts: Mapping[int, TypePast], keys: Sequence[str]
) -> None:
    changed = defaultdict(list)
    for timeline in await timelines.of_objects(tx, [(span, key) for key in keys], pasts):
        found = [state for _, state in states(timeline, pasts[span.type_id], lambda _: PRESENT)]
        if (before := found[0]) and (after := found[-1]):
            for name, prop in after.object_type.properties.items():
                if before.differs(after, name):
                    changed[Part(span.type_id, Aspect.VALUE, prop.id)].append(timeline.presence[0].held.id)
    await changed_objects.add(tx, span.end, changed)


async def _finish(
    tx: Transaction, moment_id: int, linked: Sequence[ObjectType], *, by_object: bool = False
) -> None:
    await changed_objects.record_existence_and_points(tx, moment_id)
    await _link_and_announce(tx, moment_id, linked, by_object=by_object)


async def _link_and_announce(
    tx: Transaction, moment_id: int, linked: Sequence[ObjectType], *, by_object: bool = False
) -> None:
    for link_type in {found.id: found for object_type in linked for found in object_type.link_types}.values():
        await changed_objects.record_links(tx, moment_id, link_type)
    await changed_objects.announce(tx, moment_id, _MOST_ANNOUNCED, by_object=by_object)
