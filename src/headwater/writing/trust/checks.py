"""Storing the checks that reports list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from headwater.model.access.viewers import Right, Viewer
from headwater.model.catalog.names import AssetKind, AssetName, check_name
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import Report
from headwater.model.records import Asset
from headwater.model.trust.checks import Build
from headwater.store.catalog import asset_writes
from headwater.store.db.database import Transaction
from headwater.store.trust import check_writes
from headwater.store.trust.check_writes import ListedCheck
from headwater.writing.access.writable import writable


async def replace_checks(
    tx: Transaction,
    reports: Sequence[Report],
    stored: Mapping[AssetName, Asset],
    at: datetime,
    viewer: Viewer,
) -> None:
    """Store the reports' checks and results, and retire those that their origins no longer list.

    A check stays if the viewer may not write its dataset.
    """
    before = await check_writes.listed_by(tx, {report.origin for report in reports})
    listed: dict[tuple[int, str, str, str], ListedCheck] = {}
    for check in _listed(reports, stored):
        twin = listed.get(key := (check.asset_id, check.name, check.column_name.casefold(), check.variant))
        listed[key] = check._replace(results=(*twin.results, *check.results)) if twin else check
    saved = await check_writes.save(tx, list(listed.values())) if listed else set()
    gone = {check_id: asset_id for check_id, asset_id in before.items() if check_id not in saved}
    allowed = await writable(tx, viewer, gone.values())
    await check_writes.retire(tx, [check_id for check_id in gone if gone[check_id] in allowed], at)


def _listed(reports: Sequence[Report], stored: Mapping[AssetName, Asset]) -> Iterator[ListedCheck]:
    for report in reports:
        for facts in report.assets:
            if facts.checks and facts.name.kind is not AssetKind.DATASET:
                raise HeadwaterError(
                    f"The {facts.name.kind.label} {facts.name.name!r} has checks. Give them to a dataset."
                )
            for check in facts.checks:
                yield ListedCheck(
                    stored[facts.name].id,
                    check_name(check.name, "check's name"),
                    check_name(check.column, "column's name") if check.column else "",
                    check.variant,
                    check.kind,
                    check.description,
                    report.origin,
                    stored[check.pipeline].id if check.pipeline and check.pipeline in stored else None,
                    sorted(stored[name].id for name in check.also_reads if name in stored),
                    [
                        result if result.at.tzinfo else replace(result, at=result.at.replace(tzinfo=UTC))
                        for result in check.results
                    ],
                )


async def record_builds(tx: Transaction, builds: Sequence[Build], viewer: Viewer) -> None:
    """Store builds as runs of their pipelines. The caller holds the graph lock."""
    if builds:
        names = [name for build in builds for name in (build.pipeline, *build.datasets)]
        stored = await asset_writes.ensure(tx, names)
        for asset in stored.values():
            viewer.require(Right.WRITE, asset)
        await asset_writes.revive(tx, {stored[build.pipeline].id for build in builds})
        await check_writes.add_builds(
            tx,
            [
                (build, stored[build.pipeline].id, [stored[name].id for name in build.datasets])
                for build in builds
            ],
        )
