"""Giving a loaded column of texts its type: the declared one, or else the one that all of its cells are written in.

A guess never loses anything, so `007` and `7` stay two values.
"""

import json
import re
from typing import NamedTuple

import duckdb

from headwater.analysis.provenance.duckdb_sql import declared_scale, duckdb_type
from headwater.model.cells.column_check import ColumnCheck
from headwater.model.errors import DataError
from headwater.model.json_values import CellError
from headwater.model.syncs.tables import Batch, PropertyType, Spelling
from headwater.replay.values import canonical

_WHOLE = r"-?(0|[1-9][0-9]*)"
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"[T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
# How cells of each type are written so that DuckDB reads them as they are meant. The first that fits is guessed.
_PLAIN = {
    "BIGINT": r"-?(0|[1-9][0-9]{0,17})",
    "DECIMAL": rf"{_WHOLE}(\.[0-9]+)?",
    "DOUBLE": rf"{_WHOLE}(\.[0-9]+)?([eE][-+][0-9]+)?|NaN|-?Infinity",
    "BOOLEAN": r"true|false|True|False|TRUE|FALSE|t|f",
    "DATE": rf"{_DAY}|-?infinity",
    "TIMESTAMP": rf"{_DAY}({_CLOCK})?|-?infinity",
    "TIMESTAMPTZ": rf"{_DAY}({_CLOCK}(Z|[-+][0-9]{{2}}(:?[0-9]{{2}})?)?)?|-?infinity",
}
_CONVERTED_AS = {
    "BIGINT": PropertyType.INTEGER,
    "DECIMAL": PropertyType.NUMBER,
    "DOUBLE": PropertyType.NUMBER,
    "BOOLEAN": PropertyType.BOOLEAN,
    "DATE": PropertyType.DATE,
    "TIMESTAMP": PropertyType.TIMESTAMP,
    "TIMESTAMPTZ": PropertyType.TIMESTAMP,
}
_NULLS = "'', 'NULL', '\\N'"
_SAMPLE = 200
# More decimals than this are those of a quotient or a float, and their products would overflow a decimal.
_MOST_DECIMALS = 8


class TypedColumn(NamedTuple):
    name: str
    value: str
    """The SQL that makes it from the column of texts."""
    guessed: str | None = None
    """Its type, if none was declared."""
    is_null: bool = False
    """Whether it has neither a declared type nor a cell to tell one by."""
    is_unreadable: bool = False
    """Whether a cell is not of the declared type."""


def type_column(
    database: duckdb.DuckDBPyConnection,
    table: str,
    name: str,
    declared: str | None,
    spelling: Spelling,
    has_typed_cells: bool,
) -> TypedColumn:
    column = _Column(database, table, name, spelling, declared_scale(declared) or 0)
    text = name if has_typed_cells else f"nullif({name}, '')"
    kind = duckdb_type(declared)
    if kind == "VARCHAR":
        return TypedColumn(name, text)
    if kind:
        value = column.read_as(kind)
        return TypedColumn(name, value or text, is_unreadable=value is None)
    sample = column.distinct(_SAMPLE)
    if not sample:
        return TypedColumn(name, text, is_null=not column.any(f"{text} IS NOT NULL"))
    for guess in _guesses(sample, spelling):
        if value := column.read_as(guess, may_convert=bool(spelling.decimal or spelling.dates)):
            # PostgreSQL divides a sum of integers as a whole number, and one of bigints as a fraction.
            is_small = guess == "BIGINT" and not column.any(f"length({column.cell}) > 9")
            return TypedColumn(name, value, "INTEGER" if is_small else guess)
    return TypedColumn(name, text, "TEXT")


def _guesses(sample: list[str], spelling: Spelling) -> list[str]:
    guesses = [kind for kind, plain in _PLAIN.items() if all(re.fullmatch(plain, cell) for cell in sample)]
    if set(sample) == {"f"}:
        return []
    if spelling.decimal and not guesses and not any(re.match(r"\D*0\d", cell) for cell in sample):
        guesses += (
            ["DECIMAL"] if not all(re.fullmatch(r"\d+\.\d+\.\d{1,2}(\d\d)?", cell) for cell in sample) else []
        )
    if spelling.dates and all(re.search(r"\D", cell) for cell in sample):
        guesses.append("TIMESTAMP" if any(":" in cell for cell in sample) else "DATE")
    return guesses


class _Column:
    def __init__(
        self, database: duckdb.DuckDBPyConnection, table: str, name: str, spelling: Spelling, scale: int
    ) -> None:
        self._least_scale = min(scale, _MOST_DECIMALS)
        self._database, self._table, self._name, self._spelling = database, table, name, spelling
        marks = "".join(", '{}'".format(mark.replace("'", "''")) for mark in spelling.missing)
        self.cell = f"CASE WHEN {name} NOT IN ({_NULLS}{marks}) THEN {name} END"

    def any(self, condition: str) -> bool:
        return bool(
            self._database.execute(f"SELECT 1 FROM {self._table} WHERE {condition} LIMIT 1").fetchall()
        )

    def distinct(self, among: int | None = None) -> list[str]:
        limit = f"LIMIT {among}" if among else ""
        cells = f"SELECT {self.cell} AS cell FROM {self._table} WHERE {self.cell} IS NOT NULL {limit}"
        return [cell for (cell,) in self._database.execute(f"SELECT DISTINCT cell FROM ({cells})").fetchall()]

    def read_as(self, kind: str, may_convert: bool = True) -> str | None:
        """Return the SQL that gives the cells this type, or None if one is not of it."""
        if kind in _PLAIN and not self._is_plain(kind):
            if kind == "DECIMAL" and self._is_plain("DOUBLE"):
                kind = "DOUBLE"
            elif not (may_convert and self._convert(kind)):
                return None
        cell = self.cell
        if kind == "DECIMAL":
            kind = self._decimal()
        elif kind.endswith("[]"):
            cell = rf"regexp_replace({cell}, '^\{{(.*)\}}$', '[\1]', 's')"
        return (
            None
            if self.any(f"{cell} IS NOT NULL AND TRY_CAST({cell} AS {kind}) IS NULL")
            else f"CAST({cell} AS {kind})"
        )

    def _is_plain(self, kind: str) -> bool:
        if (
            kind in ("DECIMAL", "DOUBLE")
            and self._spelling.decimal == ","
            and self.any(f"contains({self.cell}, '.')")
        ):
            return False
        return not self.any(f"NOT regexp_full_match({self.cell}, '{_PLAIN[kind]}')")

    def _decimal(self) -> str:
        ((whole, scale, needed),) = self._database.execute(
            f"""SELECT max(length(split_part(cell, '.', 1))), max(length(split_part(cell, '.', 2))),
                max(length(rtrim(split_part(cell, '.', 2), '0')))
            FROM (SELECT {self.cell} AS cell FROM {self._table})"""
        ).fetchall()
        whole, scale = (
            whole or 1,
            max((scale if (scale or 0) <= _MOST_DECIMALS else needed) or 0, self._least_scale),
        )
        return (
            "DOUBLE" if scale > _MOST_DECIMALS or whole + scale > 38 else f"DECIMAL({whole + scale}, {scale})"
        )

    def _convert(self, kind: str) -> bool:
        """Write the cells plainly, reading them as a property of that type would. Returns whether all could be."""
        cells = self.distinct()
        check = ColumnCheck("cell", _CONVERTED_AS[kind], self._spelling)
        try:
            check.add(Batch(("cell",), [{"cell": cell} for cell in cells], range(len(cells))))
            spelling = check.finish()
            pairs = [(cell, canonical(cell, kind, spelling)) for cell in cells]
        except (DataError, CellError):
            return False
        self._database.execute(
            f"""UPDATE {self._table} SET {self._name} = pair[2]
            FROM (SELECT unnest(from_json($1, '[["VARCHAR"]]')) AS pair) WHERE {self._name} = pair[1]""",
            [json.dumps(pairs)],
        )
        return True
