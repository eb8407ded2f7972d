"""Parses one statement with SQLGlot, within the budget, noting where expressions stand in the text."""

import logging
import re
from functools import cache
from typing import Any

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenizerCore, TokenType

from headwater.analysis.binding.binder import PARSED, TERM, Binder, Unreadable
from headwater.analysis.binding.run_time_names import has_variable, run_time_message
from headwater.analysis.budget import Budget
from headwater.analysis.dialects import rules_for
from headwater.analysis.effects import Parsed
from headwater.analysis.grammar.calls import CallSyntax
from headwater.analysis.grammar.mysql import MysqlSyntax
from headwater.analysis.grammar.oracle import OracleSyntax
from headwater.analysis.grammar.pipes import PipeSyntax
from headwater.analysis.grammar.repairs import without_ignored_clauses, without_legacy_spellings
from headwater.analysis.grammar.sql_json import JsonSyntax
from headwater.analysis.grammar.stand_ins import with_stand_ins
from headwater.analysis.grammar.tables import TableSyntax
from headwater.analysis.grammar.tsql import TsqlSyntax
from headwater.analysis.tokens import VARIABLE, Cursor, open_quote

# SQLGlot logs what it cannot read. Headwater reports that as a Problem.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

# Users write Databricks's SQL under the name spark too, and it includes Spark's own.
_PARSED_AS = {"athena": "trino", "spark": "databricks"}
_OWN_SYNTAX = {"oracle": OracleSyntax, "tsql": TsqlSyntax, "mysql": MysqlSyntax}
_FALLBACKS = ("postgres", "snowflake", "mysql", "tsql", "bigquery", "duckdb", "spark", "oracle")
# Syntax that SQLGlot refuses, and a stand-in with the same lineage. Each is padded, so positions hold.
_REPAIRS = (
    (r"^(REPLACE|UPSERT)\b", "INSERT"),
    (r"\bWITH\s*\([\w\s,]+\)(?=\s*\()", ""),
    (r"\bOVERRIDING\s+(SYSTEM|USER)\s+VALUE\b", ""),
    (r"\bWHERE\s+CURRENT\s+OF\s+\w+", ""),
    (r"(?<=\w)\[\]", ""),
)

_TAKES_FORMAT = re.compile("(?i)format|parse|to_|str[fp]time|unix")
_BEFORE_VALUE = {
    "=",
    "<",
    ">",
    "<=",
    ">=",
    "<>",
    "!=",
    "=>",
    "LIMIT",
    "OFFSET",
    "BETWEEN",
    "LIKE",
    "INTERVAL",
}


class _Tokenizer(TokenizerCore):
    __slots__ = ("budget",)
    budget: Budget

    def _add(self, *args: Any, **kwargs: Any) -> None:
        self.budget.check()
        super()._add(*args, **kwargs)


@cache
def _parser_class(base: Any) -> Any:
    """Subclass a dialect's parser to obey the budget, note positions and function names, and read more T-SQL."""

    own = [
        syntax
        for name, syntax in _OWN_SYNTAX.items()
        if issubclass(base, rules_for(name).dialect.parser_class)
    ]

    class Watched(CallSyntax, JsonSyntax, PipeSyntax, TableSyntax, *own, base):  # type: ignore[misc]
        budget: Budget

        def _parse_disjunction(self) -> Any:
            start = self._curr.start
            node = self.budget.descend(super()._parse_disjunction)
            if isinstance(node, exp.Expr):
                node.meta["text"] = (start, self._prev.end + 1)
            return node

        def _parse_equality(self, *args: Any, **kwargs: Any) -> Any:
            before, start = self._prev, self._curr.start
            node = super()._parse_equality(*args, **kwargs)
            if node and (before.token_type in self.CONJUNCTION or self._curr.token_type in self.CONJUNCTION):
                node.meta[TERM] = (start, self._prev.end + 1)
            return node

        def _parse_select(self, *args: Any, **kwargs: Any) -> Any:
            parse = super()._parse_select
            return self.budget.descend(lambda: parse(*args, **kwargs))

        def _parse_table(self, *args: Any, **kwargs: Any) -> Any:
            parse = super()._parse_table
            return self.budget.descend(lambda: parse(*args, **kwargs))

        def _parse_update_assignment(self) -> Any:
            """T-SQL's `a += b` is `a = a + b`."""
            start, index = self._curr.start, self._index
            column = self._parse_column()
            if not column or self._curr.text not in "+-*/%&|^" or self._next.text != "=":
                self._retreat(index)
                return super()._parse_update_assignment()
            self._advance(2)
            value = exp.Add(this=column.copy(), expression=self._parse_disjunction())
            value.meta["text"] = (start, self._prev.end + 1)
            return exp.EQ(this=column, expression=value)

        def _parse_returning(self) -> Any:
            """T-SQL's `OUTPUT ... INTO table (columns)`."""
            if not self._match(TokenType.RETURNING):
                return None
            outputs = self._parse_csv(self._parse_expression)
            into = self._match(TokenType.INTO) and self._parse_table(schema=True)
            return exp.Returning(expressions=outputs, into=into)

        def _parse_delete(self, *args: Any, **kwargs: Any) -> Any:
            """T-SQL puts OUTPUT before the joins and WHERE."""
            node = super()._parse_delete(*args, **kwargs)
            if node.args.get("returning") and not node.args.get("where"):
                if self._match(TokenType.FROM):
                    node.set("using", [self._parse_table(joins=True)])
                node.set("where", self._parse_where())
            return node

        def _parse_placeholder(self) -> Any:
            start = self._curr.start
            node = super()._parse_placeholder()
            if isinstance(node, exp.Placeholder):
                node.meta["start"] = start
            return node

        def _parse_function_call(self, *args: Any, **kwargs: Any) -> Any:
            name, start = self._curr.text, self._index
            core = node = super()._parse_function_call(*args, **kwargs)
            while isinstance(core, exp.Window | exp.Filter | exp.WithinGroup | exp.IgnoreNulls):
                core = core.this
            if isinstance(core, exp.Expr):
                core.meta["function"] = name.upper()
                if _TAKES_FORMAT.search(name):
                    # SQLGlot puts formats into its own notation, in which some that differ are the same.
                    tokens = self._tokens[start : self._index]
                    core.meta["strings"] = [
                        token.text for token in tokens if token.token_type is TokenType.STRING
                    ]
            return node

    return Watched


def _tokens(core: TokenizerCore, text: str) -> list[Token]:
    """Tokenize a text, taking an unset script variable for part of a name, or for a value where one must stand."""
    if not has_variable(text):
        return core.tokenize(text)
    tokens = core.tokenize(re.sub(VARIABLE, lambda found: "_" * len(found[0]), text))
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        for variable in re.findall(VARIABLE, text[token.start : token.end + 1]):
            token.text = token.text.replace("_" * len(variable), variable, 1)
        if token.token_type is TokenType.VAR and has_variable(token.text):
            token.text = text[token.start : token.end + 1]
            if before and before.text.upper() in _BEFORE_VALUE and not (after and after.text in (".", "(")):
                token.token_type = TokenType.STRING
    return tokens


def _parse(text: str, name: str, budget: Budget) -> tuple[exp.Expr, bool]:
    """Return the tree, and whether SQLGlot's own grammar read all of the text."""
    dialect = rules_for(_PARSED_AS.get(name, name)).dialect
    core = _Tokenizer.__new__(_Tokenizer)
    plain = dialect.tokenizer()._core
    for slot in TokenizerCore.__slots__:
        setattr(core, slot, getattr(plain, slot))
    core.budget = budget
    parser: Parser = _parser_class(dialect.parser_class)(dialect=dialect)
    parser.budget = budget  # type: ignore[attr-defined]
    parser.rules = rules_for(_PARSED_AS.get(name, name))  # type: ignore[attr-defined]
    trees = [tree for tree in parser.parse(_tokens(core, text), text) if tree]
    if len(trees) != 1 or isinstance(trees[0], exp.Command):
        raise ParseError("Unsupported syntax")
    return trees[0], not parser.took_own_syntax  # type: ignore[attr-defined]


def _repaired(text: str) -> str:
    for pattern, stand_in in _REPAIRS:
        text = re.sub(pattern, lambda found, new=stand_in: new.ljust(len(found[0])), text, flags=re.I)  # type: ignore[misc]
    return text


def parse(text: str, shift: int, binder: Binder) -> exp.Expr:
    """Parse one statement that starts at offset `shift` of the script, or raise Unreadable.

    Without a dialect, several are tried in turn.
    """
    binder.text, binder.shift = text, shift
    text = without_legacy_spellings(text, binder.rules)
    failure, failed = None, text
    for name in (binder.rules.name,) if binder.rules.name else _FALLBACKS:
        for repair in (str, _repaired):
            attempt = with_stand_ins(text, rules_for(name), refused=repair is not str)
            attempt = attempt if repair is str else without_ignored_clauses(repair(attempt), rules_for(name))
            if repair is _repaired and attempt == text:
                continue
            try:
                kept = {} if binder.kept_trees is None else binder.kept_trees
                tree, is_exact = kept[attempt] = kept.get(attempt) or _parse(attempt, name, binder.budget)
                if binder.kept_trees is not None and not binder.trees:
                    binder.parsed = Parsed(tree, shift, is_exact and attempt == binder.text, {})
                if attempt != binder.text:
                    tree.meta[PARSED] = attempt
                binder.trees.append(tree)
                return tree
            except SqlglotError as error:
                # The error after the repairs is the one that still stands.
                if failure is None or name == (binder.rules.name or _FALLBACKS[0]):
                    failure, failed = error, attempt
    if (quote := open_quote(text, Cursor.over(text, binder.rules).tokens)) is not None:
        raise Unreadable("This quote is not closed. Close it.", (shift + quote, shift + quote + 1))
    advice = f"Check the syntax, and that the dialect is {binder.rules.name or 'PostgreSQL'}."
    if isinstance(failure, ParseError) and failure.errors:
        detail = failure.errors[0]
        word = detail["highlight"] or ""
        found = failed.find(f"{detail['start_context']}{word}{detail['end_context']}")
        start = shift + max(found, 0) + len(detail["start_context"] or "")
        # A variable may stand for a whole clause.
        if variable := re.search(
            rf"(?<![\w.]){VARIABLE}(?=\s*(\S+\s*)?$)", f"{detail['start_context']}{word}"
        ):
            raise Unreadable(run_time_message(variable[0]), (start, start + len(word)))
        raise Unreadable(f"Cannot parse the SQL near {word[:40]!r}. {advice}", (start, start + len(word)))
    raise Unreadable(f"Cannot parse this statement. Look for a quote that is not closed. {advice}")
