"""Sums up what the body of a routine does with values, so that each of its calls can be traced on its own."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from headwater.analysis import effects as do
from headwater.analysis.binding.values import (
    ANY,
    Place,
    PlaceKind,
    Ref,
    Relation,
    Value,
    all_of,
    either,
    matching,
    reading,
    through,
)
from headwater.analysis.dialects import Rules
from headwater.analysis.routines.applying import one_of
from headwater.analysis.routines.doubts import Step, doubted_effects, is_opaque, with_gaps
from headwater.analysis.routines.outputs import holder_of, output_of
from headwater.analysis.scripts.contents import Content
from headwater.analysis.scripts.history import Entry, History
from headwater.analysis.scripts.splitting import Kind, Piece
from headwater.analysis.scripts.tracing import Traced, Tracer
from headwater.model.lineage.reports import ROW_FLOWS, Flow, Problem
from headwater.model.lineage.routines import Returns, RoutineSummary, Signature

_LOCAL = (PlaceKind.VARIABLE, PlaceKind.TEMPORARY)
_ASKS_FOR_ROWS = re.compile(r"(?i)\b(not)?found\b|\brow_?count\b")
_USES_SQL = re.compile(
    r"(?i)\b(select\b.*\bfrom|insert\s+into|update\b.*\bset|plpy\.\w+|spi_\w+|plv8\.execute)\b", re.S
)


def summarize(
    name: str, signature: Signature, steps: Sequence[Step], origin: str, rules: Rules
) -> RoutineSummary:
    """Return the summary of a routine. `steps` are the pieces of its header and body, with their outcomes."""
    if _is_foreign(signature, steps, rules):
        return RoutineSummary(name, origin, signature, is_foreign=True)
    body = _Body(name, signature, steps)
    returned, selected = body.result(), one_of(body.selected if not signature.is_function else ())
    writes = body.writes()
    if any(map(is_opaque, steps)) or not _has_sql(signature, steps):
        outcomes = [outcome for _, outcome in steps]
        returned, selected = with_gaps(name, signature, outcomes, (returned, selected), writes)
    listed = tuple((holder_of(place), output_of(written)) for place, written in sorted(writes.items()))
    return RoutineSummary(name, origin, signature, output_of(returned), output_of(selected), listed)


def _has_sql(signature: Signature, steps: Sequence[Step]) -> bool:
    """Whether the body is in SQL. A procedure's may be empty."""
    kinds = {piece.kind for piece, _ in steps}
    is_empty = not (signature.is_function or kinds & {Kind.OPAQUE, Kind.SKIPPED})
    return is_empty or bool(kinds & {Kind.STATEMENT, Kind.CONDITION, Kind.ASSIGNMENT})


def _is_foreign(signature: Signature, steps: Sequence[Step], rules: Rules) -> bool:
    """Whether the routine is a function in another language that has no access to tables."""
    if not signature.is_function or _has_sql(signature, steps):
        return False
    text = " ".join(piece.text for piece, _ in steps if piece.kind is Kind.SKIPPED)
    return not (rules.among("postgres", "oracle") and _USES_SQL.search(text[:20_000]))


def _from_caller(place: Place) -> Content:
    """Return what a parameter, or a temporary table or variable from outside, holds as a body starts."""
    whole = Value(None, frozenset({Ref(place, ANY, Flow.IDENTITY)}))
    return Content({None: whole}, reading(place) if place.kind is PlaceKind.TEMPORARY else frozenset())


def _deciding(steps: Sequence[Step]) -> set[int]:
    """Return the ids of the pieces whose rows decide what the routine does, although no condition names them.

    These are the queries of loops, and all statements if the routine asks whether one found rows.
    """
    pieces = [piece for piece, _ in steps if piece.kind is not Kind.SKIPPED]
    if any(_ASKS_FOR_ROWS.search(piece.text) for piece in pieces):
        return set(map(id, pieces))
    return {id(one) for one, after in pairwise(pieces) if len(after.block.loops) > len(one.block.loops)}


class _Body:
    """The writes of one body, traced back to stored columns and to what its caller provides."""

    def __init__(self, name: str, signature: Signature, steps: Sequence[Step]) -> None:
        self._signature, self._history = signature, History()
        self._pieces: dict[int, Piece] = {}
        for piece, outcome in steps:
            known = len(self._history.entries)
            self._history.record(doubted_effects(name, outcome), piece.at, None, (), outcome)
            self._pieces |= {id(entry): piece for entry in self._history.entries[known:]}
        self._branches = signature.many_rows or any(piece.kind is Kind.CONDITION for piece, _ in steps)
        self._is_plain = not any(piece.returns or piece.into for piece, _ in steps)
        self._records = {
            name.partition(".")[0].casefold() for piece, _ in steps for name in piece.into if "." in name
        }
        self._deciding = _deciding(steps)
        self._tracer = Tracer(self._history, lambda message, at: Problem(message), _from_caller)
        self._returned: list[Relation] = []
        self.selected: list[Relation] = []
        self._tested: set[Ref] = set()
        self._written: dict[Place, list[Traced]] = {}
        for entry in self._tracer.entries():
            if isinstance(entry.write, do.Write):
                self._add(entry, entry.write, self._tracer.write(entry, entry.write, Content()))
            elif isinstance(entry.write, do.Empty):
                self._tracer.empty(entry)

    def _add(self, entry: Entry, write: do.Write, traced: Traced) -> None:
        piece, relation = self._pieces[id(entry)], Relation(tuple(traced.columns), traced.rows)
        if id(piece) in self._deciding:
            self._tested |= {ref for ref in traced.rows if ref.flow in ROW_FLOWS}
        if write.place:
            if not traced.passing:
                self._written.setdefault(write.place, []).append(traced)
        elif write.via is do.Via.ARGUMENTS or not write.columns:
            return
        elif piece.returns:
            self._returned.append(relation)
        elif piece.kind is Kind.CONDITION:
            self._tested |= traced.rows | all_of(traced.columns, Flow.CONDITIONAL)
        else:
            self.selected.append(relation)

    def result(self) -> Relation:
        signature = self._signature
        if signature.returns is Returns.NOTHING:
            return Relation()
        results = list(self._returned)
        variables = [self._variable(column) for column in signature.columns]
        if any(variable.columns for variable in variables) and (signature.many_rows or not results):
            values = (all_of(variable.columns, Flow.IDENTITY) | variable.rows for variable in variables)
            rows = frozenset(ref for variable in variables for ref in variable.rows if signature.many_rows)
            results.append(Relation(tuple(Value("", refs) for refs in values), rows))
        if signature.is_function and self._is_plain:
            # A function in plain SQL returns what its last query gives.
            results = self.selected[-1:]
        if signature.returns is Returns.DECLARED:
            results = [_declared(result, signature.columns) for result in (Relation(), *results)]
        return self._decided(one_of(results), signature.many_rows)

    def _decided(self, result: Relation, many_rows: bool) -> Relation:
        """Add the routine's conditions to something that it gives out."""
        if many_rows:
            return Relation(result.columns, result.rows | through(Flow.FILTER, self._tested))
        columns = result.columns or (Value(""),)
        return Relation(tuple(replace(c, refs=c.refs | self._tested) for c in columns), result.rows)

    def _variable(self, name: str) -> Relation:
        """Return what a variable may hold when the routine ends."""
        lives = [
            life for life in self._history.lives if life.place == Place(PlaceKind.VARIABLE, name.casefold())
        ]
        # An earlier value counts only if the routine can end, or return a row, before the next is assigned.
        contents = [self._tracer.content(life) for life in (lives if self._branches else lives[-1:])]
        held = _by_name(Relation(tuple(content.columns.values()), content.rows) for content in contents)
        if name.casefold() in self._records or any(life.columns for life in lives) or not held.columns:
            return held
        return Relation((Value("", all_of(held.columns, Flow.IDENTITY)),), held.rows)

    def writes(self) -> dict[Place, Relation]:
        """Return what the routine writes that its own derivations do not show."""
        found = {}
        for place, writes in self._written.items():
            written = _by_name(Relation(tuple(traced.columns), traced.rows) for traced in writes)
            if open_part := _only(written, lambda ref: ref.place.kind in _LOCAL):
                lost = (
                    ref for ref in written.rows if ref.place.kind is PlaceKind.UNTRACED and not ref.column
                )
                found[place] = replace(open_part, rows=open_part.rows.union(lost))
        names = {parameter.name for parameter in self._signature.parameters}
        for place, life in self._history.current.items():
            if place.kind in _LOCAL and (place.namespace or not (life.created or place.name in names)):
                held = self._tracer.content(life)
                written = Relation(tuple(held.columns.values()), held.rows)
                if added := _only(written, lambda ref, own=place: ref.place != own):  # type: ignore[misc]
                    found[place] = added
        for parameter in self._signature.parameters:
            place = Place(PlaceKind.VARIABLE, parameter.name)
            if parameter.is_output and (held_last := self._variable(parameter.name)).columns:
                found[place] = self._decided(_as_output(held_last, place, parameter.is_input), False)
        return found


def _as_output(held: Relation, parameter: Place, is_input: bool) -> Relation:
    """Return what an OUT parameter gives back: one value, or the fields of a record."""
    columns = (
        Value(column.name or "", frozenset(ref for ref in column.refs if is_input or ref.place != parameter))
        for column in held.columns
    )
    return Relation(tuple(column for column in columns if column.refs or column.name), held.rows)


def _only(relation: Relation, keep: Callable[[Ref], bool]) -> Relation | None:
    """Return a relation with only some of its reads, or None if none is left."""
    columns = [replace(column, refs=frozenset(filter(keep, column.refs))) for column in relation.columns]
    kept = Relation(
        tuple(column for column in columns if column.refs), frozenset(filter(keep, relation.rows))
    )
    return kept if kept.columns or kept.rows else None


def _by_name(relations: Iterable[Relation]) -> Relation:
    columns: dict[str | None, Value] = {}
    rows: set[Ref] = set()
    for relation in relations:
        rows |= relation.rows
        for column in relation.columns:
            columns[column.name] = either(columns[column.name], column) if column.name in columns else column
    return Relation(tuple(columns.values()), frozenset(rows))


def _declared(result: Relation, names: Sequence[str]) -> Relation:
    """Give a result the columns that the header declares. They go by position, as far as that is known."""
    columns = result.columns
    if len(columns) == len(names) and not result.has_gap:
        return Relation(tuple(map(Value.named, columns, names)), result.rows)
    if all(column.name and matching(column.name, map(Value, names)) for column in columns):
        named = (Value(name, all_of(matching(name, columns), Flow.IDENTITY)) for name in names)
        return Relation(tuple(named), result.rows)
    return Relation(tuple(Value(name, all_of(columns, Flow.UNSPECIFIED)) for name in names), result.rows)
