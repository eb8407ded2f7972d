"""Analysing SQL without a database."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from headwater.analysis.scripts.analyzer import analyze_scripts
from headwater.model.catalog.names import DEFAULT_NAMESPACE
from headwater.model.errors import HeadwaterError
from headwater.model.lineage.reports import SchemaField
from headwater.model.lineage.sql import Catalog, Script, SqlAnalysis
from headwater.settings import load_settings

TableColumns: TypeAlias = Mapping[str, str | None] | Iterable[str | SchemaField] | None


def analyze_sql(
    sql: str,
    dialect: str | None = None,
    catalog: Mapping[str, TableColumns] | None = None,
    *,
    namespace: str | None = None,
    origin: str | None = None,
) -> SqlAnalysis:
    """Find the column lineage of a SQL script. It needs no database, and never runs the SQL.

    `dialect` is a name such as "postgres" or "snowflake". `catalog` gives the columns of the tables that the script
    reads, by each table's dotted name: a list of names, or a mapping from name to type. What cannot be understood
    is listed in the result's `problems`, and does not raise.

    The result's `report` can be given to `Store.record`. It replaces what was recorded under the same `origin`,
    which by default is made from the text.
    """
    if not isinstance(sql, str):
        raise HeadwaterError(f"`sql` must be text, not {type(sql).__name__}. Read the file first.")
    if not isinstance(dialect, str | None):
        raise HeadwaterError('`dialect` must be a name such as "postgres". Pass tables as `catalog=`.')
    if not isinstance(catalog, Mapping | None) or not all(isinstance(table, str) for table in catalog or ()):
        raise HeadwaterError(
            '`catalog` must be a mapping from dotted names. Write it as {"shop.orders": ["id", "total"]}.'
        )
    tables = {table: _fields(table, columns) for table, columns in (catalog or {}).items()}
    if origin is None:
        origin = f"sql {hashlib.sha256(sql.encode(errors='replace')).hexdigest()[:16]}"
    (analysis,) = analyze_scripts(
        [Script(origin, sql.removeprefix("\ufeff"), dialect)],
        Catalog(namespace or DEFAULT_NAMESPACE, tables),
        statement_seconds=load_settings().sql_seconds,
        # Further processes would import the caller's script again.
        workers=1,
    )
    return analysis


def _fields(table: str, columns: TableColumns) -> tuple[SchemaField, ...] | None:
    if columns is None:
        return None
    if isinstance(columns, Mapping):
        fields = [SchemaField(name, data_type) for name, data_type in columns.items()]
    else:
        fields = [column if isinstance(column, SchemaField) else SchemaField(column) for column in columns]
    if isinstance(columns, str) or not all(
        isinstance(field.name, str) and isinstance(field.data_type, str | None) for field in fields
    ):
        raise HeadwaterError(
            f"The catalog's entry {table!r} is not a table's columns. Give a list of names, or a mapping from "
            'name to type, under the whole dotted name: {"shop.orders": ["id", "total"]}.'
        )
    return tuple(fields) or None
