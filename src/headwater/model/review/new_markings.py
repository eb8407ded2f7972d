"""Which markings a change would bring to places that lack them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from headwater.model.access.markings import StoredMarkings, spread
from headwater.model.catalog.names import AssetKind, AssetName
from headwater.model.lineage.graphs import components
from headwater.model.lineage.reports import Derivation
from headwater.model.lineage.ways import carry_values
from headwater.model.review.results import ChangeKind, Comparison, NewMarking, Outcome
from headwater.model.review.stored import Spot, Surroundings

_NONE = StoredMarkings(frozenset(), frozenset(), frozenset(), {}, None, None)

Columns = Mapping[AssetName, Mapping[str, str]]
"""The names of each asset's columns, by their case-folded form."""


def new_markings(
    comparison: Comparison, around: Surroundings, upstream: Sequence[Derivation] = ()
) -> tuple[NewMarking, ...]:
    """Return the markings that the head's lineage spreads, and that neither the base's does nor the store has.

    `upstream` is lineage that the change leaves alone, and that the store lacks.
    """
    before, after = [*upstream, *comparison.lineage_before], list(upstream)
    broken = {found.subject for found in comparison.review.consequences if found.outcome is Outcome.BREAKS}
    broken |= _behind(comparison.unparsed, comparison.lineage_after)
    for derivation in comparison.lineage_after:
        if derivation.target in comparison.unparsed and not derivation.columns_known:
            # Its other inputs are only names in a text that could not be read.
            derivation = replace(derivation, inputs=tuple({flow.source for flow in derivation.columns}))
        # SQL that fails carries nothing through the name that no longer binds.
        is_broken = not broken.isdisjoint((derivation.target, derivation.pipeline))
        after.append(replace(derivation, columns_known=True, blind_spots=()) if is_broken else derivation)
    columns: dict[AssetName, dict[str, str]] = defaultdict(dict)
    for (asset, folded), name in around.spellings.items():
        columns[asset][folded or ""] = name
    for derivation in (*before, *after):
        names = filter(None, (flow.target_column for flow in derivation.columns))
        columns[derivation.target].update((name.casefold(), name) for name in names)
    had = _spread(before, columns, around.markings, around)

    stored = dict(around.markings)
    for asset, fields in comparison.columns_after.items():
        if fields is not None:
            columns[asset] = {field.name.casefold(): field.name for field in fields}
    for change in comparison.review.changes:
        if change.kind is ChangeKind.RENAME and change.column and change.after:
            # The same values under another name have reached nothing new.
            old, new = ((change.subject, name.casefold()) for name in (change.column, change.after))
            stored[new], had[new] = around.markings.get(old, _NONE), had.get(old, frozenset())

    found: dict[tuple[AssetName, str], list[str]] = defaultdict(list)
    for spot, markings in _spread(after, columns, stored, around).items():
        asset, column = spot
        for marking in markings - had.get(spot, frozenset()) - stored.get(spot, _NONE).current:
            if column in columns[asset]:
                found[asset, marking].append(columns[asset][column])
            elif column is None and not columns[asset] and asset.kind is not AssetKind.PIPELINE:
                found[asset, marking] = []
    return tuple(
        NewMarking(marking, asset, tuple(name for name in columns[asset].values() if name in names))
        for (asset, marking), names in sorted(found.items())
    )


def _behind(names: Collection[AssetName], lineage: Iterable[Derivation]) -> set[AssetName]:
    """Return some assets with all that lies downstream of them."""
    readers: dict[AssetName, set[AssetName]] = defaultdict(set)
    for derivation in lineage:
        for source in derivation.inputs:
            readers[source].add(derivation.target)
    return {name for component in components(names, readers) for name in component}


def _spread(
    lineage: Sequence[Derivation],
    columns: Columns,
    stored: Mapping[Spot, StoredMarkings],
    around: Surroundings,
) -> dict[Spot, frozenset[str]]:
    """Return the markings of all that some lineage leads into."""
    flows = [*around.projected, *_flows(lineage, columns)]
    ids = {spot: number for number, spot in enumerate({spot for flow in flows for spot in flow[:2]})}
    rebuilt = {derivation.target for derivation in lineage} | {asset for _, (asset, _), _ in around.projected}
    region = {
        number: stored.get(spot) or replace(_NONE, unmarked=stored.get((spot[0], None), _NONE).unmarked)
        for spot, number in ids.items()
        if spot[0] in rebuilt
    }
    outside = {
        number: stored.get(spot, _NONE).current for spot, number in ids.items() if number not in region
    }
    pairs = ((ids[source], ids[target]) for source, target, _ in flows)
    carrying = {(ids[source], ids[target]) for source, target, carries in flows if carries}
    result = spread(region, outside, pairs, around.values_only, carrying)
    return {spot: result[number][0] for spot, number in ids.items() if number in region}


def _flows(lineage: Iterable[Derivation], columns: Columns) -> Iterator[tuple[Spot, Spot, bool]]:
    """Yield (source, target, whether values may pass), by the rules that `store.lineage.ways.ways_into` follows."""

    def whole(asset: AssetName) -> list[Spot]:
        return [(asset, column) for column in (None, *columns.get(asset, ()))]

    for derivation in lineage:
        target = derivation.target
        if target.kind is AssetKind.OBJECT_TYPE:
            continue
        rows: Spot = (target, None)
        yield from ((rows, spot, True) for spot in whole(target))
        for flow in derivation.columns:
            into = flow.target_column and flow.target_column.casefold()
            yield (flow.source, flow.source_column.casefold()), (target, into), carry_values(flow.flows)
        for source in derivation.inputs:
            spots = [(source, None)] if derivation.columns_known else whole(source)
            yield from ((spot, rows, not derivation.columns_known) for spot in spots)
        for mention in (mention for spot in derivation.blind_spots for mention in spot.mentions):
            source = mention.dataset
            spots = [(source, None), (source, mention.column.casefold())] if mention.column else whole(source)
            yield from ((spot, rows, True) for spot in spots if source != target or mention.column)
