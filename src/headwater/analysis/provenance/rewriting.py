"""The part of a dataset's SQL that some of its columns depend on, ready to be written for an engine."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import exp

from headwater.analysis.provenance.building.datasets import Datasets
from headwater.analysis.provenance.building.scopes import Output
from headwater.analysis.provenance.relations import Aggregate, Layer, Relation, Select, SetOperation, Windows
from headwater.analysis.provenance.tracing.usage import Usage
from headwater.analysis.pure_sqlglot import require_pure_sqlglot
from headwater.model.provenance.graphs import MarkedCellsError, Need, TableGraph, UntraceableError

_log = logging.getLogger("headwater")


@contextmanager
def rewriting() -> Iterator[None]:
    """Let SQL that nobody foresaw give "cannot tell", and not fail the whole request."""
    try:
        yield
    except (UntraceableError, MemoryError):
        raise
    except RecursionError:
        raise UntraceableError("is nested too deeply", 0) from None
    except Exception:
        _log.exception("Unexpected error while rewriting SQL to trace its rows")
        raise UntraceableError("could not be rewritten. The server's log has more", 0) from None


@dataclass(frozen=True)
class Selection:
    """The columns of the dataset that a question reads."""

    need: Need
    identifying: tuple[str, ...]
    """Those by which its rows are sought in the SQL's result."""
    is_key: bool
    """Whether those tell its rows apart. If not, they are all the columns that can be replayed."""
    numbered: frozenset[str] = frozenset()
    """The needed columns that `row_number` or `ntile` makes."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys((*self.identifying, *sorted(self.need.columns))))


class Definition:
    """The SQL of a graph's first dataset, with those that it looks through."""

    def __init__(self, graph: TableGraph, *, may_read_clock: bool = False) -> None:
        self._may_read_clock = may_read_clock
        require_pure_sqlglot()
        self.graph, self.datasets = graph, Datasets(graph)
        self.result = self.datasets.defined(0)
        self.root = self.result.relation

    def output(self, column: str) -> Output:
        """Return the output that fills one of the dataset's columns."""
        alike = [output for output in self.result.outputs if output.label.casefold() == column.casefold()]
        if not alike:
            raise UntraceableError(f"does not fill the column {column}", 0)
        return next((output for output in alike if output.label == column), alike[0])

    def usage(self, columns: Iterable[str]) -> Usage:
        """Return what some of the dataset's columns depend on. Raises UntraceableError unless all of it may be run."""
        usage = Usage(self.root, [self.output(column).column for column in columns])
        usage.check(self._may_read_clock)
        for place, result in self.datasets.built.items():
            marked = {name.casefold() for name in self.graph[place].marked}
            used = usage.columns.get(result.relation, ())
            if any(output.column in used and output.label.casefold() in marked for output in result.outputs):
                raise MarkedCellsError("reads cells that need a clearance", place)
        return usage

    def narrowed(self, need: Need) -> tuple[Need, UntraceableError | None]:
        """Leave out the columns that cannot be traced, such as the time of loading, and return the first's fault."""
        faults = {name: fault for name in sorted(need.columns) if (fault := self._fault(name))}
        fault = next(iter(faults.values()), None)
        if fault and len(faults) == len(need.columns):
            raise fault
        return Need(need.flowing.difference(faults), need.deciding.difference(faults), need.counted), fault

    def _fault(self, column: str) -> UntraceableError | None:
        try:
            self.usage([column])
        except UntraceableError as error:
            return error
        return None

    def selection(self, need: Need) -> Selection:
        """Choose how to seek the dataset's rows: by its key, by what its SQL groups by, or by all columns."""
        self.usage(need.columns)
        table = self.graph[0]
        numbered = frozenset(
            name for name in need.columns if _is_numbered(self.root, self.output(name).column)
        )
        if table.key and all(map(self.identifies, table.key)):
            return Selection(need, table.key, True, numbered)
        usable = [column.name for column in table.columns if self.identifies(column.name)]
        by_output = {self.output(name).column: name for name in usable}
        unique = _unique_columns(self.root)
        if unique is not None and by_output.keys() >= unique and 0 not in self.datasets.appended:
            return Selection(
                need, tuple(name for column, name in by_output.items() if column in unique), True, numbered
            )
        return Selection(need, tuple(usable), False, numbered)

    def root_need(self, need: Need, key: Collection[str]) -> Need:
        """Put a need in terms of the root relation. What makes a row's key decides it too."""
        parts = (need.flowing, {*need.deciding, *key})
        flowing, deciding = (frozenset(self.output(name).column for name in part) for part in parts)
        return Need(flowing, deciding, need.counted)

    def identifies(self, column: str) -> bool:
        """Whether a row can be sought by a column. A row's number is another each time, if rows tie in its order."""
        return not self._fault(column) and not _is_numbered(self.root, self.output(column).column)


@lru_cache(10_000)
def _is_numbered(relation: Relation, column: str) -> bool:
    """Whether a column is made from `row_number` or `ntile`."""
    if isinstance(relation, Select):
        sources, named = relation.sources(), relation.outputs[column].find_all(exp.Column)
        return any(_is_numbered(sources[own.table].relation, own.name) for own in named if own.table)
    if isinstance(relation, SetOperation):
        return any(_is_numbered(arm.relation, arm.columns[column]) for arm in relation.arms)
    if isinstance(relation, Aggregate | Windows) and column in relation.calls:
        return isinstance(relation.calls[column].this, exp.RowNumber | exp.Ntile)
    return isinstance(relation, Layer) and _is_numbered(relation.below, column)


def _unique_columns(relation: Relation) -> set[str] | None:
    """Return columns in which no two rows of a relation agree, if its last GROUP BY shows any."""
    if isinstance(relation, Aggregate):
        return None if relation.grouping else set(relation.keys)
    if isinstance(relation, Layer):
        return _unique_columns(relation.below)
    if not isinstance(relation, Select) or relation.generated or relation.multiplying():
        return None
    sources = list(relation.sources().values())
    below = _unique_columns(sources[0].relation) if len(sources) == 1 else None
    copies = {value.name: name for name, value in relation.outputs.items() if isinstance(value, exp.Column)}
    return {copies[name] for name in below} if below is not None and copies.keys() >= below else None
