"""Puts the values of a script's variables in place, as its client would before running it.

A variable that the script does not set is written `${name}`, whatever the client's own syntax.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from headwater.analysis.binding.values import Offsets
from headwater.analysis.dialects import Rules, check_dialect, rules_for
from headwater.analysis.scripts.notebooks import uncomment_sql_cells
from headwater.analysis.scripts.trigger_aliases import TriggerAliases
from headwater.analysis.scripts.variable_values import Variables
from headwater.analysis.tokens import BATCH, COMMAND, QUOTED, STRING, Cursor, Token, sentences
from headwater.model.lineage.sql import Script

_BRACES = r"\$\{(?P<braces>[\w.:-]+)\}"
_SYNTAX = {
    "tsql": r"\$\((?P<sqlcmd>[\w-]+)\)",
    "oracle": r"&&?(?P<sqlplus>\w+)\.?",
    "snowflake": r"(?<!&)&(?P<snowsql>[A-Za-z_]\w*|\{\w+\})|<%\s*(?P<snowcli>[\w.]+)\s*%>",
    "spark": r"(?<![\w$])\$(?P<widget>[A-Za-z_]\w*+)(?!\$)",
    "postgres": r"(?<![:\w\]\[]):(?P<psql>[A-Za-z_]\w*|'\w+'|\"\w+\")",
}
_BEFORE_TABLE = ("FROM", "JOIN", "INTO", "UPDATE", "TABLE", "VIEW", "EXISTS", ".")
_PSQL_MOVES_DATA = re.compile(r"[\s\ufeff]*\\(?:(?P<copy>(?i:copy))|gexec)\b")
_NAME_CALL = re.compile(r"(?i)\bIDENTIFIER\s*\(|\bTABLE\s*\(\s*[$:']")
_NAME = re.compile(r"""(?:[\w$.{}-]|"[^"\n]+"|`[^`\n]+`)++""")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Expanded:
    """A script's text with its variables replaced."""

    text: str
    replaced: tuple[tuple[Offsets, Offsets], ...] = ()
    """The position of each replacement in `text`, and that of what was written there."""

    def written(self, at: Offsets) -> Offsets:
        """Return the position in the script of a position in `text`."""
        if not self.replaced:
            return at
        start = self._character(at[0])[0]
        return start, self._character(at[1] - 1)[1] if at[1] > at[0] else start

    def _character(self, offset: int) -> Offsets:
        index = bisect_right(self.replaced, offset, key=lambda pair: pair[0][0])
        (_, end), written = self.replaced[index - 1] if index else ((0, offset), (0, offset))
        return written if offset < end else (written[1] + offset - end, written[1] + offset - end + 1)


@cache
def _pattern(rules: Rules) -> re.Pattern[str]:
    return re.compile("|".join([_BRACES, *(syntax for name, syntax in _SYNTAX.items() if rules.among(name))]))


def expand(script: Script) -> Expanded:
    rules = rules_for(check_dialect(script.dialect))
    text = uncomment_sql_cells(script.sql)
    if not (
        _pattern(rules).search(text)
        or _NAME_CALL.search(text)
        or re.search(r"(?i)(widget|referencing|\\copy)\s|\\gexec", text)
    ):
        return Expanded(text)
    expander = _Expander(text, rules)
    for tokens in sentences(text, rules, client=True):
        expander.read(tokens)
    parts, replaced = [], []
    done = length = 0
    for edit in sorted(expander.edits):
        if edit.start >= done:
            start = length + edit.start - done
            parts += [text[done : edit.start], edit.text]
            done, length = edit.end, start + len(edit.text)
            replaced.append(((start, length), (edit.start, edit.end)))
    return Expanded("".join(parts) + text[done:], tuple(replaced))


class _Expander:
    def __init__(self, text: str, rules: Rules) -> None:
        self.text, self.rules = text, rules
        self.variables = Variables(rules, self._filled)
        self.edits: list[_Edit] = []
        self._aliases = TriggerAliases()

    def read(self, tokens: list[Token]) -> None:
        start, end = tokens[0].start, tokens[-1].end
        cursor = Cursor(self.text, tokens, self.rules)
        if self.rules.among("oracle"):
            self.edits += (
                _Edit(token.start, token.end, row) for token, row in self._aliases.uses(cursor.part(0))
            )
        if found := _PSQL_MOVES_DATA.match(self.text, start, end):
            # These are read as the statements that they stand for.
            self.edits.append(_Edit(*found.span(), "COPY" if found["copy"] else "; EXECUTE generated"))
            self.edits.append(_Edit(end, end, ";"))
        elif tokens[0].key == COMMAND:
            self.variables.read_command(self.text[start:end])
        elif self.variables.read_setting(cursor.part(0)):
            self.edits.append(_Edit(start, end, " "))
        elif tokens[0].key != BATCH:
            self._names(cursor, self.variables)
            self._references(tokens)
            self.variables.read_assignment(cursor.part(0))

    def _filled(self, text: str) -> str:
        """Return a value with the variables in it replaced."""
        return _pattern(self.rules).sub(lambda found: self._value(found) or _unset(found), text)

    def _value(self, found: re.Match[str]) -> str | None:
        written = found[found.lastgroup or 0]
        value = self.variables.get(written.strip("{}'\""))
        quote = written[0] if written[0] in "'\"" else ""
        if value is None or not quote:
            return value
        return quote + value.replace(quote, quote * 2) + quote

    def _references(self, tokens: list[Token]) -> None:
        for found in _pattern(self.rules).finditer(self.text, tokens[0].start, tokens[-1].end):
            index = bisect_right(tokens, found.start(), key=lambda token: token.start) - 1
            token, syntax = tokens[index], found.lastgroup
            if found.start() >= token.end or (syntax == "psql" and token.key != ":"):
                continue
            if syntax == "sqlplus" and not self.variables.scanning:
                continue
            before = tokens[index - 1].key if index else ""
            in_name = before in _BEFORE_TABLE or self.text.startswith(".", found.end())
            if (value := self._value(found)) is not None:
                self.edits.append(_Edit(*found.span(), value))
            elif syntax == "psql" and found[0][1] == "'":
                self.edits.append(_Edit(*found.span(), f"'{_unset(found)}'"))
            elif syntax == "psql" and not in_name:
                continue
            elif token.key != STRING and (token.key != QUOTED or syntax in ("braces", "sqlcmd") or in_name):
                self.edits.append(_Edit(*found.span(), _unset(found)))

    def _names(self, cursor: Cursor, variables: Variables, shift: int = 0) -> None:
        """Replace each `IDENTIFIER(...)`, and Snowflake's `TABLE($name)`, by the name that it gives."""
        if not self.rules.among("snowflake", "spark"):
            return
        for index, token in enumerate(cursor.tokens):
            if token.key == STRING and cursor.text.startswith("$$", token.start):
                body = Cursor.over(cursor.text[token.start + 2 : token.end - 2], self.rules)
                # A routine may run in another session, with other values.
                known = Variables(self.rules, self._filled) if cursor.peek() == "CREATE" else variables
                self._names(body, known, shift + token.start + 2)
            elif token.key in ("IDENTIFIER", "TABLE") and _NAME_CALL.match(cursor.text, token.start):
                call = cursor.part(index + 1)
                argument = call.group()
                name = variables.evaluate(argument) if argument else None
                if name is None and token.key == "IDENTIFIER":
                    name = "${identifier}"
                if name and _NAME.fullmatch(name):
                    end = call.tokens[call.index - 1].end
                    self.edits.append(_Edit(shift + token.start, shift + end, f"{name} "))


def _unset(found: re.Match[str]) -> str:
    name = found[found.lastgroup or 0].strip("{}'\"").rpartition(":")[2]
    return "${" + (re.sub(r"\W", "_", name) or "_") + "}"
