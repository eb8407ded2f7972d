"""The tokens of a shape, and the steps that make statements with other literals come out alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from headwater.analysis.usage.literals import COMMENT, NUMBER, PARAMETER, STRING, Lexed

_TOKEN = re.compile(r"(\s*)([\w$@#]+|\S)")
_PREFIX = re.compile(r"(?i)(?<![\w$])(?:[xbr]|br|rb|u&|_utf8\w*|_binary)$")
_BEFORE_VALUE = frozenset(
    {*"=<>(,[", "SELECT", "THEN", "ELSE", "WHEN", "AND", "OR", "BETWEEN", "*", "/", "+"}
)


class Slot(Enum):
    """What a literal is kept as, if it looks like one."""

    POSITION = auto()
    """That of a column or a parameter, or the size of a type."""
    NAME = auto()
    CODE = auto()
    """Whatever it holds is SQL."""
    QUERY = auto()
    """It is SQL if it looks so, and may otherwise be a password or a server's address."""
    ARGUMENT = auto()
    """Nothing of it is kept, but that it looks like SQL."""


@dataclass(slots=True)
class Token:
    space: str
    text: str
    key: str
    """A word in capitals, a sign, or `?` for any literal."""
    kind: str = ""
    index: int = -1
    """Which lexeme of the statement it is."""
    slot: Slot | None = None


def tokens_of(lexed: Lexed) -> Iterator[Token]:
    space = before = ""
    for index, (text, kind) in enumerate(zip(lexed.between, (*lexed.kinds, COMMENT), strict=True)):
        text = _PREFIX.sub("", text) if kind == STRING else text
        for gap, word in _TOKEN.findall(text):
            is_value = word.upper() in ("TRUE", "FALSE", "NULL") and before in ("=", ">", "(", ",", "[")
            before = "?" if is_value else word.upper()
            yield Token(" " if gap else space, "?" if is_value else word, before)
            space = ""
        space = " " if text[-1:].isspace() or kind == COMMENT else space
        if kind in (STRING, NUMBER, PARAMETER):
            yield Token(space, "'?'" if kind == STRING else "?", before := "?", kind, index)
        elif kind != COMMENT:
            # Brackets and signs within a quoted name are none.
            yield Token(space, kind, before := re.sub(r"[()*]", "_", kind))
        space = space if kind == COMMENT else ""


def without_signs(tokens: list[Token]) -> list[Token]:
    """Leave out the minus of each negative number."""
    kept: list[Token] = []
    for token in tokens:
        if token.kind == NUMBER and len(kept) > 1 and kept[-1].key == "-" and kept[-2].key in _BEFORE_VALUE:
            token.space = kept.pop().space
        kept.append(token)
    return kept


def without_repeats(tokens: list[Token]) -> list[Token]:
    """Leave out the items of IN lists and arrays, and the rows after VALUES, that repeat an earlier one."""
    kept: list[Token] = []
    # For each open list: its depth in brackets, where its latest item starts, and the items so far.
    lists: list[tuple[int, int, set[tuple[object, ...]]]] = []
    depth = 0
    for token in (*tokens, Token("", "", ";")):
        before = kept[-1].key if kept else ""
        ends = token.key in (")", "]", ";") or (before == ")" and token.key.isalpha() and token.key != "AT")
        while lists and lists[-1][0] == depth and (ends or token.key == ","):
            _, start, seen = lists.pop()
            item = tuple(part.index if part.slot else part.key for part in kept[start:])
            if item in seen and "?" in item:
                del kept[start - 1 :]
            seen.add(item)
            if not ends:
                lists.append((depth, len(kept) + 1, seen))
                break
        kept.append(token)
        depth += (token.key in ("(", "[")) - (token.key in (")", "]"))
        if token.key in ("VALUES", "[") or (before, token.key) == ("IN", "("):
            lists.append((depth, len(kept), set()))
        elif token.key == "SELECT" and lists and lists[-1][0] == depth:
            lists.pop()
    return kept[:-1]


def parts_of(tokens: list[Token]) -> tuple[str | Token, ...]:
    parts: list[str | Token] = []
    run: list[str] = []
    for at, token in enumerate(tokens):
        # `a=?` would read as an operator in some dialects.
        run.append(
            (token.space or " " * (token.text == "?" and tokens[at - 1].key not in "([#")) if at else ""
        )
        if token.slot:
            parts += ("".join(run), token)
            run = []
        else:
            run.append(token.text)
    return (*parts, "".join(run))
