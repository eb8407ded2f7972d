"""What binding computes: for each column of a relation, the stored columns that reach it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.binding.computed.formulas import Formula, Formulas, merged
from headwater.model.lineage.expressions import bounded
from headwater.model.lineage.reports import CONDITION_FLOWS, ROW_FLOWS, Flow

Offsets = tuple[int, int]
"""Where something stands in a script: its first character, and the one after its last."""

# ANY and ALL are for tables whose schema is unknown. No real name holds a NUL.
ANY = "\0any"
"""A stand-in for whichever column is asked for by name: `a` in `SELECT a FROM (SELECT * FROM t)`."""
ALL = "\0all"
"""A stand-in for every column, or for one that only its position identifies."""


class PlaceKind(StrEnum):
    DATASET = "dataset"
    TEMPORARY = "temporary table"
    VARIABLE = "variable"
    ROUTINE = "routine"
    LOCATION = "location"
    TYPE = "type"
    UNTRACED = "untraced"
    """The inside of a routine that values cannot be followed through."""


class Place(NamedTuple):
    """Something that SQL reads or writes. A location has a namespace of its own, and a variable may have a package."""

    kind: PlaceKind
    name: str
    namespace: str = ""


class Ref(NamedTuple):
    """One way in which a column is read. With no column, it says only that the place is an input."""

    place: Place
    column: str | None
    flow: Flow
    at: Offsets | None = None
    condition: str = ""
    """For a FILTER or JOIN, the SQL of the condition that reads it, if that is known."""


Refs = frozenset[Ref]


@dataclass(frozen=True, slots=True)
class Value:
    """A column of a relation or, with no name, a gap: a run of columns that are not known.

    The filters of a scalar subquery travel in `refs` too, so they count only if the column is used.
    """

    name: str | None
    refs: Refs = frozenset()
    data_type: str | None = None
    fields: tuple["Value", ...] | None = None
    """The members of a struct, or of an array's structs."""
    function: str | None = None
    expression: str | None = None
    lacks: frozenset[str] = frozenset()
    """Case-folded names that a gap is known not to hold."""
    formulas: Formulas = field(default=(), compare=False)
    """How it is computed in each branch, with the columns of CTEs and subqueries written out."""
    row: int = field(default=0, compare=False)
    """A hash of the items of FROM that it came through. It tells apart two readings of one CTE."""
    item: str = field(default="", compare=False)
    """The name of the last of those items."""
    copied_constants: tuple[str, ...] = field(default=(), compare=False)
    """The constants of the temporary tables' columns that it copies. They are only known once it is traced."""

    def named(self, name: str | None) -> "Value":
        """Return a copy under another name."""
        return Value(
            name,
            self.refs,
            self.data_type,
            self.fields,
            self.function,
            self.expression,
            formulas=self.formulas,
            row=self.row,
            item=self.item,
        )

    def computed_by(self, formulas: Formulas, row: int | None = None, item: str | None = None) -> "Value":
        """Return a copy with other formulas and, if given, another `row` and `item`."""
        return Value(
            self.name,
            self.refs,
            self.data_type,
            self.fields,
            self.function,
            self.expression,
            self.lacks,
            formulas,
            self.row if row is None else row,
            self.item if item is None else item,
        )

    def pick(self, name: str) -> "Value":
        """Return the column of this name from within a gap."""
        refs = frozenset(r._replace(column=name) if r.column == ANY else r for r in self.refs)
        return Value(name, refs, row=self.row, item=self.item)

    def seen_at(self, at: Offsets | None) -> "Value":
        """Note where the text names the stored columns, unless an inner query already has."""
        refs = frozenset(
            Ref(r.place, r.column, r.flow, at, r.condition) if r.at is None else r for r in self.refs
        )
        return Value(
            self.name,
            refs,
            self.data_type,
            self.fields,
            self.function,
            self.expression,
            formulas=self.formulas,
            row=self.row,
            item=self.item,
        )


class NamedColumn(NamedTuple):
    """A column where the text names it."""

    at: Offsets
    node: exp.Column
    value: Value
    formulas: Formulas
    """What the name stands for. Empty if that says no more than the name."""


@dataclass(frozen=True, slots=True)
class Relation:
    """The columns of a table or a query's result and, in `rows`, the reads that decide which rows it has."""

    columns: tuple[Value, ...] = ()
    rows: Refs = frozenset()
    place: Place | None = None
    """The stored table, if the relation is the whole of one."""
    tables: tuple[tuple[tuple[str, ...], "Relation"], ...] = ()
    """The tables of its FROM clause that the next step of a pipe can still name."""

    @property
    def has_gap(self) -> bool:
        return any(column.name is None for column in self.columns)


_STRENGTH = [
    Flow.IDENTITY,
    Flow.TRANSFORMATION,
    Flow.AGGREGATION,
    Flow.UNSPECIFIED,
    Flow.WINDOW,
    Flow.CONDITIONAL,
]


def _compose(outer: Flow, inner: Flow) -> Flow:
    if inner in ROW_FLOWS:
        return inner
    return outer if outer in ROW_FLOWS else max(outer, inner, key=_STRENGTH.index)


COMPOSED = {outer: {inner: _compose(outer, inner) for inner in Flow} for outer in Flow}
"""`COMPOSED[outer][inner]` is the flow of a column that passes through `inner` and then `outer`."""


def through(flow: Flow, refs: Iterable[Ref]) -> Refs:
    """Return the reads as they are after passing through one more step, of the given flow."""
    composed = COMPOSED[flow]
    return frozenset(
        Ref(r.place, ALL if r.column == ANY else r.column, composed[r.flow], r.at, r.condition) for r in refs
    )


def tested_by(condition: str, refs: Iterable[Ref]) -> Refs:
    """Give a condition to the reads of columns that filter or join, unless they have one from an earlier query."""
    return frozenset(
        Ref(r.place, r.column, r.flow, r.at, condition)
        if r.column and not r.condition and r.flow in CONDITION_FLOWS
        else r
        for r in refs
    )


def passed(flow: Flow, refs: Iterable[Ref]) -> Refs:
    """As `through`, for a step that keeps the columns of a gap apart, so that one can still be picked by name."""
    return frozenset(ref._replace(flow=COMPOSED[flow][ref.flow]) for ref in refs)


def all_of(values: Iterable[Value], flow: Flow) -> Refs:
    """Return the reads of all the values, passed through `flow`."""
    return through(flow, (ref for value in values for ref in value.refs))


def reading(place: Place) -> Refs:
    """Return a read that makes the place an input without naming a column."""
    return frozenset({Ref(place, None, Flow.FILTER)})


def either(first: Value, second: Value) -> Value:
    """Merge two columns into one that takes its value from one or the other, as in a UNION."""
    fields = None
    if first.fields and second.fields and len(first.fields) == len(second.fields):
        fields = tuple(map(either, first.fields, second.fields))
    described = first if first.expression or not second.expression else second
    agreed = not first.expression or not second.expression or first.function == second.function
    return replace(
        first,
        refs=first.refs | second.refs,
        fields=fields,
        function=described.function if agreed else None,
        expression=described.expression,
        formulas=merged((*formulas_of(first), *formulas_of(second))),
        row=hash((first.row, second.row)),
        copied_constants=bounded((*first.copied_constants, *second.copied_constants)),
    )


def formulas_of(value: Value) -> Formulas:
    """Return a value's formulas. A stored column that no text has named yet has its name as its formula."""
    if value.formulas or len(value.refs) != 1:
        return value.formulas
    [ref] = value.refs
    stored = ref.flow is Flow.IDENTITY and ref.column not in (None, ANY, ALL)
    return (Formula(ref.column or "", True),) if stored else ()


def matching(name: str, values: Iterable[Value]) -> list[Value]:
    """The columns with exactly this name, else those that differ from it only in case."""
    folded = name.casefold()
    near = [value for value in values if value.name is not None and value.name.casefold() == folded]
    return [value for value in near if value.name == name] or near
