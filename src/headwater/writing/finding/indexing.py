"""Keeping the index of values in step with the objects, within the transaction that changes them."""

from collections.abc import AsyncIterable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from headwater.model.objects.ontology import Object, ObjectType, Property
from headwater.model.syncs.tables import Spelling
from headwater.store.db.database import Transaction
from headwater.store.finding import decided, index
from headwater.store.history.changed_objects import plan_lookups
from headwater.store.objects import objects, ontology

# After so many entries, the planner's statistics are renewed at once.
_MANY_ENTRIES = 20_000


@dataclass(slots=True)
class Indexed:
    """How many objects were looked at, and how many entries had to be added, changed or removed."""

    objects: int = 0
    written: int = 0


async def index_keys(tx: Transaction, type_id: int, keys: Sequence[str]) -> None:
    """Write the entries of the objects with these keys."""
    if keys:
        (object_type,) = await _current(tx, [type_id])
        found = await objects.by_keys(tx, [(type_id, key) for key in keys])
        await _write(tx, object_type, object_type.indexed_properties, list(filter(None, found)))


async def index_sync(
    tx: Transaction,
    moment_id: int,
    type_ids: Sequence[int],
    dataset_id: int,
    spellings: Mapping[str, Spelling],
    respelled: Collection[int],
) -> None:
    """Write the entries that a sync changed. Its `spellings` are not stored yet.

    In the types that are `respelled`, rows that the sync left alone may now be read in another way.
    """
    for stored in await _current(tx, type_ids):
        projections = tuple(
            projection.spelled(spellings) if projection.dataset_id == dataset_id else projection
            for projection in stored.projections
        )
        object_type = replace(stored, projections=projections)
        read = {name for found in projections if found.dataset_id == dataset_id for name in found.columns}
        anew = [
            prop
            for prop in object_type.indexed_properties
            if stored.id in respelled and prop.name in read and prop != stored.primary_key
        ]
        await index_all(tx, object_type, anew)
        await _index_changes(tx, moment_id, object_type, anew)


async def index_redefinition(tx: Transaction, redefined: Sequence[ObjectType]) -> None:
    """Write the entries after a change of definitions, which can change any value of the `redefined` types."""
    for object_type in redefined:
        await index_all(tx, object_type, object_type.indexed_properties)
    await build_missing(tx)


async def build_missing(tx: Transaction, type_id: int | None = None) -> Indexed:
    """Build the index of each property that is to have one and has none yet, in one type or in all."""
    missing, total = await index.unbuilt(tx), Indexed()
    for object_type in await _current(tx, [found for found in missing if type_id in (None, found)]):
        properties = [prop for prop in object_type.properties.values() if prop.id in missing[object_type.id]]
        built = await index_all(tx, object_type, properties)
        await index.mark_built(tx, missing[object_type.id])
        total = Indexed(total.objects + built.objects, total.written + built.written)
    return total


async def index_all(tx: Transaction, object_type: ObjectType, properties: Sequence[Property]) -> Indexed:
    """Make the entries of these properties anew from the evidence, for all of the type's objects."""
    if not properties:
        return Indexed()
    await plan_lookups(tx)
    ids = [prop.id for prop in properties]
    strays = await index.delete_strays(tx, object_type.id, ids)
    everything, all_new = index.all_objects(tx, object_type.id), await index.have_no_entries(tx, ids)
    done = await _write_batches(tx, object_type, properties, everything, all_new=all_new)
    return Indexed(done.objects, done.written + strays)


async def _index_changes(
    tx: Transaction, moment_id: int, object_type: ObjectType, done: Collection[Property]
) -> None:
    if rest := [prop for prop in object_type.indexed_properties if prop not in done]:
        ids = [prop.id for prop in rest]
        # Where nothing is indexed yet every object is new, and reading them in order is quicker than by their ids.
        all_new = await index.have_no_entries(tx, ids)
        changed = (
            index.all_objects(tx, object_type.id)
            if all_new
            else index.changed_objects(tx, moment_id, object_type.id, ids)
        )
        await _write_batches(tx, object_type, rest, changed, all_new=all_new)


async def _current(tx: Transaction, type_ids: Sequence[int]) -> list[ObjectType]:
    """Load types again. What the caller read before it had their lock can lack another dataset's new spellings."""
    return list(filter(None, await ontology.by_ids(tx, type_ids))) if type_ids else []


async def _write_batches(
    tx: Transaction,
    object_type: ObjectType,
    properties: Sequence[Property],
    batches: AsyncIterable[Sequence[Object]],
    *,
    all_new: bool,
) -> Indexed:
    done = Indexed()
    async for subjects in batches:
        done.objects += len(subjects)
        done.written += await _write(tx, object_type, properties, subjects, all_new=all_new)
    if done.written >= _MANY_ENTRIES:
        await index.analyze(tx)
    return done


async def _write(
    tx: Transaction,
    object_type: ObjectType,
    properties: Sequence[Property],
    subjects: Sequence[Object],
    *,
    all_new: bool = False,
) -> int:
    """Bring the entries of these objects up to date, and return how many that wrote."""
    written = 0
    if gone := [subject.id for subject in subjects if not subject.present]:
        written += await index.delete(tx, [prop.id for prop in properties], gone)
    if present := [subject for subject in subjects if subject.present]:
        ids = [subject.id for subject in present]
        found = await decided.entries(tx, object_type, properties, present)
        for prop, entries in zip(properties, found, strict=True):
            written += await index.save(tx, prop.id, ids, entries, all_new=all_new)
    return written
