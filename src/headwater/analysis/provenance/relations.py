"""A query as a graph of relations, each of which does one thing to rows.

Every column has a name that no other has, so an expression means the same wherever it is moved.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Self

from sqlglot import exp

_LONGEST_STEM = 24


class Namer:
    """Makes names that need no quotes in any dialect, and still recall those that the user wrote."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._numbers, self._taken = count(1), {name.lower() for name in taken}

    def __call__(self, like: str) -> str:
        stem = re.sub(r"[^a-z0-9]+", "_", re.sub(r"_\d+$", "", like.lower())).strip("_")[:_LONGEST_STEM]
        names = (f"{stem if stem[:1].isalpha() else 'c' + stem}_{number}" for number in self._numbers)
        return next(name for name in names if name not in self._taken)


@dataclass(eq=False)
class Relation:
    name: str
    table: int
    """The place in the graph of the dataset whose SQL it is part of, or that it scans."""
    columns: list[str]

    def __deepcopy__(self, _: object) -> Self:
        """Copies of an expression share the relations of its subqueries."""
        return self

    def expressions(self) -> Iterable[exp.Expr]:
        return ()

    def children(self) -> Iterator["Relation"]:
        for expression in self.expressions():
            yield from (nested.relation for nested in expression.find_all(Nested))


class Nested(exp.Expression):
    """Stands for a relation in a FROM clause or an expression. `expressions` give the values of its parameters.

    A correlated subquery reads the outer query's columns through parameters, which are placeholders.
    """

    arg_types = {"this": True, "expressions": False}  # noqa: RUF012

    @classmethod
    def of(cls, relation: Relation, arguments: Mapping[str, exp.Expr] | None = None) -> "Nested":
        nested = cls(this=relation.name, expressions=list((arguments or {}).values()))
        nested.meta.update(relation=relation, parameters=list(arguments or ()))
        return nested

    @property
    def relation(self) -> Relation:
        relation: Relation = self.meta["relation"]
        return relation

    @property
    def arguments(self) -> dict[str, exp.Expr]:
        return dict(zip(self.meta["parameters"], self.expressions, strict=True))


class Fault(exp.Expression):
    """Stands for an expression that cannot be traced. That only matters if the value needs it."""

    arg_types = {"this": True, "table": False}  # noqa: RUF012


@dataclass(eq=False)
class Scan(Relation):
    """The rows of an input. `stored` has the dataset's own name of each column."""

    stored: dict[str, str]
    written: exp.Table


@dataclass(eq=False)
class Select(Relation):
    """Joins, filters and computes. Each of its rows is made of at most one row of each source."""

    clauses: exp.Select
    """FROM, the joins and WHERE. A source is a Table or a Lateral that has an alias and holds a `Nested`."""
    outputs: dict[str, exp.Expr]
    generated: dict[str, exp.Expr] = field(default_factory=dict)
    """The columns of VALUES, UNNEST and the like, each with the part of `clauses` that makes it."""

    def expressions(self) -> Iterable[exp.Expr]:
        return [self.clauses, *self.outputs.values()]

    def sources(self) -> dict[str, Nested]:
        return sources_in(self.clauses)

    def multiplying(self) -> list[str]:
        """The outputs that make several rows of one, as `unnest` in a select list does."""
        kinds = (exp.Explode, exp.Unnest, exp.ExplodingGenerateSeries)
        return [name for name, output in self.outputs.items() if output.find(*kinds)]


@dataclass(eq=False)
class Layer(Relation):
    """A relation over one other, whose columns it names without a table."""

    below: Relation

    def children(self) -> Iterator[Relation]:
        yield self.below


@dataclass(eq=False)
class Aggregate(Layer):
    """Merges the rows that agree in `keys`, which are columns of `below` and its own."""

    keys: list[str]
    calls: dict[str, exp.Expr] = field(default_factory=dict)
    grouping: exp.Group | None = None
    """The GROUP BY clause, where it has grouping sets."""

    def expressions(self) -> Iterable[exp.Expr]:
        return self.calls.values()


@dataclass(eq=False)
class Windows(Layer):
    """Adds window functions to the columns of `below`."""

    calls: dict[str, exp.Window]

    def expressions(self) -> Iterable[exp.Expr]:
        return self.calls.values()


@dataclass(eq=False)
class Slice(Layer):
    """Keeps the first rows, by LIMIT and OFFSET, or the first of each kind, by DISTINCT ON."""

    order: list[exp.Expr]
    limit: exp.Expr | None = None
    offset: exp.Expr | None = None
    distinct_on: list[exp.Expr] = field(default_factory=list)

    def expressions(self) -> Iterable[exp.Expr]:
        return [*self.order, *self.distinct_on, *filter(None, (self.limit, self.offset))]


@dataclass(eq=False)
class Arm:
    relation: Relation
    columns: dict[str, str]
    """Its own column for each column of the set operation."""


@dataclass(eq=False)
class SetOperation(Relation):
    arms: tuple[Arm, Arm]

    def children(self) -> Iterator[Relation]:
        return (arm.relation for arm in self.arms)


class UnionAll(SetOperation):
    pass


@dataclass(eq=False)
class Comparison(SetOperation):
    """INTERSECT or EXCEPT."""

    kind: type[exp.SetOperation]
    distinct: bool


@dataclass(eq=False)
class Working(Relation):
    """A recursive CTE as its own second arm reads it. `depth` counts the steps that led to a row."""

    depth: str


@dataclass(eq=False)
class Recursion(SetOperation):
    """A recursive UNION ALL. Its second arm is a `Select` that has `working` as a source."""

    working: Working

    def step(self) -> tuple[Select, str]:
        """Return the second arm, and the alias by which it reads `working`."""
        select = self.arms[1].relation
        assert isinstance(select, Select)
        return select, next(
            alias for alias, nested in select.sources().items() if nested.relation is self.working
        )


def sources_in(clauses: exp.Select) -> dict[str, Nested]:
    """Return the sources in a `Select`'s clauses by alias."""
    return {alias: nested for nested in clauses.find_all(Nested) if (alias := nested.meta.get("alias"))}


def source(nested: Nested, alias: str) -> exp.Table:
    nested.meta["alias"] = alias
    return exp.Table(this=nested, alias=exp.TableAlias(this=exp.to_identifier(alias)))


def names_in(expressions: Iterable[exp.Expr]) -> frozenset[str]:
    return frozenset(column.name for found in expressions for column in found.find_all(exp.Column))


def reachable(root: Relation) -> list[Relation]:
    """Return a relation and all that it reads, each before those that it reads."""
    finished: dict[Relation, None] = {}

    def visit(relation: Relation) -> None:
        if relation not in finished:
            for child in relation.children():
                visit(child)
            finished[relation] = None

    visit(root)
    return list(reversed(finished))


def operand(expression: exp.Expr) -> exp.Expr:
    """Return a copy of an expression that can stand inside another."""
    copy = expression.copy()
    if not isinstance(copy, exp.Binary | exp.Unary | exp.Predicate | exp.AtTimeZone) or isinstance(
        copy, exp.Paren
    ):
        return copy
    wrapped = exp.Paren(this=copy)
    wrapped.type = copy.type
    return wrapped
