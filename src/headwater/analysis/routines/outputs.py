"""Converts between the relations that binding works with and the outputs that a summary keeps."""

from collections.abc import Callable, Iterable

from headwater.analysis.binding.values import Offsets, Place, PlaceKind, Ref, Refs, Relation, Value
from headwater.model.lineage.routines import Holder, Output, Read


def holder_of(place: Place) -> Holder:
    return Holder(place.kind.value, place.name, place.namespace)


def place_of(holder: Holder) -> Place:
    return Place(PlaceKind(holder.kind), holder.name, holder.namespace)


def ref_of(read: Read, at: Offsets | None) -> Ref:
    return Ref(place_of(read.holder), read.column, read.flow, at)


def output_of(relation: Relation) -> Output:
    columns = tuple((column.name, _reads(column.refs)) for column in relation.columns)
    return Output(columns, _reads(relation.rows))


def _reads(refs: Iterable[Ref]) -> tuple[Read, ...]:
    reads = {Read(holder_of(ref.place), ref.column, ref.flow) for ref in refs}
    return tuple(sorted(reads, key=lambda read: (read.holder, read.column or "", read.flow)))


def relation_from(output: Output, restate: Callable[[Read], Iterable[Ref]]) -> Relation:
    """Return an output as a relation, with each of its reads replaced as `restate` says."""

    def refs(reads: Iterable[Read]) -> Refs:
        return frozenset(ref for read in reads for ref in restate(read))

    return Relation(tuple(Value(name, refs(reads)) for name, reads in output.columns), refs(output.rows))


def stored_reads(outputs: Iterable[Output], field: str, at: Offsets) -> Refs:
    """Return the reads of stored columns that these outputs put into a variable, or into one field of it."""
    found: set[Read] = set()
    for output in outputs:
        own = [reads for name, reads in output.columns if (name or "").casefold() == field.casefold()]
        found.update(output.rows, *(own or (reads for _, reads in output.columns)))
    local = (PlaceKind.VARIABLE, PlaceKind.TEMPORARY)
    return frozenset(ref_of(read, at) for read in found if read.holder.kind not in local)
