"""Analysing and importing SQL."""

from collections.abc import Awaitable
from dataclasses import replace
from typing import Annotated

import strawberry
from strawberry import Parent

from headwater.api.context import Info
from headwater.api.fields import argument, attribute, field
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.lineage import sql as model
from headwater.model.lineage.reports import Flow
from headwater.writing.lineage.sql import import_sql

Sql = Annotated[str, argument("One statement, or a whole script.")]
Dialect = Annotated[
    str | None, argument("A SQLGlot dialect, such as `snowflake`. The default is PostgreSQL's.")
]
Namespace = Annotated[str | None, argument("The namespace that its tables are in. The default is `default`.")]


@strawberry.type(description="A place in a text. Lines and columns count from 1.")
class Span:
    line: int = attribute("The line of its first character.")
    column: int = attribute("The column of its first character.")
    end_line: int = attribute("The line of its last character.")
    end_column: int = attribute("The column of its last character.")


@strawberry.type(description="Something that could not be analysed or verified.")
class Problem:
    message: str = attribute("The cause, and the fix where there is one.")
    span: Span | None = attribute("Where in the script.")
    file: str | None = attribute("The script's origin.")


@strawberry.type(description="A column that a statement reads.")
class SqlInput:
    dataset: str = attribute("Its dataset's name.")
    column: str = attribute("Its name.")
    spans: list[Span] = attribute("Where the text mentions it.")
    conditions: list[str] = attribute("The conditions that it takes part in, as in `ColumnEdge.conditions`.")

    @field(list[Flow], "How it is used.")
    @staticmethod
    def flows(read: Parent[model.SqlInput]) -> list[Flow]:
        return [flow for flow in Flow if flow in read.flows]


@strawberry.type(description="A column that a statement gives.")
class SqlColumn:
    name: str = attribute("Its name.")
    function: str | None = attribute("The outermost function, such as LOWER.")
    expression: str | None = attribute("The SQL that computes it.")
    expressions: list[str] = attribute("How it is computed in every branch, as in `ColumnEdge.expressions`.")
    inputs: list[SqlInput] = attribute("The columns that it comes from.")


@strawberry.type(description="A query, or what one statement writes to one target.")
class SqlStatement:
    target: str | None = attribute("The dataset that it writes. Null for a query.")
    inputs: list[str] = attribute("The datasets that it reads.")
    columns: list[SqlColumn] = attribute("Its result's columns.")
    row_inputs: list[SqlInput] = attribute("The columns that filter, join, group or sort its rows.")
    references: list[SqlInput] = attribute(
        "The columns that it names although nothing flows from them, as in an unused part of a CTE. They have no flows."
    )
    columns_known: bool = attribute("Whether its column lineage is complete.")
    span: Span | None = attribute("Where it is in the script.")


@strawberry.type(description="The column lineage of a script.")
class SqlAnalysis:
    statements: list[SqlStatement] = attribute("Those that read or write data, in order.")
    problems: list[Problem] = attribute("What could not be parsed or bound. The rest still counts.")
    notices: list[str] = attribute(
        "Warnings of `importSql`, such as that it retracted most of the origin's lineage."
    )


@strawberry.type
class SqlQuery:
    @field(SqlAnalysis, "Analyse SQL against the columns of the visible datasets. Stores nothing.")
    @staticmethod
    def analyze_sql(
        info: Info, sql: Sql, dialect: Dialect = None, namespace: Namespace = None
    ) -> Awaitable[model.SqlAnalysis]:
        return info.context.reader.analysis.of_sql(sql, dialect, namespace)


@strawberry.type
class SqlMutation:
    @field(SqlAnalysis, "Store a script's lineage. It is analysed, not run.")
    @staticmethod
    async def import_sql(
        info: Info,
        sql: Sql,
        origin: Annotated[
            str, argument("Names the script: importing it again replaces what it said before.")
        ],
        dialect: Dialect = None,
        namespace: Namespace = None,
        refuse_mass_retraction: Annotated[
            bool, argument("Fail, and store nothing, if most of the origin's lineage would be retracted.")
        ] = False,
    ) -> model.SqlAnalysis:
        async with info.context.writing() as writer:
            writer = replace(writer, refuse_mass_retraction=refuse_mass_retraction)
            imported = await import_sql(
                writer, [model.Script(origin, sql, dialect)], namespace or DEFAULT_NAMESPACE
            )
        return imported.only_analysis
