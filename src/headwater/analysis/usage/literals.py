"""Finds the literals and comments in SQL with one regular expression, and splits a file into statements."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, TextIO

from headwater.analysis.dialects import Rules
from headwater.analysis.tokens import lexemes
from headwater.model.errors import DataError

STRING, NUMBER, PARAMETER, COMMENT = "'", "0", "$", "-"
"""The kinds of lexeme that a shape leaves out."""

MAX_STATEMENT_CHARACTERS = 16_000_000
_BLOCK_CHARACTERS = 1 << 18

_NUMBER = (
    r"(?<![\w$])(?<![\w`\"]\.)(?:0[xXbBoO][\da-fA-F_]+|(?:\d[\d_]*\.?[\d_]*|\.\d+)(?:[eE][-+]?\d+)?"
    r"(?i:BD|[LSYDF])?)(?!\w)"
)
_PLAIN = r"(?:\d++(?:\.\d++)?|'[^'\\]*+')"
# Taken as one lexeme, so that lists of all lengths share a template.
_PLAIN_LIST = rf"(?:(?<=\b[iI][nN] \()|(?<=\b[iI][nN]\()){_PLAIN}(?:\s*+,\s*+{_PLAIN})++(?=\s*\))"
_KINDS = dict.fromkeys("-/#*", COMMENT) | dict.fromkeys("0123456789.", NUMBER)
_FROM_CLIENT = re.compile(r"(?is)\s*(?:--[^\n]*\n\s*)*COPY\b.*\bFROM\s+STDIN\b")
_CLIENT_COMMAND = re.compile(r"(?:\s|--[^\n]*\n)*+\\([^\n]*)\n")


class Lexed(NamedTuple):
    """A text cut at its literals, comments and quoted names."""

    between: tuple[str, ...]
    kinds: tuple[str, ...]
    """The kind of each lexeme. A quoted name is its own kind."""
    found: list[str]
    is_open: bool
    """Whether the text ends within a string, a comment or a quoted name. That part is left out."""


def _patterns(rules: Rules) -> tuple[str, str]:
    """Return the pattern of whole strings, quoted names and comments, and that of the start of one."""
    strings, quoted, comments = lexemes(rules)
    if rules.among("spark"):
        strings = [r"[rR]'[^']*'", *strings]
        comments = [r"/\*(?:(?!/\*|\*/).|/\*.*?\*/)*+\*/", *comments]
    if rules.among("spark", "bigquery"):
        strings = [r'[rR]"(?!"")[^"]*"', *strings]
    if rules.among("snowflake"):
        # A path needs no quotes here.
        strings = [*strings, r"(?i:file)://[^\s;(),']*"]
    dollars = r"|(?<![\w$])\$(?:[A-Za-z_]\w*)?\$" * rules.among("postgres", "snowflake", "duckdb")
    whole = rf"""(?:(?<![\w$])|(?=['"]))(?:{"|".join(strings)})|{"|".join((*quoted, *comments))}"""
    return whole, rf"""['"`]|/\*{dollars}"""


class Lexer:
    """Cuts the statements of one dialect."""

    def __init__(self, rules: Rules) -> None:
        whole, start = _patterns(rules)
        others = [_NUMBER]
        self._marks = "`" + '"' * (not rules.among("mysql", "hive", "bigquery")) + "["
        if rules.among("postgres", "duckdb"):
            others.append(r"(?<![\w$])\$\d+")
        if rules.among("snowflake"):
            others.insert(0, r"@[\w.%~$]*+/[^\s;(),']*")
        if rules.among("bigquery"):
            # The digits in `my-project-1.shop.orders` are part of a name.
            others.insert(0, r"(?<=\w)-\d[\w-]*(?=\.[A-Za-z_`])")
        first = r"""(?=[-'"`$\d./#*@\[]|[eEnNrRqQfF]['"qQiI])"""
        self._pattern = re.compile(
            rf"{first}(?:({_PLAIN_LIST}|{whole}|{'|'.join(others)})|((?:{start}).*))", re.S
        )
        self._stride = self._pattern.groups + 1

    def lex(self, text: str) -> Lexed:
        parts = self._pattern.split(text)
        is_open = len(parts) > 1 and parts[-2] is not None
        if is_open:
            del parts[-self._stride :]
        found = parts[1 :: self._stride]
        return Lexed(tuple(parts[:: self._stride]), tuple(map(self._kind, found)), found, is_open)

    def _kind(self, lexeme: str) -> str:
        first = lexeme[0]
        if first in self._marks or (first == "-" and lexeme[1] != "-"):
            return lexeme
        if first == "@":
            # Of a stage's path, only the stage is a name.
            return lexeme.partition("/")[0]
        return _KINDS.get(first) or (PARAMETER if first == "$" and lexeme[1].isdigit() else STRING)


@cache
def _statement_end(rules: Rules) -> re.Pattern[str]:
    whole, start = _patterns(rules)
    batch = r"|^[ \t]*(?i:GO)[ \t]*\n" * rules.among("tsql") + r"|^/[ \t]*\n" * rules.among("oracle")
    first = r"""(?=[-;'"`$/#*\[]|[eEnNrRqQfF]['"qQiI]|^)"""
    return re.compile(rf"{first}(?:(?P<end>;{batch})|{whole}|(?P<open>{start}))", re.S | re.M)


def split_statements(file: TextIO, name: str, rules: Rules) -> Iterator[str]:
    """Yield the statements of a file that ends each with a semicolon, holding only one at a time.

    The rows after `COPY ... FROM STDIN` are left out, and so are psql's commands other than `\\copy`.
    """
    pattern, text, in_rows = _statement_end(rules), "", False
    while block := file.read(max(_BLOCK_CHARACTERS, len(text))) + file.readline(MAX_STATEMENT_CHARACTERS):
        text, at = text + block, 0
        while True:
            if in_rows:
                end = text.find("\n\\.", at)
                at, in_rows = (len(text) - 1, True) if end < 0 else (end + 3, False)
            if not in_rows and (command := _CLIENT_COMMAND.match(text, at)):
                yield from [command[1]] if command[1].lower().startswith("copy") else ()
                at = command.end()
                continue
            stops = (found for found in pattern.finditer(text, at) if found.lastgroup in ("end", "open"))
            if in_rows or not (stop := next(stops, None)) or stop.lastgroup == "open":
                break
            yield (statement := text[at : stop.start()])
            at, in_rows = stop.end(), bool(_FROM_CLIENT.match(statement))
        text = text[at:]
        if len(text) > MAX_STATEMENT_CHARACTERS:
            raise DataError(
                f"{name} has a statement of more than {MAX_STATEMENT_CHARACTERS:,} characters. End each statement "
                "with a semicolon, check --dialect, or give --format lines if each is on one line."
            )
    yield from [] if in_rows else [text]
