"""Storing lineage from other tools' files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from headwater.model.access.viewers import Viewer
from headwater.model.catalog.names import AssetName, dataset_name
from headwater.model.lineage.interchange import ImportedLineage, merge_derivations
from headwater.model.lineage.reports import Capture, Derivation, Report
from headwater.store.catalog import curation
from headwater.store.db import locks
from headwater.store.db.database import Transaction
from headwater.store.lineage import derivations
from headwater.writing.lineage.manual import manual_origin
from headwater.writing.lineage.near_names import with_stored_datasets
from headwater.writing.lineage.recording import Recorded, record
from headwater.writing.lineage.retractions import check_retraction
from headwater.writing.writer import Writer, retried


@retried
async def import_lineage(writer: Writer, files: Sequence[ImportedLineage]) -> Recorded:
    """Store the lineage of all the files in one transaction.

    A file replaces what it said before, except that manual edges stay.
    """
    async with writer.database.transaction() as tx:
        at = await locks.lock_graph(tx)
        reports = []
        for file in files:
            received = await _respelled(tx, writer.viewer, file) if file.sql_names else file
            origin = f"import of {received.origin}"
            merged = merge_derivations(
                replace(derivation, origin=_origin(derivation, origin)) for derivation in received.derivations
            )
            keys, spots = tuple(received.references), tuple(received.blind_spots)
            reports.append(
                Report(origin, tuple(received.assets), tuple(merged), references=keys, blind_spots=spots)
            )
        recorded = await record(tx, reports, at, writer.viewer, retract=tuple(Capture))
        await check_retraction(tx, writer, recorded, [report.origin for report in reports], at)
        await guard_texts(
            tx, [derivation for report in reports for derivation in report.derivations], recorded
        )
    return recorded


def _origin(derivation: Derivation, file_origin: str) -> str:
    """Return the origin to store a derivation under.

    A manual edge gets its own, so that it can be removed without the other edges into its target.
    """
    manual = derivation.capture is Capture.MANUAL and derivation.inputs
    return manual_origin(derivation.inputs[0]) if manual else file_origin


async def _respelled(tx: Transaction, viewer: Viewer, received: ImportedLineage) -> ImportedLineage:
    """Return the lineage with each dataset under the one stored name that differs in letter case alone, if any."""
    named = {facts.name for facts in received.assets}
    named.update(
        name for derivation in received.derivations for name in (derivation.target, *derivation.inputs)
    )
    named.update(name for key in received.references for name in (key.holder, key.named.dataset))
    stored: dict[AssetName, AssetName] = {}
    for namespace, names, candidates in await with_stored_datasets(tx, viewer, named):
        alike: dict[str, list[str]] = defaultdict(list)
        for known in candidates:
            alike[known.casefold()].append(known)
        for spelling in names:
            if len(found := alike[spelling.casefold()]) == 1:
                stored[dataset_name(spelling, namespace)] = dataset_name(found[0], namespace)
    return received.renamed(stored)


async def guard_texts(tx: Transaction, reported: Sequence[Derivation], recorded: Recorded) -> None:
    """Hide the derivations' SQL and descriptions from viewers who may not see an asset that they could name.

    A file may hold part of a graph, so its SQL can name more assets than its edges do.
    """
    ids = {name: asset.id for name, asset in recorded.assets.items()}
    texts = {
        (
            derivation.capture,
            derivation.origin,
            ids[derivation.target],
            derivation.pipeline and ids[derivation.pipeline],
        ): (derivation.sql, derivation.description)
        for derivation in reported
    }
    for stored in await derivations.standing(tx, {derivation.origin for derivation in reported}):
        await curation.mention_texts(tx, [stored.id], texts.get(stored.key, ()))
