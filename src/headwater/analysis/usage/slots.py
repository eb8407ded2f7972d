"""Finds the few literals that are part of a statement's structure, such as the 1 of `GROUP BY 1`."""

import re
from collections.abc import Iterator
from functools import cache

from headwater.analysis.completeness.sql_words import sql_words
from headwater.analysis.dialects import Rules
from headwater.analysis.usage.literals import NUMBER, PARAMETER, STRING
from headwater.analysis.usage.templates import Slot, Token

_TYPES = re.compile(
    r"N?(VAR)?CHAR(ACTER)?2?|VARYING|STRING|BYTES|(VAR)?BINARY|(BIG)?(NUMERIC|DECIMAL)|NUMBER|FLOAT|BIT"
)
_STARTS_KEYS = frozenset({"GROUP", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE"})
_ENDS_KEYS = frozenset(
    {"HAVING", "LIMIT", "OFFSET", "FETCH", "SELECT", "QUALIFY", "WINDOW", "ROWS", "RANGE", ";"}
)
_KEY_LISTS = frozenset({"ROLLUP", "CUBE", "SETS", "BY", ",", "("})
_AFTER_KEY = frozenset({"", ",", ")", ";"})
_TYPED = frozenset({"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL", "ZONE", "UUID", "JSON", "JSONB"})
_TAKES_NAME = frozenset({"IDENTIFIER", "TABLE", "TABLE_CHANGES", "TABLE_TO_XML"})
_TAKES_SQL = re.compile(
    r"DBLINK\w*|CROSSTAB\d?|QUERY_TO_XML\w*|TS_STAT|EXTERNAL_QUERY|OPENQUERY|UNLOAD|TO_QUERY"
)
_OTHER_LANGUAGE = re.compile(r"\bLANGUAGE\W+(?!SQL\b|PLPGSQL\b|AS\b|$)")
_DEFINES = re.compile(r"(CREATE|ALTER) (\w+ ){0,5}(FUNCTION|PROCEDURE) ")


@cache
def _built_in(rules: Rules) -> frozenset[str]:
    return frozenset({*sql_words(rules), *rules.dialect.parser_class.FUNCTIONS})


def mark_slots(tokens: list[Token], rules: Rules, is_nested: bool) -> None:
    """Give a slot to each literal of one statement that may be structure. `is_nested` is for SQL within a string."""
    keys = ["", "", *(token.key for token in tokens), ""]
    text = " ".join(keys[2:])
    defines, is_sql = bool(_DEFINES.match(text)), not _OTHER_LANGUAGE.search(text)
    for at, caller, in_keys in _literals(tokens, keys):
        token, earlier, before, after = tokens[at], keys[at], keys[at + 1], keys[at + 3]
        if token.kind == NUMBER:
            is_key = in_keys and before in _KEY_LISTS and (after in _AFTER_KEY or after.isalpha())
            is_size = _TYPES.fullmatch(caller) and before in "(," and after in ",)"
            if is_key or is_size or (before == "#" and rules.among("duckdb")):
                token.slot = Slot.POSITION
        elif token.kind == PARAMETER:
            if is_nested or defines:
                token.slot = Slot.POSITION
            elif before in _TYPED or (earlier, before) == ("EXTRACT", "("):
                # pg_stat_statements puts parameters where only a string can stand.
                token.text = "'?'"
        elif after in ("|", "+") or before in ("|", "+"):
            # It is only a part of whatever it stands for.
            token.slot = Slot.ARGUMENT if _TAKES_SQL.fullmatch(caller) else None
        elif _TAKES_SQL.fullmatch(caller):
            token.slot = Slot.QUERY
        elif (before == "(" and caller in _TAKES_NAME) or _sets_path(keys[2:5]):
            token.slot = Slot.NAME
        elif _runs(before, caller) or (is_sql and (keys[2] == "DO" or (defines and before == "AS"))):
            token.slot = Slot.CODE
        elif caller[:1].isalpha() and caller not in _built_in(rules):
            token.slot = Slot.ARGUMENT


def _runs(before: str, caller: str) -> bool:
    return before in ("IMMEDIATE", "EXECUTE", "SP_EXECUTESQL") or (before, caller) == ("(", "EXEC")


def _sets_path(start: list[str]) -> bool:
    return start[0] == "USE" or (start[0] == "SET" and not {"SEARCH_PATH", "SCHEMA"}.isdisjoint(start))


def _literals(tokens: list[Token], keys: list[str]) -> Iterator[tuple[int, str, bool]]:
    """Yield each literal's index, the word before its bracket, and whether it is among keys, as of a GROUP BY."""
    callers, in_keys = [""], [False]
    for at, token in enumerate(tokens):
        earlier, before = keys[at], keys[at + 1]
        if token.key in ("(", "["):
            callers.append(before if token.key == "(" else "")
            in_keys.append((in_keys[-1] and before in _KEY_LISTS) or (earlier, before) == ("DISTINCT", "ON"))
        elif token.key in (")", "]") and len(callers) > 1:
            del callers[-1], in_keys[-1]
        elif token.key == "BY" or token.key in _ENDS_KEYS:
            in_keys[-1] = token.key == "BY" and before in _STARTS_KEYS
        elif token.kind in (NUMBER, PARAMETER, STRING):
            yield at, callers[-1], in_keys[-1]
