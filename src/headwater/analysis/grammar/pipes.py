"""Parses the pipe syntax of BigQuery and Spark. Each operator becomes a SELECT from the one before it."""

from typing import Any

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from headwater.analysis.grammar.base import KEEPS_TABLES, Syntax


def _select(query: exp.Expr, *items: exp.Expr, **clauses: Any) -> exp.Select:
    source = query if isinstance(query, exp.Subquery | exp.Table) else exp.Subquery(this=query)
    return exp.Select(expressions=list(items or [exp.Star()]), from_=exp.From(this=source), **clauses)


def _keeping_tables(query: exp.Select) -> exp.Select:
    query.meta[KEEPS_TABLES] = True
    return query


class PipeSyntax(Syntax):
    def _parse_pipe_syntax_query(self, query: Any) -> Any:
        if isinstance(query, exp.Select) and query.is_star and len(query.expressions) == 1:
            _keeping_tables(query)
        ctes: list[exp.Expr] = []
        while self._match(TokenType.PIPE_GT):
            if clause := self._parse_with():
                ctes += clause.expressions
            elif step := self._parse_row_step(query):
                query = _keeping_tables(step)
            else:
                query = self._parse_reshaping_step(query)
        return _select(query, with_=exp.With(expressions=ctes)) if ctes else query

    def _parse_row_step(self, query: exp.Expr) -> exp.Select | None:
        """Parse an operator after which the aliases of the tables still count."""
        if self._take("EXTEND", "WINDOW"):
            return _select(query, exp.Star(), *self._parse_expressions(), windows=self._parse_window_clause())
        if self._take("SET"):
            pairs = self._parse_csv(self._parse_disjunction)
            items = [exp.Alias(this=pair.expression, alias=pair.this.this) for pair in pairs]
            return _select(query, exp.Star(replace=items))
        if self._take("DROP"):
            return _select(query, exp.Star(except_=self._parse_csv(self._parse_column)))
        if self._take("RENAME"):
            return _select(query, exp.Star(rename=self._parse_expressions()))
        if self._take("DISTINCT"):
            return _select(query, distinct=exp.Distinct())
        if self._take("AS"):
            return _select(exp.Subquery(this=query, alias=self._parse_table_alias()))
        for clause, parse in (
            ("where", self._parse_where),
            ("order", self._parse_order),
            ("sample", self._parse_table_sample),
            ("offset", self._parse_offset),
            ("limit", self._parse_limit),
        ):
            if found := parse():
                return _select(query, **{"offset": self._parse_offset(), clause: found})
        join = self._try_parse(self._parse_join)
        return _select(query, joins=[join]) if join else None

    def _parse_reshaping_step(self, query: exp.Expr) -> exp.Expr:
        """Parse an operator that makes a new table."""
        if self._match(TokenType.SELECT, advance=False):
            select = self._parse_select(consume_pipe=False, parse_set_operation=False) or exp.Select()
            select.set("from_", _select(query).args["from_"])
            return select
        if self._take("AGGREGATE"):
            return self._parse_aggregate_step(query)
        if pivots := self._parse_pivots():
            return _select(exp.Subquery(this=query, pivots=pivots))
        if self._take("CALL"):
            table = self._parse_table() or exp.Table()
            if isinstance(table.this, exp.Anonymous):
                table.this.set("expressions", [exp.TableArgument(this=query), *table.this.expressions])
                return _keeping_tables(_select(table))
        elif combined := self.parse_set_operation(query):
            options = {key: combined.args.get(key) for key in ("distinct", "by_name", "side", "kind")}
            while self._match(TokenType.COMMA):
                combined = type(combined)(this=combined, expression=self._parse_paren(), **options)
            return combined
        self.raise_error("Expected a pipe operator")
        return query

    def _parse_aggregate_step(self, query: exp.Expr) -> exp.Select:
        order: list[exp.Expr] = []
        totals = [] if self._word().startswith("GROUP") else self._parse_sorted_items(order)
        if sorts := self._take("GROUP AND"):
            self._match(TokenType.ORDER_BY)
        keys = self._parse_sorted_items(order) if sorts or self._match(TokenType.GROUP_BY) else []
        select = _select(query, *keys, *totals)
        numbers = {id(item): exp.Literal.number(at) for at, item in enumerate(select.expressions, 1)}
        if keys:
            select.set("group", exp.Group(expressions=[numbers[id(key)].copy() for key in keys]))
        if order := [*keys, *order] if sorts else order:
            select.set("order", exp.Order(expressions=[numbers[id(item)].copy() for item in order]))
        return select

    def _parse_sorted_items(self, order: list[exp.Expr]) -> list[exp.Expr]:
        """Parse a list of items, and add to `order` those that ASC or DESC follows."""

        def item() -> exp.Expr | None:
            found = self._parse_disjunction()
            if self._word() not in ("ASC", "DESC", "GROUP"):
                found = self._parse_alias(found)
            if found and self._take("ASC", "DESC"):
                order.append(found)
                self._take("NULLS FIRST", "NULLS LAST")
            return found

        return self._parse_csv(item)
