"""Columns that count rows and read no value, such as `count(*)`.

A counted table travels in a value's refs as a ref with no column and a flow of values.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from sqlglot import exp

from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Offsets, Place, PlaceKind, Ref, Refs, Value
from headwater.model.lineage.reports import ROW_FLOWS, Flow

COUNTING = (exp.Count, exp.Sum, exp.RowNumber)
_VALUES = (exp.Identifier, exp.Columns, exp.Parameter, exp.PositionalColumn, exp.AggFunc)
_TABLES = (PlaceKind.DATASET, PlaceKind.TEMPORARY, PlaceKind.LOCATION)


def counted_tables(node: exp.Expr, scope: Scope) -> Refs:
    """Return the tables whose rows one of the `COUNTING` functions counts, if it names no column."""
    call = node.parent if isinstance(node, exp.RowNumber) and node.parent else node
    if any(part.find(*_VALUES) for part in call.iter_expressions() if part is not node):
        return frozenset()
    scope.counts_rows = True
    tables = (ref.place for ref in scope.rows if ref.column is None and ref.place.kind in _TABLES)
    return frozenset(Ref(place, None, Flow.AGGREGATION) for place in tables)


def with_deciding_columns(columns: list[Value], rows: Collection[Ref], at: Offsets) -> list[Value]:
    """Add to each column that counts these rows the reads that decide them.

    Its counted tables get a position, by which an outer query knows that the rows are not its own.
    """
    deciding = frozenset(ref for ref in rows if ref.column is not None and ref.flow is not Flow.SORT)

    def decided(column: Value) -> Value:
        fresh = {ref for ref in column.refs if is_count(ref) and ref.at is None}
        placed = {ref._replace(at=at) for ref in fresh}
        return replace(column, refs=column.refs - fresh | placed | deciding) if fresh else column

    return list(map(decided, columns))


def is_count(ref: Ref) -> bool:
    return ref.column is None and ref.flow not in ROW_FLOWS


def counted_places(refs: Iterable[Ref]) -> set[Place]:
    return {ref.place for ref in refs if ref.column is None and is_count(ref) and ref.place.kind in _TABLES}
