"""Columns, and the graph between them."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api import refs
from headwater.api.access.markings import reasons_field, unmarked_field
from headwater.api.connections import ColumnEdgeConnection
from headwater.api.context import Info
from headwater.api.fields import After, AsOf, First, Limit, argument, attribute, field, maybe
from headwater.api.lineage.graph import HIDDEN_STEPS, Derivation, derivations_of
from headwater.api.lineage.impact import Impact, impact_of
from headwater.api.node import Node
from headwater.api.review.reviews import Review, what_if
from headwater.api.trust.checks import column_checks_field
from headwater.api.trust.trust import trust_field
from headwater.api.usage.usage import column_usage_field
from headwater.model import records
from headwater.model.catalog import data_types
from headwater.model.lineage.reports import CONDITION_FLOWS, Direction, Flow
from headwater.model.records import PRESENT
from headwater.reading.lineage import column_graph, origins
from headwater.reading.loader_group import Listing

This = Parent[records.Column]
ThisEdge = Parent[records.ColumnEdge]


@strawberry.type(description="Root columns, in order of dataset and name.")
class ColumnSet:
    columns: list[refs.Column] = attribute("Those that the caller may see.")
    complete: bool = attribute("False where a step on the way has no column lineage, so that more may exist.")
    restricted: int = attribute("How many are left out as hidden from the caller.")

    @field(
        list[refs.Dataset],
        "In an explanation: the datasets on the way that had no version, so that the rows read from them are unknown.",
    )
    @staticmethod
    def unversioned_inputs(found: Parent[origins.ColumnSet], info: Info) -> Awaitable[list[records.Asset]]:
        return info.context.reader.freshness.unversioned_on_the_way(found)


@strawberry.type(description="A column's way into another column, a property, or a whole asset.")
class ColumnEdge:
    flows: list[Flow] = attribute("How the source is used.")
    function: str | None = attribute("The outermost function, such as LOWER.")
    expression: str | None = attribute("The SQL that computes the target.")
    hidden_steps: int = attribute(HIDDEN_STEPS)
    derivations = field(list[Derivation], "One for each party that asserts it.")(derivations_of)

    @field(
        list[str],
        "How the target is computed in every branch and by every writer, with CTEs and subqueries written out. "
        "Where that would lose which rows are meant, a name is kept, and later entries `name = formula` explain it. "
        "Empty for a plain copy. `…` ends a text, or the list, that was cut short.",
    )
    @staticmethod
    def expressions(edge: ThisEdge, info: Info) -> object:
        return info.context.reader.column_graphs.expressions_of(edge) if edge.derivation_ids else ()

    @field(
        list[str],
        "For a FILTER or JOIN, the conditions that the source takes part in, from every writer. Each is a whole "
        "condition or one of its AND terms. Empty where not known. `…` ends a text, or the list, that was cut short.",
    )
    @staticmethod
    def conditions(edge: ThisEdge, info: Info) -> object:
        is_tested = not CONDITION_FLOWS.isdisjoint(edge.flows)
        return info.context.reader.column_graphs.conditions_of(edge) if is_tested else ()

    @field(refs.Column, "The column that is read.")
    @staticmethod
    def source(edge: ThisEdge, info: Info) -> Awaitable[records.Column | None]:
        return info.context.reader.columns.by_id(edge.source_id)

    @field(refs.Asset, "The asset that reads it.")
    @staticmethod
    def target_asset(edge: ThisEdge, info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(edge.target_asset_id)

    @field(refs.Column | None, "The column that it feeds. Null for a property or a whole asset.")
    @staticmethod
    def target(edge: ThisEdge, info: Info) -> object:
        return maybe(info.context.reader.columns.unless_property, edge.target_id)

    @field(refs.Property | None, "The property that it feeds.")
    @staticmethod
    def target_property(edge: ThisEdge, info: Info) -> object:
        return maybe(info.context.reader.ontology.property, edge.target_id)


@strawberry.type(description="A dataset whose rows a column counts, as `count(*)` does.")
class CountedRows:
    dataset: refs.Dataset = attribute("The dataset. It is counted itself, or is joined to what is.")
    expressions: list[str] = attribute("How the column is computed, as in `ColumnEdge.expressions`.")


@strawberry.type(description="A column as one walk reached it.")
class ColumnNode:
    column: refs.Column = attribute("The column.")
    depth: int = attribute("Its least number of hops from the start.")


@strawberry.type(description="The columns that one column's values come from, or go to.")
class ColumnGraph:
    nodes: list[ColumnNode] = attribute("The start, then nearest first. Each column comes once.")
    truncated: bool = attribute("Whether the walk stopped at `depth` or `limit`.")
    restricted: int = attribute("How many columns the walk went through that are hidden from the caller.")

    @field(
        list[ColumnEdge], "The edges between the nodes; downstream, also into properties and whole assets."
    )
    @staticmethod
    def edges(graph: Parent[column_graph.ColumnGraph], info: Info) -> Awaitable[list[records.ColumnEdge]]:
        return info.context.reader.column_graphs.edges(graph)


@strawberry.type(description="A stretch of time in which a column had one type.")
class TypePeriod:
    data_type: str = attribute("The type, as it was last spelled.")
    since: datetime = attribute("When it was first reported: the time of the import, the sync or the event.")
    until: datetime | None = attribute("When another type was reported. Null for the latest.")


@strawberry.type(description="A column of a dataset.")
class Column(Node):
    name: str = attribute("Its name.")
    checks = column_checks_field()
    trust = trust_field()

    @field(
        str | None,
        "What it holds, for people. A plain copy without one shows its origin's: see `descriptionFrom`.",
    )
    @staticmethod
    async def description(column: This, info: Info) -> str | None:
        return (await info.context.reader.labels.description(column.id)).text

    @field(
        refs.Column | None, "The column upstream whose description it shows. Null if it has its own, or none."
    )
    @staticmethod
    async def description_from(column: This, info: Info) -> records.Column | None:
        origin_id = (await info.context.reader.labels.description(column.id)).column_id
        return (
            await info.context.reader.columns.by_id(origin_id)
            if origin_id and origin_id != column.id
            else None
        )

    @field(list[str], "Free labels, such as `pii`. A copy does not inherit them.")
    @staticmethod
    def tags(column: This, info: Info) -> Awaitable[list[str]]:
        return info.context.reader.labels.tags(column.id)

    @field(
        list[str], "Those of its `markings` whose values it holds, or may. The others only reach its rows."
    )
    @staticmethod
    def value_markings(column: This, info: Info) -> Awaitable[list[str]]:
        return info.context.reader.markings.of_values(column)

    @field(
        str | None,
        "Its type, where SQL or the source declared one. Below `column(asOf:)` or `columns(asOf:)`, of then.",
    )
    @staticmethod
    def data_type(
        column: This,
        info: Info,
        as_of: Annotated[
            datetime | None,
            argument("Its type at this time, wherever the column was found. A cache keeps it apart."),
        ] = None,
    ) -> object:
        return column.data_type if as_of is None else info.context.reader.columns.type_at(column.id, as_of)

    dropped_at: datetime | None = attribute("Set once its dataset no longer has it: its readers are broken.")
    markings: list[str] = attribute("The clearances that its values need: its own, and those it inherits.")
    marking_reasons = reasons_field()
    unmarked = unmarked_field()
    usage = column_usage_field()
    impact = field(Impact, "All that a change to it affects, through filters and joins too.")(impact_of)
    what_if = field(Review, "What would break or differ if it changed in this way. Stores nothing.")(what_if)

    @field(
        list[TypePeriod], "The types that it has had, oldest first. Another spelling of a type is no change."
    )
    @staticmethod
    def type_history(column: This, info: Info) -> Awaitable[list[data_types.TypePeriod]]:
        return info.context.reader.columns.type_history(column.id)

    @field(refs.Dataset, "The dataset that it belongs to.")
    @staticmethod
    def dataset(column: This, info: Info) -> Awaitable[records.Asset | None]:
        return info.context.reader.assets.by_id(column.asset_id)

    @field(ColumnEdgeConnection, "The edges that its values arrive by. Filters and joins are `rowOrigins`.")
    @staticmethod
    def upstream(
        column: This, info: Info, as_of: AsOf = None, first: First = 100, after: After = None
    ) -> Listing[records.ColumnEdge]:
        return info.context.reader.column_graphs.neighbours(
            column.id, Direction.UPSTREAM, as_of, first, after
        )

    @field(list[CountedRows], "The rows that it counts. The columns that decide them are in `upstream`.")
    @staticmethod
    def counted_rows(column: This, info: Info, as_of: AsOf = None) -> object:
        return info.context.reader.column_graphs.counted_rows(column.id, as_of or PRESENT)

    @field(
        list[str],
        "The expressions that set it without reading any column, such as `0` or `now()`, in every branch and by "
        "every writer. Without those in `countedRows` and the rows of `INSERT ... VALUES`. Empty where not known, "
        "or if the caller lacks a clearance for it. `…` ends a text, or the list, that was cut short.",
    )
    @staticmethod
    def constants(column: This, info: Info, as_of: AsOf = None) -> object:
        return info.context.reader.column_graphs.constants(column, as_of or PRESENT)

    @field(ColumnEdgeConnection, "Every direct use of it, filters and joins included.")
    @staticmethod
    def downstream(
        column: This, info: Info, as_of: AsOf = None, first: First = 100, after: After = None
    ) -> Listing[records.ColumnEdge]:
        return info.context.reader.column_graphs.neighbours(
            column.id, Direction.DOWNSTREAM, as_of, first, after
        )

    @field(ColumnGraph, "The columns that its values come from, or go to.")
    @staticmethod
    def lineage(
        column: This,
        info: Info,
        direction: Annotated[Direction, argument("Which way to walk.")] = Direction.UPSTREAM,
        depth: Annotated[int, argument("The most hops.")] = 5,
        as_of: AsOf = None,
        limit: Limit = 1000,
    ) -> Awaitable[column_graph.ColumnGraph]:
        return info.context.reader.column_graphs.lineage(column, direction, depth, as_of, limit)

    @field(ColumnSet, "The root columns that its values come from. A root, or a constant, is its own.")
    @staticmethod
    def origins(column: This, info: Info, as_of: AsOf = None) -> Awaitable[origins.ColumnSet]:
        return info.context.reader.origins.of_column((column.id, 0), as_of or PRESENT)
