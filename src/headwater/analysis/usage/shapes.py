"""Reduces statements to their shapes: their text without literals and comments.

Statements that differ only in literals share a template, so most cost one regular expression and one lookup. A
template has slots for the few literals that are part of a statement's structure, such as the 1 of `GROUP BY 1`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from cachetools import LRUCache

from headwater.analysis.completeness.arguments import is_sql_text
from headwater.analysis.completeness.sql_words import sql_words
from headwater.analysis.dialects import Rules
from headwater.analysis.usage.literals import COMMENT, NUMBER, PARAMETER, STRING, Lexed, Lexer
from headwater.model.usage.history import CUT, Shape, short_digest

HIDDEN_SQL = "'<sql>'"
"""Stands for a string that looks like SQL, and is passed to a routine that may run it."""

_CACHED_CHARACTERS = 4_000_000
_MAX_NESTING = 3

_TOKEN = re.compile(r"(\s*)([\w$@#]+|\S)")
_PREFIX = re.compile(r"(?i)(?<![\w$])(?:[xbr]|br|rb|u&|_utf8\w*|_binary)$")
_NAME = re.compile(r"""'(?:[\w$-]+|"[^"']+"|`[^`']+`)(?:(?:\.|, ?)(?:[\w$-]+|"[^"']+"|`[^`']+`))*'""")
_SET_CONFIG = re.compile(
    r"(?i)\s*SELECT\s+(?:pg_catalog\.)?set_config\(\s*'search_path'\s*,\s*('[^']*')\s*,\s*(\w+)\s*\)[\s;]*"
)
_BLOCK = re.compile(
    r"(?i)\bBEGIN\b(?!\s*(;|TRAN|WORK|ISOLATION|READ|NAME))|\b(DECLARE|LOOP|RULE|PROC|PROCEDURE|END IF|END WHILE)\b"
)
_OTHER_LANGUAGE = re.compile(r"(?i)\bLANGUAGE\W+(?!sql\b|plpgsql\b|AS\b|$)")

_TYPES = re.compile(
    r"N?(VAR)?CHAR(ACTER)?2?|VARYING|STRING|BYTES|(VAR)?BINARY|(BIG)?(NUMERIC|DECIMAL)|NUMBER|FLOAT|BIT|TIMESTAMP\w*"
)
_ENDS_KEYS = frozenset(
    {"HAVING", "LIMIT", "OFFSET", "FETCH", "SELECT", "QUALIFY", "WINDOW", "ROWS", "RANGE", ";"}
)
_KEY_LISTS = frozenset({"ROLLUP", "CUBE", "SETS", "BY", ",", "("})
_AFTER_KEY = frozenset({"", ",", ")", ";"})
_BEFORE_VALUE = frozenset(
    {*"=<>(,[", "SELECT", "THEN", "ELSE", "WHEN", "AND", "OR", "BETWEEN", "*", "/", "+"}
)
_TYPED = frozenset({"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL", "ZONE", "UUID", "JSON", "JSONB"})
_TAKES_NAME = frozenset({"IDENTIFIER", "TABLE", "TABLE_CHANGES", "TABLE_TO_XML", "TO_QUERY"})
_TAKES_SQL = re.compile(
    r"DBLINK\w*|CROSSTAB\d?|QUERY_TO_XML\w*|TS_STAT|EXTERNAL_QUERY|OPENQUERY|UNLOAD|TO_QUERY"
)


class _Slot(Enum):
    """What a literal is kept as, if it looks like one."""

    POSITION = auto()
    NAME = auto()
    CODE = auto()
    """Whatever it holds is SQL."""
    QUERY = auto()
    """It is SQL if it looks so, and may otherwise be a password or a server's address."""
    ARGUMENT = auto()
    """Nothing of it is kept, but that it looks like SQL."""


@dataclass(slots=True)
class _Token:
    space: str
    text: str
    key: str
    """A word in capitals, a sign, or `?` for any literal."""
    kind: str = ""
    index: int = -1
    """Which lexeme of the statement it is."""
    slot: _Slot | None = None


_Template = tuple[tuple[str | _Token, ...], ...]
"""For each statement of a text, its fixed parts and its slots."""


def shape_id(namespace: str, shape: Shape) -> int:
    """Return a digest that is equal for shapes which differ only in spacing, and in the types of their literals."""
    texts = (
        re.findall(r'"[^"]*"|`[^`]*`|\w+|\S', sql.replace("'?'", "?")) for sql in (shape.sql, *shape.context)
    )
    return short_digest(namespace, *texts, *shape._replace(sql="", context=()))


class Shaper:
    """Shapes the statements of one dialect, in bounded memory."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._lexer = rules, Lexer(rules)
        self._built_in = {*sql_words(rules), *rules.dialect.parser_class.FUNCTIONS}
        self._templates: LRUCache[object, tuple[_Template, int]] = LRUCache(
            _CACHED_CHARACTERS, lambda entry: entry[1]
        )

    def shapes(self, text: str, is_cut: bool = False, nesting: int = 0) -> list[str]:
        """Return the shape of each statement in the text."""
        if "set_config" in text and (found := _SET_CONFIG.fullmatch(text)):
            text = f"SET {'LOCAL ' * (found[2].lower() == 'true')}search_path TO {found[1]}"
        lexed = self._lexer.lex(text)
        key = (lexed.between, lexed.kinds, lexed.is_open, is_cut)
        try:
            template = self._templates[key][0]
        except KeyError:
            template = self._template(lexed, is_cut)
            # Each lexeme takes about as much room in the key as twenty characters.
            if (size := len(text) + 20 * len(lexed.kinds)) < _CACHED_CHARACTERS // 20:
                self._templates[key] = (template, size)
        return [
            "".join(
                [p if isinstance(p, str) else self._fill(p, lexed.found[p.index], nesting) for p in parts]
            )
            for parts in template
        ]

    def _template(self, lexed: Lexed, is_cut: bool) -> _Template:
        tokens = list(_tokens(lexed))
        keys = "".join(token.space + token.key for token in tokens)
        if not is_cut and (lexed.is_open or "*/" in keys):
            # Strings and code may have changed places, so nothing after the first string or comment can be trusted.
            first = next(
                (n for n, kind in enumerate(lexed.kinds) if kind in (STRING, COMMENT)), len(lexed.kinds)
            )
            tokens = list(
                _tokens(lexed._replace(between=lexed.between[: first + 1], kinds=lexed.kinds[:first]))
            )
        is_cut = is_cut or lexed.is_open or "*/" in keys or keys.count("(") > keys.count(")")
        self._mark_slots(tokens, is_sql=not _OTHER_LANGUAGE.search(keys))
        tokens = _without_repeats(_without_signs(tokens))
        statements: list[list[_Token]] = [[]]
        is_block = bool(_BLOCK.search(keys)) and ("ATOMIC" in keys or "RULE" in keys or self._has_blocks)
        for token in tokens:
            if token.key == ";" and not is_block:
                statements.append([])
            else:
                statements[-1].append(token)
        if is_cut:
            statements[-1].append(_Token(" ", CUT, CUT))
        return tuple(_parts(statement) for statement in statements if statement)

    @property
    def _has_blocks(self) -> bool:
        return self._rules.name != "postgres"

    def _mark_slots(self, tokens: list[_Token], is_sql: bool) -> None:
        keys = ["", "", *(token.key for token in tokens), ""]
        # For each open bracket: the word before it, and whether it is within the keys of a GROUP BY or the like.
        callers, in_keys, verb = [""], [False], ""
        defines = {"CREATE", "ALTER"} & {*keys[:4]} and {"FUNCTION", "PROCEDURE"} & {*keys[:9]}
        for at, token in enumerate(tokens):
            earlier, before, after = keys[at], keys[at + 1], keys[at + 3]
            verb = token.key if before in ("", ";") else verb
            if token.key in ("(", "["):
                callers.append(before if token.key == "(" else "")
                in_keys.append(
                    (in_keys[-1] and before in _KEY_LISTS) or (earlier, before) == ("DISTINCT", "ON")
                )
            elif token.key in (")", "]") and len(callers) > 1:
                del callers[-1], in_keys[-1]
            elif token.key == "BY" or token.key in _ENDS_KEYS:
                in_keys[-1] = token.key == "BY" and before in (
                    "GROUP",
                    "ORDER",
                    "SORT",
                    "CLUSTER",
                    "DISTRIBUTE",
                )
            elif token.kind == NUMBER:
                is_key = in_keys[-1] and before in _KEY_LISTS and (after in _AFTER_KEY or after.isalpha())
                if is_key or _TYPES.fullmatch(callers[-1]) or (before == "#" and self._rules.among("duckdb")):
                    token.slot = _Slot.POSITION
            elif token.kind == PARAMETER and (before in _TYPED or (earlier, before) == ("EXTRACT", "(")):
                token.text = "'?'"
            elif token.kind == STRING:
                runs = before in ("IMMEDIATE", "EXECUTE", "SP_EXECUTESQL") or earlier in ("EXEC", "EXECUTE")
                if _TAKES_SQL.fullmatch(callers[-1]) or (runs and after in ("|", "+")):
                    token.slot = _Slot.QUERY
                elif (before, callers[-1] in _TAKES_NAME) == ("(", True) or (
                    verb in ("SET", "USE")
                    and {"SEARCH_PATH", "SCHEMA", "USE"} & {*keys[max(at - 20, 0) : at + 2]}
                ):
                    token.slot = _Slot.NAME
                elif is_sql and (verb == "DO" or (defines and before == "AS")):
                    token.slot = _Slot.CODE
                elif runs:
                    token.slot = _Slot.QUERY
                elif callers[-1][:1].isalpha() and callers[-1] not in self._built_in:
                    token.slot = _Slot.ARGUMENT

    def _fill(self, token: _Token, literal: str, nesting: int) -> str:
        """Return what a shape keeps of the literal in a slot."""
        if token.slot is _Slot.POSITION:
            return literal if literal.isdigit() and len(literal) < 5 else token.text
        if token.slot is _Slot.NAME:
            named = f"'{literal[1:-1]}'"
            return named if _NAME.fullmatch(named.replace("$user", "_")) else token.text
        if token.slot is not _Slot.CODE and not is_sql_text(literal):
            return token.text
        if token.slot is _Slot.ARGUMENT or nesting == _MAX_NESTING:
            return HIDDEN_SQL
        inner = "; ".join(self._shapes_within(_content(literal, self._rules), nesting + 1))
        if CUT in inner or HIDDEN_SQL in inner:
            return HIDDEN_SQL
        if literal[0] == "$":
            tag = f"${'q' * nesting}$"
            return f"{tag}{inner}{tag}"
        return "'" + inner.replace("'", "\\'" if self._rules.among("bigquery", "hive") else "''") + "'"

    def _shapes_within(self, code: str, nesting: int) -> list[str]:
        return [*self.shapes(code, nesting=nesting), *[""] * code.rstrip().endswith(";")]


def _content(literal: str, rules: Rules) -> str:
    """Return the text that a string holds."""
    text = literal.lstrip("nNeErR")
    if text[0] == "$":
        return text[(width := text.index("$", 1) + 1) : -width]
    width = 3 if rules.among("bigquery") and len(text) > 5 and text[:3] == text[0] * 3 else 1
    inner = text[width:-width]
    if literal[0] in "eE" or (
        literal[0] not in "rR" and rules.among("snowflake", "bigquery", "hive", "mysql")
    ):
        escapes = {"n": "\n", "t": " ", "r": " "}
        return re.sub(r"\\(.)|''", lambda found: escapes.get(found[1], found[1] or "'"), inner, flags=re.S)
    return inner.replace("''", "'")


def _tokens(lexed: Lexed) -> Iterator[_Token]:
    space = before = ""
    for index, (text, kind) in enumerate(zip(lexed.between, (*lexed.kinds, COMMENT), strict=True)):
        text = _PREFIX.sub("", text) if kind == STRING else text
        for gap, word in _TOKEN.findall(text):
            is_value = word.upper() in ("TRUE", "FALSE", "NULL") and before in ("=", ">", "(", ",", "[")
            before = "?" if is_value else word.upper()
            yield _Token(" " if gap else space, "?" if is_value else word, before)
            space = ""
        space = " " if text[-1:].isspace() or kind == COMMENT else space
        if kind in (STRING, NUMBER, PARAMETER):
            yield _Token(space, "'?'" if kind == STRING else "?", before := "?", kind, index)
        elif kind != COMMENT:
            # Brackets and signs within a quoted name are none.
            yield _Token(space, kind, before := re.sub(r"[()*]", "_", kind))
        space = space if kind == COMMENT else ""


def _without_signs(tokens: list[_Token]) -> list[_Token]:
    """Leave out the minus of each negative number."""
    kept: list[_Token] = []
    for token in tokens:
        if token.kind == NUMBER and len(kept) > 1 and kept[-1].key == "-" and kept[-2].key in _BEFORE_VALUE:
            token.space = kept.pop().space
        kept.append(token)
    return kept


def _without_repeats(tokens: list[_Token]) -> list[_Token]:
    """Leave out the items of IN lists and arrays, and the rows after VALUES, that repeat an earlier one."""
    kept: list[_Token] = []
    # For each open list: its depth in brackets, where its latest item starts, and the items so far.
    lists: list[tuple[int, int, set[tuple[object, ...]]]] = []
    depth = 0
    for token in (*tokens, _Token("", "", ";")):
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


def _parts(tokens: list[_Token]) -> tuple[str | _Token, ...]:
    parts: list[str | _Token] = []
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
