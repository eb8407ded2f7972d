"""Finding stored rows in the result of their SQL, and comparing the two."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import duckdb

from headwater.analysis.provenance.replay_plans import FOUND
from headwater.model.cells.conversion import UNSETTLED
from headwater.model.json_values import CellError
from headwater.model.provenance.graphs import UntraceableError
from headwater.model.provenance.replays import MOST_TRACED_ROWS, Doubt, Mismatch, ReplayJob, ReplayResult
from headwater.model.syncs.tables import Cells
from headwater.replay.plans import Plan
from headwater.replay.values import Kind, as_json, canonical, is_same, kind_of

_MOST_CANDIDATES = 5 * MOST_TRACED_ROWS
# Values of other kinds may be stored rounded, or in another zone, so a row without a key is not sought by them.
_EXACT = (Kind.TEXT, Kind.WHOLE, Kind.BOOLEAN, Kind.DATE)

Texts = tuple[str | None, ...]


@dataclass
class _Group:
    """The stored rows that are sought by the same values, and the replayed ones that have them."""

    rows: list[Cells] = field(default_factory=list)
    candidates: dict[Texts, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By their values, the ids of the rows in `FOUND`."""


class Matcher:
    def __init__(self, cursor: duckdb.DuckDBPyConnection, job: ReplayJob, plan: Plan) -> None:
        self._cursor, self._job, self._plan = cursor, job, plan
        self._columns = plan.selection.columns
        self._places = {name: place for place, name in enumerate(self._columns)}
        if not plan.types and self._columns:
            described = cursor.execute(f"DESCRIBE {plan.queries.result}").fetchall()
            plan.types.update(zip(self._columns, (row[1] for row in described), strict=False))

    def match(self) -> ReplayResult:
        """Fill `FOUND` with the replayed rows that stand for the stored ones, and compare them."""
        selection, types = self._plan.selection, self._plan.types
        kinds = {name: kind_of(types[name]) for name in selection.identifying}
        if not self._job.is_stored and set(selection.identifying) != self._job.rows[0].keys():
            raise UntraceableError("has no row that this key is sure to name", 0)
        if selection.is_key:
            sought_by = [name for name, kind in kinds.items() if kind not in (Kind.NESTED, Kind.OTHER)]
            return self._compare(self._seek(sought_by), selection.identifying, is_key=True)
        sought_by = [name for name, kind in kinds.items() if kind in _EXACT]
        result = self._compare(self._seek(sought_by), selection.identifying, is_key=False)
        others = [name for name in sought_by if name not in selection.need.columns]
        given = [name for name in self._job.given_key if name in sought_by]
        if given and len(given) == len(self._job.given_key) and selection.need.columns != set(given):
            others = given
        if result.mismatch and result.mismatch.column is None and len(self._job.rows) == 1:
            # If the other columns lead to one row, both values can be shown.
            with suppress(UntraceableError):
                groups = self._seek(others)
                if len(self._alike(groups[0].rows[0], groups[0], others)) == 1:
                    return self._compare(groups, others, is_key=True)
            self._cursor.execute(f"DELETE FROM {FOUND}")
        return result

    def _seek(self, names: Sequence[str]) -> list[_Group]:
        by_values: dict[Texts, _Group] = defaultdict(_Group)
        for row in self._job.rows:
            by_values[tuple(self._sought_value(row, name) for name in names)].rows.append(row)
        self._fill(names, list(by_values))
        nested = {name for name, data_type in self._plan.types.items() if kind_of(data_type) is Kind.NESTED}
        texts = "".join(
            f", {'to_json' if name in nested else ''}(c{place})::VARCHAR"
            for name, place in self._places.items()
        )
        found = self._cursor.execute(
            f"SELECT rowid, sought{texts} FROM {FOUND} LIMIT {_MOST_CANDIDATES + 1}"
        ).fetchall()
        if len(found) > _MOST_CANDIDATES:
            raise UntraceableError("gives too many rows that are like this one. Give the dataset a `key`", 0)
        groups = list(by_values.values())
        for row_id, number, *values in found:
            groups[number].candidates[tuple(values)].append(row_id)
        return groups

    def _sought_value(self, row: Cells, name: str) -> str | None:
        try:
            return canonical(row.get(name), self._plan.types[name], self._job.spellings.get(name, UNSETTLED))
        except CellError:
            return str(row[name])

    def _fill(self, names: Sequence[str], sought: list[Texts]) -> None:
        """One row is sought by constants, which DuckDB takes down to the tables. Several are joined."""
        conditions, arguments = ["true"], []
        for place, name in enumerate(names):
            column, data_type = f"r.c{self._places[name]}", self._plan.types[name]
            is_text, has_null = (
                kind_of(data_type) is Kind.TEXT,
                any(values[place] is None for values in sought),
            )
            if len(sought) == 1:
                arguments.append(sought[0][place])
            given = f"${len(arguments)}" if len(sought) == 1 else f"w.given[{place + 2}]"
            value = f"TRY_CAST({given} AS {'VARCHAR' if is_text else data_type})"
            if is_text and self._plan.ignores_trailing_spaces:
                column, value = f"rtrim({column}, ' ')", f"rtrim({value}, ' ')"
            column = f"nullif({column}, '')" if is_text and has_null else column
            conditions.append(f"{column} {'IS NOT DISTINCT FROM' if has_null else '='} {value}")
        select = f"SELECT 0 AS sought, r.* FROM ({self._plan.queries.result}) r"
        if len(sought) > 1:
            arguments = [json.dumps([(number, *values) for number, values in enumerate(sought)])]
            select = f"""SELECT w.given[1]::INTEGER AS sought, r.* FROM ({self._plan.queries.result}) r,
                (SELECT unnest(from_json($1, '[["VARCHAR"]]')) AS given) w"""
        self._cursor.execute(
            f"CREATE OR REPLACE TEMP TABLE {FOUND} AS {select} WHERE {' AND '.join(conditions)}", arguments
        )

    def _is_same(self, row: Cells, values: Texts, name: str) -> bool | None:
        spelling, scale = self._job.spellings.get(name, UNSETTLED), self._plan.scales[name]
        cell, text = row.get(name), values[self._places[name]]
        # Of the texts that such a database takes for equal, a group shows any.
        is_grouped = (
            self._plan.ignores_case
            and self._plan.selection.is_key
            and name in self._plan.selection.identifying
        )
        if is_grouped and kind_of(self._plan.types[name]) is Kind.TEXT:
            return True
        if self._plan.ignores_trailing_spaces and isinstance(cell, str):
            cell, text = cell.rstrip(" "), text and text.rstrip(" ")
        return is_same(cell, text, self._plan.types[name], spelling, scale)

    def _alike(self, row: Cells, group: _Group, names: Sequence[str]) -> list[Texts]:
        """Return the candidates that no column of these shows to be another row."""
        return [
            values
            for values in group.candidates
            if all(self._is_same(row, values, name) is not False for name in names)
        ]

    def _compare(self, groups: list[_Group], identifying: Sequence[str], *, is_key: bool) -> ReplayResult:
        result, needed = ReplayResult(None, None, set()), sorted(self._plan.selection.need.columns)
        compared = needed if self._job.is_stored else ()
        unchosen: list[int] = []
        for group in groups:
            chosen: set[Texts] = set()
            for row in group.rows:
                alike = self._alike(row, group, identifying)
                equal = [
                    values for values in alike if all(self._is_same(row, values, name) for name in compared)
                ]
                chosen.update(equal or alike)
                if (shown := next(iter(equal or alike), None)) is not None and row is self._job.rows[0]:
                    types = self._plan.types
                    result.recomputed = {
                        name: as_json(shown[self._places[name]], types[name]) for name in needed
                    }
                if not equal and not result.mismatch:
                    key = {name: row.get(name) for name in identifying} if is_key else {}
                    result.mismatch = (
                        Mismatch(key) if shown is None else self._mismatch(key, row, shown, result)
                    )
            if sum(len(group.candidates[values]) for values in chosen) > len(group.rows):
                result.doubts.add(Doubt.EQUAL_ROWS)
            unchosen += (
                row_id for values, ids in group.candidates.items() if values not in chosen for row_id in ids
            )
        if unchosen:
            listed = """SELECT unnest(from_json($1, '["BIGINT"]'))"""
            self._cursor.execute(f"DELETE FROM {FOUND} WHERE rowid IN ({listed})", [json.dumps(unchosen)])
        return result

    def _mismatch(self, key: Cells, row: Cells, values: Texts, result: ReplayResult) -> Mismatch:
        verdicts = {
            name: self._is_same(row, values, name) for name in sorted(self._plan.selection.need.columns)
        }
        name = next((name for name, same in verdicts.items() if same is False), None)
        if name is None:
            result.doubts.add(Doubt.INCOMPARABLE)
            name = next(name for name, same in verdicts.items() if same is None)
        return Mismatch(key, name, row.get(name), as_json(values[self._places[name]], self._plan.types[name]))
