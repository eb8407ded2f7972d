"""Edges that a person adds and removes."""

from collections.abc import Sequence
from dataclasses import dataclass

from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import AssetKind, AssetName, check_asset_name
from headwater.model.errors import HeadwaterError, NotFoundError, suggest
from headwater.model.lineage.reports import Capture, ColumnFlow, Derivation, Flow, Report, flow_of_function
from headwater.model.records import PRESENT, Asset, Edge, StoredDerivation
from headwater.store.catalog import asset_writes, assets, columns, curation
from headwater.store.db import locks
from headwater.store.db.database import Sql, Transaction
from headwater.store.lineage import derivations
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.binding import ColumnIndex
from headwater.writing.lineage.recording import authorize_retraction, record
from headwater.writing.writer import Writer, retried

AssetRef = Asset | AssetName | int
"""An asset, its name, or its id."""

_ORIGIN = "manual edge from "
_HAVE_COLUMNS = (AssetKind.DATASET, AssetKind.OBJECT_TYPE)


@dataclass(frozen=True, slots=True)
class ColumnMapping:
    """The source columns that go into one column of a manual edge's target."""

    from_columns: Sequence[str]
    to_column: str | None
    """Ignored for a target that has no columns, such as a dashboard."""
    function: str | None = None


def manual_origin(source: AssetName) -> str:
    """Return the origin of the manual edges from `source`."""
    return f"{_ORIGIN}{source.kind.label} {source.name!r} in {source.namespace!r}"


@retried
async def add_lineage(
    writer: Writer,
    source: AssetRef,
    target: AssetRef,
    *,
    columns: Sequence[ColumnMapping] = (),
    description: str | None = None,
    sql: str | None = None,
    pipeline: AssetRef | None = None,
    capture: Capture = Capture.MANUAL,
    complete: bool = True,
) -> Edge:
    """Add or replace the manual edge between two assets, and return the edge with all of its derivations.

    A name that is not stored yet creates an asset. Without `complete`, other columns than those mapped may be read too.
    """
    viewer = writer.viewer
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        start, end = await name_of(tx, viewer, source), await name_of(tx, viewer, target)
        job = None if pipeline is None else await name_of(tx, viewer, pipeline)
        # Grants come first, because an error from checking the columns would reveal their names.
        viewer.require(Right.VIEW, start)
        viewer.require(Right.VIEW, end)
        viewer.require(Right.WRITE, end)
        _check_ends(start, end, job, columns)
        flows = await _flows(tx, start, end, columns)

        origin = manual_origin(start)
        manual = Derivation(
            capture, origin, end, (start,), flows, complete and bool(flows), job, sql, description
        )
        stored = (await record(tx, [Report(origin, derivations=(manual,))], at, viewer)).assets
        source_id, target_id = stored[start].id, stored[end].id
        key = (capture, origin, target_id, job and stored[job].id)
        asserted = await curation.asserting(tx, source_id, target_id)
        if outdated := [
            derivation.id for derivation in asserted if is_manual(derivation) and derivation.key != key
        ]:
            await derivations.close(tx, outdated, at)
            await refresh_markings(tx, [target_id])
        await curation.mention_texts(
            tx, [derivation.id for derivation in asserted if derivation.key == key], (sql, description)
        )
    return Edge(
        source_id, target_id, tuple(derivation.id for derivation in asserted if derivation.id not in outdated)
    )


@retried
async def remove_lineage(writer: Writer, source: AssetRef, target: AssetRef) -> bool:
    """Close the manual edge between two assets, and return whether there was one. Other derivations stay."""
    viewer = writer.viewer
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        start = await name_of(tx, viewer, source, dropped_too=True)
        end = await name_of(tx, viewer, target, dropped_too=True)
        viewer.require(Right.VIEW, start)
        viewer.require(Right.WRITE, end)
        stored = await asset_writes.find(tx, [start, end])
        if start not in stored or end not in stored:
            return False
        asserted = await curation.asserting(tx, stored[start].id, stored[end].id)
        manual = [derivation.id for derivation in asserted if is_manual(derivation)]
        await derivations.close(tx, manual, at)
        await refresh_markings(tx, [stored[end].id])
    return bool(manual)


@retried
async def remove_lineage_into(writer: Writer, target: AssetRef, capture: Capture) -> int:
    """Close the manual edges with one capture that lead into an asset, or that it carries out. Returns their number.

    Those from an asset that the viewer may not see stay.
    """
    viewer = writer.viewer
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        name = await name_of(tx, viewer, target, dropped_too=True)
        viewer.require(Right.WRITE, name)
        stored = (await asset_writes.find(tx, [name])).get(name)
        found = await curation.making(tx, stored.id, viewer.like_patterns) if stored else []
        manual = [
            derivation for derivation in found if is_manual(derivation) and derivation.capture is capture
        ]
        await authorize_retraction(tx, viewer, Right.WRITE, manual)
        await derivations.close(tx, [derivation.id for derivation in manual], at)
        await refresh_markings(tx, {derivation.target_id for derivation in manual})
    return len(manual)


async def find_asset(sql: Sql, viewer: Viewer, asset_id: int, *, dropped_too: bool = False) -> Asset:
    """Return the asset with this id. A hidden asset raises the same error as a missing one."""
    asset = (await assets.by_ids(sql, [asset_id]))[0]
    if asset is None or not viewer.sees(asset):
        raise NotFoundError("There is no asset with that id. Pass the `id` of one that you can see.")
    if asset.dropped_at and not dropped_too:
        raise NotFoundError(f"The {asset.kind.label} {asset.name!r} has been dropped. Create it again first.")
    return asset


async def name_of(sql: Sql, viewer: Viewer, asset: AssetRef, *, dropped_too: bool = False) -> AssetName:
    """Return the name that an asset goes by. For an alias, that is the name of the asset that it was joined to."""
    if not isinstance(asset, AssetName):
        asset_id = asset if isinstance(asset, int) else asset.id
        return (await find_asset(sql, viewer, asset_id, dropped_too=dropped_too)).identity
    viewer.require(Right.VIEW, check_asset_name(asset))
    stored = (await asset_writes.find(sql, [asset])).get(asset)
    return stored.identity if stored else asset


def is_manual(derivation: derivations.OpenDerivation | StoredDerivation) -> bool:
    """Whether a derivation is that of a manual edge, whichever capture it was given."""
    return derivation.capture is Capture.MANUAL or (derivation.origin or "").startswith(_ORIGIN)


def _check_ends(
    source: AssetName, target: AssetName, pipeline: AssetName | None, mappings: Sequence[ColumnMapping]
) -> None:
    if target.kind is AssetKind.CREDENTIAL:
        raise HeadwaterError("No data flows into a credential. Swap source and target.")
    if source == target and not mappings:
        raise HeadwaterError("Source and target are the same asset. Choose another, or map its columns.")
    if pipeline and pipeline.kind is not AssetKind.PIPELINE:
        raise HeadwaterError(f"The {pipeline.kind.label} {pipeline.name!r} is no pipeline. Pass a pipeline.")
    if mappings and source.kind is not AssetKind.DATASET:
        raise HeadwaterError(
            f"The {source.kind.label} {source.name!r} has no columns. Leave the mappings out."
        )
    if not all(mapping.from_columns for mapping in mappings):
        raise HeadwaterError("A column mapping has no `fromColumns`. Name at least one.")


async def _flows(
    tx: Transaction, source: AssetName, target: AssetName, mappings: Sequence[ColumnMapping]
) -> tuple[ColumnFlow, ...]:
    flows = []
    for mapping in mappings:
        into = mapping.to_column if target.kind in _HAVE_COLUMNS else None
        flow = Flow.IDENTITY if into is None else flow_of_function(mapping.function)
        flows += [
            ColumnFlow(source, name, into, frozenset({flow}), mapping.function)
            for name in mapping.from_columns
        ]
    await _check_columns(tx, source, [flow.source_column for flow in flows])
    await _check_columns(tx, target, [flow.target_column for flow in flows if flow.target_column is not None])
    return tuple(dict.fromkeys(flows))


async def _check_columns(tx: Transaction, name: AssetName, named: Sequence[str]) -> None:
    """Refuse a column name that the asset lacks. Where a dataset's columns are not known, any name passes."""
    asset = (await asset_writes.find(tx, [name])).get(name) if named else None
    if asset and (asset.kind is AssetKind.OBJECT_TYPE or await columns.are_known(tx, asset.id)):
        known = (await columns.of_assets(tx, [asset.id], PRESENT))[0]
        index = ColumnIndex(known)
        for column_name in named:
            if index.find(column_name) is None:
                hint = suggest(column_name, (column.name for column in known))
                raise NotFoundError(
                    f"The {asset.kind.label} {asset.name!r} has no column {column_name!r}. {hint}"
                )
