"""Parses what stands round a table's name, in FROM and as the target of INSERT and MERGE."""

from typing import Any

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from headwater.analysis.grammar.base import Syntax


class TableSyntax(Syntax):
    def _parse_table_part(self, schema: bool = False) -> Any:
        # A function in a schema is a user's, even if one of SQLGlot's has its name.
        is_qualified_call = not schema and self._word(-1) == "." and self._word(1) == "("
        if is_qualified_call and (call := self._parse_function(anonymous=True, optional_parens=False)):
            return call
        # SQLGlot knows `IDENTIFIER(text)` only in Snowflake.
        if self._word() == "IDENTIFIER" and self._word(1) == "(" and self.rules.among("spark"):
            self._advance()
            return exp.DynamicIdentifier(this=self._parse_wrapped(self._parse_disjunction))
        return super()._parse_table_part(schema=schema)

    def _parse_table_alias(self, *args: Any, **kwargs: Any) -> Any:
        if self._word() == "MATCH_RECOGNIZE" and self._word(1) == "(":
            return None
        if self._word() == "WATERMARK" and self.rules.among("spark"):
            column = self._try_parse(self._watermark, retreat=True)
            if column:
                return None
        return super()._parse_table_alias(*args, **kwargs)

    def _parse_table(self, *args: Any, **kwargs: Any) -> Any:
        merges_from = self._word(-1) == "USING" and self._tokens[0].token_type is TokenType.MERGE
        table = super()._parse_table(*args, **kwargs)
        while (
            table
            and merges_from
            and self._curr.token_type is not TokenType.ON
            and (join := self._parse_join())
        ):
            table.append("joins", join)
        # Databricks's `WATERMARK column DELAY OF interval` drops late rows, as a sample drops others.
        if table and self.rules.among("spark") and (column := self._try_parse(self._watermark)):
            inner = table.this if isinstance(table, exp.Stream) else table
            inner.set("sample", exp.TableSample(expressions=[column]))
            if alias := self._parse_table_alias():
                inner.set("alias", alias)
        return table

    def _parse_match_recognize(self, this: exp.Expr) -> Any:
        """SQLGlot's BigQuery does not know the word."""
        if self._word() == "MATCH_RECOGNIZE" and self._word(1) == "(":
            self._curr.token_type = TokenType.MATCH_RECOGNIZE
        return super()._parse_match_recognize(this)

    def _parse_column(self) -> Any:
        """BigQuery's `` `project.dataset.t`.* ``, whose star SQLGlot would take for a name."""
        if (
            self._curr.token_type is TokenType.IDENTIFIER
            and self._word(2) == "*"
            and self._word(1) == "."
            and self.rules.among("bigquery")
        ):
            self._curr.text = self._curr.text.rpartition(".")[2]
        return super()._parse_column()

    def _is_table_query(self) -> bool:
        """Spark's `TABLE t` at the start of a statement."""
        starts = self._index == 0 and self._curr.token_type is TokenType.TABLE
        return (starts and self.rules.among("spark")) or super()._is_table_query()

    def _parse_lateral(self) -> Any:
        """The AS before the columns of a LATERAL VIEW may be left out."""
        lateral = super()._parse_lateral()
        alias = lateral.args.get("alias") if lateral and lateral.args.get("view") else None
        if alias and not alias.columns and self._curr.token_type in (TokenType.VAR, TokenType.IDENTIFIER):
            alias.set("columns", self._parse_csv(self._parse_id_var))
        return lateral

    def _watermark(self) -> exp.Expr | None:
        column = self._parse_column() if self._take("WATERMARK") else None
        return column if column and self._take("DELAY OF") and self._parse_interval() else None

    def _parse_row_format(self, match_row: bool = False) -> Any:
        """The format of `INSERT OVERWRITE DIRECTORY`, whose path may be among its options."""
        if not ("DIRECTORY" in (self._word(-1), self._word(-2)) and self._match(TokenType.USING)):
            return super()._parse_row_format(match_row=match_row)
        self._parse_table_parts(schema=True)
        options: list[exp.Expr] = []
        if self._take("OPTIONS"):
            options = self._parse_wrapped_csv(self._parse_option)
        return next((option.expression for option in options if option.name.lower() == "path"), None)

    def _parse_option(self) -> exp.Expr:
        key = ""
        while not key or self._match(TokenType.DOT):
            key += self._curr.text
            self._advance()
        self._match(TokenType.EQ)
        value = self._curr.text
        self._advance()
        return exp.Kwarg(this=exp.var(key), expression=exp.Literal.string(value))

    def _parse_var_or_string(self, upper: bool = False) -> Any:
        if self._word(-1) == "DIRECTORY" and self._curr.token_type is TokenType.USING:
            return exp.Literal.string("")
        return super()._parse_var_or_string(upper=upper)

    def _parse_when_matched(self) -> Any:
        whens = super()._parse_when_matched()
        # BigQuery's `INSERT (columns) ROW`, after which SQLGlot stops.
        if whens.expressions and self._word(-1) == ")" and self._take("ROW") and self._word() == "WHEN":
            whens.set("expressions", [*whens.expressions, *self._parse_when_matched().expressions])
        return whens
