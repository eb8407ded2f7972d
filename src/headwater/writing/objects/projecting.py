"""Running projections: a dataset's rows become objects, links and telemetry."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from headwater.model.access.viewers import Principal
from headwater.model.cells import convert, parse_time
from headwater.model.errors import DataError
from headwater.model.objects.keys import object_key, row_key
from headwater.model.objects.ontology import CommitKind, ObjectType, Projection, ProjectionRole
from headwater.model.syncs.row_checks import RowChecks
from headwater.model.syncs.tables import Batch, ReadOptions
from headwater.store.db.database import Transaction
from headwater.store.history import commits
from headwater.store.objects import objects, ontology, projections
from headwater.store.objects.objects import NewPoint
from headwater.store.objects.projections import KeyConflict, ProjectionPass
from headwater.store.syncs import rows, runs, sync_state
from headwater.store.workspace import definitions

# From this many keys on, checking all objects of a type is cheaper than naming them.
_MANY_KEYS = 50_000


async def run_projection(
    tx: Transaction,
    object_type: ObjectType,
    projection: Projection,
    version_ids: Sequence[int],
    by: Principal | None,
    *,
    whole: bool,
    base_id: int | None = None,
    holding_ids: Sequence[int] | None = None,
) -> None:
    """Run a projection over the rows of some versions, and record the run.

    With `base_id`, the run stands for all of the dataset's rows, which are stored under `holding_ids`.
    The rows must have passed their RowChecks. The caller holds the object type's lock.
    """
    run_id = await runs.start_projection(tx, object_type.id, projection.id)
    key_type = object_type.primary_key.data_type
    snapshot_id = base_id if len(version_ids) > 1 else None
    run = ProjectionPass(projection, key_type, run_id, version_ids, whole, snapshot_id)
    covered = replace(run, version_ids=holding_ids or version_ids)
    if base_id is not None:
        await projections.save_base(tx, run, base_id)
    if projection.role is ProjectionRole.TELEMETRY:
        used = await _project_points(tx, object_type, run, covered.version_ids, by)
    elif projection.role is ProjectionRole.LINK:
        used = await projections.count_keyed(tx, covered)
    else:
        used = await _project_rows(tx, run)
        if covered != run:
            used = await projections.count_keyed(tx, covered)
    for link_type in object_type.link_types:
        if link_type.projection_id == projection.id and (
            conflict := await projections.project_links(tx, run, link_type)
        ):
            raise DataError(
                f"Line {conflict.line}, column {', '.join(link_type.columns)}: another row links the same object, "
                f"and the link is {link_type.cardinality.lower()}. Remove one, or change its `cardinality`.",
                cell=conflict.key,
            )
    skipped = await rows.count_standing(tx, covered.version_ids) - used
    await runs.end(tx, run_id, version_id=version_ids[-1], row_count=used, skipped_rows=skipped)


async def _project_rows(tx: Transaction, run: ProjectionPass) -> int:
    projection = run.projection
    used = await projections.project_rows(tx, run)
    if isinstance(used, KeyConflict):
        raise repeated_key(used.key, f"Line {used.line}", projection.key_columns, "another row")
    if projection.role is ProjectionRole.BACKING:
        first = await projections.has_no_objects(tx, projection.type_id)
        if not first:
            many = run.whole or used >= _MANY_KEYS
            keys = None if many else await projections.touched_keys(tx, run)
            await objects.settle_presence(tx, projection.type_id, keys)
        await projections.add_objects(tx, run, all_new=first)
    return used


def repeated_key(key: str, place: str, columns: Sequence[str], other: str, fix: str = "") -> DataError:
    """The error for a row whose key another row has."""
    fix = fix or "Give each row its own key"
    return DataError(
        f"{place}, column {', '.join(columns)}: the key repeats that of {other}. {fix}.", cell=key
    )


async def _project_points(
    tx: Transaction,
    object_type: ObjectType,
    run: ProjectionPass,
    counted_ids: Sequence[int],
    by: Principal | None,
) -> int:
    """Store the points of the pass's rows. Returns how many rows under `counted_ids` have a key and a time."""
    projection, time_column = run.projection, run.projection.time_column
    assert time_column is not None, "definitions give every telemetry projection a time column"
    mapped = [
        (prop, column, projection.spelling(column))
        for name, column in projection.columns.items()
        if (prop := object_type.properties[name]).telemetry
    ]
    await projections.clear_points(tx, run, [prop.id for prop, _, _ in mapped])
    commit, used = None, 0
    async for stored in rows.stream(tx, counted_ids):
        points, is_new = [], stored[0].version_id in run.version_ids
        for row in stored:
            key = object_key(row_key(row.data, projection.key_columns), run.key_type)
            at = parse_time(row.data.get(time_column), projection.spelling(time_column))
            if key is None or at is None:
                continue
            used += 1
            for prop, column, spelling in mapped if is_new else ():
                if (value := convert(row.data.get(column), prop.data_type, spelling)) is not None:
                    points.append(NewPoint(prop.id, key, at, value, row.index, row.version_id))
        if points:
            if commit is None:
                commit = await objects.add_commit(tx, object_type.id, by, None)
                await commits.describe(
                    tx, commit.id, CommitKind.TELEMETRY, None, [prop.id for prop, _, _ in mapped]
                )
            await objects.add_points(tx, points, commit.id, projection.id)
    return used


async def project_stored_rows(
    tx: Transaction, dataset_id: int, projection_ids: Collection[int], by: Principal | None
) -> None:
    """Run new or changed projections over the rows that their dataset already has."""
    state = await sync_state.load(tx, dataset_id)
    if state is None:
        return
    spec = await definitions.dataset(tx, dataset_id)
    options = spec.read.options if spec else ReadOptions()
    checks = RowChecks(dataset_id, await ontology.reading(tx, dataset_id), options, state.spellings)
    version_ids = await rows.holding_versions(tx, state.version)
    await rows.plan_for_bulk(tx, True)
    async for stored in rows.in_order(tx, state.version.id):
        cells, lines = [row.data for row in stored], [row.line for row in stored]
        checks.add(Batch(tuple(checks.columns), cells, lines, comma_locale=state.comma_locale))
    await sync_state.save_spellings(tx, dataset_id, checks.finish())
    for object_type in await ontology.reading(tx, dataset_id):
        for projection in object_type.projections:
            if projection.id in projection_ids:
                await run_projection(
                    tx, object_type, projection, version_ids, by, whole=True, base_id=state.version.base_id
                )
