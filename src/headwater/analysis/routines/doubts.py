"""Allows in a routine's summary for the statements of its body that were not fully understood."""

from collections.abc import Sequence
from dataclasses import replace

from headwater.analysis import effects as do
from headwater.analysis.binding.values import ALL, Place, PlaceKind, Ref, Refs, Relation, Value
from headwater.analysis.procedural.pieces import Kind, Piece
from headwater.analysis.routines import gaps
from headwater.model.lineage.reports import Flow
from headwater.model.lineage.routines import Returns, Signature

Step = tuple[Piece, do.Outcome]


def is_opaque(step: Step) -> bool:
    """Whether a step may do anything with the routine's variables, rather than have a fault in what it writes."""
    piece, outcome = step
    missed = (ref.place.kind for left in outcome.unaccounted for ref in left.refs)
    troubled = bool(outcome.faults or outcome.unaccounted)
    unbound = piece.kind in (Kind.SKIPPED, Kind.HEADER) and troubled
    return outcome.failed or outcome.dynamic or unbound or PlaceKind.VARIABLE in missed


def doubted_effects(routine: str, outcome: do.Outcome) -> list[do.Effect]:
    """Return the effects of a step, with a gap in what it writes if it has a fault."""
    if not (outcome.faults or outcome.unaccounted):
        return list(outcome.effects)
    lost = gaps.coming_out(routine, _may_read([outcome]))
    return [
        replace(effect, columns=_with(effect.columns, lost), rows=effect.rows | lost)
        if isinstance(effect, do.Write)
        else effect
        for effect in outcome.effects
    ]


def _with(columns: Sequence[Value], refs: Refs) -> tuple[Value, ...]:
    return tuple(replace(column, refs=column.refs | refs) for column in columns)


def _spots(outcomes: Sequence[do.Outcome]) -> list[do.Unaccounted]:
    dynamic = any(outcome.dynamic for outcome in outcomes)
    quoted = (outcome.quoted for outcome in outcomes if outcome.quoted and dynamic)
    return [*(left for outcome in outcomes for left in outcome.unaccounted), *quoted]


def _faulty_writes(outcomes: Sequence[do.Outcome]) -> list[do.Write]:
    return [e for outcome in outcomes if outcome.faults for e in outcome.effects if isinstance(e, do.Write)]


def _may_read(outcomes: Sequence[do.Outcome]) -> set[str]:
    spots = _spots(outcomes)
    reads = (*(left.refs for left in spots), *(write.rows for write in _faulty_writes(outcomes)))
    known = {ref.place.name for refs in reads for ref in refs if ref.place.kind is PlaceKind.DATASET}
    return known.union(*(left.names for left in spots))


def _may_write(outcomes: Sequence[do.Outcome]) -> set[str]:
    targets = (write.place for write in _faulty_writes(outcomes))
    known = {place.name for place in targets if place and place.kind is PlaceKind.DATASET}
    return known.union(*(left.written for left in _spots(outcomes)))


def with_gaps(
    routine: str,
    signature: Signature,
    outcomes: Sequence[do.Outcome],
    results: tuple[Relation, Relation],
    writes: dict[Place, Relation],
) -> tuple[Relation, Relation]:
    """Allow for opaque steps: any input may reach any output, and go elsewhere too.

    Returns the `results`, which are the returned value and the result set, and adds to `writes`.
    """
    inputs = frozenset(
        Ref(Place(PlaceKind.VARIABLE, parameter.name), ALL, Flow.UNSPECIFIED)
        for parameter in signature.parameters
        if parameter.is_input
    )
    lost = inputs | gaps.coming_out(routine, _may_read(outcomes))

    def unsure(result: Relation, first: str | None = "") -> Relation:
        return Relation(
            _with(result.columns or (Value(first),), lost), result.rows | gaps.coming_out(routine)
        )

    outputs = [Place(PlaceKind.VARIABLE, p.name) for p in signature.parameters if p.is_output]
    outputs += (place for place in writes if place.kind in (PlaceKind.TEMPORARY, PlaceKind.VARIABLE))
    writes |= {place: unsure(writes.get(place, Relation())) for place in outputs}
    if inputs:
        escape = gaps.going_in(routine, inputs, _may_write(outcomes))
        writes[Place(PlaceKind.UNTRACED, routine)] = Relation(escape.columns)
    returned, selected = results
    if signature.returns is not Returns.NOTHING:
        returned = unsure(returned, "" if signature.returns is Returns.VALUE else None)
    return returned, selected if signature.is_function else unsure(selected, None)
