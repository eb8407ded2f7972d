"""Recognises the lines of a script that its client, such as SQL*Plus or SnowSQL, runs itself."""

import re

from headwater.analysis.dialects import Rules

_ANY_CLIENT = re.compile(r"(?i)(DELIMITER|PROMPT|REM|SPOOL)\b(?![ \t]*(:=|[^\n]*:=[^\n]*;))[^\n]*")
# A hyphen at the end of a line continues a command of SQL*Plus.
_REST = r"(?:[^\n]*[ \t]-[ \t\r]*\n)*[^\n;]*"
_SQL_PLUS = re.compile(
    r"""(?ix) (?: REM(?:ARK)? | PRO(?:MPT)? | DOC(?:UMENT)?(?=\s*\n)(?s:.*?)\n\# ) (?![\w$\#]) [^\n]*
    | (?: [@!$] | (?: SET(?!\s+(?:TRANSACTION|ROLE|CONSTRAINTS?)\b) | (?:UN)?DEF(?:INE)? | COL(?:UMN)? | SPO(?:OL)?
    | WHENEVER | CONN(?:ECT)? | DISC(?:ONNECT)? | STA(?:RT)? | SHOW? | ACC(?:EPT)? | PAU(?:SE)? | VAR(?:IABLE)?
    | PRINT | [TB]TI(?:TLE)? | REP(?:HEADER|FOOTER) | BRE(?:AK)? | COMP(?:UTE)? | CL(?:EAR)? | HO(?:ST)? | EXIT | QUIT
    | DESC(?:RIBE)? | TIMI(?:NG)? | STORE | PASSWORD | STARTUP | SHUTDOWN | CD ) (?![\w$\#]) )"""
    + _REST
)
# Many files leave out the slash after a block. These cannot be PL/SQL, so they count there too.
_SQL_PLUS_AFTER_BLOCK = re.compile(
    r"(?i)(@|SHOW?[ \t]+ERR|SET[ \t]+\w+[ \t]+(ON|OFF)\b(?![^\n]*;[ \t]*\w)|WHENEVER[ \t]+(SQL|OS)ERROR"
    r"|(PROMPT|REM|SPOOL)\b(?![ \t]*(:=|\(|\.\w)|[^\n;]*;[ \t\r]*$))[^\n]*",
    re.M,
)
_SNOWSQL = re.compile(r"![a-zA-Z][^\n]*")
_BEELINE = re.compile(r"(?i)(!|dfs\s|source\s)[^\n;]*")
_MYSQL = re.compile(r"(?i)(source|tee|notee|system|warnings|nowarning|charset)\b(?![ \t]*:)[^\n;]*")
_DOT_COMMAND = re.compile(r"\.[a-zA-Z][^\n]*")
_CLIENTS = {
    "snowflake": _SNOWSQL,
    "hive": _BEELINE,
    "mysql": _MYSQL,
    "sqlite": _DOT_COMMAND,
    "duckdb": _DOT_COMMAND,
    "teradata": _DOT_COMMAND,
}
_STARTS_BLOCK = re.compile(
    r"(DECLARE|BEGIN|<<|(CREATE (OR REPLACE )?((NON)?EDITIONABLE )?)?(PROCEDURE|FUNCTION|PACKAGE|TRIGGER|TYPE BODY)) "
)


def command_end(text: str, start: int, rules: Rules, in_block: bool) -> int | None:
    """Return where the client's command at `start` ends, or None if a statement starts there."""
    if rules.among("oracle"):
        found = (_SQL_PLUS_AFTER_BLOCK if in_block else _SQL_PLUS).match(text, start)
    else:
        patterns = (_ANY_CLIENT, *(pattern for name, pattern in _CLIENTS.items() if rules.among(name)))
        found = next(filter(None, (pattern.match(text, start) for pattern in patterns)), None)
    return found.end() if found else None


def starts_block(keys: list[str]) -> bool:
    """Whether SQL*Plus takes what starts with these tokens for PL/SQL, up to the next slash."""
    return bool(_STARTS_BLOCK.match(" ".join([*keys, ""])))
