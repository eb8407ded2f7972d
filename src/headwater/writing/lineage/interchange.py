"""Storing lineage from other tools' files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from headwater.model.access.viewers import Viewer
from headwater.model.catalog.names import AssetKind, AssetName, check_asset_name, dataset_name
from headwater.model.lineage.interchange import ImportedLineage, merge_derivations
from headwater.model.lineage.reports import Capture, Derivation, Report
from headwater.store.catalog import columns, curation
from headwater.store.db import locks
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations
from headwater.writing.lineage.manual import manual_origin
from headwater.writing.lineage.recording import Recorded, record
from headwater.writing.writer import Writer, retried


@retried
async def import_lineage(writer: Writer, files: Sequence[ImportedLineage]) -> Recorded:
    """All of them, or nothing. A file replaces what it said before, except that manual edges stay."""
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        reports = []
        for each in files:
            received = await _respelled(tx, writer.viewer, each) if each.sql_names else each
            origin = f"import of {received.origin}"
            told = merge_derivations(replace(d, origin=_origin(d, origin)) for d in received.derivations)
            reports.append(Report(origin, tuple(received.assets), tuple(told)))
        recorded = await record(tx, reports, at, writer.viewer, retract=tuple(Capture))
        await guard_texts(tx, [d for report in reports for d in report.derivations], recorded)
    return recorded


def _origin(derivation: Derivation, file_origin: str) -> str:
    """A manual edge stands alone, so that it can be removed without the others into its target."""
    return manual_origin(derivation.inputs[0]) if derivation.capture is Capture.MANUAL else file_origin


async def _respelled(tx: Transaction, viewer: Viewer, received: ImportedLineage) -> ImportedLineage:
    """With each dataset under the one stored name that differs from its own in letter case alone."""
    named = {each.name for each in received.assets}
    named.update(name for each in received.derivations for name in (each.target, *each.inputs))
    by_namespace: dict[str, list[str]] = defaultdict(list)
    for name in map(check_asset_name, named):
        if name.kind is AssetKind.DATASET:
            by_namespace[name.namespace].append(name.name)
    stored: dict[AssetName, AssetName] = {}
    for namespace, names in by_namespace.items():
        alike: dict[str, list[str]] = defaultdict(list)
        for known in (await columns.catalog(tx, namespace, names, viewer.like_patterns)).datasets:
            alike[known.casefold()].append(known)
        for each in names:
            if len(found := alike[each.casefold()]) == 1:
                stored[dataset_name(each, namespace)] = dataset_name(found[0], namespace)
    return received.renamed(stored)


async def guard_texts(tx: Transaction, told: Sequence[Derivation], recorded: Recorded) -> None:
    """A file may hold part of a graph, so its SQL can name more than its edges do."""
    ids = {name: asset.id for name, asset in recorded.assets.items()}
    texts = {
        (d.capture, d.origin, ids[d.target], d.pipeline and ids[d.pipeline]): (d.sql, d.description)
        for d in told
    }
    for each in await derivations.standing(tx, {d.origin for d in told}):
        await curation.mention_texts(tx, [each.id], texts.get(each.key, ()))
