"""Which parts of the lineage of a query history may be stored.

A statement in a history may be older than the catalog. It must not bring back, redefine or reshape anything.
"""

from collections.abc import Sequence
from dataclasses import replace

from headwater.model.catalog.names import AssetName
from headwater.model.lineage.reports import Capture, Derivation, Problem, Report
from headwater.store.catalog import asset_writes
from headwater.store.db.database import Transaction
from headwater.store.usage import shapes
from headwater.writing.lineage.binding import index_columns, read_names, written_names

_OLDER = Problem(
    "This statement names tables or columns that do not exist now. They are left out of its lineage."
)


async def harmless(tx: Transaction, reports: Sequence[Report]) -> list[Report]:
    """Return the reports without what has been dropped, and without views that something else defines."""
    names = {name for report in reports for name in (*written_names(report), *read_names(report))}
    stored = await asset_writes.find(tx, names)
    ids = {asset.id for asset in stored.values()}
    standing, indexes = await shapes.standing(tx, ids), await index_columns(tx, ids)

    def exists(name: AssetName, column: str | None = None) -> bool:
        if not (asset := stored.get(name)):
            return True
        if asset.dropped_at or column is None:
            return not asset.dropped_at
        found = indexes[asset.id].find(column)
        return not found.dropped_at if found else not standing[asset.id].columns_known

    def is_declared(name: AssetName) -> bool:
        return name in stored and any(standing[stored[name].id])

    def stands(derivation: Derivation) -> bool:
        target = stored.get(derivation.target)
        is_redefined = derivation.capture is Capture.VIEW and target and standing[target.id].is_defined
        return exists(derivation.target) and not is_redefined

    def fitted(found: Derivation) -> Derivation:
        kept = replace(
            found,
            inputs=tuple(filter(exists, found.inputs)),
            columns=tuple(
                flow
                for flow in found.columns
                if exists(flow.source, flow.source_column) and exists(found.target, flow.target_column)
            ),
            references=tuple(named for named in found.references if exists(named.dataset, named.column)),
            counted_rows=tuple(
                rows
                for rows in found.counted_rows
                if exists(rows.source) and exists(found.target, rows.target_column)
            ),
        )
        return (
            found if kept == found else replace(kept, columns_known=False, problems=(*found.problems, _OLDER))
        )

    kept = []
    for report in reports:
        derivations = tuple(map(fitted, filter(stands, report.derivations)))
        targets = {derivation.target for derivation in derivations}
        facts = (facts for facts in report.assets if facts.name in targets and not is_declared(facts.name))
        kept.append(replace(report, assets=tuple(facts), derivations=derivations))
    return kept
