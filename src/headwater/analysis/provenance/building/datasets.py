"""Building the relations of a graph's datasets: a scan for an input, and the SQL of one that is looked through."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from sqlglot import exp
from sqlglot.errors import SqlglotError

from headwater.analysis.dialects import Rules, rules_for
from headwater.analysis.provenance.building.context import Context
from headwater.analysis.provenance.building.queries import build_query, name_after, union_all, with_ctes
from headwater.analysis.provenance.building.scopes import Output, Result
from headwater.analysis.provenance.building.statements import Write, parse_writes
from headwater.analysis.provenance.relations import Namer, Scan
from headwater.model.catalog.names import may_be_same
from headwater.model.provenance.graphs import GraphTable, TableGraph, UntraceableError, WriterSql

_ARROW_TYPES = {
    r"dictionary<values=(.*), indices=.*": r"\1",
    r"timestamp\[\w+\]|date64\[ms\]": "timestamp",
    r"timestamp\[\w+, tz=.*\]": "timestamptz",
    r"date32\[day\]": "date",
    r"time(32|64)\[\w+\]": "time",
    r"duration\[\w+\]|month_day_nano_interval": "interval",
    r"decimal\d+(\(.*\))": r"decimal\1",
    r"u?int(16|32)": "integer",
    r"uint(8|64)": "bigint",
    r"halffloat": "double",
    r"(large_)?string(_view)?": "text",
    r"(large_|fixed_size_)?list<\w+: (large_)?string>.*": "text[]",
    r"(large_|fixed_size_)?list<\w+: u?int\d+>.*": "bigint[]",
    r"(large_|fixed_size_)?list<\w+: (float|double)>.*": "double[]",
    r"((large_|fixed_size_)?list|map|struct)<\w*[:,] .*": "json",
}


def parse_type(text: str | None, rules: Rules) -> exp.DataType | None:
    """Read a column's type, which may come from a source of another dialect, or from a Parquet file."""
    for arrow, name in _ARROW_TYPES.items():
        if found := re.fullmatch(arrow, text or ""):
            text = found.expand(name)
    for dialect in (rules.dialect, "postgres", "duckdb", "snowflake", "bigquery") if text else ():
        try:
            return exp.DataType.build(text or "", dialect=dialect)
        except (SqlglotError, ValueError):
            continue
    return None


@dataclass
class Datasets:
    graph: TableGraph
    built: dict[int, Result] = field(default_factory=dict)
    rules: dict[int, Rules] = field(default_factory=dict)
    """The dialect that each dataset's SQL was read in."""
    appended: set[int] = field(default_factory=set)
    """The datasets that their SQL adds to, so that they may hold rows of earlier runs."""
    spellings: dict[str, exp.Identifier] = field(default_factory=dict)
    """How the SQL writes each column's name, by that name case-folded."""
    _building: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        tables = (name.rpartition(".")[2] for table in self.graph for name in table.names)
        self.namer = Namer([*tables, *(column.name for table in self.graph for column in table.columns)])

    def defined(self, place: int) -> Result:
        """Build a dataset from its SQL."""
        if place in self._building:
            raise UntraceableError("reads its own earlier rows", place)
        if place not in self.built:
            self._building.add(place)
            try:
                self.built[place] = self._define(place)
            except UntraceableError as error:
                raise UntraceableError(error.reason, place if error.table is None else error.table) from None
            finally:
                self._building.discard(place)
        return self.built[place]

    def _define(self, place: int) -> Result:
        """Add up a dataset's writers. Of those that each claim to make all of it, the first counts."""
        table = self.graph[place]
        parts: list[tuple[Result, Context, bool]] = []
        for writer in table.writers:
            parts += self._written(place, writer, may_replace=all(adds for *_, adds in parts))
        if not parts:
            raise UntraceableError("holds no query that fills it")
        if any(adds for *_, adds in parts):
            self.appended.add(place)
        result, context, _ = parts[0]
        for other, *_ in parts[1:]:
            result = union_all(result, other, context)
        result = result.relabelled(_labels(result, table, may_be_renamed=place == 0))
        name_after(result, table.name.rpartition(".")[2], context)
        return result

    def _written(
        self, place: int, writer: WriterSql, may_replace: bool
    ) -> Iterator[tuple[Result, Context, bool]]:
        """Yield what each of a writer's statements leaves in the dataset, and whether it only adds rows."""
        table = self.graph[place]
        writes, dialect = parse_writes(writer.sql, writer.dialect)
        rules = self.rules.setdefault(place, rules_for(dialect))
        temporary: dict[str, Result] = {}
        context = Context(
            place, rules, self.namer, partial(self._read, writer, rules, temporary), build_query
        )
        # A table that was built under another name and then renamed is the last one written.
        own = [
            write for write in writes if any(may_be_same(write.target or name, name) for name in table.names)
        ]
        own = own or writes[-1:]
        last_whole = max((writes.index(write) for write in own if not write.adds), default=0)
        if not may_replace and not all(write.adds for write in own):
            return
        for number, write in enumerate(writes):
            for column in write.statement.find_all(exp.Column):
                if isinstance(column.this, exp.Identifier):
                    self.spellings.setdefault(column.name.casefold(), column.this)
            if write not in own:
                self._fill_temporary(write, temporary, context)
            elif number >= last_whole:
                labels = write.columns or (
                    [column.name for column in table.columns] if write.is_insert else ()
                )
                yield _result_of(write, labels, context), context, write.adds

    def _fill_temporary(self, write: Write, temporary: dict[str, Result], context: Context) -> None:
        name = write.target.casefold()
        before = temporary.get(name) if write.adds else None
        labels = write.columns or ([output.label for output in before.outputs] if before else ())
        result = _result_of(write, labels, context)
        temporary[name] = union_all(before, result, context) if before else result

    def _read(
        self, writer: WriterSql, rules: Rules, temporary: dict[str, Result], written: exp.Table
    ) -> Result:
        name = ".".join(part.name for part in written.parts)
        if found := temporary.get(name.casefold()):
            return found
        place = self._input_named(name, writer.inputs)
        if self.graph[place].writers:
            return self.defined(place)
        if place not in self.built:
            self.built[place] = self._scan(place, written, rules)
        return self.built[place]

    def _input_named(self, written: str, inputs: Sequence[int]) -> int:
        tests = (str.__eq__, lambda first, second: first.casefold() == second.casefold(), may_be_same)
        for test in tests:
            found = [
                place for place in inputs if any(test(written, name) for name in self.graph[place].names)
            ]
            if len(found) == 1:
                return found[0]
            if found:
                raise UntraceableError(f"reads {written}, which may be any of several datasets")
        raise UntraceableError(f"reads {written}, which its lineage does not list as an input")

    def _scan(self, place: int, written: exp.Table, rules: Rules) -> Result:
        table = self.graph[place]
        outputs = [
            Output(column.name, self.namer(column.name), parse_type(column.data_type, rules))
            for column in table.columns
        ]
        stored = {output.column: output.label for output in outputs}
        scan = Scan(self.namer(written.name), place, list(stored), stored, written)
        return Result(scan, outputs, not table.columns_known)


def _result_of(write: Write, labels: Sequence[str], context: Context) -> Result:
    around = context if write.query is write.statement else with_ctes(write.statement, context)
    return build_query(write.query, around).relabelled(labels)


def _labels(result: Result, table: GraphTable, *, may_be_renamed: bool) -> list[str]:
    """An output without a name, or whose column has been renamed since, is known by its place."""
    own, stored = [output.label for output in result.outputs], [column.name for column in table.columns]
    if len(own) != len(stored):
        return own
    shared = {*map(str.casefold, own)} & {*map(str.casefold, stored)}
    pairs = [(label.casefold(), name.casefold()) for label, name in zip(own, stored, strict=True)]
    if not all(pair[0] == pair[1] or shared.isdisjoint(pair) for pair in pairs):
        return own
    return stored if may_be_renamed else [label or name for label, name in zip(own, stored, strict=True)]
