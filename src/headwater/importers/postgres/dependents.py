"""The references in a database, from the server's own record of what keeps a column from being dropped."""

from collections.abc import Collection, Iterable, Iterator

from headwater.importers.postgres.schema import SourceDatabase
from headwater.model.catalog.names import AssetKind, AssetName, dataset_name
from headwater.model.lineage.reports import Derivation, Mention, Reference


def with_dependents(
    database: SourceDatabase,
    assets: Collection[AssetName],
    derivations: Iterable[Derivation],
    found: Iterable[Reference],
) -> tuple[Reference, ...]:
    """Return the references that analysis found, and one for each of the server's dependencies that it did not."""
    references = dict.fromkeys(reference for reference in found if reference.holder in assets)
    known = {(reference.holder, reference.named) for reference in references}
    for derivation in derivations:
        read = (Mention(flow.source, flow.source_column) for flow in derivation.columns)
        for named in (*read, *derivation.references, *map(Mention, derivation.inputs)):
            known.update((holder, named) for holder in (derivation.target, derivation.pipeline) if holder)
    missed = [
        reference
        for reference in _dependents(database, assets)
        if (reference.holder, reference.named) not in known
    ]
    # One that names a column needs its table too.
    known.update(
        (reference.holder, Mention(reference.named.dataset)) for reference in missed if reference.named.column
    )
    return tuple(
        references | dict.fromkeys(r for r in missed if r.named.column or (r.holder, r.named) not in known)
    )


def _dependents(database: SourceDatabase, assets: Collection[AssetName]) -> Iterator[Reference]:
    for dependent in database.dependents:
        table = dataset_name(dependent.relation, database.namespace)
        kind = AssetKind.PIPELINE if dependent.is_pipeline else AssetKind.DATASET
        holder = AssetName(kind, database.namespace, dependent.holder or "")
        if table in assets and (dependent.column is None or dependent.column.strip()):
            # What is not imported, such as an extension's view, still keeps the column from being dropped.
            holder = holder if holder in assets else table
            if dependent.column or holder != table:
                yield Reference(holder, Mention(table, dependent.column), dependent.label, dependent.direct)
