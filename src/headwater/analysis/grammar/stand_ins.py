"""Replaces syntax by other syntax with the same lineage and the same length, so that positions stay true."""

import re
from functools import cache
from typing import NamedTuple

from headwater.analysis.dialects import Rules
from headwater.analysis.tokens import DIRECTIVE, QUOTED, STRING, Cursor

_GROUP = r"\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"
_NAME = r"""(?:[\w$#@.]|"_*"|\[_*\])++"""
_OPERAND = rf"(?:(?:TIMESTAMP|DATE)\s*'_*'|(?:[\w$#.:]++|'_*'|{_GROUP})(?:\s*{_GROUP})?)"
_VALUE = rf"{_OPERAND}(?:\s*[-+*/]\s*(?:INTERVAL\s*'_*'\s*\w+|{_OPERAND}))*"


class StandIn(NamedTuple):
    """Group `old` of the pattern, or else all of its match, becomes `new`. It sees no comments or quoted text."""

    pattern: str
    new: str = ""
    always: bool = False
    """Whether SQLGlot would misread the syntax, rather than refuse it."""


STAND_INS: dict[str, dict[str, StandIn]] = {
    "oracle": {
        "trigger rows": StandIn(r":(?=\s*(NEW|OLD|PARENT)\s*\.)", always=True),
        "cursor attributes": StandIn(
            rf"(?<![\w$#.]){_NAME}\s*%\s*(?:(?:NOT)?FOUND|ISOPEN|(?:BULK_)?ROWCOUNT|BULK_EXCEPTIONS)\b(?:\s*{_GROUP})?(?:\.\w+)?",
            "0",
            always=True,
        ),
        "inquiry directives": StandIn(r"(?<![\w$])\$\$\w+", "0", always=True),
        "binary numbers": StandIn(r"(?<![\w$#])\d[\d.]*+(?P<old>[fd])\b", always=True),
        "log errors": StandIn(
            rf"\bLOG\s+ERRORS\b(\s+INTO\s+{_NAME})?(\s*{_GROUP})?(\s*REJECT\s+LIMIT\s+\w+)?", always=True
        ),
        "versions": StandIn(
            rf"\bVERSIONS\s+(BETWEEN\s+\w+|PERIOD\s+FOR\s+\w+\s+BETWEEN)\s*{_VALUE}\s+AND\s+{_VALUE}"
        ),
        "valid time": StandIn(rf"\bAS\s+OF\s+PERIOD\s+FOR\s+\w+\s+{_VALUE}"),
        "partitions": StandIn(rf"\b(SUB)?PARTITION\s*(FOR\s*)?{_GROUP}", always=True),
        "multiset operators": StandIn(r"\bMULTISET\s+(UNION|EXCEPT|INTERSECT)(\s+(ALL|DISTINCT))?\b", "||"),
        "membership": StandIn(r"\b(NOT\s+)?(MEMBER\s+OF|SUBMULTISET(\s+OF)?|LIKE[C24])\b", "="),
        "other tests": StandIn(
            rf"\bIS\s+(NOT\s+)?(EMPTY\b|A\s+SET\b|NAN\b|INFINITE\b|DANGLING\b|OF\s*(TYPE\s*)?{_GROUP}|JSON\s*{_GROUP})",
            "=0",
            always=True,
        ),
        "unequal": StandIn(r"[\^~]=|<\s+>|[<>!]\s+=", "="),
        "power and remainder": StandIn(r"\*\*|(?<=[\w)])\s+MOD\b(?!\s*\()", "*"),
        "sets": StandIn(r"(?:[(,=]|^SELECT)\s*(?P<old>SET)(?=\s*\()"),
        "running and final": StandIn(r"\b(RUNNING|FINAL)(?=\s+\w+\s*\()"),
        "constructors": StandIn(r"\bNEW(?=\s+[\w.]+\s*\()"),
        "outer join marks": StandIn(r"\(\s*\+\s*\)"),
        "intervals": StandIn(
            r"(?<=\))\s*(DAY|YEAR)\s*(\(\d\))?\s*TO\s+(SECOND|MONTH)(\s*\(\d\))?|\bAT\s+LOCAL\b"
        ),
        "aliases in an insert's list": StandIn(
            r"[(,]\s*(?P<old>\w+\.)(?=\w+\s*(,[\w\s.,]*)?\)\s*(VALUES|SELECT|WITH)\b)"
        ),
        "pattern subsets": StandIn(rf"\bSUBSET\s+\w+\s*=\s*{_GROUP}(\s*,\s*\w+\s*=\s*{_GROUP})*"),
        "locks": StandIn(r"\bFOR\s+UPDATE\s+(?P<old>(NO)?WAIT\s*\w*)"),
    },
    "tsql": {
        # A trigger's UPDATE(column) asks about the statement, and reads no value.
        "updated columns": StandIn(r"\bUPDATE\s*\([^()]*\)", "0=0", always=True),
        "top": StandIn(
            rf"\b(DELETE|UPDATE|INSERT|MERGE)\s+(?P<old>TOP\s*{_GROUP}(\s*PERCENT\b)?)", always=True
        ),
        "merge hints": StandIn(
            rf"\bMERGE\s+(TOP\s*{_GROUP}\s*(PERCENT\s+)?)?(INTO\s+)?{_NAME}\s*(?P<old>WITH\s*{_GROUP})"
        ),
        "query hints": StandIn(rf"\bOPTION\s*{_GROUP}"),
        "cursor locks": StandIn(r"\bFOR\s+(READ\s+ONLY|UPDATE(\s+OF\s[\w\s,.\[\]]+)?)\s*$"),
        "xml namespaces before ctes": StandIn(rf"\bXMLNAMESPACES\s*{_GROUP}\s*,"),
        "xml namespaces": StandIn(rf"\bWITH\s+XMLNAMESPACES\s*{_GROUP}(?!\s*,)"),
        "system functions": StandIn(r"\b(FROM|JOIN)\s+(?P<old>::)"),
        "not less": StandIn(r"![<>]", "="),
        "identity": StandIn(rf"\bIDENTITY\s*{_GROUP}", "0", always=True),
        "hints without commas": StandIn(r"\bWITH\s*\(\s*\w*LOCK\w*(?P<old>(\s+\w+)+)\s*\)"),
        "empty binary": StandIn(r"\b0x\b", "0", always=True),
        "money": StandIn(r"(?<![\w$])\$(?=[\d.])", always=True),
        "user": StandIn(r"(?<![\w.@#$])USER\b(?!\s*[.(])", "0", always=True),
    },
    "mysql": {
        "modifiers": StandIn(
            r"^(INSERT|REPLACE|UPDATE|DELETE)(?P<old>(\s+(LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK|IGNORE)\b)+)",
            always=True,
        ),
        "sorted groups": StandIn(r"\b(ASC|DESC)\b"),
        "all columns of a target": StandIn(r"^DELETE\s[\w\s`.,]*?(?P<old>\.\*)"),
        "procedure analyse": StandIn(rf"\bPROCEDURE\s+ANALYSE\s*{_GROUP}"),
        "character sets": StandIn(r"\b(CHARACTER\s+SET|CHARSET)\s+\w+"),
    },
}


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.I)


def with_stand_ins(text: str, rules: Rules, refused: bool) -> str:
    """Return the text with the dialect's stand-ins: all if SQLGlot has `refused` it, else those that always apply."""
    listed = [one for name, named in STAND_INS.items() if rules.among(name) for one in named.values()]
    patterns = [(_compiled(one.pattern), one.new) for one in listed if refused or one.always]
    if (rules.among("oracle") and re.search(DIRECTIVE, text)) or (
        rules.among("mysql") and re.search(r"/\*!|\*/", text)
    ):
        text = _without_comments(text, rules)
    if not patterns or not (refused or any(pattern.search(text) for pattern, _ in patterns)):
        return text
    masked, result = _masked(text, rules), list(text)
    for pattern, new in patterns:
        for found in pattern.finditer(masked):
            start, end = found.span("old" if "old" in pattern.groupindex else 0)
            result[start:end] = new.ljust(end - start)
    return "".join(result)


def _masked(text: str, rules: Rules) -> str:
    """Return the text with blanks for its comments, and underscores for what is within quotes."""
    parts = []
    done = 0
    for token in Cursor.over(text, rules).tokens:
        own = text[token.start : token.end]
        if token.key in (STRING, QUOTED):
            own = ("'" if token.key == STRING else own[0]) + "_" * (len(own) - 2) + own[-1]
        parts += [" " * (token.start - done), own]
        done = token.end
    return "".join(parts).ljust(len(text))


def _without_comments(text: str, rules: Rules) -> str:
    """Return the text with blanks for all that is no token, such as the marks around conditional code."""
    return "".join(" " if mask == " " else own for own, mask in zip(text, _masked(text, rules), strict=True))
