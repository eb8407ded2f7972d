"""The plans of recent replays. Making one takes longer than running it on all but large tables."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from headwater.analysis.provenance.divergence import check_functions, divergent_part
from headwater.analysis.provenance.duckdb_sql import declared_scale, duckdb_type, is_padded
from headwater.analysis.provenance.readings import IGNORING_CASE, Reading, compares_text_by_order, readings
from headwater.analysis.provenance.replay_plans import LoadedTable, ReplayPlan, plan_replay
from headwater.analysis.provenance.rewriting import Definition, Selection, rewriting
from headwater.model.lineage.reports import SchemaField
from headwater.model.provenance.graphs import Need, TableGraph, UntraceableError
from headwater.model.provenance.replays import Doubt
from headwater.replay.tables import Table

_KEPT = 200


class Reads(NamedTuple):
    """What a replay reads, which is known before anything is loaded."""

    columns: dict[int, frozenset[str]]
    readings: list[Reading]
    doubts: frozenset[Doubt]


@dataclass
class Plan:
    graph: TableGraph
    """With the types that were guessed."""
    selection: Selection
    queries: ReplayPlan
    scales: dict[str, int | None]
    has_guessed_types: bool
    ignores_case: bool
    ignores_trailing_spaces: bool
    compares_text_by_order: bool
    types: dict[str, str] = field(default_factory=dict)
    """DuckDB's type of each of the selection's columns, once it has been asked."""


@lru_cache(_KEPT)
@rewriting()
def narrowed(graph: TableGraph, need: Need) -> tuple[Need, UntraceableError | None]:
    return Definition(graph).narrowed(need)


@lru_cache(_KEPT)
@rewriting()
def divergence_of(graph: TableGraph, columns: tuple[str, ...]) -> str | None:
    definition = Definition(graph)
    return divergent_part(definition, definition.usage(columns))


@lru_cache(_KEPT)
@rewriting()
def reads_of(graph: TableGraph, need: Need) -> Reads:
    definition = Definition(graph)
    usage = definition.usage(definition.selection(need).columns)
    doubts = {
        Doubt.APPENDED: bool(definition.datasets.appended),
        Doubt.OPEN_ORDER: definition.usage(need.columns).leaves_order_open(),
        Doubt.UNREPEATABLE: any(graph[place].is_unrepeatable for place in definition.datasets.rules),
        Doubt.TIES: usage.may_tie(),
    }
    check_functions(definition, usage)
    holding = frozenset(doubt for doubt, holds in doubts.items() if holds)
    return Reads(usage.scanned(), readings(definition, usage), holding)


@lru_cache(_KEPT)
@rewriting()
def plan_for(
    graph: TableGraph,
    need: Need,
    tables: tuple[tuple[int, Table], ...],
    reading: Reading,
    *,
    is_one_row: bool,
) -> Plan:
    typed, loaded, has_guessed_types = list(graph), {}, False
    for place, table in tables:
        for name in reads_of(graph, need).columns[place]:
            has_guessed_types |= table.columns[name].guessed is not None
            if table.columns[name].is_unreadable:
                reason = (
                    f"reads {graph[place].name}.{name}, of which a stored cell is not of the declared type"
                )
                raise UntraceableError(reason, 0)
        guesses = {name: column.guessed for name, column in table.columns.items()}
        columns = (
            SchemaField(column.name, guesses.get(column.name) or column.data_type)
            for column in graph[place].columns
        )
        typed[place] = replace(graph[place], columns=tuple(columns))
        names = {name: None if column.is_null else column.name for name, column in table.columns.items()}
        texts = frozenset(
            column.name for column in typed[place].columns if duckdb_type(column.data_type) == "VARCHAR"
        )
        padded = frozenset(column.name for column in graph[place].columns if is_padded(column.data_type))
        loaded[place] = LoadedTable(table.name, names, texts, padded)
    definition = Definition(tuple(typed))
    selection = definition.selection(need)
    scales = {column.name: declared_scale(column.data_type) for column in graph[0].columns}
    by_order = compares_text_by_order(definition.usage(selection.columns))
    queries = plan_replay(definition, selection, loaded, reading, is_one_row=is_one_row)
    ignores_case = reading.collation == IGNORING_CASE
    is_trimmed = reading.ignores_trailing_spaces or any(table.padded for table in loaded.values())
    return Plan(
        tuple(typed), selection, queries, scales, has_guessed_types, ignores_case, is_trimmed, by_order
    )
