"""How a sync's rows meet those that are stored: it adds to them, replaces some, or carries over the unchanged."""

from collections.abc import Sequence
from dataclasses import dataclass

from headwater.model.errors import DataError
from headwater.model.objects.ontology import ObjectType, ProjectionRole
from headwater.model.records import SyncType
from headwater.model.syncs.row_checks import RowChecks
from headwater.store.db.database import Transaction
from headwater.store.syncs import carrying, rows
from headwater.store.syncs.sync_state import SyncState
from headwater.writing.objects.projecting import repeated_key
from headwater.writing.syncs.intake import Intake
from headwater.writing.syncs.plans import SyncPlan

BULK_ROWS = 20_000
"""From this many rows on, a sync's statements are planned as scans rather than lookups."""


@dataclass(frozen=True, slots=True)
class Merged:
    row_count: int
    """How many rows the new version has."""
    numbers_used: int
    holding_ids: Sequence[int]
    """The versions under which the rows that the sync read are stored. The new version is the last."""
    carried: int = 0


async def begin_intake(
    tx: Transaction, dataset_id: int, version_id: int, plan: SyncPlan, checks: RowChecks
) -> Intake:
    """The intake for a sync's rows. Those of a snapshot that follows other rows first go to a temporary table."""
    first_number = plan.state.next_row_number if plan.state else 0
    if plan.state is None or plan.standing:
        return Intake(dataset_id, version_id, plan.key_columns, checks, first_number)
    await carrying.prepare(tx)
    return Intake(dataset_id, version_id, plan.key_columns, checks, first_number, carrying.INCOMING)


async def merge_rows(
    tx: Transaction,
    dataset_id: int,
    version_id: int,
    plan: SyncPlan,
    intake: Intake,
    readers: Sequence[ObjectType],
) -> Merged:
    """Make the rows that were taken in part of the dataset, and refuse repeated keys."""
    unit, key_columns = intake.last.unit, plan.key_columns
    await rows.plan_for_bulk(tx, intake.stored >= BULK_ROWS or intake.table == carrying.INCOMING)
    if key_columns and (repeat := await rows.repeated_key(tx, [version_id], intake.table)):
        key, first_line, last_line = repeat
        raise repeated_key(key, f"{unit.capitalize()} {last_line}", key_columns, f"{unit} {first_line}")
    if plan.state is None:
        return Merged(intake.stored, intake.read, [version_id])
    if plan.standing:
        return Merged(await _add(tx, version_id, plan, plan.standing, intake), intake.read, [version_id])

    earlier = await rows.holding_versions(tx, plan.state.version)
    # Of two telemetry points with the same time, that of the later row wins.
    ties = [
        (*projection.key_columns, projection.time_column)
        for object_type in readers
        for projection in object_type.projections
        if projection.dataset_id == dataset_id
        and projection.role is ProjectionRole.TELEMETRY
        and projection.time_column
    ]
    if plan.restoring:
        await carrying.keep_inherited(tx, dataset_id, plan.restoring.version.id)
    carried, stored, dropped = await carrying.store_differences(
        tx, version_id, earlier, intake.first_number, carry=plan.state.key_columns == key_columns, ties=ties
    )
    await rows.plan_for_bulk(tx, stored + dropped >= BULK_ROWS)
    return Merged(intake.stored, stored, [*earlier, version_id] if carried else [version_id], carried)


async def _add(tx: Transaction, version_id: int, plan: SyncPlan, standing: SyncState, intake: Intake) -> int:
    """Let an update replace its rows, or check that those of an append are new. Returns the version's row count."""
    key_columns = plan.key_columns
    if standing.key_columns != key_columns:
        earlier = await rows.holding_versions(tx, standing.version)
        await rows.rekey(tx, earlier, key_columns)
        if await rows.repeated_key(tx, earlier):
            raise DataError("The dataset's new key repeats among its stored rows. Sync a snapshot first.")
    base_id, row_count = standing.version.base_id or 0, (standing.version.row_count or 0) + intake.stored
    if plan.sync_type is SyncType.UPDATE:
        return row_count - await rows.replace_earlier(tx, version_id, base_id)
    if key_columns and (taken := await rows.taken_key(tx, version_id, base_id)):
        key, line = taken
        place, fix = f"{intake.last.unit.capitalize()} {line}", "Sync as an update to replace that row"
        raise repeated_key(key, place, key_columns, "a stored row", fix)
    return row_count
