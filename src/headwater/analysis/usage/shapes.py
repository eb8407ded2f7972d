"""Reduces statements to their shapes: their text without literals and comments.

Statements that differ only in literals share a template, so most cost one regular expression and one lookup. A
template has slots for the few literals that are part of a statement's structure, such as the 1 of `GROUP BY 1`.
"""

import re

from headwater.analysis.completeness.arguments import is_sql_text
from headwater.analysis.dialects import Rules
from headwater.analysis.usage.literals import COMMENT, STRING, Lexed, Lexer
from headwater.analysis.usage.slots import mark_slots
from headwater.analysis.usage.templates import (
    Slot,
    Token,
    parts_of,
    tokens_of,
    without_repeats,
    without_signs,
)
from headwater.model.lru import LruCache
from headwater.model.usage.history import CUT, Shape, short_digest

HIDDEN_SQL = "'<sql>'"
"""Stands for a string that looks like SQL, and is passed to a routine that may run it."""

_CACHED_CHARACTERS = 8_000_000
_MAX_NESTING = 3

_NAME = re.compile(r"""'(?:[\w$-]+|"[^"']+"|`[^`']+`)(?:(?:\.|, ?)(?:[\w$-]+|"[^"']+"|`[^`']+`))*'""")
_SET_CONFIG = re.compile(
    r"(?i)\s*SELECT\s+(?:pg_catalog\.)?set_config\(\s*'search_path'\s*,\s*('[^']*')\s*,\s*(\w+)\s*\)[\s;]*"
)
_BLOCK = re.compile(
    r"(?i)\bBEGIN\b(?!\s*(;|TRAN|WORK|ISOLATION|READ|NAME))|\b(DECLARE|LOOP|RULE|PROC|PROCEDURE|END IF|END WHILE)\b"
)

_Template = tuple[tuple[str | Token, ...], ...]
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
        self._templates: LruCache[_Template] = LruCache(_CACHED_CHARACTERS)

    def shapes(self, text: str, is_cut: bool = False, nesting: int = 0) -> list[str]:
        """Return the shape of each statement in the text."""
        if "set_config" in text and (found := _SET_CONFIG.fullmatch(text)):
            text = f"SET {'LOCAL ' * (found[2].lower() == 'true')}search_path TO {found[1]}"
        lexed = self._lexer.lex(text)
        key = (lexed.between, lexed.kinds, lexed.is_open, is_cut, nesting > 0)
        if (template := self._templates.get(key)) is None:
            template = self._template(lexed, is_cut, nesting > 0)
            # Each lexeme takes about as much room in the key as twenty characters.
            if (size := len(text) + 20 * len(lexed.kinds)) < _CACHED_CHARACTERS // 20:
                self._templates.put(key, template, size)
        return [
            "".join(
                [p if isinstance(p, str) else self._fill(p, lexed.found[p.index], nesting) for p in parts]
            )
            for parts in template
        ]

    def _template(self, lexed: Lexed, is_cut: bool, is_nested: bool) -> _Template:
        tokens = list(tokens_of(lexed))
        keys = "".join(token.space + token.key for token in tokens)
        if "*/" in keys or (lexed.is_open and not is_cut):
            # Strings and code may have changed places, so nothing after the first string or comment can be trusted.
            first = next((n for n, kind in enumerate(lexed.kinds) if kind in (STRING, COMMENT)), 0)
            tokens = list(tokens_of(Lexed(lexed.between[: first + 1], lexed.kinds[:first], [], True)))
        is_cut = is_cut or lexed.is_open or "*/" in keys or keys.count("(") > keys.count(")")
        if is_cut and tokens and tokens[-1].key[-1].isalnum() and not lexed.is_open:
            # It may be half of a name.
            tokens.pop()
        # PostgreSQL has most blocks in strings.
        is_block = _BLOCK.search(keys) and (
            "ATOMIC" in keys or "RULE" in keys or self._rules.name != "postgres"
        )
        statements: list[list[Token]] = [[]]
        for token in tokens:
            if token.key == ";" and not is_block:
                statements.append([])
            else:
                statements[-1].append(token)
        for statement in statements:
            mark_slots(statement, self._rules, is_nested)
        statements = [without_repeats(without_signs(statement)) for statement in statements]
        statements[-1] += [Token(" ", CUT, CUT)] if is_cut else []
        return tuple(parts_of(statement) for statement in statements if statement)

    def _fill(self, token: Token, literal: str, nesting: int) -> str:
        """Return what a shape keeps of the literal in a slot."""
        if token.slot is Slot.POSITION:
            return literal if literal.lstrip("$").isdigit() and len(literal) < 5 else token.text
        if token.slot is Slot.NAME:
            named = f"'{literal[1:-1]}'"
            return named if _NAME.fullmatch(named.replace("$user", "_")) else token.text
        if token.slot is not Slot.CODE and not is_sql_text(literal):
            return token.text
        if token.slot is Slot.ARGUMENT or nesting == _MAX_NESTING:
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
