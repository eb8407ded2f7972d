"""The plans of recent replays. Making one takes longer than running it on all but large tables."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from headwater.analysis.provenance.duckdb_sql import declared_scale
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
    functions: set[str]
    doubts: frozenset[Doubt]


@dataclass
class Plan:
    selection: Selection
    queries: ReplayPlan
    scales: dict[str, int | None]
    has_guessed_types: bool
    types: dict[str, str] = field(default_factory=dict)
    """DuckDB's type of each of the selection's columns, once it has been asked."""


@lru_cache(_KEPT)
@rewriting()
def reads_of(graph: TableGraph, need: Need) -> Reads:
    definition = Definition(graph)
    usage = definition.usage(definition.selection(need).columns)
    doubts = {
        Doubt.APPENDED: bool(definition.datasets.appended),
        Doubt.OPEN_ORDER: definition.usage(need.columns).leaves_order_open(),
        Doubt.TIES: usage.may_tie(),
    }
    return Reads(
        usage.scanned(), usage.function_names(), frozenset(doubt for doubt, holds in doubts.items() if holds)
    )


@lru_cache(_KEPT)
@rewriting()
def plan_for(
    graph: TableGraph, need: Need, tables: tuple[tuple[int, Table], ...], reverse_ties: bool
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
        loaded[place] = LoadedTable(table.name, names)
    definition = Definition(tuple(typed))
    selection = definition.selection(need)
    scales = {column.name: declared_scale(column.data_type) for column in graph[0].columns}
    return Plan(
        selection,
        plan_replay(definition, selection, loaded, reverse_ties=reverse_ties),
        scales,
        has_guessed_types,
    )
