"""What the names in one SELECT stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from headwater.analysis.dialects import Rules
from headwater.analysis.provenance.relations import Namer, Relation, operand
from headwater.model.provenance.graphs import UntraceableError


class Output(NamedTuple):
    """A relation's column as SQL sees it. One that the SQL gives no name has an empty label."""

    label: str
    column: str
    data_type: exp.DataType | None = None

    def read(self, alias: str | None = None) -> exp.Column:
        column = exp.column(self.column, alias)
        column.type = self.data_type
        return column


class Result(NamedTuple):
    """A relation with the columns that a query selects of it."""

    relation: Relation
    outputs: Sequence[Output]
    is_partial: bool = False
    """Whether it may have more columns, because a `*` read a table whose columns are not all known."""

    def relabelled(self, labels: Sequence[str]) -> "Result":
        named = [output._replace(label=label) for output, label in zip(self.outputs, labels, strict=False)]
        return self._replace(outputs=[*named, *self.outputs[len(named) :]])


class Named(NamedTuple):
    label: str
    value: exp.Expr


@dataclass
class Scope:
    """The columns of a FROM clause. What it lacks is sought in the query around it, and becomes a parameter."""

    rules: Rules
    outer: "Frame | None"
    bare: list[Named] = field(default_factory=list)
    """What `*` gives, and a name without a table can mean."""
    tables: dict[str, list[Named]] = field(default_factory=dict)
    partial: set[str] = field(default_factory=set)
    """The tables whose columns are not all known."""

    def choose(self, name: exp.Expr, among: Sequence[Named]) -> exp.Expr | None:
        alike = [named for named in among if named.label.casefold() == name.name.casefold()]
        if len(alike) > 1:
            exact = self.rules.fold(name.name, bool(name.args.get("quoted")))
            alike = [named for named in alike if named.label == exact] or alike
        if len({named.value for named in alike}) > 1:
            raise UntraceableError(f"names a column {name.name} that several of its tables have")
        return operand(alike[0].value) if alike else None

    def own(self, parts: Sequence[exp.Expr]) -> exp.Expr | None:
        """Bind a dotted name. Parts after the column's are fields of a struct."""
        for place in (*range(len(parts) - 1, 0, -1), 0):
            among = self.tables.get(parts[place - 1].name.casefold(), []) if place else self.bare
            if (found := self.choose(parts[place], among)) is not None:
                fields = [part.copy() for part in parts[place + 1 :]]
                return exp.Dot.build([found, *fields]) if fields else found
        return None

    def find(self, parts: Sequence[exp.Expr]) -> exp.Expr | None:
        found = self.own(parts)
        return self.outer.find(parts) if found is None and self.outer else found


@dataclass
class Frame:
    """The boundary between a subquery and the query around it."""

    around: Scope
    namer: Namer
    arguments: dict[str, exp.Expr] = field(default_factory=dict)

    def find(self, parts: Sequence[exp.Expr]) -> exp.Expr | None:
        if (value := self.around.find(parts)) is None:
            return None
        name = next((name for name, known in self.arguments.items() if known == value), None)
        name = name or self.namer(parts[-1].name)
        self.arguments[name] = value
        parameter = exp.Placeholder(this=name)
        parameter.type = value.type
        return parameter
