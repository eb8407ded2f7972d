"""A quick, forgiving reading of SQL text as tokens: enough to cut up a script and to read DDL."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from headwater.analysis.client_commands import command_end, starts_block
from headwater.analysis.dialects import Rules
from headwater.analysis.effects import Parts

STRING, QUOTED, BATCH, COMMAND = "<string>", "<quoted>", "<batch>", "<command>"
VARIABLE = r"\$\{[\w.:-]+\}"
"""A script variable, which is part of the word that it stands in."""
DIRECTIVE = r"(?is:\$(?:(?:ELS)?IF\b.{0,500}?\$THEN|ERROR\b.{0,500}?\$END|ELSE|END)\b)"
"""A directive of PL/SQL's conditional compilation. All of its branches are read."""


class Token(NamedTuple):
    key: str
    """A word in capitals, a sign, or the kind of a string, a quoted name or a batch's end."""
    start: int
    end: int


def lexemes(rules: Rules) -> tuple[list[str], list[str], list[str]]:
    """Return the patterns of a dialect's strings, quoted names and comments. Strings are tried before names."""
    slashes = rules.among("mysql", "hive", "bigquery", "snowflake", "clickhouse", "redshift")
    escaped = r"'(?:[^'\\]|\\.|'')*+'"
    strings = [escaped if slashes else r"[nN]?'(?:[^']|'')*+'", f"[eE]{escaped}"]
    quoted = [r'"(?:[^"]|"")*+"', r"`(?:[^`]|``)*+`"]
    comments = [r"--[^\n]*", r"/\*.*?\*/"]
    if rules.among("postgres", "tsql", "duckdb"):
        comments.insert(0, r"/\*(?:(?!/\*|\*/).|/\*.*?\*/)*+\*/")
    if rules.among("mysql", "hive", "bigquery"):
        strings.append(r'"(?:[^"\\]|\\.)*+"')
    if rules.among("bigquery"):
        strings = ["'''.*?'''", '""".*?"""', r"[rR]'[^']*'", *strings]
    if rules.among("oracle"):
        strings.append(r"[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<mark>\S).*?(?P=mark))'")
    if rules.among("postgres", "snowflake", "duckdb", "databricks"):
        strings.append(r"(?P<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?P=tag)")
    if rules.among("tsql", "sqlite"):
        quoted.append(r"\[(?:[^\]]|\]\])*+\]")
    if rules.among("mysql", "bigquery"):
        comments.append(r"#[^\n]*")
    if rules.among("oracle"):
        comments.append(DIRECTIVE)
    if rules.among("snowflake"):
        comments.append(r"(?<!:)//[^\n]*")
    if rules.among("mysql"):
        # mysqldump wraps views and triggers in comments that the server runs.
        comments.insert(0, r"/\*!\d*|\*/")
    return strings, quoted, comments


@cache
def _pattern(rules: Rules) -> re.Pattern[str]:
    strings, quoted, comments = lexemes(rules)
    commands = [r"^\ufeff?[ \t]*\\[^\n]*"]
    if rules.among("tsql"):
        commands.append(r"(?<![\w:]):(?i:setvar|r|on error|connect|out|error|listvar|reset)\b[^\n]*")
        commands.append(r"^[ \t]*:?!![^\n]*")
    batch = r"(?i:GO(?:[ \t]+\d+)?)[ \t;]*(?:--[^\n]*)?" + ("|/" if rules.among("oracle") else "")
    batch += r"|-- COMMAND -{5,}"
    # MySQL's names may hold a $, but `END$$` ends with a delimiter.
    inner = r"\w|\$(?=\w)" if rules.among("mysql") else r"[\w@#]|\$(?!\{)"
    word = rf"(?:[\w@#]|{VARIABLE})(?:\w++|{VARIABLE}|{inner})*+"
    if rules.among("snowflake"):
        # A path needs no quotes here, and may hold what would start a comment.
        word = rf"(?:(?i:file)://|@[\w.%~$]*+/)[^\s;(),']*+|{word}"
    return re.compile(
        rf"(?P<batch>^[ \t]*(?:{batch})[ \t\r]*$|^\\g\w*[^\n]*|\\g(?:set|exec)\b[^\n]*)"
        rf"|(?P<command>{'|'.join(commands)})|(?P<skip>\n|[^\S\n]+|\ufeff|{'|'.join(comments)})"
        rf"|(?P<string>{'|'.join(strings)})|(?P<quoted>{'|'.join(quoted)})|(?P<word>{word}|:=|<<|>>|.)",
        re.S | re.M,
    )


_CACHED_CHARACTERS = 100_000
_KINDS = {"string": STRING, "quoted": QUOTED}
_AFTER_STRING = " \t\r\n,);|+:"
_ROWS_END = re.compile(r"^\\\.\r?$|\Z", re.M)
_EXECUTE_LINE = re.compile(r"(?i)EXEC(UTE)?\s(?!\s*IMMEDIATE)([^\n]*[-,(][ \t\r]*\n)*[^\n]*")


def sentences(
    text: str, rules: Rules, start: int = 0, end: int | None = None, client: bool = False, unclosed: int = -1
) -> Iterator[list[Token]]:
    """Yield the tokens of the text in runs, cut at semicolons.

    The end of a batch (GO, /, a DELIMITER, a notebook's cell) is a run of its own. So is each of the client's own
    commands, if `client` says that the text is a whole script. A quote at `unclosed` starts no string.
    """
    match = _pattern(rules).match
    tokens: list[Token] = []
    delimiter = ""
    in_block = False
    text = text[:end]
    at, line_end = start, len(text)
    while found := match(text, at):
        start, at = found.span()
        kind = found.lastgroup or ""
        if delimiter and kind in ("word", "command") and (cut := text.find(delimiter, start, at + 8)) >= 0:
            kind, at = ("batch", start + len(delimiter)) if cut == start else (kind, min(at, cut))
        if start == unclosed:
            kind, at = "word", text.index("'", start) + 1
        if kind == "skip":
            continue
        key = _KINDS.get(kind) or text[start:at].upper()
        if key == ";" and _in_rule_actions(tokens):
            tokens.append(Token(key, start, at))
            continue
        if tokens and (kind == "batch" or key == ";" or start >= line_end):
            yield tokens
            if tokens[0].key == "COPY" and any(token.key == "STDIN" for token in tokens):
                at = rows.end() if (rows := _ROWS_END.search(text, at)) else at
            in_block = in_block or starts_block([token.key for token in tokens[:6]])
            tokens, line_end = [], len(text)
        if client and not tokens and kind == "word" and (stop := command_end(text, start, rules, in_block)):
            kind, at = "command", stop
            delimiter = (
                text[start + len(key) : at].strip().removeprefix(";") if key == "DELIMITER" else delimiter
            )
        if kind == "batch":
            in_block = False
            yield [Token(BATCH, start, at)]
        elif kind == "command":
            yield from [[Token(COMMAND, start, at)]] if client else []
        elif key != ";":
            if client and not tokens and rules.among("oracle") and (line := _EXECUTE_LINE.match(text, start)):
                line_end = line.end()
            tokens.append(Token(key, start, at))
    if tokens:
        yield tokens


def open_quote(text: str, tokens: Iterable[Token]) -> int | None:
    """Return the position of a quote that is not closed, if there is one.

    After it, strings and code change places. So it starts the first string that runs past its line into a word.
    """
    suspect = None
    for token in tokens:
        if token.key == "'":
            return token.start if suspect is None else suspect
        closed = suspect is None and token.key == STRING and text[token.end - 1] == "'"
        if (
            closed
            and "\n" in text[token.start : token.end]
            and text[token.end : token.end + 1] not in _AFTER_STRING
        ):
            suspect = token.start
    return None


def conditional_parts(text: str, rules: Rules) -> list[tuple[int, int]]:
    """Return the positions of the text between PL/SQL's `$IF` and `$END`."""
    parts = re.finditer(r"(?i)\$IF\b(?:[^$]++|\$(?!END\b))*+", text) if rules.among("oracle") else ()
    return [part.span() for part in parts]


def _in_rule_actions(tokens: list[Token]) -> bool:
    """Whether these tokens end within the parentheses that hold the statements of a PostgreSQL rule."""
    head = [token.key for token in tokens[:4]]
    if head[:2] != ["CREATE", "RULE"] and head != ["CREATE", "OR", "REPLACE", "RULE"]:
        return False
    return sum((token.key == "(") - (token.key == ")") for token in tokens) > 0


# Each statement is read by several steps in turn.
@lru_cache(maxsize=8)
def _tokens(text: str, rules: Rules) -> list[Token]:
    return [token for sentence in sentences(text, rules) for token in sentence]


class Cursor:
    """Reads tokens from left to right."""

    def __init__(self, text: str, tokens: list[Token], rules: Rules) -> None:
        self.text, self.tokens, self.rules = text, tokens, rules
        self.index = 0

    @classmethod
    def over(cls, text: str, rules: Rules) -> "Cursor":
        """Return a cursor over all the tokens of a text."""
        return cls(
            text,
            list((_tokens if len(text) < _CACHED_CHARACTERS else _tokens.__wrapped__)(text, rules)),
            rules,
        )

    def peek(self, ahead: int = 0) -> str:
        """Return the key of a token without passing it, or "" if there is none."""
        index = self.index + ahead
        return self.tokens[index].key if 0 <= index < len(self.tokens) else ""

    def take(self, *keys: str) -> bool:
        """Pass the next tokens if they have these keys in this order, and return whether they do."""
        found = all(self.peek(ahead) == key for ahead, key in enumerate(keys))
        self.index += len(keys) if found else 0
        return found

    def part(self, start: int, end: int | None = None) -> "Cursor":
        """Return a new cursor over a slice of the tokens."""
        return Cursor(self.text, self.tokens[start:end], self.rules)

    def until(self, end: int) -> "Cursor":
        """Pass the tokens before index `end`, and return a cursor over them."""
        part = self.part(self.index, end)
        self.index = end
        return part

    @property
    def offset(self) -> int:
        """The position of the current token in the text."""
        return self.tokens[min(self.index, len(self.tokens) - 1)].start if self.tokens else 0

    def rest(self) -> str:
        """Return the text from the current token to the last."""
        return self.text[self.offset : self.tokens[-1].end] if self.peek() else ""

    def outermost(self) -> Iterator[int]:
        """Yield the indexes of the remaining tokens outside brackets and CASE, and of those that open one."""
        opened: list[str] = []
        for index in range(self.index, len(self.tokens)):
            key = self.tokens[index].key
            if not opened:
                yield index
            if key in ("(", "[", "CASE"):
                opened.append(key)
            # END closes no bracket, as in `(valid_to AS ROW END, ...)`.
            elif opened and (key in (")", "]") or (key == "END" and opened[-1] == "CASE")):
                opened.pop()

    def find(self, *keys: str) -> int | None:
        """Return the index of the next token outside brackets and CASE that has one of the keys."""
        return next((index for index in self.outermost() if self.tokens[index].key in keys), None)

    def group(self) -> "Cursor | None":
        """Pass a pair of parentheses, and return a cursor over what they hold."""
        if self.peek() != "(":
            return None
        start, outside = self.index, self.outermost()
        next(outside)
        self.index = next(outside, len(self.tokens))
        return self.part(start + 1, self.index - 1)

    def items(self) -> list["Cursor"]:
        """Split the remaining tokens at commas. Those in `STRUCT<a INT, b INT>` do not count."""
        cuts, angles = [self.index - 1], 0
        for index in self.outermost():
            key = self.tokens[index].key
            angles += key == "<" and self.tokens[index - 1].key in ("STRUCT", "ARRAY", "MAP")
            angles = max(0, angles - key.count(">"))
            if key == "," and not angles:
                cuts.append(index)
        parts = (self.part(a + 1, b) for a, b in zip(cuts, [*cuts[1:], len(self.tokens)], strict=True))
        return [part for part in parts if part.tokens]

    def literal(self) -> str:
        """Pass a string or a quoted name, and return its content."""
        token = self.tokens[self.index]
        self.index += 1
        text = self.text[token.start : token.end].lstrip("nNeErR")
        if text[0] in "qQ":
            return text[3:-2]
        width = text.index("$", 1) + 1 if text[0] == "$" else 1
        return text[width:-width].replace(text[-1] * 2, text[-1])

    def _word(self) -> tuple[str, bool] | None:
        key = self.peek()
        if key in (QUOTED, STRING):
            return self.literal(), True
        if not key or not (key[0].isalnum() or key[0] in "_@#" or key.startswith("${")):
            return None
        first = self.tokens[self.index]
        self.index += 1
        while self.peek() == "-" and self.peek(1) and self.rules.among("bigquery"):
            self.index += 2
        return self.text[first.start : self.tokens[self.index - 1].end], False

    def column(self) -> str:
        """Pass one identifier, and return it in the dialect's letter case, or "" if there is none."""
        word = self._word()
        return self.rules.fold(*word) if word else ""

    def name(self) -> Parts:
        """Pass a dotted name, and return its parts, or () if there is none."""
        if self.peek(2) == STRING and self.take("IDENTIFIER", "("):
            inner = Cursor.over(self.literal(), self.rules)
            self.take(")")
            return inner.name()
        parts = [word] if (word := self._word()) else []
        while parts and self.take("."):
            parts.append(self._word() or ("", False))
        return self.rules.fold_table(parts)
