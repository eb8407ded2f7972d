"""The parts of MySQL's grammar that SQLGlot lacks."""

from typing import Any

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from headwater.analysis.grammar.wordy_calls import WordyCalls


class MysqlSyntax(WordyCalls):
    def _parse_disjunction(self) -> Any:
        """`@name := value` may stand wherever an expression may."""
        if self._word() != "@" or self._word(2) != ":=":
            return super()._parse_disjunction()
        variable = self._parse_placeholder()
        self._match(TokenType.COLON_EQ)
        return exp.PropertyEQ(this=variable, expression=self._parse_disjunction())
