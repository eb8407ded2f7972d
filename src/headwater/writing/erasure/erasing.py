"""Erasing an object: its rows in every version, its edits, links and points, and its past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from headwater.model.history.erasures import ErasedRows, Erasure
from headwater.model.objects.ontology import ObjectType
from headwater.model.syncs.diffs import Comparison, RowCounts, pairing_columns
from headwater.model.syncs.removals import is_mass_removal
from headwater.remote.calls import served
from headwater.store.db import locks
from headwater.store.db.attempts import MAX_OUTDATED, outdated
from headwater.store.db.database import Transaction
from headwater.store.erasure import evidence, records, stored_rows, texts
from headwater.store.objects import objects, ontology
from headwater.store.syncs import diffs, rows, sync_cursors, synced_versions
from headwater.writing.erasure.finding import Found, appends, datasets_with_keys, find_rows
from headwater.writing.erasure.reporting import SHORTEST_SEARCHED, unreached
from headwater.writing.finding.indexing import index_keys
from headwater.writing.objects.edits import type_and_key
from headwater.writing.objects.moments import end_erasure
from headwater.writing.webhooks.outbox import redact_outbox
from headwater.writing.writer import Writer, retried


@dataclass(frozen=True, slots=True)
class _Plan:
    """What an erasure is about to remove."""

    object_type: ObjectType
    key: str
    found: Sequence[Found]
    others: Mapping[int, Sequence[str]]
    """By type id, the keys of the other objects that the rows give values or points, or once did."""
    report: Erasure


@served(writes=True)
@retried
async def erase_object(writer: Writer, type_name: str, key: str, *, dry_run: bool = False) -> Erasure:
    """Erase all that is stored under a key, whether or not an object has it. A dry run only reads."""
    writer.viewer.require_admin("erase an object")
    if dry_run:
        async with writer.database.transaction("ISOLATION LEVEL REPEATABLE READ READ ONLY") as tx:
            return (await _plan(tx, writer, *await type_and_key(tx, writer.viewer, type_name, key))).report
    for _ in range(MAX_OUTDATED):
        async with writer.database.bulk_transaction() as tx:
            # Rows are locked before the definitions, which say whose rows to lock.
            dataset_ids = await _dataset_ids(tx, writer, type_name, key)
            for dataset_id in dataset_ids:
                await locks.lock_rows(tx, dataset_id)
            await locks.lock_definitions(tx)
            if dataset_ids == await _dataset_ids(tx, writer, type_name, key):
                object_type, stored_key = await type_and_key(tx, writer.viewer, type_name, key)
                readers = {object_type.id: object_type}
                for dataset_id in dataset_ids:
                    readers |= {reader.id: reader for reader in await ontology.reading(tx, dataset_id)}
                await locks.lock_objects(tx, readers)
                await locks.lock_links(tx, readers)
                await tx.wait_for_locks(patiently=True)
                return await _erase(
                    tx, await _plan(tx, writer, object_type, stored_key), list(readers.values())
                )
    raise outdated()


async def _dataset_ids(tx: Transaction, writer: Writer, type_name: str, key: str) -> list[int]:
    object_type, _ = await type_and_key(tx, writer.viewer, type_name, key)
    return sorted(await datasets_with_keys(tx, object_type, await ontology.all_types(tx)))


async def _plan(tx: Transaction, writer: Writer, object_type: ObjectType, key: str) -> _Plan:
    await rows.plan_for_bulk(tx, True)
    all_types = await ontology.all_types(tx)
    found = await find_rows(tx, object_type, key, await datasets_with_keys(tx, object_type, all_types))
    others = await evidence.made_from(tx, [place for held in found for place in held.rows])
    others[object_type.id] = [other for other in others.get(object_type.id, ()) if other != key]
    report = Erasure(
        object_type.identity.name,
        sum(len(held.rows) for held in found),
        *await evidence.count(tx, object_type.id, key),
        requested_by=writer.viewer.principal,
        datasets=tuple(
            ErasedRows(held.dataset.name, held.dataset.namespace, len(held.rows), len(held.losses.rows))
            for held in found
            if held.rows
        ),
        unreached=await unreached(
            tx,
            object_type,
            key,
            found,
            [(other, others[other.id]) for other in all_types if others.get(other.id)],
        ),
    )
    return _Plan(object_type, key, found, others, report)


async def _erase(tx: Transaction, plan: _Plan, readers: Sequence[ObjectType]) -> Erasure:
    """`readers` are the object's type, and all that read one of the datasets. The caller holds their locks."""
    type_id, key = plan.object_type.id, plan.key
    places = [place for held in plan.found for place in held.rows]
    others = {reader.id: plan.others.get(reader.id, ()) for reader in readers}

    # The present ends as in any other change, which is compared with what held before while that is still stored.
    await evidence.detach_commits(tx, type_id, key)
    await evidence.end_projected(tx, places)
    await evidence.end_entered(tx, type_id, key)
    await objects.settle_presence(tx, type_id, [key])
    for other_id, keys in others.items():
        await objects.settle_presence(tx, other_id, keys)
    moment_id = await end_erasure(tx, readers, others)
    await index_keys(tx, type_id, [key])

    await rows.plan_for_bulk(tx, True)
    await evidence.forget_links(tx, type_id, key, moment_id)
    await evidence.forget_object(tx, type_id, key, moment_id)
    await evidence.blank_past_points(tx, places)
    await stored_rows.delete(tx, places)
    # Only now, since a deleted row may have held the time by which another object's cell beat an edit.
    for other_id, keys in others.items():
        await index_keys(tx, other_id, keys)
    losing = [held for held in plan.found if held.rows]
    for held in losing:
        await _recount_steps(tx, held)
        if held.next_cursor:
            await sync_cursors.save(tx, held.dataset.id, held.next_cursor)
        elif held.cursor:
            await sync_cursors.delete(tx, held.dataset.id)

    await locks.lock_graph(tx)
    for held in losing:
        await stored_rows.lower_row_counts(tx, held.dataset.id, held.losses.rows)
        await stored_rows.drop_digests(
            tx, held.dataset.id, list(held.losses.rows), appending=appends(held.spec)
        )
    if len(key) >= SHORTEST_SEARCHED:
        await texts.redact(tx, key)
        await redact_outbox(tx, key)
    record = await records.add(tx, moment_id, plan.report)
    return replace(plan.report, number=record.number, erased_at=record.erased_at)


async def _recount_steps(tx: Transaction, held: Found) -> None:
    """Count again what the syncs that brought or replaced the deleted rows added, changed and removed."""
    for after in await synced_versions.by_ids(tx, held.losses.steps):
        if after is None or after.counts is None or after.pruned:
            continue
        version, before = after.version, await synced_versions.get(tx, after.previous_id)
        if before is None:
            counts = RowCounts(added=after.counts.added - held.losses.rows.get(version.id, 0))
            await stored_rows.save_counts(tx, version.id, counts, mass_removal=False)
        elif not before.pruned:
            key = pairing_columns(
                [after.key_columns, before.key_columns], [version.schema, before.version.schema]
            )
            (counts,) = await diffs.count(
                tx, [Comparison(held.dataset.id, before.version.id, version.id, key)]
            )
            if version.base_id != version.id:
                counts = counts._replace(lost=0)
            left = (before.version.row_count or 0) - held.losses.rows.get(before.version.id, 0)
            mass_removal = is_mass_removal(counts.lost, replace(before.version, row_count=left))
            await stored_rows.save_counts(tx, version.id, counts, mass_removal=mass_removal)
