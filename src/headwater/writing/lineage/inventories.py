"""Storing a report that lists all the assets of its origin, such as a dbt project or a database."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from headwater.model.access.viewers import Named, Right, Viewer
from headwater.model.catalog.column_renames import renamed_in_place
from headwater.model.catalog.names import AssetKind, AssetName, check_asset_name
from headwater.model.errors import ForbiddenError
from headwater.model.lineage.reports import Capture, Report
from headwater.model.lineage.sql import CompiledSql
from headwater.model.records import PRESENT, Column
from headwater.model.trust.checks import Build
from headwater.store.catalog import asset_writes, catalog_times, columns, former_names
from headwater.store.db import locks
from headwater.store.db.database import Sql, Transaction
from headwater.store.lineage import imported
from headwater.store.provenance import writers
from headwater.writing.access.markings import refresh_markings
from headwater.writing.lineage.reanalysis import analyze_again
from headwater.writing.lineage.recording import Recorded, record
from headwater.writing.lineage.retractions import check_retraction
from headwater.writing.lineage.stored_scripts import may_replace_scripts
from headwater.writing.trust.checks import record_builds
from headwater.writing.writer import Writer, retried


@retried
async def store_inventory(
    writer: Writer,
    report: Report,
    *,
    retract: Collection[Capture],
    drop: Collection[AssetKind],
    compiled: Mapping[AssetName, CompiledSql] | None = None,
    renames_in_place: bool = False,
    seen_at: Mapping[AssetName, datetime] | None = None,
    dialect: str | None = None,
    unrepeatable: Collection[AssetName] = (),
    builds: Sequence[Build] = (),
) -> Recorded:
    """Run `record_inventory` in a transaction of its own.

    With `renames_in_place`, a new column in the place of a marked one counts as that column renamed.
    `seen_at` says when the columns of some datasets were looked at, if that was before now. `dialect` is that
    of the report's SQL, and `unrepeatable` are the datasets whose rows that SQL need not have written.
    `builds` are stored as runs.
    """
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        await require_inventory(tx, writer.viewer, report.origin)
        renames = await _marked_renames(tx, report) if renames_in_place else []
        looked_at = await catalog_times.latest(tx, await _by_id(tx, seen_at)) if seen_at else {}
        recorded = await record_inventory(tx, writer, report, retract=retract, drop=drop, compiled=compiled)
        await writers.describe_origin(
            tx, report.origin, dialect, [recorded.assets[name].id for name in unrepeatable]
        )
        await record_builds(tx, builds, writer.viewer)
        if seen_at:
            await catalog_times.save(tx, await _by_id(tx, seen_at) | looked_at, await locks.lock_graph(tx))
        for column, name in renames:
            await former_names.add(tx, column.asset_id, column.name, name, at)
        await refresh_markings(tx, {column.asset_id for column, _ in renames})
        return recorded


async def require_inventory(sql: Sql, viewer: Viewer, origin: str) -> None:
    """Raise ForbiddenError unless the viewer may view and write all that an origin has listed or declared."""
    if viewer.admin:
        return
    names = list(await imported.facts(sql, origin))
    listed: list[Named] = [*names, *(await asset_writes.find(sql, names)).values()]
    is_granted = all(viewer.sees(asset) and viewer.may(Right.WRITE, asset) for asset in listed)
    if not (is_granted and await may_replace_scripts(sql, viewer, [origin])):
        raise ForbiddenError(
            "An earlier import under that name has listed an asset on which you lack the `view` or the `write` grant. "
            "Ask an administrator for them. If this is another project, give it its own name with --origin."
        )


async def _by_id(tx: Transaction, times: Mapping[AssetName, datetime]) -> dict[int, datetime]:
    found = await asset_writes.find(tx, times.keys())
    return {found[name].id: at for name, at in times.items() if name in found}


async def _marked_renames(tx: Transaction, report: Report) -> list[tuple[Column, str]]:
    """Return (column, new name) for each column with markings that the report may have renamed."""
    found = await asset_writes.find(tx, [facts.name for facts in report.assets])
    listed = {found[facts.name].id: facts.columns or () for facts in report.assets if facts.name in found}
    return [
        rename
        for before, after in zip(
            await columns.of_assets(tx, list(listed), PRESENT), listed.values(), strict=True
        )
        if any(column.markings for column in before)
        for rename in renamed_in_place(before, after)
        if rename[0].markings
    ]


async def record_inventory(
    tx: Transaction,
    writer: Writer,
    report: Report,
    *,
    retract: Collection[Capture],
    drop: Collection[AssetKind],
    compiled: Mapping[AssetName, CompiledSql] | None = None,
) -> Recorded:
    """Store a report that lists all of its origin's assets.

    Assets of the kinds in `drop` that the origin no longer lists are dropped. Descriptions and tags that it no
    longer gives are taken back, while those that others gave stay.
    """
    listed = {check_asset_name(facts.name) for facts in report.assets}
    at = await locks.lock_graph(tx)
    before = await imported.facts(tx, report.origin)
    stored = await asset_writes.find(tx, listed | before.keys())
    assets = []
    for facts in report.assets:
        asset, old = stored.get(facts.name), before.get(facts.name)
        if asset and old and facts.description is None and asset.description == old.description is not None:
            await asset_writes.forget_description(tx, asset.id)
        mine = {*(facts.tags or ()), *((old and old.tags) or ())}
        tags = (*(facts.tags or ()), *(tag for tag in (asset.tags if asset else ()) if tag not in mine))
        assets.append(replace(facts, tags=tags if mine else None))
    # An old name can be an alias of an asset that is still listed.
    alive = {stored[name].id for name in listed if name in stored}
    gone = [name for name in before if name.kind in drop and name in stored and stored[name].id not in alive]
    whole = replace(report, assets=tuple(assets), drops=tuple(gone))
    recorded = await record(tx, [whole], at, writer.viewer, retract=retract)
    await check_retraction(tx, writer, recorded, [report.origin], at)
    await imported.replace(tx, report.origin, report.assets, compiled or {})
    await analyze_again(tx, at, writer.settings, recorded.reshaped)
    return recorded
