"""The parts of T-SQL's grammar that SQLGlot lacks."""

from typing import Any

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from headwater.analysis.grammar.wordy_calls import WordyCalls

_CHANGE_COLUMNS = ("version", "creation_version", "operation", "columns", "context")


class TsqlSyntax(WordyCalls):
    def _parse_disjunction(self) -> Any:
        """`@a += b` is `@a = @a + b`."""
        if self._word() != "@" or self._word(3) != "=" or self._word(2) not in tuple("+-*/%&|^"):
            return super()._parse_disjunction()
        variable = self._parse_placeholder() or exp.Null()
        self._advance(2)
        return exp.EQ(
            this=variable, expression=exp.Add(this=variable.copy(), expression=self._parse_disjunction())
        )

    def _parse_update_assignment(self) -> Any:
        """`SET doc.modify(...)` and `SET @v = total = value` both set a column."""
        node = super()._parse_update_assignment()
        if isinstance(node, exp.Dot) and isinstance(node.this, exp.Identifier):
            return exp.EQ(this=exp.Column(this=node.this.copy()), expression=node)
        if (
            isinstance(node, exp.EQ)
            and isinstance(node.this, exp.Parameter)
            and isinstance(node.expression, exp.EQ)
        ):
            return node.expression
        return node

    def _parse_function_call(self, *args: Any, **kwargs: Any) -> Any:
        name = self._word() if self._word(1) == "(" else ""
        if name == "OPENROWSET" and self._word(2) == "BULK":
            return self._parse_bulk_file()
        node = super()._parse_function_call(*args, **kwargs)
        if name == "OPENXML" and node and self._word(1) == "(" and self._match(TokenType.WITH):
            node.set("expressions", [*node.expressions, *self._parse_declared_columns()])
        return node

    def _parse_bulk_file(self) -> exp.Expr:
        """Parse `OPENROWSET(BULK 'path', options) WITH (columns)` as a function that reads files."""
        self._advance(3)
        paths = (
            self._parse_wrapped_csv(self._parse_primary) if self._word() == "(" else [self._parse_primary()]
        )
        while self._curr and not self._match(TokenType.R_PAREN):
            self._skip()
        if self._word(1) == "(" and self._match(TokenType.WITH):
            self._skip()
        strings = [exp.Literal.string(path.name) for path in paths if path]
        return exp.Anonymous(this="BULK", expressions=[exp.Array(expressions=strings)])

    def _parse_table(self, *args: Any, **kwargs: Any) -> Any:
        """Parse `@document.nodes(path)`, and `CHANGETABLE(CHANGES t, version)` as the table with its own columns."""
        if (self._word(), self._word(2), self._word(4)) == ("@", ".", "("):
            return exp.Lateral(this=self._parse_column(), alias=self._parse_table_alias())
        if (self._word(), self._word(1), self._word(2)) != ("CHANGETABLE", "(", "CHANGES"):
            return super()._parse_table(*args, **kwargs)
        self._advance(3)
        source = exp.From(this=self._parse_table_parts())
        self._match(TokenType.COMMA)
        since = exp.Where(this=self._parse_csv(self._parse_disjunction)[0])
        self._match_r_paren()
        added = [exp.alias_(exp.Null(), f"sys_change_{name}") for name in _CHANGE_COLUMNS]
        query = exp.Select(expressions=[exp.Star(), *added], from_=source, where=since)
        return exp.Subquery(this=query, alias=self._parse_table_alias())

    def _parse_projections(self) -> Any:
        """`'name' = value` names an output."""
        items, *rest = super()._parse_projections()
        for index, item in enumerate(items):
            if isinstance(item, exp.EQ) and item.this.is_string:
                name = exp.Identifier(this=item.this.name, quoted=True)
                items[index] = exp.Alias(this=item.expression, alias=name)
        return items, *rest
