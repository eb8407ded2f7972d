"""Applies the summary of a routine to the arguments of one call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from headwater.analysis import effects as do
from headwater.analysis.binding.binder import Binder
from headwater.analysis.binding.names import Callee
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import (
    ALL,
    ANY,
    Offsets,
    Place,
    PlaceKind,
    Ref,
    Refs,
    Relation,
    Value,
    all_of,
    either,
    reading,
    through,
)
from headwater.analysis.routines import gaps
from headwater.analysis.routines.arguments import Argument, Matched, choose_overloads
from headwater.analysis.routines.outputs import place_of, ref_of, relation_from
from headwater.model.lineage.reports import Flow
from headwater.model.lineage.routines import Holder, Read, Returns, RoutineSummary


@dataclass(frozen=True, slots=True)
class Results:
    """What a call gives back, in the caller's terms."""

    returned: Relation
    selected: Relation
    returns: Returns


def find_callee(name: do.Parts, late: bool, binder: Binder) -> Callee:
    """Bind the name in a call.

    MySQL has no default schema, so a routine that was defined under a bare name is in whichever database calls name.
    """
    callee = binder.ask(binder.names.callee, name, late)
    if callee.is_ambiguous and len(name) == 2 and binder.rules.among("mysql"):
        bare = binder.ask(binder.names.callee, name[1:], late)
        return bare if bare.exists and "." not in bare.place.name else callee
    return callee


def apply_call(callee: Callee, arguments: Sequence[Argument], scope: Scope, at: Offsets) -> Results:
    """Add what a call of a known routine writes to the binder's effects, and return its results."""
    scope.binder.followed.add(callee.place)
    chosen = choose_overloads(callee.overloads or (), arguments)
    if not chosen and scope.binder.rules.among("oracle"):
        # Defaults may stand in a package's specification alone.
        chosen = choose_overloads(callee.overloads or (), arguments, any_default=True)
    results = [_apply(summary, matched, scope, at) for summary, matched in chosen]
    results = results or [_unfollowed(callee, arguments, scope.binder)]
    called = Relation((), frozenset() if callee.is_ambiguous else reading(callee.place))
    return Results(
        one_of([*(result.returned for result in results), called]),
        one_of([*(result.selected for result in results), called]),
        results[0].returns,
    )


def for_rows(effect: do.Effect, rows: Refs) -> do.Effect:
    """Return an effect of a query. If a function in it writes, the reads that decide the query's rows bear on that."""
    if isinstance(effect, do.Write) and effect.via is do.Via.BODY:
        return replace(effect, rows=effect.rows | rows)
    return effect


def one_of(relations: Iterable[Relation]) -> Relation:
    """Merge relations by the position of their columns, as the results of two RETURNs are."""
    columns: list[Value] = []
    rows: set[Ref] = set()
    for relation in relations:
        rows |= relation.rows
        gap = next((column for column in relation.columns if column.name is None), None)
        lined_up = [c.name is None for c in columns] == [c.name is None for c in relation.columns]
        if columns and relation.columns and not lined_up and (gap or any(c.name is None for c in columns)):
            unsure = Value(None, all_of(relation.columns, Flow.UNSPECIFIED))
            columns = [either(column, unsure) for column in columns]
        else:
            both = list(map(either, columns, relation.columns))
            columns = [*both, *columns[len(both) :], *relation.columns[len(both) :]]
    return Relation(tuple(columns), frozenset(rows))


def _unfollowed(callee: Callee, arguments: Sequence[Argument], binder: Binder) -> Results:
    """Leave gaps for a routine that has no summary which fits the call."""
    name = callee.place.name
    refs = all_of((argument.value for argument in arguments), Flow.TRANSFORMATION)
    lost = gaps.coming_out(name)
    if refs:
        binder.effects.append(gaps.going_in(name, refs))
    result = Relation((Value(None, refs | lost),), lost)
    return Results(result, result, Returns.UNKNOWN)


def _apply(summary: RoutineSummary, matched: Matched, scope: Scope, at: Offsets) -> Results:
    binder, signature = scope.binder, summary.signature
    if summary.is_foreign:
        refs = all_of((argument.value for argument in matched.values()), Flow.TRANSFORMATION)
        names: Sequence[str | None] = signature.columns or [None if signature.many_rows else ""]
        rows = through(Flow.JOIN, refs) if signature.many_rows else frozenset()
        return Results(
            Relation(tuple(Value(name, refs) for name in names), rows), Relation(), signature.returns
        )
    parameters = {parameter.name for parameter in signature.parameters}
    restate = partial(_restated, parameters, matched, scope, at)
    for holder, output in summary.writes:
        written = relation_from(output, restate)
        if not _is_parameter(holder, parameters):
            if written.rows or any(column.refs for column in written.columns):
                binder.effects.append(
                    do.Write(place_of(holder), written.columns, written.rows, via=do.Via.BODY)
                )
        elif (argument := matched.get(holder.name)) and argument.variable:
            called = reading(Place(PlaceKind.ROUTINE, summary.name))
            binder.outputs.append((argument.variable, Relation(written.columns, written.rows | called)))
    returned, selected = relation_from(summary.returned, restate), relation_from(summary.selected, restate)
    return Results(returned, selected, signature.returns)


def _is_parameter(holder: Holder, parameters: set[str]) -> bool:
    local = holder.kind in (PlaceKind.VARIABLE, PlaceKind.TEMPORARY) and not holder.namespace
    return local and holder.name in parameters


def _restated(parameters: set[str], matched: Matched, scope: Scope, at: Offsets, read: Read) -> Refs:
    """Return what a read within the routine comes to at this call."""
    if not _is_parameter(read.holder, parameters):
        return frozenset({ref_of(read, at)})
    argument = matched.get(read.holder.name)
    if argument is None:
        return frozenset()
    if read.column is None:
        return argument.rows
    value = argument.value if read.column in (ANY, ALL) else scope.member(argument.value, read.column)
    return through(read.flow, value.refs)
