"""Finding the stored rows of an object, in every version of every dataset that its type reads or once read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headwater.formats.tables.columns import fold
from headwater.model.history.moments import BEGINNING, FOREVER, Span
from headwater.model.history.row_owners import KeyColumns, key_columns
from headwater.model.objects.ontology import ObjectType, ProjectionRole
from headwater.model.records import Asset, SyncType
from headwater.model.syncs.sync_cursors import SyncCursor
from headwater.model.workspace.definitions import DatasetSpec
from headwater.store.catalog import assets, columns, former_names
from headwater.store.db.database import Sql
from headwater.store.erasure import relatives, stored_rows
from headwater.store.erasure.stored_rows import CellName, Losses, Place
from headwater.store.history import moments
from headwater.store.syncs import sync_cursors
from headwater.store.workspace import definitions


@dataclass(frozen=True, slots=True)
class Found:
    """What one dataset holds of an object."""

    dataset: Asset
    spec: DatasetSpec | None
    searched: bool
    """Whether its rows can be the object's own, and not only refer to it."""
    rows: set[Place]
    losses: Losses
    referring: int
    unidentified: int
    cursor: SyncCursor | None
    next_cursor: SyncCursor | None
    """The sync cursor without what it holds of the rows."""


def appends(spec: DatasetSpec | None) -> bool:
    """Whether the dataset has a source whose rows are added to those stored."""
    return spec is not None and spec.has_source and spec.sync is SyncType.APPEND


async def datasets_with_keys(
    sql: Sql, object_type: ObjectType, all_types: Sequence[ObjectType]
) -> dict[int, KeyColumns]:
    """By dataset id, the columns that hold the type's keys, or once did."""
    pasts = await moments.type_pasts(sql, [Span(found.id, BEGINNING, FOREVER) for found in all_types])
    # Up to this moment, the type's keys named other objects.
    other_keys = BEGINNING
    renamed = any(
        defined.primary_key.name != object_type.primary_key.name
        for _, defined in pasts[object_type.id].definitions
    )
    if renamed and (emptied := pasts[object_type.id].emptied):
        other_keys = emptied.id - 1
    defined = [(found, True) for found in all_types]
    defined += [
        (then, since > other_keys) for past in pasts.values() for since, then in reversed(past.definitions)
    ]
    read = {projection.dataset_id for then, _ in defined for projection in then.projections}
    with_subjects = {
        projection.dataset_id
        for found in all_types
        for projection in found.projections
        if projection.role is not ProjectionRole.LINK
    }
    return key_columns(object_type.id, defined, await relatives.final_ids(sql, read), with_subjects)


async def find_rows(
    sql: Sql, object_type: ObjectType, key: str, places: Mapping[int, KeyColumns]
) -> list[Found]:
    matches = {}
    for dataset_id, where in places.items():
        names = await _cell_names(sql, dataset_id, {name for held in where.holding for name in held})
        matches[dataset_id] = await stored_rows.matches(sql, dataset_id, where, names, object_type, key)
    rows = await stored_rows.behind_object(sql, object_type.id, key)
    rows.update(*(found.owned for found in matches.values()))
    rows |= await stored_rows.inherited_from(sql, rows)
    by_dataset, dataset_ids = defaultdict(set), await stored_rows.datasets_of(sql, rows)
    for place in rows:
        by_dataset[dataset_ids[place[0]]].add(place)

    found = []
    for dataset in filter(None, await assets.by_ids(sql, list(places))):
        own, spec = by_dataset[dataset.id], await definitions.dataset(sql, dataset.id)
        referring = matches[dataset.id].holding | await stored_rows.inheriting(sql, own, dataset.id)
        cursor = await sync_cursors.load(sql, dataset.id) if own else None
        # An update can read all rows again, and an append cannot.
        kept = cursor.without(await stored_rows.cells(sql, own)) if cursor and appends(spec) else None
        found.append(
            Found(
                dataset=dataset,
                spec=spec,
                searched=places[dataset.id].own or bool(places[dataset.id].owning),
                rows=own,
                losses=await stored_rows.losses(sql, own, dataset.id),
                referring=len(referring - own),
                unidentified=matches[dataset.id].unidentified,
                cursor=cursor,
                next_cursor=kept,
            )
        )
    return sorted(found, key=lambda held: (held.dataset.name, held.dataset.namespace))


async def _cell_names(sql: Sql, dataset_id: int, wanted: set[str]) -> dict[str, list[CellName]]:
    """For each of a dataset's columns, the names that its cells may be stored under, best first."""
    (former,) = await former_names.of_datasets(sql, [dataset_id])
    current = {column.id: column.name for column in (await columns.of_assets(sql, [dataset_id], None))[0]}
    written = await stored_rows.column_names(sql, dataset_id)
    found = {}
    for name in wanted:
        # A definition of the past knows a column by the name that it had then.
        ids = [column_id for column_id, now in current.items() if now == name]
        ids = ids or [earlier.column_id for earlier in former if earlier.name == name]
        earlier = sorted((old for old in former if old.column_id in ids), key=lambda old: old.last_version_id)
        aliases = [name, *(current[column_id] for column_id in ids if column_id in current)]
        folded = {fold(alias) for alias in aliases}
        aliases += [other for other in written if fold(other) in folded]
        found[name] = [CellName(old.name, old.last_version_id) for old in earlier]
        found[name] += map(CellName, dict.fromkeys(aliases))
    return found
