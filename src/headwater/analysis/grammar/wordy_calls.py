"""Parses calls whose arguments have a grammar of their own, and calls of methods."""

import re
from contextlib import suppress
from typing import Any

from sqlglot import exp
from sqlglot.errors import ParseError
from sqlglot.tokenizer_core import TokenType

from headwater.analysis.grammar.base import Syntax

_WORDY = re.compile(
    r"XML\w+|JSON_\w+|(TRY_)?(PARSE|CAST)|TREAT|TRANSLATE|TO_\w+|VALIDATE_CONVERSION|LISTAGG|COLLECT|CHR|CHAR"
    r"|VECTOR_\w+|PREDICTION\w*|WEIGHT_STRING|OPENXML"
)
_BEFORE_VALUE = {"PASSING", "VALUE", "IS", "DEFAULT", "EVALNAME", ",", ":", "="}
_LEADING = {"CONTENT", "DOCUMENT", "KEY", "NAME", "ENTITYESCAPING", "NOENTITYESCAPING", "DISTINCT", "DEFAULT"}
_QUOTED = (TokenType.STRING, TokenType.NATIONAL_STRING, TokenType.IDENTIFIER)
# SQLGlot takes some options of these for columns, or does not know them for aggregates.
_MISREAD = ("JSON_OBJECT", "JSON_OBJECTAGG", "JSON_ARRAY", "JSON_ARRAYAGG", "XMLAGG", "XMLTABLE", "COLLECT")
_XQUERY_COLUMN = re.compile(r"""sql:column\(\s*"([^"]+)"\s*\)""")


class WordyCalls(Syntax):
    """What the parsers of all three dialects gain."""

    def _word(self, ahead: int = 0) -> str:
        """Strings and quoted names are no words here, whatever they hold."""
        word = super()._word(ahead)
        return word if word and self._tokens[self._index + ahead].token_type not in _QUOTED else ""

    def _skip(self) -> None:
        """Pass one token, or a pair of parentheses with all that they hold."""
        depth = 0
        while self._curr:
            depth += (self._word() == "(") - (self._word() == ")")
            self._advance()
            if depth <= 0:
                return

    def _parse_function_call(self, *args: Any, **kwargs: Any) -> Any:
        name, index = self._word(), self._index
        if self._word(1) != "(" or not _WORDY.fullmatch(name):
            return super()._parse_function_call(*args, **kwargs)
        if not (self.rules.among("oracle") and name in _MISREAD):
            self._advance()
            self._skip()
            end = self._index
            self._retreat(index)
            with suppress(ParseError):
                node = super()._parse_function_call(*args, **kwargs)
                if self._index >= end:
                    return node
        self._retreat(index + 2)
        kind = exp.AnonymousAggFunc if name.endswith("AGG") or name == "COLLECT" else exp.Anonymous
        return self._parse_window(kind(this=name, expressions=self._parse_wordy_arguments(name)))

    def _parse_wordy_arguments(self, function: str) -> list[exp.Expr]:
        """Parse the expressions up to the closing parenthesis, and pass the options between them."""
        found: list[exp.Expr] = []
        expected = self.took_own_syntax = True
        if function == "XMLELEMENT" and self._word() != "EVALNAME":
            self._match_text_seq("NAME")
            found.append(exp.Alias(this=exp.Null(), alias=self._parse_id_var()))
        while self._curr and self._word() != ")":
            word = self._word()
            if word == "COLUMNS" and not expected:
                self._advance()
                found += self._parse_declared_columns()
            elif word == "RETURNING":
                expected = False
                self._advance(2)
            elif word == "ORDER BY" and found:
                found.append(self._parse_order(found.pop()) or exp.Null())
            elif word in _BEFORE_VALUE and (not expected or word == ","):
                self._advance()
                expected = not self._match_text_seq("BY")
            elif word == "AS" and self._next.token_type in (TokenType.VAR, TokenType.IDENTIFIER):
                self._advance()
                found.append(exp.Alias(this=exp.Null(), alias=self._parse_id_var()))
            elif expected and (word not in _LEADING or self._word(1) in (",", ")", ".", "AS")):
                expected = False
                if (value := self._parse_select() or self._parse_disjunction()) is None:
                    self.raise_error("Expected an argument")
                found.append(value or exp.Null())
            else:
                self._skip()
        self._match_r_paren()
        return found

    def _parse_declared_columns(self) -> list[exp.Expr]:
        """Parse the names in the COLUMNS of XMLTABLE or JSON_TABLE, or in T-SQL's WITH."""
        wrapped = self._match(TokenType.L_PAREN)
        found: list[exp.Expr] = []
        while self._curr and self._word() != ")":
            if self._word() != "NESTED":
                found.append(exp.ColumnDef(this=self._parse_id_var()))
            while self._curr and self._word() not in (",", ")"):
                if self._match_text_seq("COLUMNS"):
                    found += self._parse_declared_columns()
                else:
                    self._skip()
            self._match(TokenType.COMMA)
        if wrapped:
            self._match_r_paren()
        return found

    def _parse_column_ops(self, this: exp.Expr | None) -> exp.Expr | None:
        """Parse `value.method(...)`. SQLGlot would turn every column within the value into a mere word."""
        while this is not None:
            ahead = 0
            while self._word(ahead) == ".":
                ahead += 2
            if not ahead or self._word(ahead) != "(":
                break
            owner: exp.Expr = this.to_dot() if isinstance(this, exp.Column) else this
            while self._word(2) == ".":
                self._advance()
                owner = exp.Dot(this=owner, expression=self._parse_id_var())
            self._advance()
            call = self._parse_field(any_token=True, anonymous_func=True)
            if isinstance(call, exp.Window):
                call.set("this", exp.Dot(this=owner, expression=call.this))
                return call
            if isinstance(call, exp.Anonymous) and call.expressions and call.expressions[0].is_string:
                for name in _XQUERY_COLUMN.findall(call.expressions[0].name):
                    call.append("expressions", exp.column(*reversed(re.findall(r"[^.\[\]]+", name)[-2:])))
            this = self.expression(exp.Dot(this=owner, expression=call))
        return super()._parse_column_ops(this)
