"""Keeping an imported script with its author and what it depends on, so that it can be analysed again."""

from collections.abc import Collection, Sequence

from headwater.model.access.viewers import Requester, Right, Viewer
from headwater.model.catalog.names import dataset_name
from headwater.model.lineage.sql import Script, SqlAnalysis
from headwater.store.catalog import asset_writes, assets
from headwater.store.db.database import Sql, Transaction
from headwater.store.lineage import scripts
from headwater.writing.lineage.binding import digest
from headwater.writing.lineage.summaries import save_calls


async def save_scripts(
    tx: Transaction,
    namespace: str,
    new: Sequence[Script],
    analyses: Sequence[SqlAnalysis],
    viewer: Viewer,
    author: Requester | None,
) -> None:
    """Store scripts with the datasets that each depends on and the columns that it declares.

    `viewer` has the rights that they were analysed with. A script depends on nothing hidden from that viewer.
    """
    needs = {
        analysis.report.origin: [dataset_name(name, namespace) for name in analysis.depends_on_columns]
        for analysis in analyses
    }
    declared = {
        report.origin: {
            facts.name: digest(facts.columns) for facts in report.assets if facts.columns is not None
        }
        for report in (analysis.report for analysis in analyses)
    }
    found = await asset_writes.find(
        tx, {name for names in (*needs.values(), *declared.values()) for name in names}
    )
    await scripts.save(
        tx,
        namespace,
        [
            (
                script,
                {
                    found[name].id
                    for name in needs[script.origin]
                    if name in found and viewer.sees(found[name])
                },
                {
                    found[name].id: columns_digest
                    for name, columns_digest in declared[script.origin].items()
                    if name in found
                },
            )
            for script in new
        ],
        author,
    )
    await save_calls(tx, namespace, analyses)


async def may_replace_scripts(sql: Sql, viewer: Viewer, origins: Collection[str]) -> bool:
    """Return whether the viewer may write every dataset whose columns these stored scripts declare."""
    if viewer.admin:
        return True
    declared = await assets.by_ids(sql, await scripts.declared_datasets(sql, origins))
    return all(viewer.may(Right.WRITE, dataset) for dataset in declared if dataset)
