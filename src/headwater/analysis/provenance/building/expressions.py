"""Binding the names and subqueries in an expression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types

from headwater.analysis.provenance.building.context import Context
from headwater.analysis.provenance.building.scopes import Frame, Named, Result, Scope
from headwater.analysis.provenance.relations import Fault, Nested, Select, source
from headwater.model.provenance.graphs import UntraceableError


@dataclass
class ExpressionBinder:
    context: Context
    scope: Scope
    windows: Mapping[str, exp.Window] = field(default_factory=dict)
    """Those of the WINDOW clause."""

    def bind(self, written: exp.Expr, aliases: Sequence[Named] = (), aliases_first: bool = False) -> exp.Expr:
        """Return a bound and typed copy. `aliases` are the outputs that it may name."""

        def bound(node: exp.Expr) -> exp.Expr:
            try:
                if isinstance(node, exp.Select | exp.SetOperation) or _has_own_clauses(node):
                    nested = self._subquery(node)
                    return exp.Subquery(this=nested) if isinstance(node, exp.Subquery) else nested
                if isinstance(node, exp.Column):
                    return self._column(node, aliases, aliases_first and not node.find_ancestor(exp.AggFunc))
                _check_meaning(node)
            except UntraceableError as error:
                return Fault(this=error.reason, table=error.table)
            if isinstance(node, exp.Window):
                self._write_out(node)
            return node

        copy = written.transform(bound)
        return annotate_types(copy, dialect=self.context.rules.dialect, overwrite_types=False)

    def nested(self, query: exp.Expr) -> tuple[Result, dict[str, exp.Expr]]:
        """Build a query that may read this scope's columns, and return it with the values of its parameters."""
        frame = Frame(self.scope, self.context.namer)
        return self.context.query(query, replace(self.context, outer=frame)), frame.arguments

    def _subquery(self, query: exp.Expr) -> Nested:
        result, arguments = self.nested(query)
        is_test = isinstance(query.parent, exp.Exists)
        nested = Nested.of(result.relation, arguments)
        nested.meta["outputs"] = [] if is_test else [output.column for output in result.outputs]
        nested.type = result.outputs[0].data_type if len(result.outputs) == 1 else None
        return nested

    def _column(self, column: exp.Column, aliases: Sequence[Named], aliases_first: bool) -> exp.Expr:
        parts = column.parts

        def alias() -> exp.Expr | None:
            return self.scope.choose(parts[0], aliases) if len(parts) == 1 else None

        def own() -> exp.Expr | None:
            return self.scope.own(parts)

        for look in (alias, own) if aliases_first else (own, alias):
            if (found := look()) is not None:
                return found
        if self.scope.outer and (found := self.scope.outer.find(parts)) is not None:
            return found
        name = ".".join(part.name for part in parts)
        raise UntraceableError(f"names {name}, which is no known column of its inputs")

    def _write_out(self, window: exp.Window) -> None:
        """Give a window the parts of the named one that it builds on."""
        for _ in self.windows:
            if base := self.windows.get(window.alias.casefold()):
                for part in ("partition_by", "order", "spec"):
                    window.set(part, window.args.get(part) or base.copy().args.get(part))
                window.set("alias", base.copy().args.get("alias"))


def _has_own_clauses(node: exp.Expr) -> bool:
    return isinstance(node, exp.Subquery) and any(
        node.args.get(part) for part in ("order", "limit", "offset")
    )


def _check_meaning(node: exp.Expr) -> None:
    if isinstance(node, exp.Placeholder | exp.Parameter):
        raise UntraceableError("reads a variable or a parameter, whose value is not known")
    is_star = isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count)
    if is_star or isinstance(node, exp.Columns | exp.PositionalColumn | exp.Table):
        raise UntraceableError("passes whole rows or tables to a function")


def over(result: Result, context: Context) -> tuple[Select, list[Named]]:
    """Return a `Select` without outputs that reads one result, and that result's columns in its terms."""
    alias = context.namer("t")
    clauses = exp.Select(from_=exp.From(this=source(Nested.of(result.relation), alias)))
    select = Select(context.namer("part"), context.table, [], clauses, {})
    return select, [Named(output.label, output.read(alias)) for output in result.outputs]
