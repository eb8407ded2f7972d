"""Parses the SQL/JSON functions with all their clauses, as PostgreSQL writes them in a view's definition."""

from typing import Any

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from headwater.analysis.grammar.base import Syntax

_AGGREGATES = {"JSON_ARRAYAGG", "JSON_OBJECTAGG"}
_FUNCTIONS = _AGGREGATES | {
    *("JSON", "JSON_ARRAY", "JSON_EXISTS", "JSON_OBJECT", "JSON_QUERY"),
    *("JSON_SCALAR", "JSON_SERIALIZE", "JSON_TABLE", "JSON_VALUE"),
}
_OUTCOMES = ("ERROR", "NULL", "TRUE", "FALSE", "UNKNOWN", "EMPTY", "EMPTY ARRAY", "EMPTY OBJECT", "")
# Clauses that hold no expression. Each may stand where an argument could.
_OPTIONS = (
    *(f"{outcome} ON {event}" for outcome in _OUTCOMES for event in ("EMPTY", "ERROR")),
    *(
        f"{choice} {condition} {array} WRAPPER"
        for choice in ("WITH", "WITHOUT")
        for condition in ("CONDITIONAL", "UNCONDITIONAL", "")
        for array in ("ARRAY", "")
    ),
    *(f"{choice} UNIQUE {keys}" for choice in ("WITH", "WITHOUT") for keys in ("KEYS", "")),
    *("NULL ON NULL", "ABSENT ON NULL", "KEEP QUOTES", "OMIT QUOTES", "ON SCALAR STRING"),
    *("FORMAT JSON", "FORMAT JSONB", "ENCODING UTF8", "FOR ORDINALITY"),
)
# Words that could be a column's name, except straight after an argument or a type.
_BEFORE_EXPRESSION = ("VALUE", "PASSING", "DEFAULT", "EXISTS PATH", "PATH")


class JsonSyntax(Syntax):
    def _parse_function_call(self, *args: Any, **kwargs: Any) -> Any:
        usual = super()._parse_function_call
        if self._next.token_type is not TokenType.L_PAREN or self._word() not in _FUNCTIONS:
            return usual(*args, **kwargs)
        if self.rules.among("postgres"):
            return self._try_parse(self._parse_json_call) or usual(*args, **kwargs)
        return usual(*args, **kwargs)

    def _parse_json_call(self) -> exp.Expr | None:
        token = self._curr
        self._advance(2)
        parts = self._parse_json_clauses(in_column=False)
        self._match_r_paren()
        kind = exp.AnonymousAggFunc if token.text.upper() in _AGGREGATES else exp.Anonymous
        return self._parse_window(kind(this=token.text, expressions=parts).update_positions(token))

    def _parse_json_clauses(self, in_column: bool) -> list[exp.Expr]:
        """Parse up to the end of the arguments, or of one column, and return the expressions and columns there."""
        parts: list[exp.Expr] = []
        starts_argument = not in_column
        while self._curr and self._curr.token_type is not TokenType.R_PAREN:
            if in_column and self._curr.token_type is TokenType.COMMA:
                break
            if self._match(TokenType.COMMA) or self._match(TokenType.COLON):
                starts_argument = True
            elif self._take("RETURNING"):
                self._parse_types()
            elif self._take(*_OPTIONS):
                starts_argument = False
            elif starts_argument:
                argument = self._parse_select() or self._parse_disjunction()
                if not argument:
                    self.raise_error("Expected an argument")
                parts += filter(None, [argument])
                starts_argument = False
            elif self._match(TokenType.ALIAS):
                parts.append(exp.Alias(this=exp.Null(), alias=self._parse_id_var(any_token=True)))
            elif self._take("COLUMNS"):
                parts += self._parse_wrapped_csv(self._parse_json_column)
            elif order := self._parse_order():
                parts.append(order)
            elif not (starts_argument := self._take(*_BEFORE_EXPRESSION)):
                self.raise_error("Expected a clause of SQL/JSON")
        return parts

    def _parse_json_column(self) -> exp.Expr:
        if self._word() == "NESTED" and (
            self._word(1) == "PATH" or self._next.token_type is TokenType.STRING
        ):
            self._take("NESTED PATH", "NESTED")
            self._parse_string()
            return exp.Tuple(expressions=self._parse_json_clauses(in_column=True))
        column = exp.ColumnDef(this=self._parse_id_var(any_token=True))
        column.set("kind", None if self._word() == "FOR" else self._parse_types())
        return exp.Tuple(expressions=[column, *self._parse_json_clauses(in_column=True)])
