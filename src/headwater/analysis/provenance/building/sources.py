"""Binding a FROM clause with its joins."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from headwater.analysis.provenance.building.context import refuse_others
from headwater.analysis.provenance.building.expressions import ExpressionBinder
from headwater.analysis.provenance.building.scopes import Named, Result
from headwater.analysis.provenance.relations import Nested, source
from headwater.model.provenance.graphs import UntraceableError

_GENERATORS = (exp.Unnest, exp.Values, exp.GenerateSeries, exp.Explode)


@dataclass
class SourceBinder:
    """Fills the binder's scope, from left to right, so that a lateral source sees those before it."""

    binder: ExpressionBinder
    generated: dict[str, exp.Expr] = field(default_factory=dict)

    def clauses(self, select: exp.Select) -> exp.Select:
        clauses, scope = exp.Select(), self.binder.scope
        if from_ := select.args.get("from_"):
            first, columns = self._item(from_.this)
            joins, columns = self._joins(select, columns)
            clauses.set("from_", exp.From(this=first))
            clauses.set("joins", joins or None)
            scope.bare = columns
        for view in select.args.get("laterals") or ():
            lateral, columns = self._generator(view)
            clauses.append("laterals", lateral)
            scope.bare += columns
        return clauses

    def _joins(self, holder: exp.Expr, left: list[Named]) -> tuple[list[exp.Expr], list[Named]]:
        joins: list[exp.Expr] = []
        scope, before = self.binder.scope, self.binder.scope.bare
        for join in holder.args.get("joins") or ():
            refuse_others(join, "this on side kind using method global_ hint match_condition directed")
            if join.kind in ("SEMI", "ANTI") or join.method not in ("", "NATURAL", "ASOF"):
                raise UntraceableError(f"has a join that is not followed ({join.method or join.kind})")
            scope.bare = [*before, *left]
            item, right = self._item(join.this)
            bound = exp.Join(this=item, side=join.side or None, kind=join.kind or None)
            bound.set("method", "ASOF" if join.method == "ASOF" else None)
            scope.bare = [*left, *right]
            for clause in ("on", "match_condition"):
                if written := join.args.get(clause):
                    bound.set(clause, self.binder.bind(written))
            shared = list(join.args.get("using") or ())
            if join.method == "NATURAL":
                labels = {named.label.casefold() for named in right}
                shared = [
                    exp.to_identifier(named.label) for named in left if named.label.casefold() in labels
                ]
                bound.set("on", exp.true())
            if shared and join.method == "ASOF":
                raise UntraceableError("has a join that is not followed (ASOF with USING)")
            left = self._using(bound, shared, left, right) if shared else [*left, *right]
            joins.append(bound)
        scope.bare = before
        return joins, left

    def _using(
        self, join: exp.Join, shared: Sequence[exp.Expr], left: list[Named], right: list[Named]
    ) -> list[Named]:
        """Turn USING into ON, and return the join's columns, in which each shared one stands once."""
        merged, conditions = [], []
        for name in shared:
            first, second = (self.binder.scope.choose(name, side) for side in (left, right))
            if first is None or second is None:
                raise UntraceableError(f"joins on {name.name}, which is no known column of both sides")
            conditions.append(first.eq(second))
            either = exp.Coalesce(this=first.copy(), expressions=[second.copy()])
            either.type = first.type
            merged.append(Named(name.name, {"RIGHT": second, "FULL": either}.get(join.side, first)))
        join.set("on", exp.and_(*conditions))
        labels = {named.label.casefold() for named in merged}
        if self.binder.context.rules.among("duckdb", "sqlite", "clickhouse"):
            in_place = {named.label.casefold(): named for named in merged}
            merged, left = [in_place.get(named.label.casefold(), named) for named in left], []
        return [*merged, *(named for named in (*left, *right) if named.label.casefold() not in labels)]

    def _item(self, item: exp.Expr) -> tuple[exp.Expr, list[Named]]:
        bound, columns = self._without_joins(item)
        joins, columns = self._joins(item, columns)
        bound.set("joins", joins or None)
        return bound, columns

    def _without_joins(self, item: exp.Expr) -> tuple[exp.Expr, list[Named]]:
        context, inner = self.binder.context, item.this
        if isinstance(item, _GENERATORS) or isinstance(inner, _GENERATORS):
            return self._generator(item)
        if isinstance(item, exp.Table) and isinstance(inner, exp.Identifier):
            refuse_others(item, "this alias db catalog joins hints indexed")
            cte = None if item.db else context.ctes.get(item.name.casefold())
            return self._source(item, cte() if cte else context.dataset(item), {})
        if isinstance(item, exp.Subquery) and not item.alias and _is_join(inner):
            joined, columns = self._item(inner)
            return exp.Subquery(this=joined), columns
        if isinstance(item, exp.Subquery) and not _is_join(inner):
            refuse_others(item, "this alias joins")
            if not context.rules.among("duckdb"):
                return self._source(item, context.query(inner, context), {})
            return self._source(item, *self.binder.nested(inner))
        if isinstance(item, exp.Lateral) and isinstance(inner, exp.Subquery):
            table, columns = self._source(item, *self.binder.nested(inner))
            apply = item.args.get("cross_apply")
            return exp.Lateral(this=table.this, alias=table.args["alias"], cross_apply=apply), columns
        raise UntraceableError("reads from a function or a construct that is not followed")

    def _source(
        self, item: exp.Expr, result: Result, arguments: dict[str, exp.Expr]
    ) -> tuple[exp.Table, list[Named]]:
        alias = self.binder.context.namer(item.alias_or_name or "t")
        outputs = result.relabelled(item.alias_column_names).outputs
        columns = [Named(output.label, output.read(alias)) for output in outputs]
        self.binder.scope.tables[item.alias_or_name.casefold()] = columns
        if result.is_partial:
            self.binder.scope.partial.add(item.alias_or_name.casefold())
        return source(Nested.of(result.relation, arguments), alias), columns

    def _generator(self, item: exp.Expr) -> tuple[exp.Expr, list[Named]]:
        """Bind VALUES, UNNEST or the like. Its rows come from no table, but its values may."""
        namer, bound = self.binder.context.namer, item.copy()
        bound.set("joins", None)
        maker = bound if isinstance(bound, _GENERATORS) else bound.this
        for argument in list(maker.iter_expressions()):
            if argument.arg_key not in ("alias", "offset"):
                argument.replace(self.binder.bind(argument))
        labels = item.alias_column_names or self._default_labels(maker, item.alias)
        names = [namer(label) for label in labels]
        identifiers = [exp.to_identifier(name) for name in names]
        bound.set("alias", exp.TableAlias(this=exp.to_identifier(namer("t")), columns=identifiers))
        if offset := maker.args.get("offset"):
            labels = [*labels, offset.name if isinstance(offset, exp.Expr) else "ordinality"]
            names.append(namer(labels[-1]))
            maker.set("offset", exp.to_identifier(names[-1]))
        self.generated |= dict.fromkeys(names, maker)
        columns = [Named(label, exp.column(name)) for label, name in zip(labels, names, strict=True)]
        self.binder.scope.tables[item.alias.casefold()] = columns
        return bound, columns

    def _default_labels(self, maker: exp.Expr, alias: str) -> list[str]:
        if isinstance(maker, exp.Values):
            stem, first = ("col", 0) if self.binder.context.rules.among("duckdb") else ("column", 1)
            return [f"{stem}{place}" for place, _ in enumerate(maker.expressions[0].expressions, first)]
        return [alias or ("unnest" if isinstance(maker, exp.Unnest) else "generate_series")]


def _is_join(node: exp.Expr) -> bool:
    """Whether what stands in brackets is part of a FROM clause, and no query."""
    if isinstance(node, exp.Subquery):
        return bool(node.alias or node.args.get("joins")) or _is_join(node.this)
    return isinstance(node, exp.Table)
