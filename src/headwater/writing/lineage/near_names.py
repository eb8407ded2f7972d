"""Matching the dataset names in reports to stored names that are spelled a little differently."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from headwater.model.access.viewers import Viewer
from headwater.model.catalog.names import AssetKind, AssetName, check_asset_name, dataset_name, last_word
from headwater.model.lineage.reports import Report
from headwater.notices import notify
from headwater.store.catalog import columns
from headwater.store.db.database import Transaction
from headwater.writing.lineage.binding import read_names, written_names


async def under_stored_names(tx: Transaction, viewer: Viewer, reports: Sequence[Report]) -> list[Report]:
    """The reports with each new dataset name replaced by the one stored name that differs in letter case alone.

    A twin would take the edges, and leave the stored dataset looking unused. For the same reason a new name that
    may mean a stored one, as `sales` may mean `shop.sales`, gives a notice.
    """
    named: list[AssetName] = []
    for report in reports:
        named += *written_names(report), *read_names(report), *report.drops
        named += (name for pair in report.renames for name in pair)
        named += (name for name, _, _ in report.column_renames)
    matches = {}
    for namespace, names, stored in await with_stored_datasets(tx, viewer, named):
        others = defaultdict(list)
        for other in stored - names:
            others[last_word(other)].append(other)
        for new in sorted(names - stored):
            near = sorted(other for other in others[last_word(new)] if _may_be_one(new, other))
            if len(alike := [other for other in near if other.casefold() == new.casefold()]) == 1:
                matches[dataset_name(new, namespace)] = dataset_name(alike[0], namespace)
            elif near:
                notify(
                    f"The dataset {new!r} is new, and was not joined to the stored {near[0]!r}. "
                    "If they are one, report it under the stored name."
                )
    return [_renamed(report, matches) for report in reports] if matches else list(reports)


async def with_stored_datasets(
    tx: Transaction, viewer: Viewer, named: Iterable[AssetName]
) -> list[tuple[str, set[str], set[str]]]:
    """For each namespace, the dataset names among `named`, and the stored ones that they may mean to the viewer."""
    by_namespace: dict[str, set[str]] = defaultdict(set)
    for name in map(check_asset_name, named):
        if name.kind is AssetKind.DATASET:
            by_namespace[name.namespace].add(name.name)
    return [
        (
            namespace,
            names,
            set((await columns.catalog(tx, namespace, sorted(names), viewer.like_patterns)).datasets),
        )
        for namespace, names in by_namespace.items()
    ]


def _may_be_one(first: str, second: str) -> bool:
    shorter, longer = sorted((f".{first.casefold()}", f".{second.casefold()}"), key=len)
    return longer.endswith(shorter)


def _renamed(report: Report, names: Mapping[AssetName, AssetName]) -> Report:
    def new(name: AssetName) -> AssetName:
        return names.get(name, name)

    return replace(
        report,
        assets=tuple(replace(facts, name=new(facts.name)) for facts in report.assets),
        derivations=tuple(derivation.renamed(names) for derivation in report.derivations),
        renames=tuple((new(old), new(later)) for old, later in report.renames),
        drops=tuple(map(new, report.drops)),
        column_renames=tuple((new(name), old, later) for name, old, later in report.column_renames),
        references=tuple(
            replace(reference, holder=new(reference.holder), named=reference.named.renamed(names))
            for reference in report.references
        ),
        blind_spots=tuple(spot.renamed(names) for spot in report.blind_spots),
        dropped_references=tuple((new(holder), label) for holder, label in report.dropped_references),
    )
