"""Emptying the secrets that a script sets, as in `CREATE USER ... PASSWORD 'x'`, before it is shown.

A script is stored with these, since only the passwords in connection strings are dropped then. A query's own
literals stay, as in `WHERE password = 'x'`: without them it would be another query.
"""

import re
from functools import partial

_FLAGS = re.IGNORECASE | re.DOTALL
_HINT = re.compile(r"(?i)pass|pwd|secret|token|credential|key|identified")
# Strings and comments are searched too, for dynamic SQL and for statements that were commented out.
_MOST_NESTED = 3

_COMMENT = r"(?:--[^\n]*+|/\*.*?(?:\*/|\Z))"
# A backslash escapes a quote in some dialects only. It is taken to, unless a string plainly ends there.
_STRING = r"'(?:[^'\\]|''|\\(?!'(?:[\s,;)]|\Z)).|\\)*+(?:'|\Z)"
_QUOTED_NAME = r'"(?:[^"\n]|"")*+"'
_VALUE = rf"(?:[EN]?{_STRING}|{_QUOTED_NAME}|(?P<tag>\$\w{{0,20}}\$).{{0,5000}}?(?P=tag))"
_NAME = (
    r"[\w.]{0,60}(?:password|passwd|passphrase|pwd|secret|token|credentials"
    r"|(?:secret|access|account|private|symmetric|master|api)[_.]?key(?:_id)?)"
)

# No query has a literal after these words, so it is emptied wherever it stands.
_BEFORE_ANYWHERE = (
    r"\b(?:IDENTIFIED\s+(?:WITH\s+\S{1,60}\s+(?:BY|AS)|BY(?:\s+(?:PASSWORD|VALUES))?)\s+"
    r"|(?:PASSWORD|SECRET|CREDENTIALS|SECRET_ACCESS_KEY|SESSION_TOKEN|MASTER_SYMMETRIC_KEY)\s+(?=[EN]?'))"
)
_BEFORE_IN_SETTINGS = (
    rf"""(?<![\w.])(?:(?:{_NAME}|['"`]{_NAME}['"`])\s*+(?:=>?|TO\b|(?=[EN]?'|["$]))"""
    r"|PASSWORD\s+FOR\s+\S{1,200}\s*=)\s*+"
)
# A statement or clause that holds settings, up to its end or to a query within it.
_SETTINGS = (
    r"(?:\b(?:CREATE|ALTER)\s+(?:\w+\s+){0,4}?"
    r"(?:USER|ROLE|LOGIN|SERVER|STAGE|SECRET|CREDENTIAL|INTEGRATION|CONNECTION|CATALOG|KEY|CERTIFICATE|LINK)\b"
    r"|\bGRANT\s|\b(?:CREDENTIALS?|ENCRYPTION|OPTIONS|\w{0,10}PROPERTIES|WITH)\s*+=?\s*+\("
    rf"|(?:\A|;)(?:\s|{_COMMENT})*+SET\s)"
    rf"(?:{_COMMENT}|{_STRING}|{_QUOTED_NAME}|(?!\bSELECT\b)[^;])*+"
)
_BODY = r"(?P<opening>\$(?:[A-Z_]\w{0,20})?\$).*?(?:(?P=opening)|\Z)"
_PASSED = rf"(?P<comment>{_COMMENT})|(?P<string>{_STRING})|(?P<body>{_BODY})|{_QUOTED_NAME}"
_IN_SETTINGS = re.compile(
    rf"(?P<before>{_BEFORE_ANYWHERE}|{_BEFORE_IN_SETTINGS})(?P<secret>{_VALUE}|[\w$#]+)|{_PASSED}", _FLAGS
)
_IN_SCRIPT = re.compile(
    rf"(?P<settings>{_SETTINGS})|(?P<before>{_BEFORE_ANYWHERE})(?P<secret>{_VALUE})|{_PASSED}", _FLAGS
)
# The commonest case again, for where a stray apostrophe, as in "don't", has made code look like a string.
_OF_ACCOUNT = re.compile(
    r"(?P<before>\b(?:CREATE|ALTER)\s+(?:USER|ROLE|LOGIN)\s[^;]{0,300}?\b(?:PASSWORD|IDENTIFIED\s+BY)\s*+=?\s*+)"
    rf"(?![EN]?'')(?P<secret>[EN]?{_STRING})",
    _FLAGS,
)


def without_secrets(sql: str) -> str:
    """Return a script with an empty string for each password, key or token that it sets. Lines keep their numbers."""
    return _OF_ACCOUNT.sub(partial(_cleaned, 0), _searched(sql, 0))


def _searched(sql: str, depth: int) -> str:
    if depth > _MOST_NESTED or not _HINT.search(sql):
        return sql
    return _IN_SCRIPT.sub(partial(_cleaned, depth), sql)


def _cleaned(depth: int, found: re.Match[str]) -> str:
    text = found[0]
    match found.lastgroup:
        case "settings":
            return _IN_SETTINGS.sub(partial(_cleaned, depth), text)
        case "secret":
            return found["before"] + ('""' if text[-1] == '"' else "''") + "\n" * found["secret"].count("\n")
        case "comment":
            return text[:2] + _searched(text[2:], depth + 1)
        case "body":
            start = len(found["opening"])
            end = len(text) - start * text[start:].endswith(found["opening"])
            return text[:start] + _searched(text[start:end], depth + 1) + text[end:]
        case "string" if text.endswith("'"):
            inner = text[1:-1].replace("''", "'")
            cleaned = _searched(inner, depth + 1) if "'" in inner else inner
            return text if cleaned == inner else "'" + cleaned.replace("'", "''") + "'"
    return text
