"""The parts of Oracle's grammar that SQLGlot lacks."""

from typing import Any

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from headwater.analysis.grammar.model_clause import ModelClause


class OracleSyntax(ModelClause):
    _partition_keys: tuple[exp.Expr, ...] = ()

    def _parse_function_call(self, *args: Any, **kwargs: Any) -> Any:
        """Parse MATCH_RECOGNIZE's `NEXT(value)`, and the subscripts of a nested collection: `grid(i)(j)`."""
        if (self._word(), self._word(1)) == ("NEXT", "("):
            self._advance()
            return exp.Anonymous(this="NEXT", expressions=self._parse_wrapped_csv(self._parse_disjunction))
        if (self._word(), self._word(1)) == ("EXTRACT", "(") and self._word(3) != "FROM":
            # The EXTRACT of a path from XML.
            self._advance(2)
            return exp.Anonymous(this="EXTRACT", expressions=self._parse_wordy_arguments("EXTRACT"))
        node = super()._parse_function_call(*args, **kwargs)
        while (
            isinstance(node, exp.Anonymous)
            and self._word() == "("
            and self._word(1) not in ("SELECT", "WITH")
        ):
            node.set("expressions", [*node.expressions, *self._parse_wrapped_csv(self._parse_disjunction)])
        return node

    def _parse_table(self, *args: Any, **kwargs: Any) -> Any:
        """Parse a partitioned outer join, whose keys decide which rows are made up."""
        table = super()._parse_table(*args, **kwargs)
        if table and self._word(1) == "(" and self._match(TokenType.PARTITION_BY):
            self._partition_keys += tuple(self._parse_wrapped_csv(self._parse_disjunction))
        return table

    def _parse_join(self, *args: Any, **kwargs: Any) -> Any:
        before, self._partition_keys = self._partition_keys, ()
        join = super()._parse_join(*args, **kwargs)
        keys, self._partition_keys = (*before, *self._partition_keys), ()
        if join and keys:
            join.set("on", exp.Tuple(expressions=[*keys, *filter(None, [join.args.get("on")])]))
        elif keys:
            self._partition_keys = keys
        return join

    def _parse_placeholder(self) -> Any:
        """Parse a placeholder with a number, such as `:1`."""
        if self._word() == ":" and self._word(1).isdigit():
            self._advance(2)
            return exp.Placeholder(this=self._prev.text).update_positions(self._prev)
        return super()._parse_placeholder()

    def _parse_table_alias(self, *args: Any, **kwargs: Any) -> Any:
        return None if self._word() == "SET" else super()._parse_table_alias(*args, **kwargs)

    def _parse_merge(self) -> exp.Merge:
        """A MERGE into some rows and columns of one table is one into that table, with a further condition."""
        merge = super()._parse_merge()
        query = merge.this.this if isinstance(merge.this, exp.Subquery) else None
        if isinstance(query, exp.Select) and not query.args.get("joins") and query.args.get("from_"):
            table, where = query.args["from_"].this, query.args.get("where")
            if all(isinstance(item, exp.Column | exp.Star) for item in query.expressions):
                picked = exp.Select(
                    expressions=query.expressions, from_=exp.From(this=table.copy()), where=where
                )
                table.set("alias", merge.this.args.get("alias"))
                merge.set("this", table)
                merge.set("on", exp.Tuple(expressions=[merge.args["on"], exp.Exists(this=picked)]))
        return merge

    def _parse_when_matched(self) -> exp.Whens:
        """Parse the `DELETE WHERE` that may follow the UPDATE of a MERGE."""
        whens = super()._parse_when_matched()
        if self._match_pair(TokenType.DELETE, TokenType.WHERE):
            deleted = exp.When(matched=True, condition=self._parse_disjunction(), then=exp.var("DELETE"))
            whens.set(
                "expressions", [*whens.expressions, deleted, *super()._parse_when_matched().expressions]
            )
        return whens

    def _parse_recursive_with_search(self) -> Any:
        """Parse SEARCH with several keys, and CYCLE after it."""
        if self._word() not in ("SEARCH", "CYCLE"):
            return None
        clauses = []
        while self._match_texts(("SEARCH", "CYCLE")):
            if self._match_texts(("DEPTH", "BREADTH")):
                self._match_text_seq("FIRST", "BY")
            keys = [key.this for key in self._parse_csv(self._parse_ordered)]
            added = self._match(TokenType.SET) and self._parse_id_var()
            if self._match_text_seq("TO"):
                self._advance(3)
            clauses.append((keys, added))
        return exp.RecursiveWithSearch(
            kind="DEPTH",
            this=[key for keys, _ in clauses for key in keys],
            expression=clauses[0][1],
            using=clauses[1][1] if clauses[1:] else None,
        )

    def _parse_pivot(self) -> Any:
        """Name the column for a string without an alias as Oracle does: with its quotes."""
        pivot = super()._parse_pivot()
        if pivot and not pivot.args.get("unpivot") and len(pivot.fields) == 1 and pivot.args.get("columns"):
            values = pivot.fields[0].expressions
            for index, name in enumerate(pivot.args["columns"]):
                if (value := values[index * len(values) // len(pivot.args["columns"])]).is_string:
                    name.set("this", f"'{value.name}'{name.name[len(value.name) :].upper()}")
                    name.set("quoted", True)
        return pivot
