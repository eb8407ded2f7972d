"""Building the index of values from the evidence: on request, and for a store that an earlier release wrote."""

from dataclasses import dataclass

from headwater.model.errors import HeadwaterError, NotFoundError, suggest
from headwater.notices import notify
from headwater.remote.calls import served
from headwater.store.db import locks
from headwater.store.db.database import READ_ONLY
from headwater.store.finding import index
from headwater.store.objects import ontology
from headwater.writing.finding.indexing import build_missing, index_all
from headwater.writing.writer import Writer, retried


@dataclass(frozen=True, slots=True)
class Reindexed:
    """The result of rebuilding the index of one object type."""

    type: str
    """The object type's name."""
    properties: tuple[str, ...]
    """The names of its indexed properties."""
    objects: int
    """How many objects it has."""
    corrected: int
    """How many entries were missing, wrong or left over. It is 0 unless the index was damaged."""


@served(writes=True)
async def reindex(writer: Writer, type_name: str | None = None) -> list[Reindexed]:
    """Rebuild the index of one object type, or of all. Each type has a transaction of its own."""
    writer.viewer.require_admin("rebuild the index")
    async with writer.database.transaction(READ_ONLY) as tx:
        ids = {object_type.identity.name: object_type.id for object_type in await ontology.all_types(tx)}
    if type_name is not None and type_name not in ids:
        raise NotFoundError(f"There is no object type {type_name!r}. {suggest(type_name, ids)}")
    done = [
        await _rebuild(writer, ids[name], whole=True) for name in sorted(ids) if type_name in (None, name)
    ]
    return list(filter(None, done))


async def lacks_index(writer: Writer) -> list[int]:
    """The ids of the object types whose index has yet to be built."""
    async with writer.database.transaction(READ_ONLY) as tx:
        return list(await index.unbuilt(tx))


async def upgrade_index(writer: Writer) -> None:
    """Index the objects that an earlier release stored, if there are any."""
    if type_ids := await lacks_index(writer):
        notify("Indexing the objects that an earlier release stored. This happens once.")
        try:
            for type_id in type_ids:
                await _rebuild(writer, type_id, whole=False)
        except HeadwaterError as error:
            notify(f"That did not finish. The next start tries again, as does `headwater reindex`. {error}")


@retried
async def _rebuild(writer: Writer, type_id: int, *, whole: bool) -> Reindexed | None:
    """Build what a type's index lacks, and if `whole`, check the rest. Returns None if the type has been dropped."""
    async with writer.database.bulk_transaction() as tx:
        await locks.lock_definitions(tx)
        await locks.lock_objects(tx, [type_id])
        await tx.wait_for_locks(patiently=True)
        (before,) = await ontology.by_ids(tx, [type_id])
        if before is None:
            return None
        checked = await index_all(tx, before, before.indexed_properties if whole else [])
        await build_missing(tx, type_id)
        (after,) = await ontology.by_ids(tx, [type_id])
        names = tuple(prop.name for prop in (after or before).indexed_properties)
        return Reindexed(before.identity.name, names, before.object_count, checked.written)
