"""Marks the values that go into or come out of a routine which cannot be followed.

The marks are reads and writes of a place of the kind UNTRACED, which has the routine's name. So they travel like any
others, and give a problem only where they meet a stored column. The column of such a read or write is the name of a
dataset that the routine may read or write.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from headwater.analysis import effects as do
from headwater.analysis.binding.values import Offsets, Place, PlaceKind, Ref, Refs, Value
from headwater.model.lineage.reports import ROW_FLOWS, BlindSpot, Flow, Mention
from headwater.model.lineage.sql import SqlAnalysis

_MAX_NAMED = 3
_MESSAGE = (
    "Values cannot be followed {} the routine {}. "
    "Import its definition and fix its problems, with grants on the tables that it uses. Or add the edges by hand."
)


def coming_out(routine: str, datasets: Iterable[str] = ()) -> Refs:
    """Return the reads of a value that comes out of a routine, perhaps from these datasets."""
    place = Place(PlaceKind.UNTRACED, routine)
    return frozenset(Ref(place, name, Flow.UNSPECIFIED) for name in ("", *datasets))


def going_in(routine: str, refs: Refs, datasets: Iterable[str] = ()) -> do.Write:
    """Return the write of values that go into a routine, and perhaps on into these datasets."""
    columns = tuple(Value(name, refs) for name in ("", *sorted(datasets)))
    return do.Write(Place(PlaceKind.UNTRACED, routine), columns, via=do.Via.BODY)


def lost_inputs(routine: str, columns: Iterable[Value], at: Offsets) -> do.Unaccounted | None:
    """Return the blind spot of a traced `going_in`, or None if no stored column went in."""
    columns = list(columns)
    refs = frozenset(
        ref
        for column in columns
        for ref in column.refs
        if ref.column and ref.flow not in ROW_FLOWS and ref.place.kind is not PlaceKind.UNTRACED
    )
    written = frozenset(column.name for column in columns if column.name)
    return do.Unaccounted(_MESSAGE.format("into", routine), at, refs, written=written) if refs else None


def lost_results(
    columns: Iterable[Value], rows: Refs, at: Offsets
) -> tuple[list[Value], Refs, list[do.Unaccounted]]:
    """Take the reads of `coming_out` from a traced write. Return what is left, and their blind spot."""
    datasets: dict[str, set[str]] = {}

    def traced(refs: Refs) -> Refs:
        lost = {ref for ref in refs if ref.place.kind is PlaceKind.UNTRACED}
        for ref in lost:
            datasets.setdefault(ref.place.name, set()).add(ref.column or "")
        return refs - lost if lost else refs

    kept, rows = [replace(column, refs=traced(column.refs)) for column in columns], traced(rows)
    if not datasets:
        return kept, rows, []
    names = frozenset(name for own in datasets.values() for name in own if name)
    message = _MESSAGE.format("out of", " and ".join(sorted(datasets)[:_MAX_NAMED]))
    return kept, rows, [do.Unaccounted(message, at, names=names)]


def side_effects(analysis: SqlAnalysis) -> Iterator[BlindSpot]:
    """Yield a blind spot for each table that a query's functions write, where only its result is kept."""
    for derivation in analysis.report.derivations:
        if derivation.target.name in analysis.call_targets and derivation.columns:
            mentions = tuple(
                dict.fromkeys(Mention(flow.source, flow.source_column) for flow in derivation.columns)
            )
            message = (
                "A function that this query calls writes its arguments to a table. Add those edges by hand."
            )
            yield BlindSpot(message, mentions, writes=(derivation.target,))
