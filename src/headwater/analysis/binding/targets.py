"""Gathers the columns and rows that one statement puts into one table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlglot import exp

from headwater.analysis.binding.binder import Binder, Unreadable
from headwater.analysis.binding.expressions import described, reads
from headwater.analysis.binding.joins import renamed
from headwater.analysis.binding.scopes import Scope, Table, without
from headwater.analysis.binding.values import (
    Offsets,
    Place,
    PlaceKind,
    Ref,
    Relation,
    Value,
    all_of,
    either,
    matching,
)
from headwater.analysis.effects import Write
from headwater.analysis.procedural.elements import record_fields
from headwater.model.errors import suggest
from headwater.model.lineage.reports import Flow

_EVOLVES = re.compile(r"(?i)\b(INSERT|MERGE)\s+WITH\s+SCHEMA\s+EVOLUTION\b")
# The names that a column without one of its own gets.
_MADE_UP = re.compile(r"(?i)_col_\d+|\?column\?|col(umn)?\d+")

_FILLED_BY_SERVER = re.compile(r"(?i)\b(identity|computed|rowversion|timestamp)\b")


class Target:
    """Gathers what a statement puts into one table."""

    def __init__(self, relation: Relation, names: tuple[str, ...], binder: Binder) -> None:
        if relation.place is None:
            raise Unreadable("Headwater cannot tell which table this writes to. Name the table itself.")
        self.place: Place = relation.place
        self.table = Table(names, relation)
        self.binder = binder
        self.columns: dict[str | None, Value] = {}
        self.rows: set[Ref] = set()
        self.behind: dict[str, str] = {}
        """The table's column behind each column of the CTE or subquery that is written through."""
        self.evolves = bool(_EVOLVES.search(binder.statement[:200]))
        """Whether the table gains the columns that it lacks."""

    def set(self, name: str, value: Value, at: Offsets | None = None) -> None:
        """Put a value into the named column, beside any that already goes there."""
        relation = self.table.relation
        name = self.behind.get(name, name)
        if len(known := matching(name, relation.columns)) == 1:
            name = known[0].name or name
        elif not (relation.has_gap or self.evolves) and self.place.kind is not PlaceKind.VARIABLE:
            hint = suggest(name, {column.name for column in relation.columns if column.name})
            self.binder.error(f"{self.place.name} has no column {name}. {hint}", at, name)
            self.binder.depend_on(self.place)
        self.binder.changed.add(Ref(self.place, name, Flow.UNSPECIFIED))
        value = value.named(name)
        self.columns[name] = either(self.columns[name], value) if name in self.columns else value

    def set_by_name(self, values: Iterable[Value]) -> None:
        """Put each value into the column of its own name."""
        stored = self.table.relation
        for value in values:
            if value.name is not None:
                self.set(value.name, value)
            elif stored.has_gap or self.evolves:
                self.columns[None] = value
            else:
                for name in [c.name for c in stored.columns if c.name and c.name not in self.columns]:
                    self.set(name, value.pick(name))

    def set_in_order(self, names: Sequence[str], values: Sequence[Value], skip: Sequence[str] = ()) -> None:
        """Put values into columns by position: into the listed ones, or else the table's without `skip`."""
        binder, stored = self.binder, self.table.relation
        values = record_fields(values, names, stored, binder)
        source = Relation(tuple(values))
        listed = bool(names)
        if not listed:
            binder.depend_on(self.place)
            if stored.has_gap:
                if refs := all_of(values, Flow.UNSPECIFIED):
                    self.rows |= refs
                    binder.fault(
                        f"The columns of {self.place.name} are not known, so values cannot be matched to "
                        "them. List the columns, or import the table's definition."
                    )
                    self._guess(values)
                return
            columns = without(skip, stored.columns)
            given = [column for column in columns if not _FILLED_BY_SERVER.search(column.data_type or "")]
            columns = given if len(given) == len(values) and binder.rules.among("tsql") else columns
            names = [column.name for column in columns if column.name]
        # PostgreSQL fills the first columns; elsewhere a short row skips identity or computed columns.
        short = not listed and len(values) < len(names) and binder.rules.among("postgres")
        if len(values) != len(names) and not source.has_gap and not short:
            if refs := all_of(values, Flow.UNSPECIFIED):
                self.rows |= refs
                binder.error(
                    f"{len(values)} values go into {len(names)} columns of {self.place.name}. "
                    "List as many columns as there are values."
                )
            return
        for column in renamed(
            source, names[: len(values)] if short and not source.has_gap else names
        ).columns:
            self.set(column.name or "", column)

    def _guess(self, values: Sequence[Value]) -> None:
        """Put values into columns of their own names, which most often are those of an unknown table."""
        for value in values if self.place.kind is PlaceKind.DATASET else ():
            if value.name and value.refs and not _MADE_UP.fullmatch(value.name):
                known = self.columns.get(value.name)
                self.columns[value.name] = either(known, value) if known else value

    def assign(self, assignment: exp.Expr, scope: Scope) -> None:
        """Bind one assignment of a SET clause."""
        left, right = assignment.this, assignment.expression
        if not isinstance(assignment, exp.EQ):
            raise Unreadable("SET needs the form `column = value`. Check the statement and the dialect.")
        if isinstance(left, exp.Tuple | exp.Paren):
            names = [self.binder.name(name) for name in left.expressions or [left.this]]
            if isinstance(right, exp.Query):
                relation = self.binder.query(right, scope)
                self.rows |= relation.rows
                self.set_in_order(names, relation.columns)
            else:
                self.set_in_order(names, [described(item, scope) for item in right.expressions or [right]])
            return
        value = described(right, scope)
        if isinstance(left, exp.Column) and self.binder.rules.among("oracle") and left.sql().upper() == "ROW":
            self.binder.name(left)
            self.set_in_order([], [value])
            return
        while isinstance(left, exp.Bracket | exp.Dot):
            value = replace(value, refs=value.refs | reads(left.expressions, Flow.CONDITIONAL, scope))
            left = left.this
        if not isinstance(left, exp.Column):
            self.rows |= all_of([value], Flow.UNSPECIFIED)
            return
        # `SET address.city = ...` writes a field of a column, unless the first part names the table.
        parts = left.parts
        field = len(parts) > 1 and not scope.table(tuple(map(self.binder.name, parts[:-1])))
        column = (
            (parts[1] if scope.table((self.binder.name(parts[0]),)) else parts[0]) if field else parts[-1]
        )
        self.set(self.binder.name(column), value, self.binder.where(column))

    def finish(self, rows: Iterable[Ref] = ()) -> None:
        """Add the gathered write to the binder's effects. `rows` are further reads that decide its rows."""
        write = Write(self.place, tuple(self.columns.values()), frozenset(self.rows.union(rows)))
        self.binder.effects.append(write)
